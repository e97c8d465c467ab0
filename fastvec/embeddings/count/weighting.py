"""How each count model reweights its matrix. All take a float64 CSR array, and change it in place."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastvec.cooccurrence.matrix import SparseMatrix

Values = NDArray[np.float64]

CONTEXT_SMOOTHING = 0.75
_BLOCK_CELLS = 1 << 20


def plain(matrix: SparseMatrix) -> None:
    """The counts are only scaled, which changes no cosine, so that none can overflow a float32."""
    matrix.data /= matrix.data.max()


def root(matrix: SparseMatrix) -> None:
    np.sqrt(matrix.data, out=matrix.data)


def log(matrix: SparseMatrix) -> None:
    np.log1p(matrix.data, out=matrix.data)


def hellinger(matrix: SparseMatrix) -> None:
    """The root of each row's distribution."""
    _map_cells(matrix, lambda x, r, _: np.sqrt(x / r), matrix.sum(axis=1))


def ppmi(matrix: SparseMatrix) -> None:
    """Positive pointwise mutual information, with the contexts' distribution smoothed."""
    smoothed = matrix.sum(axis=0) ** CONTEXT_SMOOTHING
    _map_cells(
        matrix, lambda x, r, p: np.log(np.maximum(x / (r * p), 1)), matrix.sum(axis=1), smoothed / smoothed.sum()
    )


def correlation(matrix: SparseMatrix) -> None:
    """COALS: the root of each positive correlation between a word and a context."""
    total = matrix.data.sum()

    def root_correlation(x: Values, r: Values, c: Values) -> Values:
        excess = x / total - r * c
        spread = np.sqrt(np.maximum(r * (1 - r) * c * (1 - c), 0))
        positive: Values = np.divide(excess, spread, out=np.zeros_like(x), where=(excess > 0) & (spread > 0))
        return np.sqrt(positive)

    _map_cells(matrix, root_correlation, matrix.sum(axis=1) / total, matrix.sum(axis=0) / total)


def log_entropy(matrix: SparseMatrix) -> None:
    """LSA: log(1 + count), times one minus the normalised entropy of the word over the documents."""
    terms = matrix.copy()
    _map_cells(terms, lambda x, r, _: x / r * np.log(x / r), matrix.sum(axis=1))
    _map_cells(matrix, lambda x, g, _: np.log1p(x) * g, 1 + terms.sum(axis=1) / np.log(matrix.shape[1]))


def _map_cells(
    matrix: SparseMatrix,
    function: Callable[[Values, Values, Values], Values],
    by_row: Values,
    by_column: Values | None = None,
) -> None:
    """Sets each stored cell to function(its value, its row's number, its column's number)."""
    for start in range(0, matrix.nnz, _BLOCK_CELLS):
        block = slice(start, min(start + _BLOCK_CELLS, matrix.nnz))
        of_rows = np.repeat(by_row, np.diff(np.clip(matrix.indptr, block.start, block.stop)))
        of_columns = of_rows if by_column is None else by_column[matrix.indices[block]]
        matrix.data[block] = function(matrix.data[block], of_rows, of_columns)
    matrix.eliminate_zeros()


# By the model, or for svd by its transform.
REWEIGHTINGS = {
    "ppmi": ppmi,
    "lsa": log_entropy,
    "coals": correlation,
    "hpca": hellinger,
    "log": log,
    "root": root,
    "plain": plain,
}
