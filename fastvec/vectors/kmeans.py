"""Word classes by k-means, with cosine similarity."""

import numpy as np
from numpy.typing import NDArray

from fastvec.vectors.search import Matrix, lengths, nearest, unit_rows

Classes = NDArray[np.int64]

MAX_CLASSES = 100_000
_ROUNDS = 30
_FEWEST_SAMPLED = 4096
_CHEAP_PRODUCTS = 1 << 28


def word_classes(matrix: Matrix, count: int) -> Classes:
    """word2vec.c's method: row k starts in class k mod `count`, and there are ten rounds."""
    count = min(count, len(matrix))
    return _refine(matrix, np.arange(len(matrix), dtype=np.int64) % count, count, 10, unit=False)


def k_means(matrix: Matrix, count: int, random: np.random.Generator) -> Classes:
    """The best of several runs if they are cheap. Classes are numbered in the order of their first rows."""
    restarts = int(np.clip(_CHEAP_PRODUCTS // (matrix.size * count), 1, 10))
    runs = (_run(matrix, count, random) for _ in range(restarts))
    best = max(runs, key=lambda classes: float(np.linalg.norm(_sums(matrix, classes, count, True), axis=1).sum()))
    _, firsts, places = np.unique(best, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def _run(matrix: Matrix, count: int, random: np.random.Generator) -> Classes:
    """Starts from far-apart rows of a sample, as in k-means++."""
    sample = unit_rows(matrix[random.permutation(len(matrix))[: max(2 * count, _FEWEST_SAMPLED)]])
    chosen = [0]
    distances = (1 - sample @ sample[0]).clip(1e-9).astype(float)
    while len(chosen) < count:
        # The best of several draws avoids most bad starts.
        draws = random.choice(len(sample), 4, p=distances / distances.sum())
        candidates = np.minimum(distances, (1 - sample[draws] @ sample.T).clip(1e-9))
        best = candidates.sum(axis=1).argmin()
        chosen.append(draws[best])
        distances = candidates[best]
    classes = nearest(matrix, sample[chosen], 1)["row"][:, 0].astype(np.int64)
    return _refine(matrix, classes, count, _ROUNDS, unit=True)


def _refine(matrix: Matrix, classes: Classes, count: int, rounds: int, *, unit: bool) -> Classes:
    for _ in range(rounds):
        before = classes
        alive = np.unique(classes)  # a class that has lost all its words has no centroid
        classes = alive[nearest(matrix, _sums(matrix, classes, count, unit)[alive], 1)["row"][:, 0]]
        if np.array_equal(classes, before):
            break
    return classes


def _sums(matrix: Matrix, classes: Classes, count: int, unit: bool) -> Matrix:
    from scipy import sparse

    weights = 1 / lengths(matrix) if unit else np.ones(len(matrix), np.float32)
    return np.asarray(sparse.csc_array((weights, classes, np.arange(len(matrix) + 1)), (count, len(matrix))) @ matrix)
