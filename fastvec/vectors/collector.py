"""Gathering a vector file's rows into one matrix, which is never held twice."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import first_non_finite_row, row_blocks
from fastvec._runtime.hardware import available_memory
from fastvec.errors import InputError, excerpt
from fastvec.training.resources import readable

# A compressed file may take this many times its size in memory, or the least room if that is more.
MAX_EXPANSION = 500
LEAST_ROOM = 128 << 20
_KEY_BYTES = 150  # a key's string, and its places in the list and the index


class Rows(NamedTuple):
    keys: list[str]
    matrix: NDArray[np.float32]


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
