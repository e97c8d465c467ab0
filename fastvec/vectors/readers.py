"""Reading word2vec text, word2vec binary, GloVe text and the projector's files, told apart by content."""

import codecs
import io
import os
import re
from array import array
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from fastvec._native.vector_text import read_rows
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import MAX_DIM
from fastvec._runtime.threads import map_in_order
from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.paths import metadata_path
from fastvec.io.read import MAX_VOCABULARY, STDIN, FilePath, display_name, known_size, read_lines
from fastvec.io.urls import local_path
from fastvec.vectors.collector import Allowance, Collector, Rows
from fastvec.vectors.layout import (
    are_coordinates,
    count_numbers,
    fields_of,
    is_number,
    names_columns,
    split_at_tab,
    tab_ends_keys,
)

MAX_LINE_BYTES = 1 << 24

_BLOCK_BYTES = 1 << 20
_ABSURD_SIZE = 1e15
_MOST_PARSERS = 8  # one reader cannot feed more
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+([1-9]\d{0,17})\s*")
_SAMPLED_LINES = 100
_SPACED_KEY = re.compile(rb"[^\t\n ]* [^\t\n]*\t")
_AS_KEYS = "start the file with a `rows dimension` line"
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
    size: int
    problem: str = ""  # with the line after these


class _Layout(NamedTuple):
    dim: int
    body: bytes  # the part of the sample that holds rows
    line: int  # the number of its first line
    claimed: int | None = None
    binary: bool = False
    tabbed: bool = False  # a tab ends each key
    first_column: list[str] | None = None  # of the sample, where that may turn out to hold no keys
    metadata: Path | None = None  # holds the keys, and the rows have none


def read_vectors(path: FilePath, start: bytes, stream: IO[bytes], limit: int | None) -> Rows:
    """`start` holds the bytes already taken from the stream."""
    name = display_name(path)
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, start):
            raise InputError(f"{name} is {what}")
    sample = (start + stream.read(1 << 16) + stream.readline(MAX_LINE_BYTES)).removeprefix(codecs.BOM_UTF8)
    layout = _find_layout(name, sample, _metadata_beside(path))
    if not layout.dim:
        problem = "not a vector file: expected a `rows dimension` header, or a key and numbers"
        raise line_error(name, layout.line, problem)
    if layout.dim > MAX_DIM:
        raise InputError(f"{name} claims {layout.dim:,} dimensions, past the limit of {MAX_DIM:,}")
    # Only the count of all the rows shows whether the projector's keys belong to them.
    rows = _collect(name, layout, stream, Allowance(name, _stored_size(path)), None if layout.metadata else limit)
    if layout.metadata:
        return Rows(_projector_keys(name, layout.metadata, len(rows.keys))[:limit], rows.matrix[:limit])
    if layout.first_column is not None and are_coordinates(rows.keys, layout.first_column):
        raise InputError(
            f"{name} has no keys: its rows hold only numbers. Put a key before each row or, for a local NAME.tsv, "
            f"list the keys in NAME.metadata.tsv. If the first column does hold the keys, {_AS_KEYS}"
        )
    return rows


def _find_layout(name: str, sample: bytes, metadata: Path | None) -> _Layout:
    head = io.BytesIO(sample)
    filled = ((number, head.tell() - len(line), line) for number, line in enumerate(head, 1) if line.strip())
    if not (found := list(islice(filled, _SAMPLED_LINES))):
        raise InputError(f"{name} is empty")
    (number, offset, first), lines = found[0], [line for _, _, line in found]
    if re.search(rb"\d ?\r[^\r\n]", first):
        raise InputError(f"{name} ends its lines with a lone CR; save it with LF or CRLF")
    # Whole numbers before others with decimals are ids, whatever file lies beside them.
    has_ids = metadata and b"." in b"".join(lines) and not are_coordinates(_first_column(lines))
    if metadata and all(map(is_number, fields_of(first))) and not has_ids:
        return _Layout(len(fields_of(first)), sample[offset:], number, metadata=metadata)

    after = sample[offset + len(first) :]
    if header := _HEADER.fullmatch(first):
        claimed, dim = int(header[1]), int(header[2])
        binary = _looks_binary(after, dim)
        return _Layout(dim, after, number + 1, claimed, binary, not binary and tab_ends_keys(lines[1:]))
    try:
        has_header = len(lines) > 1 and names_columns(*lines[:2])
    except ValueError as error:
        raise line_error(name, number, f"{error}, and if not, {_AS_KEYS}") from None
    if has_header:
        (number, offset, first), lines = found[1], lines[1:]
    tabbed = tab_ends_keys(lines)
    set_apart = tabbed and first.strip().count(b"\t") == 1 and b" " in first.strip()
    column = None if set_apart else _first_column(lines)
    return _Layout(count_numbers(first, tabbed), sample[offset:], number, tabbed=tabbed, first_column=column)


