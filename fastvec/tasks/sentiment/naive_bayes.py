"""Multinomial naive Bayes over the words and word pairs of each phrase: the baseline for sentiment."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.trees import CLASSES
from fastvec.formats.sst import Constituents
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix

SMOOTHING = 1


@dataclass
class NaiveBayes:
    """The log probabilities of each class, and of each word and word pair in it."""

    grams: NDArray[np.int64]  # sorted: a word's id, or two ids in one number
    weights: Matrix  # the log probability of each gram in each class
    priors: Matrix

    @classmethod
    def learn(cls, gold: Constituents, words: NDArray[np.uint32]) -> Self:
        """Each distinct phrase counts once, as it was labelled once."""
        nodes = _distinct_phrases(gold, words)
        grams, places = np.unique(_grams_of(words), return_inverse=True)
        # A phrase holds a stretch of the grams, so running sums of these steps count the phrases over each gram.
        steps = np.zeros((len(places) + 1, CLASSES))
        np.add.at(steps, (2 * gold.firsts[nodes], gold.labels[nodes]), 1)
        np.add.at(steps, (2 * gold.stops[nodes] - 1, gold.labels[nodes]), -1)
        counts = np.stack([np.bincount(places, covering[:-1]) for covering in steps.cumsum(axis=0).T], axis=1)
        seen = counts.any(axis=1)  # not the pairs that reach across two sentences
        totals = counts[seen] + SMOOTHING, np.bincount(gold.labels[nodes], minlength=CLASSES) + SMOOTHING
        return cls(grams[seen], *(np.log(each / each.sum(axis=0)).astype(np.float32) for each in totals))

    def predict(self, phrases: Constituents, words: NDArray[np.uint32]) -> Matrix:
        """Each node's probabilities. Grams that training never saw are left out."""
        grams = _grams_of(words)
        places = np.searchsorted(self.grams, grams).clip(max=len(self.grams) - 1)
        sums = np.zeros((len(grams) + 1, CLASSES))
        np.cumsum(self.weights[places] * (self.grams[places] == grams)[:, None], axis=0, dtype=float, out=sums[1:])
        scores = sums[2 * phrases.stops - 1] - sums[2 * phrases.firsts] + self.priors
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)

    def to_state(self) -> State:
        return State(dict(vars(self)))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        grams = file.array("grams", np.int64, None)
        weights = file.array("weights", np.float32, len(grams), CLASSES)
        return cls(grams, weights, file.array("priors", np.float32, CLASSES))


def _grams_of(words: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Word k is gram 2 k, and the pair that it starts is the next one."""
    grams = np.repeat(words.astype(np.int64), 2)[:-1]
    grams[1::2] = (grams[1::2] + 1 << 32) + words[1:]
    return grams


def _distinct_phrases(gold: Constituents, words: NDArray[np.uint32]) -> NDArray[np.intp]:
    """A node for each phrase and label. Phrases are compared by a polynomial hash, which takes linear time."""
    base = 0x9E3779B97F4A7C15
    powers, inverses = (np.cumprod(np.full(len(words), each, np.uint64)) for each in (base, pow(base, -1, 2**64)))
    codes = np.random.default_rng(0).integers(2**64, size=int(words.max()) + 1, dtype=np.uint64)
    sums = np.append(np.uint64(0), np.cumsum(codes[words] * powers))
    hashes = (sums[gold.stops] - sums[gold.firsts]) * inverses[gold.firsts]
    return np.unique(hashes + gold.labels.astype(np.uint64), return_index=True)[1]
