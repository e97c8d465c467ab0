"""Each unknown word's share of the probability that a language model gives to all of them."""

import math
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.lm.spelling import SpellingModel
from fastvec.io.modelfile import ModelFile

MOST_RARE_WORDS = 200_000
MOST_SPELLED_WORDS = 100_000
DISCOUNT = 0.75  # of each rare word's count, which is left for the words that the corpus lacks


def rare_arrays(rare: Vocabulary, unknown_tokens: float) -> Arrays:
    """The shares of the words that the vocabulary left out, by their hashes, so that the file does not list them."""
    hashes, places = np.unique(_hashes(list(map(str, rare.words))), return_inverse=True)
    shares = np.bincount(places, rare.counts - DISCOUNT) / unknown_tokens
    return {"rare_hashes": hashes, "rare_shares": shares.astype(np.float32)}


def stored_rare_arrays(file: ModelFile) -> Arrays:
    if not file.has("rare_hashes"):
        return {}
    hashes = file.array("rare_hashes", np.uint32, None)
    shares = file.array("rare_shares", np.float32, len(hashes))
    if (hashes[1:] <= hashes[:-1]).any() or (shares < 0).any() or shares.sum(dtype=float) >= 1:
        raise ValueError("the rare words' hashes are out of order, or their shares are impossible")
    return {"rare_hashes": hashes, "rare_shares": shares}


class UnknownWords:
    """A word's share is that of its discounted count in the corpus, and of the rest what its spelling earns."""

    def __init__(self, vocabulary: Vocabulary, arrays: Arrays) -> None:
        self._hashes = arrays.get("rare_hashes", np.zeros(0, np.uint32))
        self._shares = arrays.get("rare_shares", np.zeros(0, np.float32))
        self._spelling = SpellingModel(list(map(str, vocabulary.words[:MOST_SPELLED_WORDS])))
        counts = vocabulary.counts.clip(1)
        self._log_rarest = math.log(counts.min() / counts.sum(dtype=float))

    def log_shares(self, words: Sequence[str]) -> NDArray[np.float64]:
        # The harmonic sum keeps a short spelling below the rarest known word's frequency, and keeps the order.
        logs = -np.logaddexp(-self._spelling.log_probabilities(words), -self._log_rarest)
        logs += math.log1p(-self._shares.sum(dtype=float))
        if len(self._hashes):
            hashes = _hashes(words)
            places = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
            counted = self._hashes[places] == hashes
            logs[counted] = np.log(np.exp(logs[counted]) + self._shares[places[counted]])
        return np.asarray(logs)


def _hashes(words: Sequence[str]) -> NDArray[np.uint32]:
    return np.fromiter((crc32(word.encode("utf-8", "surrogatepass")) for word in words), np.uint32, len(words))