def _first_column(lines: list[bytes]) -> list[str]:
    return [line.split(maxsplit=1)[0].decode("utf-8", "replace") for line in lines]


def _stored_size(path: FilePath) -> int | None:
    file = 0 if path == STDIN else local_path(path)
    return os.path.getsize(file) if os.path.isfile(file) else None


def _metadata_beside(path: FilePath) -> Path | None:
    file = local_path(path)
    is_export = file.lower().endswith(".tsv") and os.path.isfile(file) and metadata_path(file).is_file()
    return metadata_path(file) if is_export else None


def _projector_keys(name: str, metadata: Path, rows: int) -> list[str]:
    """The projector's rule is that only a file of several columns has a header. The first column names the points."""
    keys = [line for _, line in read_lines(metadata, "surrogateescape", MAX_VOCABULARY)]
    if keys and "\t" in keys[0]:
        keys = [line.partition("\t")[0] for line in keys[1:]]
    if len(keys) != rows:
        raise InputError(f"{name} has no keys, and {metadata} lists {len(keys):,} for its {rows:,} rows")
    return keys


def _collect(name: str, layout: _Layout, stream: IO[bytes], allowance: Allowance, limit: int | None) -> Rows:
    dim, claimed, size = layout.dim, layout.claimed, known_size(stream)
    most = size // (dim * (4 if layout.binary else 2))
    # Where the file is too short for its header, the missing row is the better explanation.
    if claimed and (not size or claimed <= most):
        allowance.check_header(min(claimed, limit or claimed), dim)
    collector = Collector(name, dim, claimed, limit, most)
    with closing((_binary_rows if layout.binary else _text_rows)(name, layout, stream)) as blocks:
        for block in blocks:
            if collector.add(block.rows):
                break
            allowance.check_block(block.lines, block.size, len(collector), dim)
    return collector.finish()


