"""How far each candidate is from the gold tree."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastvec._native.chart import Candidates
from fastvec._runtime.arrays import starts_of
from fastvec.evaluation.brackets import brackets_of, scored_label, word_places
from fastvec.formats.trees import Tree
from fastvec.tasks.constituency.annotation import PHRASE, Category


class BracketScorer:
    """Matches the brackets of all of a sentence's candidates against its gold tree at once."""

    def __init__(self, categories: Sequence[Category]) -> None:
        chains = [_scored_labels(label) if kind == PHRASE else [] for kind, label in categories]
        self._numbers = {label: number for number, label in enumerate(dict.fromkeys(chain.from_iterable(chains)))}
        self._starts = starts_of(list(map(len, chains)))
        self._labels = np.array([self._numbers[label] for labels in chains for label in labels], np.uint32)

    def bracket_counts(self, candidates: Candidates, gold: Tree) -> NDArray[np.int64]:
        """For each candidate, as evalb counts them: its right brackets, all its brackets, and the gold ones."""
        places = word_places(gold)
        unknown = len(self._numbers)
        brackets = sorted((*span, self._numbers.get(label, unknown)) for *span, label in brackets_of(gold, places))
        wanted = np.array(brackets, np.uint32).reshape(-1, 3)
        found, right = candidates.match(self._starts, self._labels, np.array(places, np.uint32), wanted).T
        return np.column_stack([right, found, np.full(len(found), len(brackets))])


def _scored_labels(chained: str) -> list[str]:
    return list(filter(None, map(scored_label, chained.split())))


def differences(bracket_counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The brackets that only one of the two trees has."""
    return bracket_counts[:, 1] + bracket_counts[:, 2] - 2 * bracket_counts[:, 0]
