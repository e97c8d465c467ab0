"""Merging the changes that replicas made to a row, into about what training on their texts in turn would have made.

Along a direction in which the loss curves sharply, every replica has made the same whole correction, and their sum
would overshoot. Along a flat one each has made a small part of it, and their mean would waste the rest. With a
stiffness s, which is curvature times rate, one replica covers 1 - exp(-s) of the way, and m in turn cover
1 - exp(-m s). So their sum is scaled by

    (1 - exp(-m s)) / (m (1 - exp(-s)))

along each principal direction of the rows that this one meets in dot products.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.exchange import narrowed, sum_changes
from fastvec._runtime.arrays import row_blocks

Matrix = NDArray[np.float32]
Change = tuple[NDArray[np.uint32], NDArray[np.uint16]]

MAX_DIM = 2048  # the directions take dim ** 3 operations to find


class Curvature(NamedTuple):
    """A row's Hessian over one epoch is its `weight` times the mean of x x' over the rows x that it meets."""

    weights: Matrix
    partners: dict[str, NDArray[np.int64]]  # a sample of those rows, by their matrix
    spread: float = 1  # x is this much nearer to the sample's mean, if it is itself a mean of rows
    rates: Matrix | None = None  # the fv_row_rate of each row, if it has a rate of its own

    def stiffness(self, rows: NDArray[np.uint32], epochs: float) -> Matrix:
        """The rows' weights, times their own rates after so many epochs."""
        if self.rates is None:
            return self.weights[rows]
        return np.asarray(self.weights[rows] / np.sqrt(self.rates[rows, 0] + self.rates[rows, 1] * epochs))

    def directions(self, matrices: Mapping[str, Matrix], dim: int) -> tuple[Matrix, Matrix]:
        """The mean's eigenvalues, and its eigenvectors as columns."""
        sample = np.concatenate([matrices[name][rows, :dim] for name, rows in self.partners.items()], dtype=float)
        sample += (self.spread - 1) * (sample - sample.mean(axis=0))
        values, vectors = np.linalg.eigh(np.nan_to_num(sample.T @ sample / len(sample), posinf=0, neginf=0))
        return values.astype(np.float32), vectors.astype(np.float32)


def merge(
    parts: Sequence[Change], exposures: Callable[[NDArray[np.uint32]], Matrix], values: Matrix, directions: Matrix
) -> Change:
    """`exposures(rows)` times an eigenvalue is the stiffness of all the replicas together."""
    rows, replicas, sums = sum_changes(parts)
    several = np.flatnonzero(replicas > 1)
    for block in row_blocks(len(several), 16 * sums.shape[1]):
        own = several[block]
        count = replicas[own, None].astype(np.float32)
        total = -np.outer(exposures(rows[own]), values).clip(1e-6, 1e6).astype(np.float32, copy=False)
        sums[own] = (sums[own] @ directions * (np.expm1(total) / (count * np.expm1(total / count)))) @ directions.T
    return rows, narrowed(sums)
