"""Gathering a vector file's rows into one matrix, which is never held twice."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import first_non_finite_row, row_blocks
from fastvec._runtime.errors import InputError, excerpt


class Rows(NamedTuple):
    keys: list[str]
    matrix: NDArray[np.float32]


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
