"""Filtered ranking, by which link prediction is scored (Bordes and others, 2013)."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

HITS_AT = 1, 3, 10


def filtered_ranks(
    scores: NDArray[np.float32], answers: Iterable[int], known: Iterable[Sequence[int] | NDArray[np.int64]]
) -> list[float]:
    """The rank of each row's answer, from 1, once the row's other `known` answers are left out.

    Ties get their mean rank, so a model that scores everything alike does no better than chance.
    """
    ranks = []
    for row, answer, others in zip(scores, answers, known, strict=True):
        score = row[answer]
        rivals = ~(row < score)  # A NaN on either side counts against the answer.
        rivals[others] = rivals[answer] = False
        ranks.append(float(1 + np.count_nonzero(rivals) - np.count_nonzero(row[rivals] == score) / 2))
    return ranks


def ranking_scores(ranks: NDArray[np.float64]) -> dict[str, float]:
    """The mean reciprocal rank and the shares of hits, in percent."""
    hits = {f"hits_at_{limit}": 100 * float(np.mean(ranks <= limit)) for limit in HITS_AT}
    return {"mrr": 100 * float(np.mean(1 / ranks))} | hits
