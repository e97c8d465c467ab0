"""Reading word2vec text, word2vec binary and GloVe text, told apart by content."""

import codecs
import io
import re
import warnings
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import MAX_TOKEN_BYTES
from fastvec._runtime.arrays import first_non_finite_row
from fastvec._runtime.errors import InputError, excerpt, line_error
from fastvec._runtime.reading import BLOCK_BYTES

MAX_LINE_BYTES = 1 << 24

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+([1-9]\d{0,17})\s*")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
_OTHER_FORMATS = {
    rb"\xba\x16\x4f\x2f": "a fastText model; use its .vec file",
    rb"\x80[\x02-\x05]": "a Python pickle; if gensim saved it, export it with save_word2vec_format",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
}

Row = tuple[bytes, bytes]  # a key, and its vector as little-endian float32


def read_vectors(name: str, start: bytes, stream: IO[bytes]) -> tuple[list[str], NDArray[np.float32]]:
    """`start` holds the bytes already taken from the stream. Memory follows the rows read, not the header's claim."""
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
    rest = chain(head, iter(lambda: stream.readline(MAX_LINE_BYTES), b""))

    if header := _HEADER.fullmatch(first):
        claimed, dim = int(header[1]), int(header[2])
        body = sample[head.tell() :]
        binary = _count_numbers(body.lstrip(b"\r\n").partition(b"\n")[0]) < dim and _looks_binary(body)
        rows = _binary_rows(name, body, stream, dim) if binary else _text_rows(name, enumerate(rest, number + 1), dim)
    else:
        claimed, dim = None, _count_numbers(first)
        if not dim:
            raise line_error(
                name, number, "not a vector file: expected a `rows dimension` header, or a key and numbers"
            )
        rows = _text_rows(name, enumerate(chain([first], rest), number), dim)
    return _collect(name, rows, dim, claimed)


def _collect(name: str, rows: Iterable[Row], dim: int, claimed: int | None) -> tuple[list[str], NDArray[np.float32]]:
    first_rows: dict[str, int] = {}
    repeated, numbers = [], bytearray()
    for count, (raw_key, vector) in enumerate(rows, 1):
        key = raw_key.decode("utf-8", "surrogateescape")
        if first_rows.setdefault(key, count) == count:
            numbers += vector
        else:
            repeated.append(key)
    found = len(first_rows) + len(repeated)
    if claimed not in (None, found):
        raise InputError(f"{name}: the header promises {claimed:,} rows, but the file holds {found:,}")
    if not found:
        raise InputError(f"{name} holds no vectors")
    keys, matrix = list(first_rows), np.frombuffer(numbers, "<f4").reshape(-1, dim)
    if (bad := first_non_finite_row(matrix)) is not None:
        raise InputError(f"{name}, row {first_rows[keys[bad]]}: {excerpt(keys[bad])} has a number that is not finite")
    if repeated:
        message = f"{name} repeats a key in {len(repeated):,} rows, first {excerpt(repeated[0])}; the first row wins"
        warnings.warn(message, stacklevel=4)
    return keys, matrix


def _fields(line: bytes) -> list[bytes]:
    """Splits at spaces and tabs only, since keys may hold any other byte."""
    return list(filter(None, line.rstrip(b"\r\n").replace(b"\t", b" ").split(b" ")))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _count_numbers(line: bytes) -> int:
    return sum(1 for _ in takewhile(_is_number, reversed(_fields(line)[1:])))


def _looks_binary(body: bytes) -> bool:
    return _NOT_TEXT.search(body.partition(b" ")[2][:256].decode("utf-8", "replace").rstrip("\ufffd")) is not None


def _text_rows(name: str, lines: Iterable[tuple[int, bytes]], dim: int) -> Iterator[Row]:
    for number, line in lines:
        if len(line) >= MAX_LINE_BYTES:
            raise line_error(name, number, f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
        if not (fields := _fields(line)):
            continue
        # Published files have blank keys, and keys with spaces such as ". . .".
        key, values = fields[:-dim], fields[-dim:]
        short = not key and not (len(values) == dim and line.startswith(b" "))
        if short or (len(key) > 1 and _is_number(key[-1])):
            raise line_error(name, number, f"expected a key and {dim} numbers, found {len(fields) - 1} after the key")
        try:
            yield b" ".join(key), array("f", map(float, values)).tobytes()
        except ValueError:
            wrong = next(value for value in values if not _is_number(value)).decode("utf-8", "replace")
            raise line_error(name, number, f"{excerpt(wrong)} is not a number") from None


def _binary_rows(name: str, buffer: bytes, stream: IO[bytes], dim: int) -> Iterator[Row]:
    """Rows end in a newline, or not: word2vec.c writes one and gensim does not."""
    at, row = 0, 1
    while True:
        space = buffer.find(b" ", at)
        stop = space + 1 + 4 * dim
        if space >= 0 and stop <= len(buffer):
            yield buffer[at:space].lstrip(b"\n"), buffer[space + 1 : stop]
            at, row = stop, row + 1
        elif len(buffer) - at > MAX_TOKEN_BYTES + MAX_LINE_BYTES:
            raise InputError(f"{name}, row {row}: longer than the limit of {MAX_LINE_BYTES:,} bytes")
        elif more := stream.read(BLOCK_BYTES):
            buffer, at = buffer[at:] + more, 0
        elif buffer[at:].strip():
            raise InputError(f"{name} is truncated: it ends inside row {row}")
        else:
            return
