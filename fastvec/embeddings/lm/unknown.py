"""Each unknown word's share of the probability that a language model gives to all of them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec.corpus.rare_counts import token_hashes
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import Arrays
from fastvec.io.modelfile import ModelFile

MOST_SPELLED_WORDS = 100_000
RARE_DISCOUNT = 0.75  # of each rare word's count, which is left for the words that the corpus lacks
NGRAM_ORDER = 6
NGRAM_DISCOUNT = 0.8
_END = 0x110000  # after all the code points; it also stands before a word
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_PIECE_WORDS = 1 << 12  # are scored together, which bounds the memory

Hashes = NDArray[np.uint64]
Floats = NDArray[np.float64]


def rare_arrays(rare: Vocabulary, unknown_tokens: float) -> Arrays:
    """The shares of the words that the vocabulary left out, by their hashes, so that the file does not list them."""
    hashes, places = np.unique(_hashes(list(map(str, rare.words))), return_inverse=True)
    shares = np.bincount(places, rare.counts - RARE_DISCOUNT) / unknown_tokens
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

    def log_shares(self, words: Sequence[str]) -> Floats:
        # The harmonic sum keeps a short spelling below the rarest known word's frequency, and keeps the order.
        logs = -np.logaddexp(-self._spelling.log_probabilities(words), -self._log_rarest)
        logs += math.log1p(-self._shares.sum(dtype=float))
        if len(self._hashes):
            hashes = _hashes(words)
            places = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
            counted = self._hashes[places] == hashes
            logs[counted] = np.log(np.exp(logs[counted]) + self._shares[places[counted]])
        return np.asarray(logs)


class _Table(NamedTuple):
    keys: Hashes  # sorted
    values: Floats

    def get(self, keys: Hashes, default: float) -> Floats:
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], default)


class SpellingModel:
    """A character n-gram model with interpolated Kneser-Ney smoothing.

    Each word counts once, since unknown words are spelled like the rare ones.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._levels: list[tuple[_Table, _Table]] = []
        counted: NDArray[np.intp] | slice = slice(None)
        for contexts, grams in reversed(list(_ngrams(words))):
            keys, firsts, counts = np.unique(grams[counted], return_index=True, return_counts=True)
            context_keys, owners = np.unique(contexts[counted][firsts], return_inverse=True)
            totals = np.bincount(owners, counts)
            discounted = _Table(keys, (counts - NGRAM_DISCOUNT) / totals[owners])
            backoffs = _Table(context_keys, NGRAM_DISCOUNT * np.bincount(owners) / totals)
            self._levels.insert(0, (discounted, backoffs))
            # A shorter n-gram counts once for each character that has come before it.
            counted = np.arange(len(grams))[counted][firsts]

    def log_probabilities(self, words: Sequence[str]) -> Floats:
        pieces = (words[start : start + _PIECE_WORDS] for start in range(0, len(words), _PIECE_WORDS))
        return np.concatenate([np.zeros(0), *map(self._piece_logs, pieces)])

    def _piece_logs(self, words: Sequence[str]) -> Floats:
        starts = starts_of([len(word) + 1 for word in words])
        chances = np.full(starts[-1], 1 / (_END + 1))
        for (contexts, grams), (discounted, backoffs) in zip(_ngrams(words), self._levels, strict=True):
            chances = discounted.get(grams, 0) + backoffs.get(contexts, 1) * chances
        return np.add.reduceat(np.log(chances), starts[:-1])


def _ngrams(words: Sequence[str]) -> Iterator[tuple[Hashes, Hashes]]:
    """For each order n, and for each character and each word's end: hashes of its context, and of its n-gram."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    points = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4")
    symbols = np.insert(points.astype(np.uint64), np.cumsum(lengths), _END)
    places = np.arange(len(symbols)) - np.repeat(starts_of(lengths + 1)[:-1], lengths + 1)
    contexts = np.zeros(len(symbols), np.uint64)
    for distance in range(1, NGRAM_ORDER + 1):
        yield contexts, contexts + symbols
        earlier = np.where(places >= distance, np.roll(symbols, distance), np.uint64(_END))
        contexts = (contexts + earlier) * _HASH_FACTOR
        contexts ^= contexts >> np.uint64(32)


def _hashes(words: Sequence[str]) -> NDArray[np.uint32]:
    return token_hashes(word.encode("utf-8", "surrogatepass") for word in words)
