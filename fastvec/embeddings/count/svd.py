"""Truncated SVD of a sparse matrix, by randomised subspace iteration on several threads."""

from contextlib import closing
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.cooccurrence.matrix import SparseMatrix
from fastvec.training.progress import Progress

# These spectra are flat, so the subspace needs more rounds and more spare directions than is usual.
ROUNDS = 6
_BLOCK_CELLS = 1 << 22


def truncated_svd(
    matrix: SparseMatrix, rank: int, seed: int, threads: int, progress: Progress
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The first `rank` left singular vectors and singular values of a CSR array, each vector mostly positive."""
    from scipy import linalg
    from threadpoolctl import threadpool_limits

    blocks = _row_blocks(matrix)

    def times(dense: NDArray[np.float32]) -> NDArray[np.float32]:
        dense = np.ascontiguousarray(dense)
        return np.vstack(on_threads(lambda block: block[1] @ dense, blocks, threads))

    def transposed_times(dense: NDArray[np.float32]) -> Any:
        dense = np.ascontiguousarray(dense)
        with closing(map_in_order(lambda block: block[1].T @ dense[block[0]], blocks, threads)) as products:
            return reduce(iadd, products)

    def lu_basis(dense: NDArray[np.float32]) -> Any:
        """A well-conditioned basis of the same space, at a fraction of the cost of an orthogonal one."""
        return linalg.lu(dense, permute_l=True, overwrite_a=True, check_finite=False)[0]

    width = min(rank + max(rank // 4, 28), *matrix.shape)
    left = times(np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32))
    with threadpool_limits(threads, "blas"), progress.bar("factorising", "rounds", ROUNDS) as advance:
        for _ in range(ROUNDS):
            left = times(lu_basis(transposed_times(lu_basis(left))))
            advance(1)
        basis = linalg.qr(left, mode="economic", overwrite_a=True, check_finite=False)[0]
        triangle = linalg.qr(transposed_times(basis), mode="r", overwrite_a=True, check_finite=False)[0][:width]
        rotation, values, _ = linalg.svd(triangle.T)
        vectors = basis @ rotation[:, :rank]
    return vectors * np.where(vectors.sum(axis=0) < 0, np.float32(-1), np.float32(1)), values[:rank]


def _row_blocks(matrix: SparseMatrix) -> list[tuple[slice, SparseMatrix]]:
    cuts = np.searchsorted(matrix.indptr, np.arange(_BLOCK_CELLS, matrix.nnz, _BLOCK_CELLS))
    ranges = (slice(*pair) for pair in pairwise(np.unique([0, *cuts, matrix.shape[0]]).tolist()))
    return [(rows, matrix[rows].astype(np.float32)) for rows in ranges]
