"""Precision and recall, as fastText counts them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.classifier import NO_ROW
from fastvec._runtime.keys import index_keys
from fastvec.formats.label_lines import Labelled
from fastvec.tasks.classifier.network import Ranking

Curve = tuple[NDArray[np.float64], NDArray[np.float64]]


class Meter:
    """Only the model's own labels count, and only the lines that have one. A ratio with nothing to count is NaN."""

    def __init__(self, labels: list[str], ranked: Iterable[tuple[Labelled, Ranking]], keep_scores: bool) -> None:
        self._rows = index_keys(labels)
        self._scored = [np.empty((0, 3))]  # a label, its probability or -1 if it was missed, and whether it is true
        self.lines = 0
        self._counts = np.zeros((3, len(labels)), np.int64)  # right, predicted and true
        for batch, best in ranked:
            rows = np.array([self._rows.get(name, -1) for name in batch.names], np.int64)[batch.ids]
            owners, true = batch.owners()[rows >= 0], rows[rows >= 0]
            is_counted = (best["row"] != NO_ROW) & np.isin(np.arange(len(best)), owners)[:, None]
            pairs = (np.arange(len(best))[:, None] << 32 | best["row"])[is_counted]
            predicted, is_right = best["row"][is_counted], np.isin(pairs, owners << 32 | true)
            self.lines += len(np.unique(owners))
            self._counts += [
                np.bincount(each, minlength=len(labels)) for each in (predicted[is_right], predicted, true)
            ]
            if keep_scores:
                missed = true[~np.isin(owners << 32 | true, pairs)]
                self._scored.append(np.column_stack([predicted, best["weight"][is_counted].clip(max=1), is_right]))
                self._scored.append(np.column_stack([missed, -np.ones(len(missed)), np.ones(len(missed))]))

    def totals(self) -> tuple[int, float, float]:
        scores = _ratios(*self._counts.sum(axis=1).tolist())
        return self.lines, scores["precision"], scores["recall"]

    def by_label(self) -> dict[str, dict[str, float]]:
        return {label: _ratios(*counts) for label, counts in zip(self._rows, self._counts.T.tolist(), strict=True)}

    def score_vs_true(self, label: str | None) -> Curve:
        """The probabilities, rising, and whether each prediction was right."""
        scored = np.concatenate(self._scored)
        scored = scored[scored[:, 0] == self._rows.get(label, -1)] if label else scored
        scored = scored[np.lexsort((scored[:, 2], scored[:, 1]))]
        return scored[:, 1], scored[:, 2]

    def precision_recall_curve(self, label: str | None = None) -> Curve:
        """As the threshold falls, up to full recall. The point of precision 1 and recall 0 comes last."""
        scores, is_right = (each[::-1] for each in self.score_vs_true(label))
        ends = np.flatnonzero((np.diff(scores, append=-2) != 0) & (scores >= 0))
        if not len(ends):
            return np.empty(0), np.empty(0)
        right = is_right.cumsum()[ends]
        stop = np.searchsorted(right, is_right.sum()) + 1
        return np.append((right / (ends + 1))[:stop], 1), np.append(right[:stop] / max(is_right.sum(), 1), 0)

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        precisions, recalls = self.precision_recall_curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        precisions, recalls = self.precision_recall_curve(label)
        return float(recalls[precisions >= precision].max(initial=0))


def _ratios(right: int, predicted: int, true: int) -> dict[str, Any]:
    parts = {"precision": predicted, "recall": true, "f1score": (predicted + true) / 2}
    return {name: right / whole if whole else float("nan") for name, whole in parts.items()}
