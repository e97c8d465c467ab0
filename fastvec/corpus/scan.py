"""From the counts of all tokens to a vocabulary, wherever the counts lie."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial, reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import DROP, LINE_END, MAX_TOKEN_BYTES, TokenTable, renumber
from fastvec._runtime import options
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import (
    CAPS,
    FOLDERS,
    SIZES,
    integers,
    option,
)
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.encoded import ID_BYTES, PIECE_IDS, EncodedCorpus
from fastvec.corpus.sources import Source
from fastvec.corpus.token_counts import TokenCounts
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary, require_frequent
from fastvec.errors import InputError, excerpt
from fastvec.io.scratch import ScratchFile, scratch_folder
from fastvec.training.progress import Progress
from fastvec.training.resources import require_disk, require_memory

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


class CorpusCounts(ABC):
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


_MOST_SPLITTERS = 4  # one reader cannot feed more, and each holds a block

MIN_COUNT = option(5, integers(0), "leave out words that occur fewer times")
MAX_VOCAB = option(None, CAPS, "keep only this many of the most frequent words", "0, no limit")
MEMORY = option("2G", SIZES, "memory budget for counting, such as 512M; the rest goes to disk")
TEMP_DIR = option(None, FOLDERS, "folder of the temporary files", "TMPDIR", stored=False)
_DEFAULT_MEMORY = options.size("memory", MEMORY.default)


class NoWordsError(InputError):
    pass


class CountedCorpus(CorpusCounts):
    """A corpus after its one reading. The spool holds provisional ids, those of each generation up to its end."""

    def __init__(self, source: Source, counts: TokenCounts, spool: ScratchFile, ends: list[int], threads: int) -> None:
        self.name, self.has_ids = source.name, source.has_ids
        self.counts, self._spool, self._ends, self._threads = counts, spool, ends, threads

    def token_count(self) -> int:
        return sum(int(table.counts().sum()) for table in self.counts.shares())

    def counts_of(self, words: Sequence[Any]) -> NDArray[np.int64]:
        wanted = self._table_of(words)
        for generation in self.counts.generations:
            self.counts.recount(wanted, generation)
        return wanted.counts()

    def encode(
        self, vocabulary: Vocabulary, line_end: str | None = None, *, gaps: bool = False, unknown: bool = False
    ) -> EncodedCorpus:
        """Rewrites the spool with the vocabulary's ids, leaving out other words, so it can be called only once.

        The token `line_end`, which the vocabulary must lack, ends a line. With `gaps`, so do the words left out. With
        `unknown` they stay, with the id after the vocabulary's.
        """
        wanted = self._table_of(vocabulary.words if line_end is None else [*vocabulary.words, line_end])
        written, last = 0, LINE_END
        for generation, (first, end) in zip(self.counts.generations, pairwise([0, *self._ends]), strict=True):
            targets = self.counts.recount(wanted, generation)
            targets[(targets == len(vocabulary)) | (gaps & (targets == DROP))] = LINE_END
            if unknown:
                targets[targets == DROP] = len(vocabulary)
            renumbered = partial(self._renumbered, targets, end)
            with closing(map_in_order(renumbered, range(first, end, PIECE_IDS), self._threads)) as pieces:
                for ids in pieces:
                    kept = ids[1:] if len(ids) and ids[0] == last == LINE_END else ids
                    self._spool.write(written, kept)
                    written, last = written + kept.nbytes, int(kept[-1]) if len(kept) else last
        if not (tokens := self.token_count() if unknown else int(wanted.counts()[: len(vocabulary)].sum())):
            raise NoWordsError(f"{self.name} holds no word of the vocabulary")
        self.counts.close()
        self._spool.truncate(written)
        return EncodedCorpus(vocabulary, tokens, self._spool.map())

    def _renumbered(self, targets: NDArray[np.uint32], end: int, start: int) -> NDArray[np.uint32]:
        ids = np.empty(min(PIECE_IDS, end - start), np.uint32)
        self._spool.read_into(start * ID_BYTES, ids)
        return ids[: renumber(ids, targets)]

    def _select(self, selection: Selection) -> list[Ranked]:
        return reduce(selection.extend_from, self.counts.shares(), [])


@contextmanager
def count_corpus(
    source: Source, threads: int, progress: Progress, memory: int = _DEFAULT_MEMORY, *, spooled: bool = True
) -> Iterator[CountedCorpus]:
    """Workers split each block into a small table of its own, and only the distinct tokens reach the large one.

    Without `spooled` the result can give a vocabulary, but cannot be encoded.
    """
    threads, ends = min(threads, usable_cores(), _MOST_SPLITTERS), []
    # The other half of the budget is for the blocks on their way, and for the allocator's slack.
    with closing(ScratchFile()) as spool, closing(TokenCounts(memory // 2)) as counts:
        parts = map_in_order(lambda block: (block, *source.split(block)), source.blocks, threads)
        with closing(parts), progress.bar("reading", "words") as advance:
            for number, (block, part, ids) in enumerate(parts):
                if spooled and not number:
                    _require_room_for_spool(source, len(ids) / max(len(block.content()), 1))
                ids = ids[: renumber(ids, counts.add(part))]
                if spooled:
                    spool.append(ids)
                if counts.is_full():
                    counts.end_generation()
                    ends.append(spool.size // ID_BYTES)
                advance(len(ids))
        counts.end_generation()
        yield CountedCorpus(source, counts, spool, [*ends, spool.size // ID_BYTES], threads)


def encode_corpus(
    source: Source, min_count: int, threads: int, progress: Progress, memory: int, max_vocab: int | None = None
) -> EncodedCorpus:
    with count_corpus(source, threads, progress, memory) as counted:
        corpus = counted.encode(counted.vocabulary(min_count, max_vocab))
    progress.note(describe(len(corpus.vocabulary), corpus.tokens, min_count, max_vocab))
    return corpus


def describe(words: int, tokens: int, min_count: int | None, max_vocab: int | None) -> str:
    rule = f" with min-count {min_count}" if min_count is not None else ""
    return f"{words:,} words{f' with max-vocab {max_vocab}' if words == max_vocab else rule}, in {tokens:,} tokens"


def _require_room_for_spool(source: Source, ids_per_byte: float) -> None:
    """Goes by the first block, so it allows for a corpus whose later tokens are longer."""
    size = int(0.8 * source.size * ids_per_byte * ID_BYTES)
    require_disk(scratch_folder(), size, f"reading {source.name}", "choose another folder with --temp-dir")
