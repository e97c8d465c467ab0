"""Arrays laid out for the kernels."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

LINE_FLOATS = 16


def padded_width(dim: int) -> int:
    return -(-dim // LINE_FLOATS) * LINE_FLOATS


def aligned_zeros(size: int) -> NDArray[np.float32]:
    """An array that starts on a cache line. NumPy itself asks for huge pages when it is large."""
    memory = np.zeros(size + LINE_FLOATS, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LINE_FLOATS
    return memory[start : start + size]


def padded_zeros(rows: int, dim: int) -> NDArray[np.float32]:
    """Rows that fill whole cache lines."""
    return aligned_zeros(rows * padded_width(dim)).reshape(rows, padded_width(dim))


def strip_padding(matrix: NDArray[np.float32], dim: int) -> NDArray[np.float32]:
    """The first `dim` columns as a contiguous matrix, in the same memory: the padded one is used up."""
    stripped = matrix.reshape(-1)[: len(matrix) * dim].reshape(-1, dim)
    for block in row_blocks(*matrix.shape):
        stripped[block] = matrix[block, :dim]
    return stripped


def keep_rows(matrix: NDArray[np.float32], kept: NDArray[np.bool_]) -> NDArray[np.float32]:
    """matrix[kept], in the same memory: the given matrix is used up."""
    rows = np.flatnonzero(kept)
    copy_rows(matrix, np.arange(len(rows)), matrix, rows)
    return matrix[: len(rows)]


def row_blocks(rows: int, width: int) -> list[slice]:
    """Cuts a matrix into blocks of about a million numbers, to bound the size of temporaries."""
    step = max(1, 2**20 // max(width, 1))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def copy_rows(
    target: NDArray[np.float32], rows: NDArray[np.integer], source: NDArray[np.float32], sources: NDArray[np.integer]
) -> None:
    """target[rows] = source[sources], in the columns that the source has."""
    for block in row_blocks(len(rows), source.shape[1]):
        target[rows[block], : source.shape[1]] = source[sources[block]]


def fill_uniform(matrix: NDArray[np.float32], bound: float, random: np.random.Generator) -> None:
    for block in row_blocks(*matrix.shape):
        matrix[block] = (random.random(matrix[block].shape, np.float32) - 0.5) * (2 * bound)


def first_non_finite_row(matrix: NDArray[np.float32]) -> int | None:
    for block in row_blocks(*matrix.shape):
        finite = np.isfinite(matrix[block])
        if not finite.all():
            return int(block.start + finite.all(axis=1).argmin())
    return None


def starts_of(lengths: Sequence[int] | NDArray[np.integer | np.bool_]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def piece_slices(starts: NDArray[np.int64], rows: int) -> list[slice]:
    """Cuts the sequences into runs of nearly equal size, as few as have about this many rows at most."""
    marks = np.linspace(0, starts[-1], -(-int(starts[-1]) // rows), endpoint=False)
    cuts = np.unique([0, *np.searchsorted(starts, marks), len(starts) - 1])
    return [slice(*pair) for pair in pairwise(cuts.tolist())]
