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
    def __init__(self, categories: Sequence[Category]) -> None:
        chains = [list(filter(None, map(scored_label, label.split()))) * (kind == PHRASE) for kind, label in categories]
        self._numbers = {label: number for number, label in enumerate(dict.fromkeys(chain.from_iterable(chains)))}
        self._starts = starts_of(list(map(len, chains)))
        self._labels = np.array([self._numbers[label] for labels in chains for label in labels], np.uint32)

    def tallies(self, candidates: Candidates, gold: Tree) -> NDArray[np.int64]:
        """For each candidate, as evalb counts them: its right brackets, all its brackets, and the gold ones."""
        places, unknown = word_places(gold), len(self._numbers)
        brackets = sorted(
            (first, stop, self._numbers.get(label, unknown)) for first, stop, label in brackets_of(gold, places)
        )
        wanted = np.array(brackets, np.uint32).reshape(-1, 3)
        found, right = candidates.match(self._starts, self._labels, np.array(places, np.uint32), wanted).T
        return np.column_stack([right, found, np.full(len(found), len(brackets))])


def differences(tallies: NDArray[np.int64]) -> NDArray[np.int64]:
    """The brackets that only one of the two trees has."""
    return tallies[:, 1] + tallies[:, 2] - 2 * tallies[:, 0]
