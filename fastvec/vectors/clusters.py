"""Word classes by k-means."""

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import row_blocks
from fastvec.vectors.vectors import unit_rows


def word_classes(matrix: NDArray[np.float32], classes: int, rounds: int = 10) -> NDArray[np.int64]:
    """word2vec.c's recipe: row k starts in class k mod `classes`, then joins the unit centroid that it best matches."""
    classes = min(classes, len(matrix))
    assigned = np.arange(len(matrix), dtype=np.int64) % classes
    for _ in range(rounds):
        sums = np.zeros((classes, matrix.shape[1]), np.float32)
        np.add.at(sums, assigned, matrix)
        alive = np.unique(assigned)  # a class that has lost all its words has no centroid
        centroids = unit_rows(sums[alive])
        for block in row_blocks(len(matrix), len(alive)):
            assigned[block] = alive[(matrix[block] @ centroids.T).argmax(axis=1)]
    return assigned
