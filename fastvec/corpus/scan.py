"""The one pass over a corpus, which gives its counts, then its vocabulary, and then its text as ids.

1. `count_corpus` reads a `Source`. It counts every token, and writes the text to a temporary file, the spool, under
   provisional ids. The result is a `CountedCorpus`.
2. Its `vocabulary` method selects the frequent words. A model may also bring its own.
3. Its `encode` method rewrites the spool with the vocabulary's ids, which gives an `EncodedCorpus`.

`encode_corpus` takes all three steps. Step 2 lies in the base class `CorpusCounts`, which a cluster's corpus shares.
"""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import DROP, LINE_END, MAX_TOKEN_BYTES, TokenTable, renumber
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import CAPS, FOLDERS, SIZES, integers, option
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.blocks import TEXT
from fastvec.corpus.coverage import Coverage, TextSample
from fastvec.corpus.encoded import ID_BYTES, PIECE_IDS, EncodedCorpus
from fastvec.corpus.rare_counts import MOST_RARE_WORDS, RareCounts, token_hashes
from fastvec.corpus.sources import Source
from fastvec.corpus.token_counts import TokenCounts
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary, require_frequent
from fastvec.corpus.walks import Walks
from fastvec.errors import InputError, excerpt
from fastvec.io.scratch import ScratchFile, scratch_folder
from fastvec.training.progress import Progress
from fastvec.training.resources import require_disk, require_memory

USUAL_MIN_COUNT = 5
MIN_COUNT = option(None, integers(0), "leave out words that occur fewer times", "5, or 1 for a graph")
MAX_VOCAB = option(None, CAPS, "keep only this many of the most frequent words", "0, no limit")
MEMORY = option("2G", SIZES, "memory budget for counting, such as 512M; the rest goes to disk")
TEMP_DIR = option(None, FOLDERS, "folder of the temporary files", "TMPDIR", stored=False)

_DEFAULT_MEMORY = SIZES.check("memory", MEMORY.default)
_MOST_THREADS = 4  # One reader cannot feed more, and each holds a block.
_ID_SHIFT = 2**63  # See TokenTable.split_integers.
_LISTED_AT_ONCE = 1 << 16

Ranked = tuple[int, bytes]  # Minus a count, and its token: these sort into the vocabulary's order.


class NoWordsError(InputError):
    """A corpus holds no word of the vocabulary."""


class Selected(NamedTuple):
    """The frequent tokens so far, which need not be sorted, and the counts of the others."""

    ranked: Sequence[Ranked] = ()
    rare: RareCounts = RareCounts()


class Selection(NamedTuple):
    """The first `most` of the tokens seen `min_count` times or more, by falling count and then in byte order."""

    min_count: int
    most: int | None = None
    word_bytes: int = 0  # The model takes this for each word, and is refused as soon as it cannot fit.
    rare: RareCounts | None = None  # If given, these add to the counts, and the tokens that stay rare are counted too.

    def extend(self, so_far: Selected, more: Iterable[Ranked], size: int, rare: RareCounts) -> Selected:
        """Adds `size` more frequent tokens."""
        words = min(len(so_far.ranked) + size, self.most or 2**63)
        require_memory(words * (WORD_BYTES + self.word_bytes), f"a model of {words:,} words or more", SMALLER_MODEL)
        ranked = chain(so_far.ranked, more)
        return Selected(heapq.nsmallest(self.most, ranked) if self.most else list(ranked), so_far.rare.joined(rare))

    def extend_from(self, so_far: Selected, table: TokenTable) -> Selected:
        counts = table.counts()
        rare = RareCounts()
        if self.rare is not None:
            if len(self.rare.hashes):
                counts += self.rare.get(token_hashes(_tokens(table, np.arange(len(counts)))))
            below = np.flatnonzero(counts < self.min_count)
            below = below[np.argsort(counts[below], kind="stable")[-MOST_RARE_WORDS:]]
            rare = RareCounts.of(token_hashes(_tokens(table, below)), counts[below])
        cutoff = np.partition(counts, -self.most)[-self.most] if self.most and self.most < len(counts) else 1
        chosen = np.flatnonzero(counts >= max(self.min_count, int(cutoff)))
        # Python's sort is several times faster on entries that are nearly in order.
        chosen = chosen[np.lexsort((table.prefixes()[chosen], -counts[chosen]))]
        entries = zip((-counts[chosen]).tolist(), _tokens(table, chosen), strict=True)
        return self.extend(so_far, entries, len(chosen), rare)


