"""A corpus as ids, so that no epoch sees a string."""

import mmap
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END
from fastvec._runtime.system import release_pages
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.io.scratch import ScratchFile

ID_BYTES = 4
PIECE_IDS = 1 << 18
_PAGE_TABLE_BYTES = 1 << 21


@dataclass
class LineStats:
    """How many lines have each length, and the ids that are somewhere a whole line."""

    lengths: Counter[int] = field(default_factory=Counter)
    alone: set[int] = field(default_factory=set)

    @property
    def tokens(self) -> int:
        return sum(length * count for length, count in self.lengths.items())

    def __add__(self, other: "LineStats") -> "LineStats":
        return LineStats(self.lengths + other.lengths, self.alone | other.alone)


@dataclass
class EncodedCorpus:
    """A corpus as vocabulary ids in a mapped file, with LINE_END after each line."""

    vocabulary: Vocabulary
    tokens: int  # This counts the ids that are words.
    _mapping: mmap.mmap

    @property
    def ids(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._mapping, np.uint32)

    @cached_property
    def lines(self) -> LineStats:
        stats = LineStats()
        pending = last = 0  # the length of the line that the pieces so far leave open, and their last id
        for ids in chain(self.pieces(), [np.array([LINE_END], np.uint32)]):
            ends = np.flatnonzero(ids == LINE_END)
            lengths = np.diff(ends, prepend=-1 - pending) - 1
            stats.lengths.update(dict(np.column_stack(np.unique(lengths[lengths > 0], return_counts=True)).tolist()))
            lone_ends = ends[lengths == 1]
            stats.alone.update(np.unique(np.where(lone_ends, ids[lone_ends - 1], last)).tolist())
            pending = len(ids) - 1 - int(ends[-1]) if len(ends) else pending + len(ids)
            last = int(ids[-1])
        return stats

    def release(self, start: int, stop: int) -> None:
        """Unmaps the pages around ids[start:stop], which would otherwise count as this process's memory."""
        first = start * ID_BYTES // _PAGE_TABLE_BYTES * _PAGE_TABLE_BYTES
        last = -(-stop * ID_BYTES // _PAGE_TABLE_BYTES) * _PAGE_TABLE_BYTES
        release_pages(self._mapping, first, last - first)

    def pieces(self) -> Iterator[NDArray[np.uint32]]:
        """All the ids in order, with only one piece in memory at a time."""
        for start in range(0, len(self.ids), PIECE_IDS):
            yield self.ids[start : start + PIECE_IDS]
            self.release(start, start + PIECE_IDS)

    def subsampled(self, sample: float, seed: int) -> "EncodedCorpus":
        """A copy in which frequent words are thinned out once, as word2vec does anew in every epoch."""
        chances = np.append(self.vocabulary.keep_chances(sample), 1)
        random = np.random.default_rng(seed)
        tokens = 0
        with closing(ScratchFile()) as spool:
            for ids in self.pieces():
                kept = ids[random.random(len(ids)) < chances.take(ids, mode="clip")]
                spool.append(kept)
                tokens += int((kept != LINE_END).sum())
            return EncodedCorpus(self.vocabulary, tokens, spool.map())