def _binary_rows(name: str, layout: _Layout, stream: IO[bytes]) -> Generator[_Parsed, None, None]:
    """Rows end in a newline, or not: word2vec.c writes one and gensim does not."""
    content, dim, row = layout.body, layout.dim, 1
    has_line_ends = None
    while True:
        numbers = np.empty((len(content) // (4 * dim), dim), np.float32)
        keys, used, _ = read_rows(content, True, numbers)
        if keys and has_line_ends is None:
            has_line_ends = content.startswith(b"\n", content.index(b" ") + 1 + 4 * dim)
        _check_binary(name, row, rows := Rows(keys, numbers[: len(keys)]), bool(has_line_ends))
        yield _Parsed(rows, len(keys), used)
        row += len(keys)
        if len(content) - used > MAX_LINE_BYTES:
            raise InputError(f"{name}, row {row}: longer than the limit of {MAX_LINE_BYTES:,} bytes")
        if not (more := stream.read(_BLOCK_BYTES)):
            break
        content = content[used:] + more
    if content[used:].strip():
        raise InputError(f"{name} is truncated: it ends inside row {row}")


def _check_binary(name: str, first_row: int, rows: Rows, has_line_ends: bool) -> None:
    """Any bytes make floats. A cut in the wrong place puts a line end in a key, or else shows only in absurd sizes."""
    cause = "a key before it may hold a space, or the file's line ends were converted"
    if "\n" in "".join(rows.keys):
        row = next(row for row, key in enumerate(rows.keys, first_row) if "\n" in key)
        raise InputError(f"{name}, row {row}: its key holds a line end; {cause}")
    if rows.keys and not has_line_ends and _ABSURD_SIZE < max(rows.matrix.max(), -rows.matrix.min()) < np.inf:
        row = first_row + int((abs(rows.matrix) > _ABSURD_SIZE).any(axis=1).argmax())
        raise InputError(f"{name}, row {row}: a number is absurdly large; this row's key or {cause}")


def _text_rows(name: str, layout: _Layout, stream: IO[bytes]) -> Generator[_Parsed, None, None]:
    def blocks() -> Iterator[bytes]:
        block = layout.body
        while block := block + stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES):
            yield _with_dummy_keys(block) if layout.metadata else block
            block = b""

    number = layout.line
    with closing(map_in_order(partial(_parse_lines, layout), blocks(), min(usable_cores(), _MOST_PARSERS))) as parsed:
        for block in parsed:
            yield block
            number += block.lines
            if block.problem:
                raise line_error(name, number, block.problem)


def _with_dummy_keys(block: bytes) -> bytes:
    return b"\n".join(b"row\t" + line if line.strip() else line for line in block.split(b"\n"))


def _parse_lines(layout: _Layout, block: bytes) -> _Parsed:
    """C reads the regular lines, and leaves the others to `_odd_row`."""
    block = block if block.endswith(b"\n") else block + b"\n"
    whole = block.rfind(b"\n", 0, -1) + 1
    problem = f"longer than the limit of {MAX_LINE_BYTES:,} bytes" if len(block) - whole > MAX_LINE_BYTES else ""
    text = memoryview(block)[: whole if problem else None]
    numbers, at, count = np.empty((len(text) // (2 * layout.dim) + 1, layout.dim), np.float32), 0, 0
    keys: list[str] = []
    stop = -1
    while at < len(text):
        if stop < at:
            stop = _next_spaced_key(block, at, len(text)) if layout.tabbed else len(text)
        found, used, lines = read_rows(text[at:stop], False, numbers[len(keys) :])
        keys += found
        at, count = at + used, count + lines
        if line := block[at : block.find(b"\n", at, len(text)) + 1]:
            try:
                for key, values in _odd_row(line, layout):
                    numbers[len(keys)] = values
                    keys.append(key)
            except ValueError as error:
                problem = str(error)
                break
            at, count = at + len(line), count + 1
    return _Parsed(Rows(keys, numbers[: len(keys)]), count, len(block), problem)


def _next_spaced_key(block: bytes, at: int, end: int) -> int:
    """C would end such a key at its space, and so take the 9 of `Route 9` for a number that the row lacks."""
    if block.find(b" ", at, end) < 0:
        return end
    while at < end and not _SPACED_KEY.match(block, at):
        at = block.index(b"\n", at) + 1
    return at


def _odd_row(line: bytes, layout: _Layout) -> Iterator[tuple[str, "array[float]"]]:
    """Published files have blank keys, and keys with spaces such as ". . ."."""
    if not (fields := fields_of(line)):
        return
    dim = layout.dim
    if (parts := split_at_tab(line)) and (layout.tabbed or len(fields_of(parts[1])) == dim):
        key, values = parts[0], fields_of(parts[1])
        if len(values) != dim:
            raise ValueError(f"expected a key and {dim} numbers, found {len(values)} after the tab that ends the key")
    else:
        words, values = fields[:-dim], fields[-dim:]
        short = not words and not (len(values) == dim and line.startswith(b" "))
        if short or any(map(is_number, words[1:])):
            raise ValueError(f"expected a key and {dim} numbers, found {len(fields) - 1} after the key")
        end = list(islice(re.finditer(rb"[^ \t]+", line), len(words)))[-1].end() if words else 0
        key = line[:end].lstrip(b" \t")
    if wrong := [value for value in values if not is_number(value)]:
        raise ValueError(f"{excerpt(wrong[0].decode('utf-8', 'replace'))} is not a number")
    yield key.decode("utf-8", "surrogateescape"), array("f", map(float, values))


def _looks_binary(body: bytes, dim: int) -> bool:
    """A first row that ends in numbers is text, even if they are too few. One or two floats may read as letters."""
    numbers = count_numbers(first := body.lstrip(b"\r\n").partition(b"\n")[0])
    if numbers >= min(dim, 2) or re.search(rb" -?\d\.\d+\s*$", first):
        return False
    start = body.partition(b" ")[2][:256].decode("utf-8", "replace").rstrip("\ufffd")
    return _NOT_TEXT.search(start) is not None or (dim <= 2 and not numbers)
