"""Matrices that are kept in another form than float32, and expanded only a few rows at a time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.threads import on_threads
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile
from fastvec.training.resources import require_memory

Matrix = NDArray[np.float32]

DTYPES = ("float32", "float16", "int8")


class LazyMatrix(ABC):
    """Indexed as a matrix is by rows. Each result is a new float32 array."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def _take(self, rows: NDArray[np.int64]) -> Matrix: ...

    @abstractmethod
    def first(self, count: int | None) -> "Store":
        """The first rows, in the form that is best for searching them."""

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Matrix:
        rows = np.arange(*index.indices(len(self))) if isinstance(index, slice) else np.asarray(index, np.int64)
        return self._take(rows.ravel()).reshape(*rows.shape, self.shape[1])

    def expanded(self, count: int | None = None) -> Matrix:
        rows, dim = len(range(len(self))[:count]), self.shape[1]
        require_memory(4 * rows * dim, f"a matrix of {rows:,} rows", "use fewer with limit (--limit)")
        matrix = np.empty((rows, dim), np.float32)
        on_threads(lambda block: np.copyto(matrix[block], self[block]), row_blocks(rows, dim), usable_cores())
        return matrix


Store = Matrix | LazyMatrix


def first_rows(store: Store, count: int | None) -> Store:
    return store.first(count) if isinstance(store, LazyMatrix) else store[:count]


def expanded(store: Store) -> Matrix:
    return store.expanded() if isinstance(store, LazyMatrix) else store


@dataclass(eq=False)
class QuantizedMatrix(LazyMatrix):
    """Numbers in float16, or in int8 with a scale for each row."""

    values: NDArray[Any]
    scales: Matrix | None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.values.shape[1]

    def first(self, count: int | None) -> "QuantizedMatrix":
        return QuantizedMatrix(self.values[:count], None if self.scales is None else self.scales[:count])

    def _take(self, rows: NDArray[np.int64]) -> Matrix:
        if self.scales is None:
            return self.values[rows].astype(np.float32)
        return np.asarray(self.values[rows] * self.scales[rows, None])


def stored_arrays(name: str, store: Store, dtype: str) -> dict[str, NDArray[Any]]:
    """The arrays that `read_store` reads. A row of int8 is scaled so that its largest number is 127."""
    if dtype == "float32":
        return {name: expanded(store)}
    values = np.empty(store.shape, dtype)
    scales = np.empty(len(store), np.float32)
    for block in row_blocks(*store.shape):
        rows = store[block]
        largest = np.abs(rows).max(axis=1)
        if dtype == "float16" and largest.max() > np.finfo(np.float16).max:
            raise InputError(f"float16 cannot hold the number {largest.max():g}; choose int8 or float32")
        scales[block] = largest / 127
        values[block] = (
            rows if dtype == "float16" else np.rint(rows / np.where(scales[block], scales[block], 1)[:, None])
        )
    return {name: values} if dtype == "float16" else {name: values, f"{name}_scales": scales}


def read_store(file: ModelFile, name: str, rows: int | None) -> Store:
    """The numbers stay mapped. Those of float32 are not checked, so that a large file opens at once."""
    values = file.mapped(name)
    if values.ndim != 2 or values.dtype.name not in DTYPES or rows not in (None, len(values)) or not values.shape[1]:
        raise ValueError(f"{name} has the wrong type or shape")
    if values.dtype == np.float32:
        return values
    if values.dtype == np.int8:
        scales = file.array(f"{name}_scales", np.float32, len(values))
        if np.abs(scales).max(initial=0) > np.finfo(np.float32).max / 128:
            raise ValueError(f"{name} holds a number that is not finite")
        return QuantizedMatrix(values, scales)
    # In a float16 that is not finite, all five bits of the exponent are set.
    if any(((values[block].view(np.uint16) & 0x7C00) == 0x7C00).any() for block in row_blocks(*values.shape)):
        raise ValueError(f"{name} holds a number that is not finite")
    return QuantizedMatrix(values, None)
