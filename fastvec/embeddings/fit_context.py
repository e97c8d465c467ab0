"""What one call of `fit` or `update` gives its trainer, beside the corpus and the model's config."""

import warnings
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.hardware import thread_count
from fastvec.corpus.coverage import Coverage
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.rare_counts import RareCounts
from fastvec.corpus.scan import CorpusCounts, CountedCorpus, count_corpus, describe
from fastvec.corpus.sources import Corpus, ReadOptions, Source
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.embeddings.config import Arrays, EmbeddingConfig
from fastvec.embeddings.resuming import RunCheckpoint
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.embeddings.warm_start import WarmStart, some_words
from fastvec.errors import InputError
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate


@dataclass
class FitContext:
    """Serves a trainer its corpus, its start, its checkpoint, the user's callback and the cluster."""

    progress: Progress
    threads: int  # -1 is every core, here or on each worker
    reading: ReadOptions = field(default_factory=ReadOptions)
    min_count: int = 1
    max_vocab: int | None = None
    memory: int = 1 << 31
    temp_dir: str | None = None
    start: WarmStart = field(default_factory=WarmStart)
    checkpoint: RunCheckpoint = field(default_factory=RunCheckpoint)
    callback: Callable[[TrainedEmbeddings], bool] | None = None
    cluster: Any = None
    rare: RareCounts = field(default_factory=RareCounts)  # once the corpus is counted

    def count(self, source: Source) -> AbstractContextManager[CountedCorpus]:
        return count_corpus(source, thread_count(self.threads), self.progress, self.memory)

    def encode(self, corpus: Corpus, word_bytes: int = 0) -> EncodedCorpus:
        """Reads the corpus once, chooses its vocabulary and turns it into ids."""
        source = self.reading.open(corpus)
        if self.checkpoint.store:
            source = source.hashed()
        with self.count(source) as counted:
            self.checkpoint.bind(source.hashes)
            encoded = counted.encode(self.choose_vocabulary(counted, word_bytes))
        self.describe(encoded.vocabulary, encoded.tokens, counted.coverage)
        return encoded

    def choose_vocabulary(self, counted: CorpusCounts, word_bytes: int) -> Vocabulary:
        vocabulary = self.start.choose_vocabulary(counted, self.min_count, self.max_vocab, word_bytes)
        self.rare = vocabulary.rare
        return vocabulary

    def describe(self, vocabulary: Vocabulary, tokens: int, coverage: Coverage) -> None:
        by_count = self.start.earlier is None and not isinstance(self.start.vocab, list)
        self.progress.note(describe(len(vocabulary), tokens, self.min_count if by_count else None, self.max_vocab))
        coverage.report(self.progress)

    def require_room(
        self, vocabulary: Vocabulary, model_bytes: int, beside: ResourceEstimate, remedy: str = SMALLER_MODEL
    ) -> None:
        """Refuses a run that has too few words, or too little memory or disk, before its weights are made."""
        require_two_words(vocabulary)
        needs = beside + ResourceEstimate(model_bytes + len(vocabulary) * WORD_BYTES, checkpoint=2 * model_bytes)
        store = self.checkpoint.store
        needs.require(self.progress, store.folder if store else None, remedy)

    def end_epoch(self, vocabulary: Vocabulary, snapshot: Callable[[], Arrays], losses: list[float]) -> bool:
        """Shows the weights so far to the callback, and returns whether it asks to stop."""
        return self.callback is not None and self.callback(self.result(vocabulary, snapshot(), losses))

    def result(self, vocabulary: Vocabulary, arrays: Arrays, losses: list[float]) -> TrainedEmbeddings:
        history = self.start.earlier.history if self.start.earlier else []
        return TrainedEmbeddings(vocabulary, arrays, history + losses)

    def without_untrained(
        self, trained: TrainedEmbeddings, config: EmbeddingConfig, untrained: NDArray[np.bool_], alone: Collection[int]
    ) -> TrainedEmbeddings:
        """Leaves out the `untrained` words that are `alone` in their lines, unless the user listed the vocabulary."""
        vocabulary = trained.vocabulary
        rows = np.flatnonzero(untrained & (vocabulary.counts > 0)).tolist()
        dropped = [row for row in rows if row in alone] if self.start.vocab is None else []
        if others := [vocabulary.words[row] for row in sorted(set(rows) - set(dropped))]:
            warnings.warn(f"never trained, so their vectors are random: {some_words(others)}", stacklevel=5)
        if not dropped:
            return trained
        which = some_words([vocabulary.words[row] for row in dropped])
        problem = (
            f"{len(dropped):,} of {len(vocabulary):,} words never share a line with another word that reaches min-count"
        )
        warnings.warn(f"{problem}, and so get no vector: {which}", stacklevel=5)
        kept = np.ones(len(vocabulary), bool)
        kept[dropped] = False
        vocabulary = replace(vocabulary, words=list(compress(vocabulary.words, kept)), counts=vocabulary.counts[kept])
        return TrainedEmbeddings(vocabulary, config.with_words(trained.arrays, kept), trained.history)


def require_two_words(vocabulary: Vocabulary) -> None:
    if len(vocabulary) < 2:
        raise InputError(f"the vocabulary has no more than one word, {vocabulary.words}; training needs two or more")
