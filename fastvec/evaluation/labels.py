"""Scores of predicted labels, summed over batches."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec.errors import InputError
from fastvec.evaluation.metrics import match_scores
from fastvec.formats.label_lines import Labelled
from fastvec.tables.rows import listed_names


class LabelScores:
    """A true label is the model's if it is equal, or else if `spell` makes it so. Any other is added to `labels`."""

    def __init__(self, labels: list[Any], spell: Callable[[Any], object]) -> None:
        self.labels = list(labels)
        self.texts = self.exact = self.first = 0
        self.true, self.predicted, self.matched = Counter[int](), Counter[int](), Counter[int]()
        self._known = len(labels)
        self._spell = spell
        self._rows = {spell(label): row for row, label in enumerate(labels)}
        self._rows |= {label: row for row, label in enumerate(labels)}
        self._confusion: Counter[int] | None = Counter()

    def add(self, batch: Labelled, best: NDArray[np.int64]) -> None:
        """`best` has each text's predicted labels, best first, and then -1."""
        rows = np.array(list(map(self._row_of, batch.names)), np.int64)
        true = np.unique(batch.owners() << 32 | rows[batch.ids])
        is_right = np.isin(np.arange(len(best))[:, None] << 32 | best, true) & (best >= 0)
        sizes = np.bincount(true >> 32, minlength=len(best))
        true &= 2**32 - 1
        self.texts += len(best)
        self.first += int(is_right[:, 0].sum())
        self.exact += int(((is_right.sum(axis=1) == sizes) & ((best >= 0).sum(axis=1) == sizes)).sum())
        self.true.update(true.tolist())
        self.predicted.update(best[best >= 0].tolist())
        self.matched.update(best[is_right].tolist())
        if self._confusion is not None and (sizes == 1).all() and best.shape[1] == 1:
            self._confusion.update((true << 32 | best[:, 0])[best[:, 0] >= 0].tolist())
        else:
            self._confusion = None

    def result(self, name: str) -> dict[str, Any]:
        if not self.true:
            raise InputError(f"{name} holds no labelled text")
        if unseen := list(map(str, self.labels[self._known :])):
            if min(self.true) >= self._known:
                known = listed_names(map(str, self.labels[: self._known]))
                raise InputError(f"{name} has the labels {listed_names(unseen)}, but the model has {known}")
            warnings.warn(
                f"the model never saw the labels {listed_names(unseen)}, so they count as errors", stacklevel=3
            )
        by_label = {
            self.labels[row]: match_scores(self.matched[row], self.predicted[row], self.true[row])
            | {"texts": self.true[row]}
            for row in sorted(self.true.keys() | self.predicted.keys())
        }
        scores = {
            "accuracy": 100 * self.exact / self.texts,
            "macro_f1": float(np.mean([each["f1"] for each in by_label.values()])),
            "micro_f1": match_scores(self.matched.total(), self.predicted.total(), self.true.total())["f1"],
            "precision_at_1": 100 * self.first / self.texts,
            "recall_at_1": 100 * self.first / self.true.total(),
        }
        confusion: dict[Any, dict[Any, int]] = {}
        for pair, count in sorted((self._confusion or {}).items()):
            confusion.setdefault(self.labels[pair >> 32], {})[self.labels[pair % 2**32]] = count
        return {**scores, "texts": self.texts, "labels": by_label, "confusion": confusion or None}

    def _row_of(self, label: Any) -> int:
        if (row := self._rows.get(label, self._rows.get(self._spell(label)))) is None:
            row = self._rows[label] = len(self.labels)
            self.labels.append(label)
        return row
