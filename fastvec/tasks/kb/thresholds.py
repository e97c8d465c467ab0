"""Choosing the score above which each relation's triples are true."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.nn.parameters import Matrix

# Chance alone favours some cut of n held-out triples by about sqrt(n). The training triples weigh this many times as
# much, so they decide where the held-out ones say nothing.
TRAINING_WEIGHT = 12
FOLDS = 5


class Scored(NamedTuple):
    """True and false triples, with the number of each one's relation."""

    scores: Matrix
    truths: NDArray[np.bool_]
    relations: NDArray[np.uint32]

    def subset(self, chosen: NDArray[np.bool_]) -> "Scored":
        return Scored(self.scores[chosen], self.truths[chosen], self.relations[chosen])

    def means(self) -> Matrix:
        """The mean score of each relation, all of which must occur."""
        return np.asarray(np.bincount(self.relations, self.scores) / np.bincount(self.relations), np.float32)

    def shifted(self, offsets: Matrix) -> "Scored":
        return self._replace(scores=self.scores + offsets[self.relations])

    def right(self, thresholds: Matrix) -> int:
        return int(np.count_nonzero((self.scores > thresholds[self.relations]) == self.truths))


def fit_thresholds(held_out: Scored | None, trained: Scored) -> Matrix:
    """`trained` has training triples of every relation, and as many corruptions of them."""
    if held_out is None:
        return _best_cuts(trained, np.ones(len(trained.relations)))
    sizes = np.bincount(trained.relations)
    shares = TRAINING_WEIGHT * np.sqrt(np.bincount(held_out.relations, minlength=len(sizes)).clip(1)) / sizes
    weights = np.append(np.ones(len(held_out.relations)), shares[trained.relations])
    return _best_cuts(Scored._make(map(np.append, held_out, trained)), weights)


def cross_validated_accuracy(held_out: Scored, trained: Scored) -> float:
    """In percent. A triple and its corruption, which follows it, are judged by thresholds that saw neither."""
    folds = np.arange(len(held_out.relations)) // 2 % FOLDS
    right = 0
    for fold in range(FOLDS):
        thresholds = fit_thresholds(held_out.subset(folds != fold), trained)
        right += held_out.subset(folds == fold).right(thresholds)
    return 100 * right / len(folds)


def _best_cuts(triples: Scored, weights: NDArray[np.float64]) -> Matrix:
    gains = np.where(triples.truths, -weights, weights)
    order = np.argsort(triples.relations, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(triples.relations[order])) + 1)
    return np.array([_best_cut(triples.scores[own], gains[own]) for own in groups], np.float32)


def _best_cut(scores: Matrix, gains: NDArray[np.float64]) -> float:
    """The best threshold, or the middle one of several. `gains` come from calling each triple false."""
    values, places = np.unique(scores, return_inverse=True)
    totals = np.cumsum(np.append(0, np.bincount(places, gains)))
    best = np.flatnonzero(totals == totals.max())
    around = np.concatenate([values[:1] - 1, values, values[-1:] + 1])
    return float(around[best[len(best) // 2] :][:2].mean())
