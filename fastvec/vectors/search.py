"""Finding a matrix's nearest rows by cosine, a block at a time, so that no copy of it is made or goes stale."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastvec._native.search import SCORED, answer, keep_best
from fastvec._runtime.arrays import row_blocks
from fastvec.vectors.stores import Store

Matrix = NDArray[np.float32]

NO_ROW = 2**32 - 1
_QUERIES_TOGETHER = 4096
_QUESTIONS_TOGETHER = 1 << 15
_ANSWERS_TOGETHER = 256  # rows whose scores with a few hundred words stay in the cache


def unit_rows(rows: Matrix) -> Matrix:
    """Scales the last axis to length 1. A zero vector stays zero, and so has cosine 0 with everything."""
    return rows / lengths(rows)[..., None]


def centred_directions(rows: Matrix) -> Matrix:
    """Unit rows without the direction that all share, as a network's inputs should be."""
    directions = unit_rows(rows)
    return unit_rows(directions - directions.mean(axis=0))


def lengths(rows: Matrix) -> Matrix:
    """The length of each row, or 1 for a row of zeros, so that it is safe to divide by."""
    found = np.sqrt(np.einsum("...d,...d->...", rows, rows))
    if found.size and not 1e-15 < found.min() <= found.max() < np.inf:  # the squares are out of float32's range
        found = np.sqrt(np.einsum("...d,...d->...", rows, rows, dtype=float)).clip(max=3e38).astype(np.float32)
    return np.where(found > 0, found, np.float32(1))


def cosine_blocks(queries: Matrix, matrix: Store) -> Iterator[tuple[slice, Matrix]]:
    """For each block of the matrix, the products of the queries with its unit rows."""
    for block in row_blocks(len(matrix), max(matrix.shape[1], len(queries))):
        rows = matrix[block]
        yield block, queries @ unit_rows(rows).T if len(queries) > matrix.shape[1] else queries @ rows.T / lengths(rows)


def nearest(queries: Matrix, matrix: Store, count: int, penalties: Matrix | None = None) -> NDArray[np.void]:
    """Each unit query's best rows, best first, as `score` and `row`. A row scores its cosine less its penalty."""
    best = _empty_results((len(queries), min(count, len(matrix))))
    for start in range(0, len(queries), _QUERIES_TOGETHER):
        part = slice(start, start + _QUERIES_TOGETHER)
        for block, scores in cosine_blocks(queries[part], matrix):
            keep_best(scores if penalties is None else scores - penalties[block], block.start, best[part])
    return _sorted(best)


def highest(scores: Matrix, count: int) -> NDArray[np.void]:
    """The highest scores, best first, as `score` and `row`."""
    best = _empty_results((1, min(count, len(scores))))
    if len(scores):
        keep_best(scores[None], 0, best)
    return _sorted(best)[0]  # type: ignore[no-any-return]


def solve_analogies(
    matrix: Store,
    questions: NDArray[np.intp],
    groups: NDArray[np.integer],
    *,
    multiplicative: bool = False,
    further: Matrix | None = None,
) -> NDArray[np.void]:
    """For rows a, b and c, the row nearest to b - a + c that shares no group with them, or NO_ROW.

    Questions use few distinct words, so each word meets the matrix once, and a question only adds up three cosines.
    The `further` vectors follow the matrix in questions and groups, but are never answers.
    """
    best = _empty_results((len(questions),))
    grouped = groups.astype(np.uint32)
    for start in range(0, len(questions), _QUESTIONS_TOGETHER):
        part = slice(start, start + _QUESTIONS_TOGETHER)
        words, places = np.unique(questions[part], return_inverse=True)
        asked = places.reshape(-1, 3).astype(np.uint32)
        vectors = matrix[words[words < len(matrix)]]
        if further is not None:
            vectors = np.concatenate([vectors, further[words[len(vectors) :] - len(matrix)]])
        units = unit_rows(vectors)
        for first in range(0, len(matrix), _ANSWERS_TOGETHER):
            block = slice(first, min(first + _ANSWERS_TOGETHER, len(matrix)))
            scores = units @ unit_rows(matrix[block]).T
            if multiplicative:
                scores += 1
                scores /= 2
            answer(scores, first, grouped[block], asked, grouped[words], multiplicative, best[part])
    return best


def _empty_results(shape: tuple[int, ...]) -> NDArray[np.void]:
    return np.full(shape, np.array((-np.inf, NO_ROW), SCORED))


def _sorted(best: NDArray[np.void]) -> NDArray[np.void]:
    return np.take_along_axis(best, np.lexsort((best["row"], -best["score"])), axis=1)
