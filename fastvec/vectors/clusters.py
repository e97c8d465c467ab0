"""Word classes by k-means, with the cosine as likeness."""

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import row_blocks
from fastvec.vectors.search import Matrix, nearest, unit_rows

Classes = NDArray[np.int64]

MAX_CLASSES = 100_000
_ROUNDS = 30
_FEWEST_SAMPLED = 4096


def word_classes(matrix: Matrix, count: int) -> Classes:
    """word2vec.c's recipe: row k starts in class k mod `count`, and there are ten rounds."""
    count = min(count, len(matrix))
    return _refine(matrix, np.arange(len(matrix), dtype=np.int64) % count, count, 10, unit=False)


def k_means(matrix: Matrix, count: int, random: np.random.Generator) -> Classes:
    """Starts from far-apart rows (k-means++) of a sample. Classes are numbered in the order of their first rows."""
    sample = unit_rows(matrix[random.permutation(len(matrix))[: max(2 * count, _FEWEST_SAMPLED)]])
    chosen, distances = [0], (1 - sample @ sample[0]).clip(1e-9).astype(float)
    while len(chosen) < count:
        # The best of several draws avoids most bad starts.
        draws = random.choice(len(sample), 4, p=distances / distances.sum())
        options = np.minimum(distances, (1 - sample[draws] @ sample.T).clip(1e-9))
        best = options.sum(axis=1).argmin()
        chosen.append(draws[best])
        distances = options[best]
    classes = _refine(
        matrix, nearest(matrix, sample[chosen], 1)["row"][:, 0].astype(np.int64), count, _ROUNDS, unit=True
    )
    _, firsts, places = np.unique(classes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def _refine(matrix: Matrix, classes: Classes, count: int, rounds: int, *, unit: bool) -> Classes:
    from scipy import sparse

    for _ in range(rounds):
        sums = np.zeros((count, matrix.shape[1]), np.float32)
        for block in row_blocks(len(matrix), max(1, matrix.shape[1] // 16)):
            size = len(classes[block])
            members = sparse.csc_array((np.ones(size, np.float32), classes[block], np.arange(size + 1)), (count, size))
            sums += members @ (unit_rows(matrix[block]) if unit else matrix[block])
        alive, before = np.unique(classes), classes  # a class that has lost all its words has no centroid
        classes = alive[nearest(matrix, sums[alive], 1)["row"][:, 0]]
        if np.array_equal(classes, before):
            break
    return classes