class CorpusCounts(ABC):
    """The count of each token of a corpus, on this machine or on a cluster, from which a vocabulary is selected."""

    name: str
    coverage: Coverage
    has_ids = False

    def vocabulary(
        self, min_count: int, most: int | None = None, word_bytes: int = 0, rare: RareCounts | None = None
    ) -> Vocabulary:
        """The `frequent` words. It is an error if there are none."""
        vocabulary = self.frequent(min_count, most, word_bytes, rare)
        if not vocabulary:
            if self.coverage.unspaced:
                raise InputError(f"no word in {self.name} reaches min-count {min_count}: {self.coverage.unspaced}")
            require_frequent(self.name, max(self.frequent(1, 1).counts.tolist(), default=None), min_count)
        self.require_no_padding(vocabulary)
        return vocabulary

    def require_no_padding(self, vocabulary: Vocabulary) -> None:
        if self.has_ids and [id for id in vocabulary.words if id < 0] == [-1]:
            remedy = "if it is padding, pass np.ma.masked_equal(array, -1); if it is an id, list the ids as vocab"
            raise InputError(f"-1 is the corpus's only negative number; {remedy}, or add 1 to them all")

    def frequent(
        self, min_count: int, most: int | None = None, word_bytes: int = 0, rare: RareCounts | None = None
    ) -> Vocabulary:
        """The words of a `Selection`, which may be none."""
        selected = self._select(Selection(min_count, most, word_bytes, rare))
        ranked = sorted(selected.ranked)
        counts = -np.fromiter(map(itemgetter(0), ranked), np.int64, len(ranked))
        tokens = map(itemgetter(1), ranked)
        # No token holds a NUL, and one split is far faster than decoding each.
        words = map(_id_of, tokens) if self.has_ids else _text_of(b"\0".join(tokens)).split("\0")[: len(ranked)]
        return Vocabulary(list(words), counts, selected.rare)

    def tokens_of(self, words: Sequence[Any]) -> Iterator[bytes]:
        if self.has_ids:
            return ((id + _ID_SHIFT).to_bytes(8, "big") for id in words)
        return (word.encode("utf-8", "surrogateescape") for word in words)

    @abstractmethod
    def counts_of(self, words: Sequence[Any]) -> NDArray[np.int64]: ...

    @abstractmethod
    def _select(self, selection: Selection) -> Selected: ...


@dataclass(eq=False)
class CountedCorpus(CorpusCounts):
    """A corpus that this machine has read: its counts, and its text in the spool.

    Each run of the counts numbers its tokens anew, so `_bounds` says where in the spool each run's ids start and stop.
    """

    name: str
    counts: TokenCounts
    _spool: ScratchFile
    _bounds: list[int]
    _threads: int
    _sample: TextSample
    coverage: Coverage  # What is kept is known after `encode`.
    has_ids: bool

    def token_count(self) -> int:
        return self.coverage.tokens

    def counts_of(self, words: Sequence[Any]) -> NDArray[np.int64]:
        wanted = self._table_of(words)
        for run in self.counts.runs:
            self.counts.recount(wanted, run)
        return wanted.counts()

    def encode(
        self, vocabulary: Vocabulary, line_end: str | None = None, *, gaps: bool = False, unknown: bool = False
    ) -> EncodedCorpus:
        """Rewrites the spool with the vocabulary's ids, leaving out other words, so it can be called only once.

        The token `line_end`, which the vocabulary must lack, ends a line. With `gaps`, so do the words left out. With
        `unknown` they stay, with the id after the vocabulary's.
        """
        wanted = self._table_of(vocabulary.words if line_end is None else [*vocabulary.words, line_end])
        written = 0
        last_id = LINE_END
        for run, (start, stop) in zip(self.counts.runs, pairwise(self._bounds), strict=True):
            targets = self.counts.recount(wanted, run)
            targets[targets == len(vocabulary)] = LINE_END
            if gaps or unknown:
                targets[targets == DROP] = LINE_END if gaps else len(vocabulary)
            renumbered = partial(self._renumbered, targets, stop)
            with closing(map_in_order(renumbered, range(start, stop, PIECE_IDS), self._threads)) as pieces:
                for ids in filter(len, pieces):
                    kept = ids[1:] if ids[0] == last_id == LINE_END else ids
                    self._spool.write(written, kept)
                    written += kept.nbytes
                    last_id = int(ids[-1])
        tokens = self.token_count() if unknown else int(wanted.counts()[: len(vocabulary)].sum())
        self.coverage = self.coverage.keeping(wanted, self._sample.others(vocabulary.words))
        if not tokens:
            raise NoWordsError(f"{self.name} holds no word of the vocabulary")
        self.counts.close()
        self._spool.truncate(written)
        return EncodedCorpus(vocabulary, tokens, self._spool.map())

    def _select(self, selection: Selection) -> Selected:
        return reduce(selection.extend_from, self.counts.merged(), Selected())

    def _table_of(self, words: Sequence[Any]) -> TokenTable:
        try:
            return TokenTable.of(self.tokens_of(words))
        except ValueError:
            for word, token in zip(words, self.tokens_of(words), strict=True):
                if not 0 < len(token) <= MAX_TOKEN_BYTES:
                    problem = f"is empty or has over {MAX_TOKEN_BYTES:,} bytes"
                    raise InputError(f"the vocabulary's word {excerpt(word)} {problem}") from None
            raise

    def _renumbered(self, targets: NDArray[np.uint32], stop: int, start: int) -> NDArray[np.uint32]:
        ids = np.empty(min(PIECE_IDS, stop - start), np.uint32)
        self._spool.read_into(start * ID_BYTES, ids)
        return ids[: renumber(ids, targets)]


