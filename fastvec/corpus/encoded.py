"""Counting and encoding in one pass over the text, so that no epoch sees a string."""

import mmap
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import DROP, LINE_END, TokenTable, renumber
from fastvec._runtime.errors import InputError
from fastvec._runtime.machine import usable_cores
from fastvec._runtime.options import whole
from fastvec._runtime.progress import Progress
from fastvec._runtime.scratch import ScratchFile
from fastvec._runtime.workers import map_in_order
from fastvec.corpus.sources import Block, Source, token_too_long
from fastvec.corpus.vocabulary import Vocabulary, require_frequent

_ID_BYTES = 4
_MOST_SPLITTERS = 4  # one reader cannot feed more, and each holds a block
_RENUMBER_IDS = 1 << 18
_PAGE_TABLE_BYTES = 1 << 21


@dataclass
class EncodedCorpus:
    """A corpus as vocabulary ids in a mapped temporary file, with LINE_END after each line."""

    vocabulary: Vocabulary
    tokens: int  # ids that are words
    _mapping: mmap.mmap

    @property
    def ids(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._mapping, np.uint32)

    def release(self, start: int, stop: int) -> None:
        """Unmaps the pages around ids[start:stop], which would otherwise count as this process's memory."""
        if hasattr(mmap, "MADV_DONTNEED"):
            first = start * _ID_BYTES // _PAGE_TABLE_BYTES * _PAGE_TABLE_BYTES
            last = -(-stop * _ID_BYTES // _PAGE_TABLE_BYTES) * _PAGE_TABLE_BYTES
            self._mapping.madvise(mmap.MADV_DONTNEED, first, last - first)

    def subsampled(self, sample: float, seed: int) -> "EncodedCorpus":
        """A copy in which frequent words are thinned out once, as word2vec does anew in every epoch."""
        chances, random = np.append(self.vocabulary.keep_chances(sample), 1), np.random.default_rng(seed)
        tokens = 0
        with closing(ScratchFile()) as spool:
            for start in range(0, len(self.ids), _RENUMBER_IDS):
                ids = self.ids[start : start + _RENUMBER_IDS]
                kept = ids[random.random(len(ids)) < chances.take(ids, mode="clip")]
                spool.append(kept)
                tokens += int((kept != LINE_END).sum())
                self.release(start, start + len(ids))
            return EncodedCorpus(self.vocabulary, tokens, spool.map())


class CountedCorpus:
    """A corpus after its one reading. Every distinct token has a provisional id, and the spool holds those ids."""

    def __init__(self, name: str, table: TokenTable, spool: ScratchFile) -> None:
        self.name = name
        self._table = table
        self._spool = spool

    def vocabulary(self, min_count: int) -> Vocabulary:
        """The words seen `min_count` times or more, by falling count and then in byte order."""
        counts = self._table.counts()
        require_frequent(self.name, counts, min_count)
        frequent = np.flatnonzero(counts >= min_count)
        ranked = sorted(zip((-counts[frequent]).tolist(), self._table.tokens(frequent), strict=True))
        return Vocabulary.of((token.decode("utf-8", "surrogateescape"), -count) for count, token in ranked)

    def counts(self) -> NDArray[np.int64]:
        return self._table.counts()

    def count(self, word: str) -> int:
        provisional = self._table.find([word])[0]
        return 0 if provisional == DROP else int(self._table.counts()[provisional])

    def encode(self, vocabulary: Vocabulary, line_end: str | None = None, *, gaps: bool = False) -> EncodedCorpus:
        """Rewrites the spool with the vocabulary's ids, leaving out other words, so it can be called only once.

        The token `line_end`, which the vocabulary must lack, ends a line. With `gaps`, so do the words left out.
        """
        words = vocabulary.words if line_end is None else [*vocabulary.words, line_end]
        provisional = self._table.find(words)
        known = provisional != DROP
        targets = np.full(len(self._table), LINE_END if gaps else DROP, np.uint32)
        targets[provisional[known]] = np.append(np.arange(len(vocabulary)), LINE_END)[: len(words)][known]
        tokens = int(self._table.counts()[targets < DROP].sum())
        self._table.clear()
        if not tokens:
            raise InputError(f"{self.name} holds no word of the vocabulary")

        written, last, total = 0, LINE_END, self._spool.size // _ID_BYTES
        for start in range(0, total, _RENUMBER_IDS):
            ids = np.empty(min(_RENUMBER_IDS, total - start), np.uint32)
            self._spool.read_into(start * _ID_BYTES, ids)
            kept = ids[: renumber(ids, targets, last)]
            self._spool.write(written, kept)
            written, last = written + kept.nbytes, int(kept[-1]) if len(kept) else last
        self._spool.truncate(written)
        return EncodedCorpus(vocabulary, tokens, self._spool.map())


@contextmanager
def count_corpus(source: Source, threads: int, progress: Progress, *, spooled: bool = True) -> Iterator[CountedCorpus]:
    """Workers split each block into a small table of its own, and only the distinct tokens reach the shared one.

    Without `spooled` the result can give a vocabulary, but cannot be encoded.
    """

    threads = min(threads, usable_cores(), _MOST_SPLITTERS)
    table, merging = TokenTable(), threading.Lock()

    def encode(block: Block) -> NDArray[np.uint32]:
        part = TokenTable()
        try:
            ids = part.split(block.text, *source.syntax)
        except OverflowError:
            raise token_too_long(block.origin) from None
        with merging:
            provisional = table.merge(part)
        return ids[: renumber(ids, provisional)]

    with closing(ScratchFile()) as spool:
        with closing(map_in_order(encode, source.blocks, threads)) as runs, progress.bar("reading", "words") as advance:
            for ids in runs:
                if spooled:
                    spool.append(ids)
                advance(len(ids))
        yield CountedCorpus(source.name, table, spool)


def encode_corpus(source: Source, min_count: int, threads: int, progress: Progress) -> EncodedCorpus:
    whole("min_count", min_count, 0)
    with count_corpus(source, threads, progress) as counted:
        corpus = counted.encode(counted.vocabulary(min_count))
    progress.note(f"{len(corpus.vocabulary):,} words with min-count {min_count}, in {corpus.tokens:,} tokens")
    return corpus
