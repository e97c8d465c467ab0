"""Product quantization, as in fastText's .ftz: each subvector of a row is the number of one of 256 centroids."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import row_blocks
from fastvec.vectors.search import lengths
from fastvec.vectors.stores import LazyMatrix, Matrix, Store

CENTROIDS = 256
_SAMPLED_ROWS = 32 * CENTROIDS


@dataclass(eq=False)
class ProductQuantized(LazyMatrix):
    """The last subvector may be narrower. With `norms`, the codes hold only each row's direction."""

    codes: NDArray[np.uint8]
    subvector_dim: int
    centroids: Matrix  # flat: those of the first subvector, then of the next
    norms: "ProductQuantized | None" = None

    @classmethod
    def of(cls, matrix: Store, subvector_dim: int, *, norms: bool = False) -> Self:
        """The first centroid is zero, since most buckets of a model were never trained."""
        from scipy.cluster.vq import kmeans2, vq

        rows, dim = matrix.shape
        sizes = np.concatenate([np.abs(matrix[block]).max(axis=1) for block in row_blocks(rows, dim)])
        used = np.flatnonzero(sizes)
        scales = np.zeros((rows, 1), np.float32)
        trained = matrix[used]
        if norms:
            scales[used, 0] = lengths(trained)
            trained /= scales[used]
        sample = np.random.default_rng(0).permutation(len(used))[:_SAMPLED_ROWS]
        codes = np.zeros((rows, -(-dim // subvector_dim)), np.uint8)
        tables = []
        for place, start in enumerate(range(0, dim, subvector_dim)):
            part = np.ascontiguousarray(trained[:, start : start + subvector_dim])
            table = np.zeros((CENTROIDS, part.shape[1]), np.float32)
            if len(used):
                with warnings.catch_warnings(action="ignore"):  # A centroid that loses its rows does no harm.
                    found = kmeans2(part[sample], part[sample[: CENTROIDS - 1]], minit="matrix")[0]
                table[1 : 1 + len(found)] = found
                codes[used, place] = vq(part, table)[0]
            tables.append(table.ravel())
        return cls(codes, subvector_dim, np.concatenate(tables), cls.of(scales, 1) if norms else None)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), len(self.centroids) // CENTROIDS

    def first(self, count: int | None) -> Matrix:
        return self.expanded(count)

    def _take(self, rows: NDArray[np.int64]) -> Matrix:
        tables = np.split(self.centroids, CENTROIDS * self.subvector_dim * np.arange(1, self.codes.shape[1]))
        parts = (table.reshape(CENTROIDS, -1)[codes] for table, codes in zip(tables, self.codes[rows].T, strict=True))
        with np.errstate(all="ignore"):  # Whoever uses the rows checks that they are finite.
            return np.asarray(np.hstack(list(parts)) * (self.norms[rows] if self.norms else 1))
