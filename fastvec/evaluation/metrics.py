"""Precision, recall and F1."""

import numpy as np
from numpy.typing import NDArray


def match_scores(matched: int, found: int, gold: int) -> dict[str, float]:
    """In percent, and 0 where there is nothing to count."""
    f1 = 200 * matched / max(found + gold, 1)
    return {"f1": f1, "precision": 100 * matched / max(found, 1), "recall": 100 * matched / max(gold, 1)}


def pearson(first: NDArray[np.floating], second: NDArray[np.floating]) -> float | None:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: NDArray[np.floating], second: NDArray[np.floating]) -> float | None:
    return pearson(_mean_ranks(first), _mean_ranks(second))


def _mean_ranks(values: NDArray[np.floating]) -> NDArray[np.floating]:
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[groups]
