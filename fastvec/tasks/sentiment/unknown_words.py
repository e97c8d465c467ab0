"""Vectors for the words that training never saw, from their character n-grams.

Of the distinct polar words in SST's dev set, 19% are unknown, and their spelling often shows their polarity.
"""

from collections.abc import Iterable

import numpy as np

from fastvec.embeddings.word2vec.ngram_index import NgramIndex
from fastvec.embeddings.word2vec.subwords import smooth
from fastvec.nn.parameters import Matrix
from fastvec.nn.trees import UNKNOWN_WORD
from fastvec.vectors.subwords import NgramRule, Subwords

RULE = NgramRule(min_n=3, max_n=6, buckets=1 << 24)
RIDGE = 0.5


def fit_subwords(words: Iterable[str], table: Matrix, random: np.random.Generator) -> Subwords:
    """A regression from the n-grams of the `words`, whose ids start at 1, to their offsets from the unknown word."""
    offsets = table[1:] - table[UNKNOWN_WORD]
    ridges = np.full(len(offsets), RIDGE, np.float32)
    return smooth(NgramIndex.of(_encodable(words), RULE), offsets, ridges, int(random.integers(2**63)), 1)


def compose(subwords: Subwords, words: Iterable[str], table: Matrix) -> Matrix:
    """A word with no known n-gram gets the vector of the unknown word."""
    return np.asarray(table[UNKNOWN_WORD] + subwords.compose(_encodable(words)))


def _encodable(words: Iterable[str]) -> list[str]:
    """Bytes that were not decoded have no n-grams of their own."""
    return [word.encode(errors="replace").decode() for word in words]
