"""Reading word2vec text, word2vec binary and GloVe text, told apart by content."""

import codecs
import io
import re
import warnings
from array import array
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice, takewhile
from typing import IO, NamedTuple

import numpy as np

from fastvec._native.rows import read_rows
from fastvec._runtime.errors import InputError, excerpt, line_error
from fastvec._runtime.machine import usable_cores
from fastvec._runtime.options import MAX_DIM
from fastvec._runtime.workers import map_in_order
from fastvec.vectors.collector import Collector, Rows

MAX_LINE_BYTES = 1 << 24

_BLOCK_BYTES = 1 << 20
_ABSURD_SIZE = 1e15
_MOST_PARSERS = 8  # one reader cannot feed more
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+([1-9]\d{0,17})\s*")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
_OTHER_FORMATS = {
    rb"\xba\x16\x4f\x2f": "a fastText model; use its .vec file",
    rb"\x80[\x02-\x05]": "a Python pickle; if gensim saved it, export it with save_word2vec_format",
    rb"\x93NUMPY": "a NumPy array, which has no keys; pass it and its keys to fastvec.Vectors",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
}


class _Parsed(NamedTuple):
    rows: Rows
    lines: int
    problem: str = ""  # with the line after these


def read_vectors(name: str, start: bytes, stream: IO[bytes], size: int, limit: int | None) -> Rows:
    """`start` holds the bytes already taken from the stream, and `size` is that of the whole, or 0 if it is unknown."""
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, start):
            raise InputError(f"{name} is {what}")
    sample = (start + stream.read(1 << 16) + stream.readline(MAX_LINE_BYTES)).removeprefix(codecs.BOM_UTF8)
    if not sample.strip():
        raise InputError(f"{name} is empty")
    head = io.BytesIO(sample)
    number, first = next((number, line) for number, line in enumerate(head, 1) if line.strip())
    if re.search(rb"\d ?\r[^\r\n]", first):
        raise InputError(f"{name} ends its lines with a lone CR; save it with LF or CRLF")

    if header := _HEADER.fullmatch(first):
        claimed, dim, body, number = int(header[1]), int(header[2]), sample[head.tell() :], number + 1
        binary = _looks_binary(body, dim)
    else:
        claimed, dim, body, binary = None, _count_numbers(first), sample[head.tell() - len(first) :], False
    if not dim:
        raise line_error(name, number, "not a vector file: expected a `rows dimension` header, or a key and numbers")
    if dim > MAX_DIM:
        raise InputError(f"{name} claims {dim:,} dimensions, past the limit of {MAX_DIM:,}")
    collector = Collector(name, dim, claimed, limit, most=size // (dim * (4 if binary else 2)))
    with closing(
        _binary_rows(name, body, stream, dim) if binary else _text_rows(name, body, stream, dim, number)
    ) as blocks:
        for rows in blocks:
            if collector.add(rows):
                break
    return collector.finish()


def _binary_rows(name: str, content: bytes, stream: IO[bytes], dim: int) -> Generator[Rows, None, None]:
    """Rows end in a newline, or not: word2vec.c writes one and gensim does not."""
    row = 1
    while True:
        numbers = np.empty((len(content) // (4 * dim), dim), np.float32)
        keys, used, _ = read_rows(content, True, numbers)
        _check_binary(name, row, rows := Rows(keys, numbers[: len(keys)]))
        yield rows
        row += len(keys)
        if len(content) - used > MAX_LINE_BYTES:
            raise InputError(f"{name}, row {row}: longer than the limit of {MAX_LINE_BYTES:,} bytes")
        if not (more := stream.read(_BLOCK_BYTES)):
            break
        content = content[used:] + more
    if content[used:].strip():
        raise InputError(f"{name} is truncated: it ends inside row {row}")


def _check_binary(name: str, first_row: int, rows: Rows) -> None:
    """Any bytes make floats, so only absurd keys and sizes show that the rows were cut in the wrong places."""
    cause = "a key before it may hold a space, or the file's line ends were converted"
    if "\n" in "".join(rows.keys):
        row = next(row for row, key in enumerate(rows.keys, first_row) if "\n" in key)
        raise InputError(f"{name}, row {row}: its key holds a line end; {cause}")
    if rows.keys and _ABSURD_SIZE < max(rows.matrix.max(), -rows.matrix.min()) < np.inf:
        row = first_row + int((abs(rows.matrix) > _ABSURD_SIZE).any(axis=1).argmax())
        warnings.warn(f"{name}, row {row}: a number is absurdly large; this row's key or {cause}", stacklevel=1)


def _text_rows(name: str, start: bytes, stream: IO[bytes], dim: int, number: int) -> Generator[Rows, None, None]:
    def blocks() -> Iterator[bytes]:
        block = start
        while block := block + stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES):
            yield block
            block = b""

    with closing(map_in_order(partial(_parse_lines, dim), blocks(), min(usable_cores(), _MOST_PARSERS))) as parsed:
        for block in parsed:
            yield block.rows
            number += block.lines
            if block.problem:
                raise line_error(name, number, block.problem)


def _parse_lines(dim: int, block: bytes) -> _Parsed:
    """C reads the regular lines, and leaves the others to `_odd_row`."""
    block = block if block.endswith(b"\n") else block + b"\n"
    whole = block.rfind(b"\n", 0, -1) + 1
    problem = f"longer than the limit of {MAX_LINE_BYTES:,} bytes" if len(block) - whole > MAX_LINE_BYTES else ""
    text = memoryview(block)[: whole if problem else None]
    numbers, at, count = np.empty((len(text) // (2 * dim) + 1, dim), np.float32), 0, 0
    keys: list[str] = []
    while at < len(text):
        found, used, lines = read_rows(text[at:], False, numbers[len(keys) :])
        keys += found
        at, count = at + used, count + lines
        if line := block[at : block.find(b"\n", at, len(text)) + 1]:
            try:
                for key, values in _odd_row(line, dim):
                    numbers[len(keys)] = values
                    keys.append(key)
            except ValueError as error:
                problem = str(error)
                break
            at, count = at + len(line), count + 1
    return _Parsed(Rows(keys, numbers[: len(keys)]), count, problem)


def _odd_row(line: bytes, dim: int) -> Iterator[tuple[str, "array[float]"]]:
    """Published files have blank keys, and keys with spaces such as ". . ."."""
    if not (fields := _fields(line)):
        return
    key, values = fields[:-dim], fields[-dim:]
    short = not key and not (len(values) == dim and line.startswith(b" "))
    if short or any(map(_is_number, key[1:])):
        raise ValueError(f"expected a key and {dim} numbers, found {len(fields) - 1} after the key")
    if wrong := [value for value in values if not _is_number(value)]:
        raise ValueError(f"{excerpt(wrong[0].decode('utf-8', 'replace'))} is not a number")
    end = list(islice(re.finditer(rb"[^ \t]+", line), len(key)))[-1].end() if key else 0
    yield line[:end].lstrip(b" \t").decode("utf-8", "surrogateescape"), array("f", map(float, values))


def _fields(line: bytes) -> list[bytes]:
    """Splits at spaces and tabs only, since keys may hold any other byte."""
    return list(filter(None, line.rstrip(b"\r\n").replace(b"\t", b" ").split(b" ")))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return b"_" not in field


def _count_numbers(line: bytes) -> int:
    """Those that end the line. Its first field is a key, unless a space stands in the key's place."""
    return sum(1 for _ in takewhile(_is_number, reversed(_fields(line)[not line.startswith(b" ") :])))


def _looks_binary(body: bytes, dim: int) -> bool:
    """A first row that ends in numbers is text, even if they are too few. One or two floats may read as letters."""
    numbers = _count_numbers(first := body.lstrip(b"\r\n").partition(b"\n")[0])
    if numbers >= min(dim, 2) or re.search(rb" -?\d\.\d+\s*$", first):
        return False
    start = body.partition(b" ")[2][:256].decode("utf-8", "replace").rstrip("\ufffd")
    return _NOT_TEXT.search(start) is not None or (dim <= 2 and not numbers)
