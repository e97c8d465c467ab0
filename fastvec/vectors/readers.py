"""Reading word2vec text, word2vec binary, GloVe text and the projector's files, told apart by content."""

import codecs
import os
import re
import sys
import warnings
from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from fastvec._native.vector_text import read_rows
from fastvec._runtime.arrays import copy_rows, first_non_finite_row
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import MAX_DIM
from fastvec._runtime.system import available_memory
from fastvec._runtime.threads import map_in_order
from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.paths import metadata_path
from fastvec.io.read import STDIN, FilePath, display_name, known_size, read_word_lines
from fastvec.io.urls import local_path
from fastvec.training.resources import readable
from fastvec.vectors.layout import HEADER_REMEDY, Layout, are_coordinates, fields_of, find_layout, parse_irregular_row
from fastvec.vectors.search import Matrix

Rows = tuple[list[str], Matrix]

MAX_LINE_BYTES = 1 << 24
# A compressed file may take this many times its size in memory, or the least room if that is more.
MAX_EXPANSION = 500
LEAST_ROOM = 128 << 20

_BLOCK_BYTES = 1 << 20
_KEY_BYTES = 150  # a key's string, and its places in the list and the index
_TOO_LONG = f"longer than the limit of {MAX_LINE_BYTES:,} bytes"
_NOT_TEXT = "binary data in no known vector format; if GloVe wrote it, use the .txt of the same run"
_ABSURD_SIZE = 1e15
_MOST_PARSERS = 8  # one reader cannot feed more
_SPACED_KEY = re.compile(rb"[^\t\n ]* [^\t\n]*\t")
_OTHER_FORMATS = {
    rb"\x80[\x02-\x05]": "a Python pickle; if gensim saved it, export it with save_word2vec_format",
    rb"\x93NUMPY": "a NumPy array, which has no keys; pass it and its keys to fastvec.Vectors",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
}


class _Block(NamedTuple):
    """The rows in a stretch of the file, with its size in lines and bytes."""

    keys: list[str]
    matrix: Matrix
    lines: int
    size: int
    problem: str = ""  # with the line after these


class _MemoryLimit:
    """The memory that a file's rows may take: what is free, and no more than the size of the file explains."""

    def __init__(self, path: FilePath, dim: int) -> None:
        file = 0 if path == STDIN else local_path(path)
        self._by_size = max(MAX_EXPANSION * os.path.getsize(file), LEAST_ROOM) if os.path.isfile(file) else None
        self._free = available_memory()
        self._name = display_name(path)
        self._row_bytes = 4 * dim + _KEY_BYTES

    def check(self, what: str, rows: int, bytes_read: int = 0) -> None:
        memory = rows * self._row_bytes
        if self._free is not None and memory > self._free:
            problem = f"{readable(memory)} of memory, past the limit of the {readable(self._free)} available"
            raise InputError(f"{self._name}: {what} need {problem}; read fewer rows with `limit` (convert --limit)")
        if self._by_size is not None and max(memory, bytes_read) > self._by_size:
            problem = f"the limit of {readable(self._by_size)} for a compressed file of this size"
            raise InputError(f"{self._name}: {what} expand past {problem}; if it is sound, unpack it first")


def read_vectors(path: FilePath, start: bytes, stream: IO[bytes], limit: int | None) -> Rows:
    """Reads the first `limit` rows. `start` holds the bytes already taken from the stream."""
    name = display_name(path)
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, start):
            raise InputError(f"{name} is {what}")
    sample = (start + stream.read(1 << 16) + stream.readline(MAX_LINE_BYTES)).removeprefix(codecs.BOM_UTF8)
    file = local_path(path)
    is_export = file.lower().endswith(".tsv") and os.path.isfile(file) and metadata_path(file).is_file()
    layout = find_layout(name, sample, metadata_path(file) if is_export else None)
    if not layout.dim:
        problem = "not a vector file: expected a `rows dimension` header, or a key and numbers"
        raise line_error(name, layout.line, problem)
    if layout.dim > MAX_DIM:
        raise InputError(f"{name} claims {layout.dim:,} dimensions, past the limit of {MAX_DIM:,}")
    # Only the count of all the rows shows whether the projector's keys belong to them.
    keys, matrix = _collect(name, layout, stream, _MemoryLimit(path, layout.dim), None if layout.metadata else limit)
    if layout.metadata:
        return _projector_keys(name, layout.metadata, len(keys))[:limit], matrix[:limit]
    if layout.first_column is not None and are_coordinates(keys, layout.first_column):
        raise InputError(
            f"{name} has no keys: its rows hold only numbers. Put a key before each row or, for a local NAME.tsv, "
            f"list the keys in NAME.metadata.tsv. If the first column does hold the keys, {HEADER_REMEDY}"
        )
    return keys, matrix


