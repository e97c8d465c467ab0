"""Precision, recall and F1, and correlations."""

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.floating]


def match_scores(matched: int, found: int, gold: int) -> dict[str, float]:
    """In percent, and 0 where there is nothing to count."""
    f1 = 200 * matched / max(found + gold, 1)
    return {"f1": f1, "precision": 100 * matched / max(found, 1), "recall": 100 * matched / max(gold, 1)}


def pearson(first: Series, second: Series) -> float | None:
    """The linear correlation, or None if a side is constant."""
    from scipy.stats import pearsonr

    return float(pearsonr(first.astype(float), second.astype(float))[0]) if _both_vary(first, second) else None


def spearman(first: Series, second: Series) -> float | None:
    """The rank correlation, or None if a side is constant."""
    from scipy.stats import spearmanr

    return float(spearmanr(first, second)[0]) if _both_vary(first, second) else None


def _both_vary(first: Series, second: Series) -> bool:
    return len(first) > 1 and np.ptp(first) != 0 and np.ptp(second) != 0
