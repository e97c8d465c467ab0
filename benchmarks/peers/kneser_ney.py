"""An interpolated, modified Kneser-Ney trigram (Chen and Goodman, 1998), with no pruning.

It is in NumPy because NLTK's is too slow for millions of words, and KenLM's package cannot estimate a model.
"""

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import BOUNDARY

Keys = NDArray[np.int64]


class _Order:
    """A key is a context times the number of ids, plus a word."""

    def __init__(self, keys: Keys, ids: int) -> None:
        self.keys, counts = np.unique(keys, return_counts=True)
        times = np.bincount(counts, minlength=5)[1:5].clip(1)
        ratio, ranks = times[0] / (times[0] + 2 * times[1]), np.arange(1, 4)
        discounts = (ranks - (ranks + 1) * ratio * times[1:] / times[:-1]).clip(0.1, ranks)[counts.clip(max=3) - 1]
        self._contexts, owners = np.unique(self.keys // ids, return_inverse=True)
        totals, self._ids = np.bincount(owners, counts), ids
        self._own, self._spare = (counts - discounts) / totals[owners], np.bincount(owners, discounts) / totals

    def chances(self, keys: Keys, lower: NDArray[np.float64] | float) -> NDArray[np.float64]:
        return _find(self.keys, self._own, keys, 0) + _find(self._contexts, self._spare, keys // self._ids, 1) * lower


class KneserNey:
    """Over text as `LanguageModel` reads it: ids with a boundary before, between and after the lines."""

    def __init__(self, text: NDArray[np.uint32], ids: int) -> None:
        # The lower orders count the distinct words before an n-gram, not its occurrences.
        self._ids, self._trigrams = ids, _Order(_trigrams(text, ids), ids)
        self._bigrams = _Order(self._trigrams.keys % ids**2, ids)
        self._unigrams = _Order(self._bigrams.keys % ids, ids)

    def word_logs(self, text: NDArray[np.uint32]) -> NDArray[np.float64]:
        keys = _trigrams(text, self._ids)
        lowest = self._unigrams.chances(keys % self._ids, 1 / self._ids)
        return np.log(self._trigrams.chances(keys, self._bigrams.chances(keys % self._ids**2, lowest)))


def _trigrams(text: NDArray[np.uint32], ids: int) -> Keys:
    words = text.astype(np.int64)
    farthest = np.where(words[:-1] == BOUNDARY, BOUNDARY, np.roll(words, 1)[:-1])
    return (farthest * ids + words[:-1]) * ids + words[1:]


def _find(keys: Keys, values: NDArray[np.float64], wanted: Keys, otherwise: float) -> NDArray[np.float64]:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], otherwise)