def _projector_keys(name: str, metadata: Path, rows: int) -> list[str]:
    """The projector's rule is that only a file of several columns has a header. The first column names the points."""
    keys = [line for _, line in read_word_lines(metadata)]
    if keys and "\t" in keys[0]:
        keys = [line.partition("\t")[0] for line in keys[1:]]
    if len(keys) != rows:
        raise InputError(f"{name} has no keys, and {metadata} lists {len(keys):,} for its {rows:,} rows")
    return keys


def _collect(name: str, layout: Layout, stream: IO[bytes], memory: _MemoryLimit, limit: int | None) -> Rows:
    """Gathers the rows into one matrix, which is never held twice.

    A header is believed only if the file is long enough for it. Otherwise memory grows with the rows, which is slower.
    """
    dim, claimed = layout.dim, layout.claimed
    size = known_size(stream)
    promised = min(claimed, limit or claimed) if claimed else 0
    is_believed = claimed and claimed * dim * (4 if layout.binary else 2) <= size
    # Where the file is too short for its header, the missing row is the better explanation.
    if is_believed or not size:
        memory.check(f"the header promises {promised:,} rows of {dim:,} numbers, which", promised)
    matrix = np.empty((promised if is_believed else 0, dim), np.float32)
    growing = bytearray()
    keys: list[str] = []
    found = lines = bytes_read = 0
    with closing((_binary_blocks if layout.binary else _text_blocks)(name, layout, stream)) as blocks:
        for block in blocks:
            found = min(found + len(block.keys), limit or sys.maxsize)
            first = len(keys)
            # Rows past the header's number are only counted, for the message.
            kept = block.matrix[: (found if claimed is None else min(found, claimed)) - first]
            if (bad := first_non_finite_row(kept)) is not None:
                problem = f"{excerpt(block.keys[bad])} has a number that is not finite"
                raise InputError(f"{name}, row {first + bad + 1}: {problem}")
            keys += block.keys[: len(kept)]
            if is_believed:
                matrix[first : len(keys)] = kept
            else:
                growing += kept.data
            if found == limit:
                break
            lines += block.lines
            bytes_read += block.size
            # Blank lines take no memory, but they take time.
            memory.check(f"its first {lines:,} lines", len(keys), max(bytes_read, lines * _KEY_BYTES))
    if claimed is not None and found != promised:
        problem = f"row {found + 1:,} is missing" if found < claimed else f"row {claimed + 1:,} is one too many"
        raise InputError(f"{name}: the header promises {claimed:,} rows, but the file holds {found:,}: {problem}")
    if not found:
        raise InputError(f"{name} holds no vectors")
    return keys, matrix if is_believed else np.frombuffer(growing, np.float32).reshape(-1, dim)


