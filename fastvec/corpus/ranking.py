"""From the counts of all tokens to a vocabulary, wherever the counts lie."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import MAX_TOKEN_BYTES, TokenTable
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary, require_frequent
from fastvec.errors import InputError, excerpt
from fastvec.training.resources import require_memory

_ID_SHIFT = 2**63  # see TokenTable.split_integers
_LISTED_AT_ONCE = 1 << 16

Ranked = tuple[int, bytes]  # minus a count, and its token


class Selection(NamedTuple):
    """The first `most` of the tokens seen `min_count` times or more, by falling count and then in byte order."""

    min_count: int
    most: int | None = None
    word_bytes: int = 0  # of the model, which is refused as soon as it cannot fit

    def extend(self, ranked: list[Ranked], more: Iterable[Ranked], size: int) -> list[Ranked]:
        words = min(len(ranked) + size, self.most or 2**63)
        require_memory(words * (WORD_BYTES + self.word_bytes), f"a model of {words:,} words or more", SMALLER_MODEL)
        return heapq.nsmallest(self.most, chain(ranked, more)) if self.most else [*ranked, *more]

    def extend_from(self, ranked: list[Ranked], table: TokenTable) -> list[Ranked]:
        counts, most = table.counts(), self.most
        least = max(self.min_count, int(np.partition(counts, -most)[-most]) if most and most < len(counts) else 1)
        chosen = np.flatnonzero(counts >= least)

        def entries() -> Iterator[Ranked]:
            for some in np.split(chosen, range(_LISTED_AT_ONCE, len(chosen), _LISTED_AT_ONCE)):
                yield from zip((-counts[some]).tolist(), table.tokens(some), strict=True)

        return self.extend(ranked, entries(), len(chosen))


class Counted(ABC):
    name: str
    has_ids = False

    def vocabulary(self, min_count: int, most: int | None = None, word_bytes: int = 0) -> Vocabulary:
        """As `frequent`, but never empty."""
        vocabulary = self.frequent(min_count, most, word_bytes)
        if not len(vocabulary):
            require_frequent(self.name, next(iter(self.frequent(1, 1).counts.tolist()), None), min_count)
        return vocabulary

    def frequent(self, min_count: int, most: int | None = None, word_bytes: int = 0) -> Vocabulary:
        """See `Selection`."""
        key_of, ranked = _id_of if self.has_ids else _word_of, self._select(Selection(min_count, most, word_bytes))
        ranked.sort()
        return Vocabulary.of((key_of(token), -count) for count, token in ranked)

    @abstractmethod
    def counts_of(self, words: Sequence[Any]) -> NDArray[np.int64]: ...

    @abstractmethod
    def _select(self, selection: Selection) -> list[Ranked]: ...

    def _table_of(self, words: Sequence[Any]) -> TokenTable:
        if self.has_ids:
            return TokenTable.of((id + _ID_SHIFT).to_bytes(8, "big") for id in words)
        return TokenTable.of(map(_token_of, words))


def _id_of(token: bytes) -> int:
    return int.from_bytes(token, "big") - _ID_SHIFT


def _word_of(token: bytes) -> str:
    return token.decode("utf-8", "surrogateescape")


def _token_of(word: str) -> bytes:
    token = word.encode("utf-8", "surrogateescape")
    if not 0 < len(token) <= MAX_TOKEN_BYTES:
        raise InputError(f"the vocabulary's word {excerpt(word)} is empty or has over {MAX_TOKEN_BYTES:,} bytes")
    return token
