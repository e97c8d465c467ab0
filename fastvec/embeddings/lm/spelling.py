"""A character n-gram model, which shares out the unknown word's probability among all spellings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of

ORDER = 6
DISCOUNT = 0.8
_END = 0x110000  # after all the code points; it also stands before a word
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_PIECE_WORDS = 1 << 12  # are scored together, which bounds the memory

Hashes = NDArray[np.uint64]
Floats = NDArray[np.float64]


class _Table(NamedTuple):
    keys: Hashes  # sorted
    values: Floats

    def get(self, keys: Hashes, default: float) -> Floats:
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], default)


class SpellingModel:
    """Interpolated Kneser-Ney. Each word counts once, since unknown words are spelled like the rare ones."""

    def __init__(self, words: Sequence[str]) -> None:
        self._levels: list[tuple[_Table, _Table]] = []
        counted: NDArray[np.intp] | slice = slice(None)
        for contexts, grams in reversed(list(_ngrams(words))):
            keys, firsts, counts = np.unique(grams[counted], return_index=True, return_counts=True)
            context_keys, owners = np.unique(contexts[counted][firsts], return_inverse=True)
            totals = np.bincount(owners, counts)
            discounted = _Table(keys, (counts - DISCOUNT) / totals[owners])
            backoffs = _Table(context_keys, DISCOUNT * np.bincount(owners) / totals)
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
    """For n from 1 to ORDER, and for each character and each word's end: hashes of its context, and of its n-gram."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    points = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4")
    symbols = np.insert(points.astype(np.uint64), np.cumsum(lengths), _END)
    places = np.arange(len(symbols)) - np.repeat(starts_of(lengths + 1)[:-1], lengths + 1)
    contexts = np.zeros(len(symbols), np.uint64)
    for distance in range(1, ORDER + 1):
        yield contexts, contexts + symbols
        earlier = np.where(places >= distance, np.roll(symbols, distance), np.uint64(_END))
        contexts = (contexts + earlier) * _HASH_FACTOR
        contexts ^= contexts >> np.uint64(32)
