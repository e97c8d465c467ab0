"""Reading word2vec text, word2vec binary, GloVe text and the projector's files, told apart by content."""

import codecs
import os
import re
import warnings
from array import array
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.vector_text import read_rows
from fastvec._runtime.arrays import first_non_finite_row, row_blocks
from fastvec._runtime.hardware import available_memory, usable_cores
from fastvec._runtime.options import MAX_DIM
from fastvec._runtime.threads import map_in_order
from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.paths import metadata_path
from fastvec.io.read import MAX_VOCABULARY, STDIN, FilePath, display_name, known_size, read_lines
from fastvec.io.urls import local_path
from fastvec.training.resources import readable
from fastvec.vectors.layout import (
    _AS_KEYS,
    _find_layout,
    _Layout,
    are_coordinates,
    fields_of,
    is_number,
    split_at_tab,
)

MAX_LINE_BYTES = 1 << 24

_BLOCK_BYTES = 1 << 20
_ABSURD_SIZE = 1e15
_MOST_PARSERS = 8  # one reader cannot feed more
_SPACED_KEY = re.compile(rb"[^\t\n ]* [^\t\n]*\t")
_OTHER_FORMATS = {
    rb"\xba\x16\x4f\x2f": "a fastText model; use its .vec file",
    rb"\x80[\x02-\x05]": "a Python pickle; if gensim saved it, export it with save_word2vec_format",
    rb"\x93NUMPY": "a NumPy array, which has no keys; pass it and its keys to fastvec.Vectors",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
}


class Rows(NamedTuple):
    keys: list[str]
    matrix: NDArray[np.float32]


class _Parsed(NamedTuple):
    rows: Rows
    lines: int
    size: int
    problem: str = ""  # with the line after these


# A compressed file may take this many times its size in memory, or the least room if that is more.
MAX_EXPANSION = 500
LEAST_ROOM = 128 << 20
_KEY_BYTES = 150  # a key's string, and its places in the list and the index


class Allowance:
    """The memory that a file's rows may take. `stored` is the file's size on disk, if that is known."""

    def __init__(self, name: str, stored: int | None) -> None:
        self._name = name
        self._by_size = None if stored is None else max(MAX_EXPANSION * stored, LEAST_ROOM)
        self._free = available_memory()
        self._lines = 0
        self._text_bytes = 0

    def check_header(self, rows: int, dim: int) -> None:
        self._check(rows * (4 * dim + _KEY_BYTES), f"the header promises {rows:,} rows of {dim:,} numbers, which")

    def check_block(self, lines: int, size: int, rows: int, dim: int) -> None:
        """Counts a block's lines and bytes, with `rows` kept so far. Blank lines take no memory, but they take time."""
        self._lines += lines
        self._text_bytes += size
        memory = rows * (4 * dim + _KEY_BYTES)
        self._check(memory, f"its first {self._lines:,} lines", max(self._text_bytes, self._lines * _KEY_BYTES))

    def _check(self, memory: int, what: str, passed_over: int = 0) -> None:
        if self._free is not None and memory > self._free:
            problem = f"{readable(memory)} of memory, past the limit of the {readable(self._free)} available"
            raise InputError(f"{self._name}: {what} need {problem}; read fewer rows, as `convert --limit` does")
        if self._by_size is not None and max(memory, passed_over) > self._by_size:
            problem = f"the limit of {readable(self._by_size)} for a compressed file of this size"
            raise InputError(f"{self._name}: {what} expand past {problem}; if it is sound, unpack it first")


class Collector:
    """`most` is how many rows the file's size allows. A header is believed only that far: otherwise memory grows with
    the rows, which is slower."""

    def __init__(self, name: str, dim: int, claimed: int | None, limit: int | None, most: int) -> None:
        self._name, self._dim, self._claimed, self._limit = name, dim, claimed, limit
        self._keys: list[str] = []
        self._count = 0
        self._growing = bytearray()
        self._sized = (
            np.empty((min(claimed, limit or claimed), dim), np.float32) if claimed and claimed <= most else None
        )

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, rows: Rows) -> bool:
        """Returns whether the limit is reached."""
        first = self._count
        self._count += len(rows.keys) if self._limit is None else min(len(rows.keys), self._limit - first)
        kept = max((self._count if self._claimed is None else min(self._count, self._claimed)) - first, 0)
        if (bad := first_non_finite_row(rows.matrix[:kept])) is not None:
            problem = f"{excerpt(rows.keys[bad])} has a number that is not finite"
            raise InputError(f"{self._name}, row {first + bad + 1}: {problem}")
        self._keys += rows.keys[:kept]
        if self._sized is None:
            self._growing += rows.matrix[:kept].data
        else:
            self._sized[first : first + kept] = rows.matrix[:kept]
        return self._count == self._limit

    def finish(self) -> Rows:
        name, found, claimed = self._name, self._count, self._claimed
        if claimed is not None and (found > claimed or (found < claimed and found != self._limit)):
            problem = f"row {found + 1:,} is missing" if found < claimed else f"row {claimed + 1:,} is one too many"
            raise InputError(f"{name}: the header promises {claimed:,} rows, but the file holds {found:,}: {problem}")
        if not found:
            raise InputError(f"{name} holds no vectors")
        matrix = np.frombuffer(self._growing, np.float32).reshape(-1, self._dim) if self._sized is None else self._sized
        return Rows(self._keys, matrix)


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


def without_repeats(name: str, rows: Rows) -> Rows:
    """The first row of a key wins. The matrix is closed up in place."""
    first_rows: dict[str, int] = {}
    repeats = [row for row, key in enumerate(rows.keys) if first_rows.setdefault(key, row) != row]
    where = f"first {excerpt(rows.keys[repeats[0]])} in row {repeats[0] + 1:,}"
    warnings.warn(f"{name} repeats a key in {len(repeats):,} rows, {where}; the first row wins", stacklevel=3)
    kept = np.fromiter(first_rows.values(), np.intp)
    for block in row_blocks(len(kept), rows.matrix.shape[1]):
        rows.matrix[block] = rows.matrix[kept[block]]
    return Rows(list(first_rows), rows.matrix[: len(kept)])