@contextmanager
def count_corpus(
    source: Source, threads: int, progress: Progress, memory: int = _DEFAULT_MEMORY, *, spooled: bool = True
) -> Iterator[CountedCorpus]:
    """Reads a corpus. Threads split each block into a small table, so only distinct tokens reach the large one.

    Without `spooled` the result can give a vocabulary, but cannot be encoded.
    """
    threads = min(threads, usable_cores(), _MOST_THREADS)
    bounds = [0]
    coverage = Coverage()
    sample = TextSample()
    # The other half of the budget is for the blocks on their way, and for the allocator's slack.
    with closing(ScratchFile()) as spool, closing(TokenCounts(memory // 2)) as counts:
        parts = map_in_order(lambda block: (block, *source.split(block)), source.blocks, threads)
        with closing(parts), progress.bar("reading", "words") as advance:
            for number, (block, table, ids) in enumerate(parts):
                if spooled and number == 0:
                    _require_room_for_spool(source, len(ids) / max(len(block.content()), 1))
                coverage += Coverage(int(table.counts().sum()), table.token_bytes(), missing=block.missing)
                if not source.has_ids:
                    sample.add(table)
                ids = ids[: renumber(ids, counts.add(table))]
                if spooled:
                    spool.append(ids)
                if counts.is_full():
                    counts.end_run()
                    bounds.append(spool.size // ID_BYTES)
                advance(len(ids))
        counts.end_run()
        bounds.append(spool.size // ID_BYTES)
        if source.separators == TEXT:  # Lists of tokens were split by their caller.
            coverage += sample.advice(source.tokenize)
        yield CountedCorpus(source.name, counts, spool, bounds, threads, sample, coverage, source.has_ids)


def min_count_for(corpus: object, given: int | None) -> int:
    """A node's count is only that of its walks, so by default every node stays."""
    if given is not None:
        return given
    return 1 if isinstance(corpus, Walks) else USUAL_MIN_COUNT


def encode_corpus(
    source: Source, min_count: int, threads: int, progress: Progress, memory: int, max_vocab: int | None = None
) -> EncodedCorpus:
    """Reads a corpus, and encodes it with its own frequent words."""
    with count_corpus(source, threads, progress, memory) as counted:
        corpus = counted.encode(counted.vocabulary(min_count, max_vocab))
    progress.note(describe(len(corpus.vocabulary), corpus.tokens, min_count, max_vocab))
    counted.coverage.report(progress)
    return corpus


def describe(words: int, tokens: int, min_count: int | None, max_vocab: int | None) -> str:
    """The log's line about a vocabulary, which names the option that limited it."""
    if words == max_vocab:
        return f"{words:,} words with max-vocab {max_vocab}, in {tokens:,} tokens"
    rule = "" if min_count is None else f" with min-count {min_count}"
    return f"{words:,} words{rule}, in {tokens:,} tokens"


def _require_room_for_spool(source: Source, ids_per_byte: float) -> None:
    """The estimate goes by the first block, so it allows for a corpus whose later tokens are longer."""
    size = int(0.8 * source.size * ids_per_byte * ID_BYTES)
    require_disk(scratch_folder(), size, f"reading {source.name}", "choose another folder with temp_dir (--temp-dir)")


def _tokens(table: TokenTable, ids: NDArray[np.int64]) -> Iterator[bytes]:
    return chain.from_iterable(map(table.tokens, np.split(ids, range(_LISTED_AT_ONCE, len(ids), _LISTED_AT_ONCE))))


def _id_of(token: bytes) -> int:
    return int.from_bytes(token, "big") - _ID_SHIFT


def _text_of(tokens: bytes) -> str:
    return tokens.decode("utf-8", "surrogateescape")