def _binary_blocks(name: str, layout: Layout, stream: IO[bytes]) -> Generator[_Block, None, None]:
    """Rows end in a newline, or not: word2vec.c writes one and gensim does not."""
    content, dim = layout.body, layout.dim
    row = 1
    has_line_ends = False
    while True:
        numbers = np.empty((len(content) // (4 * dim), dim), np.float32)
        keys, used, _ = read_rows(content, True, numbers)
        if keys and row == 1:
            has_line_ends = content.startswith(b"\n", content.index(b" ") + 1 + 4 * dim)
        _check_binary(name, row, keys, numbers[: len(keys)], has_line_ends)
        yield _Block(keys, numbers[: len(keys)], len(keys), used)
        row += len(keys)
        if len(content) - used > MAX_LINE_BYTES:
            raise InputError(f"{name}, row {row}: {_TOO_LONG}")
        if not (more := stream.read(_BLOCK_BYTES)):
            break
        content = content[used:] + more
    if content[used:].strip():
        raise InputError(f"{name} is truncated: it ends inside row {row}")


def _check_binary(name: str, first_row: int, keys: list[str], matrix: Matrix, has_line_ends: bool) -> None:
    """Any bytes make floats. A cut in the wrong place puts a line end in a key, or else shows only in absurd sizes."""
    cause = "a key before it may hold a space, or the file's line ends were converted"
    if "\n" in "".join(keys):
        row = next(row for row, key in enumerate(keys, first_row) if "\n" in key)
        raise InputError(f"{name}, row {row}: its key holds a line end; {cause}")
    if keys and not has_line_ends and _ABSURD_SIZE < max(matrix.max(), -matrix.min()) < np.inf:
        row = first_row + int((abs(matrix) > _ABSURD_SIZE).any(axis=1).argmax())
        raise InputError(f"{name}, row {row}: a number is absurdly large; this row's key or {cause}")


def _text_blocks(name: str, layout: Layout, stream: IO[bytes]) -> Generator[_Block, None, None]:
    def read_block() -> bytes:
        return stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES)

    texts = chain([layout.body + read_block()], iter(read_block, b""))
    number = layout.line
    with closing(map_in_order(partial(_parse_lines, layout), texts, min(usable_cores(), _MOST_PARSERS))) as blocks:
        for block in blocks:
            yield block
            number += block.lines
            if block.problem:
                raise line_error(name, number, block.problem)


def _parse_lines(layout: Layout, block: bytes) -> _Block:
    """C reads the regular lines, and leaves the others to `parse_irregular_row`."""
    if layout.metadata:  # C needs a key on each row
        block = b"\n".join(b"row\t" + line if line.strip() else line for line in block.split(b"\n"))
    block = block if block.endswith(b"\n") else block + b"\n"
    last_line = block.rfind(b"\n", 0, -1) + 1
    problem = _TOO_LONG if len(block) - last_line > MAX_LINE_BYTES else ""
    text = memoryview(block)[: last_line if problem else None]
    numbers = np.empty((len(text) // (2 * layout.dim) + 1, layout.dim), np.float32)
    keys: list[str] = []
    at = count = 0
    stop = -1
    while at < len(text):
        if stop < at:
            stop = _next_spaced_key(block, at, len(text)) if layout.tabbed else len(text)
        found, used, lines = read_rows(text[at:stop], False, numbers[len(keys) :])
        keys += found
        at += used
        count += lines
        if line := block[at : block.find(b"\n", at, len(text)) + 1]:
            try:
                if fields := fields_of(line):
                    key, numbers[len(keys)] = parse_irregular_row(line, fields, layout)
                    keys.append(key)
            except ValueError as error:
                problem = _NOT_TEXT if b"\0" in line else str(error)
                break
            at += len(line)
            count += 1
    return _Block(keys, numbers[: len(keys)], count, len(block), problem)


def _next_spaced_key(block: bytes, at: int, end: int) -> int:
    """C would end such a key at its space, and so take the 9 of `Route 9` for a number that the row lacks."""
    if block.find(b" ", at, end) < 0:
        return end
    while at < end and not _SPACED_KEY.match(block, at):
        at = block.index(b"\n", at) + 1
    return at


def without_repeats(name: str, keys: list[str], matrix: Matrix) -> Rows:
    """The first row of a key wins. The matrix is closed up in place."""
    first_rows: dict[str, int] = {}
    repeats = [row for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
    where = f"first {excerpt(keys[repeats[0]])} in row {repeats[0] + 1:,}"
    warnings.warn(f"{name} repeats a key in {len(repeats):,} rows, {where}; the first row wins", stacklevel=3)
    kept = np.fromiter(first_rows.values(), np.intp)
    copy_rows(matrix, np.arange(len(kept)), matrix, kept)
    return list(first_rows), matrix[: len(kept)]
