"""One word2vec training run: its sampling tables, schedule and workers."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import REACH, AliasTable, Replica, Word2VecKernel
from fastvec._runtime.arrays import padded_zeros
from fastvec._runtime.hardware import instruction_set
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.word2vec.weights import Word2VecConfig, Word2VecWeights
from fastvec.training.loop import CheckpointHook, LossStats, TrainState, run_epochs
from fastvec.training.progress import Progress

# The rate would reach zero this many epochs after the end. Short runs score better for not winding down fully.
RATE_OVERHANG = 0.5
# Shared negatives and hot rows add noise, which shows when every word is frequent. Such vocabularies go without.
SMALL_VOCABULARY = 2048
# CBOW waits for the rows of its negatives unless they all fit in cache, so each draw serves several positions.
CACHED_VOCABULARY, CBOW_NEGATIVE_USES = 1 << 15, 5

# More hot rows and longer intervals are faster, but make gradients staler, so the threads share an allowance of each.
HOT_ROWS, HOT_ROW_RANGE = 2048, (256, 1024)
UNMERGED_USES, MERGE_INTERVAL_RANGE = 128, (4, 32)
HOT_BYTES = 1 << 22

SPAN_PRODUCTS = 1 << 28  # multiply-adds in a span's scores: tens of milliseconds, so that Ctrl-C is prompt
LONGEST_SPAN = 1 << 16
SHORTEST_SPAN = 1 << 10


class Word2VecTask(NamedTuple):
    start: int
    stop: int
    seed: int
    first_rate: float
    last_rate: float


def keep_thresholds(vocabulary: Vocabulary, sample: float) -> NDArray[np.uint32]:
    return (vocabulary.keep_chances(sample) * (2**32 - 1)).astype(np.uint32)


def rate_after(settings: Word2VecConfig, epochs: float) -> float:
    return settings.rate * (1 - epochs / (settings.epochs + RATE_OVERHANG))


class Word2VecTrainer:
    def __init__(
        self, corpus: EncodedCorpus, weights: Word2VecWeights, threads: int, span_size: int | None = None
    ) -> None:
        settings = weights.settings
        self.corpus, self.settings, self.weights = corpus, settings, weights
        self._keep = keep_thresholds(corpus.vocabulary, settings.sample)
        shares = np.maximum(corpus.vocabulary.counts, 1) ** settings.negative_power
        self._noise = AliasTable(shares) if settings.negative else None
        reuses = settings.cbow and not settings.contrastive and len(self._keep) > CACHED_VOCABULARY
        self.negative_uses = CBOW_NEGATIVE_USES if reuses else 1
        self.span_size = span_size or self._choose_span_size()
        threads = min(threads, math.ceil(len(corpus.ids) / self.span_size))
        self.workers = [self._new_worker(threads) for _ in range(threads)]

    def train(
        self, progress: Progress, after_epoch: Callable[[float], bool], start: TrainState, saving: CheckpointHook | None
    ) -> list[float]:
        def finish_epoch(loss: float) -> bool:
            self.merged_matrices()
            return after_epoch(loss)

        return run_epochs(
            [partial(self.train_span, worker) for worker in self.workers],
            self.spans,
            epochs=self.settings.epochs,
            size=self.corpus.tokens,
            unit="words",
            progress=progress,
            after_epoch=finish_epoch,
            start=start,
            saving=saving,
        )

    def merged_matrices(self) -> dict[str, NDArray[np.float32]]:
        """With the changes that the workers still held in their own rows. Call it while they rest."""
        for worker in self.workers:
            worker.flush()
        return self.weights.matrices

    def spans(self, epoch: int) -> Iterator[Word2VecTask]:
        """The epoch's pieces of text in random order, so that no topic is always trained last."""
        length = len(self.corpus.ids)
        random = np.random.default_rng([self.settings.seed, epoch + 1])
        seed, done = int(random.integers(2**63)), epoch * length
        for index in random.permutation(math.ceil(length / self.span_size)):
            start = int(index) * self.span_size
            stop = min(start + self.span_size, length)
            yield Word2VecTask(start, stop, seed, self._rate_at(done), self._rate_at(done + stop - start))
            done += stop - start

    def _new_worker(self, threads: int) -> Word2VecKernel:
        small = len(self._keep) <= SMALL_VOCABULARY
        hot_rows = 0 if threads == 1 or small else int(np.clip(HOT_ROWS // threads, *HOT_ROW_RANGE))
        interval = int(np.clip(UNMERGED_USES // threads, *MERGE_INTERVAL_RANGE))
        damping = max(1 - 2 / threads, 0)  # a correction that all threads make at once is applied at most twice
        replicas = {}
        for name, matrix in self.weights.matrices.items():
            hot = min(hot_rows, HOT_BYTES // matrix[0].nbytes, len(matrix))
            replicas[name] = Replica(matrix, padded_zeros(2 * hot, self.settings.width), interval, damping)
        return Word2VecKernel(
            instruction_set(),
            cbow=self.settings.cbow,
            dim=self.settings.width,
            contrastive=self.settings.contrastive,
            window=self.settings.window,
            fixed_window=self.settings.fixed_window,
            frozen=self.weights.frozen,
            by_pair=small,
            negative_uses=self.negative_uses,
            keep=self._keep,
            inputs=replicas["vectors"],
            negative=self.settings.negative,
            noise=self._noise,
            outputs=replicas.get("outputs"),
            tree=self.weights.tree,
            nodes=replicas.get("nodes"),
        )

    def train_span(self, worker: Word2VecKernel, span: Word2VecTask) -> LossStats:
        ids = self.corpus.ids
        loss, predictions = worker.train(ids, *span)
        reach = REACH * self.settings.window
        self.corpus.release(max(span.start - reach, 0), span.stop + reach)
        words = span.stop * self.corpus.tokens // len(ids) - span.start * self.corpus.tokens // len(ids)
        return LossStats(words, loss, predictions)

    def _rate_at(self, done: int) -> float:
        return rate_after(self.settings, done / len(self.corpus.ids))

    def _choose_span_size(self) -> int:
        """A small corpus is cut finer, to be shuffled and shared out as well as a large one."""
        settings, targets = self.settings, self.weights.most_targets()
        contexts = 2 * settings.window if settings.fixed_window else settings.window + 1
        rows = contexts + targets if settings.cbow else contexts * targets
        affordable = SPAN_PRODUCTS // (rows * self.weights.matrices["vectors"].shape[1])
        return max(1, min(affordable, LONGEST_SPAN, max(len(self.corpus.ids) // 256, SHORTEST_SPAN)))
