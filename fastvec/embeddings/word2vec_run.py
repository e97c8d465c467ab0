"""One word2vec training run: its weights, sampling tables, schedule and workers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import AliasTable, HuffmanTree, Replica, Worker
from fastvec._runtime.arrays import fill_uniform, padded_zeros
from fastvec._runtime.epochs import Tally, diverged, require_finite, require_moved, run_epochs
from fastvec._runtime.errors import InputError, TrainingError
from fastvec._runtime.progress import Progress
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.vocabulary import Vocabulary

NOISE_POWER = 0.75
# The rate would reach zero this many epochs after the end. Short runs score better for not winding down fully.
RATE_OVERHANG = 0.5
# Output rows start at about this length, not at zero, so that input rows learn from the very first step.
OUTPUT_LENGTH = 0.87

# More hot rows and longer intervals are faster, but make gradients staler, so the threads share an allowance of each.
HOT_ROWS, HOT_ROW_RANGE = 2048, (256, 1024)
UNMERGED_USES, MERGE_INTERVAL_RANGE = 128, (4, 32)
HOT_BYTES = 1 << 22

SPAN_PRODUCTS = 1 << 28  # multiply-adds in a span's scores: tens of milliseconds, so that Ctrl-C is prompt
LONGEST_SPAN = 1 << 16
SHORTEST_SPAN = 1 << 10


@dataclass(frozen=True)
class Settings:
    cbow: bool
    dim: int
    window: int
    epochs: int
    negative: int
    hs: bool
    sample: float
    rate: float
    seed: int


class Span(NamedTuple):
    start: int
    stop: int
    seed: int
    first_rate: float
    last_rate: float


def keep_thresholds(vocabulary: Vocabulary, sample: float) -> NDArray[np.uint32]:
    return (vocabulary.keep_chances(sample) * (2**32 - 1)).astype(np.uint32)


class Word2VecRun:
    def __init__(self, corpus: EncodedCorpus, settings: Settings, threads: int, isa: str) -> None:
        self.corpus, self.settings = corpus, settings
        counts = corpus.vocabulary.counts
        self._keep = keep_thresholds(corpus.vocabulary, settings.sample)
        self._noise = AliasTable(np.maximum(counts, 1) ** NOISE_POWER) if settings.negative else None
        try:
            self._tree = HuffmanTree(counts) if settings.hs else None
        except OverflowError:
            raise InputError("these counts give a Huffman tree over 64 deep; use negative sampling") from None
        depth = 0 if self._tree is None else int(np.diff(self._tree.starts).max())
        self._most_targets = settings.negative + 1 + depth

        self.weights = self._starting_weights(len(counts))
        self._untrained = self._fingerprint()
        self._span_size = self._choose_span_size()
        threads = min(threads, math.ceil(len(corpus.ids) / self._span_size))
        self.workers = [self._new_worker(isa, threads) for _ in range(threads)]

    def train(self, progress: Progress, after_epoch: Callable[[float], bool]) -> None:
        def finish_epoch(loss: float) -> bool:
            for worker in self.workers:
                worker.flush()
            return after_epoch(loss)

        run_epochs(
            [partial(self._train_span, worker) for worker in self.workers],
            self.spans,
            epochs=self.settings.epochs,
            size=self.corpus.tokens,
            unit="words",
            progress=progress,
            after_epoch=finish_epoch,
        )

    def spans(self, epoch: int) -> Iterator[Span]:
        """The epoch's pieces of text in random order, so that no topic is always trained last."""
        length = len(self.corpus.ids)
        random = np.random.default_rng([self.settings.seed, epoch + 1])
        seed, done = int(random.integers(2**63)), epoch * length
        for index in random.permutation(math.ceil(length / self._span_size)):
            start = int(index) * self._span_size
            stop = min(start + self._span_size, length)
            yield Span(start, stop, seed, self._rate_at(done), self._rate_at(done + stop - start))
            done += stop - start

    def check_result(self, history: list[float]) -> None:
        """Refuses weights that are not finite, far worse than untrained ones, or untouched."""
        require_finite(*self.weights.values())
        untrained_loss = math.log(2) * self._most_targets
        if history[-1] > 2 * untrained_loss:
            raise diverged(f"the loss rose to {history[-1]:.3g}, from at most {untrained_loss:.3g} before training")
        if not any(history):
            raise TrainingError(
                "nothing was trained: no line has two words left after min-count and subsampling; "
                "put each sentence on one line, lower min-count or set sample to 0"
            )
        require_moved(
            self._untrained, self._fingerprint(), "use more text or epochs, raise the rate or set sample to 0"
        )

    def _starting_weights(self, words: int) -> dict[str, NDArray[np.float32]]:
        dim, random = self.settings.dim, np.random.default_rng(self.settings.seed)
        weights = {}
        for name, rows in weight_rows(words, self.settings.negative, self.settings.hs).items():
            weights[name] = padded_zeros(rows, dim)
            bound = 1 / dim if name == "vectors" else OUTPUT_LENGTH * math.sqrt(3 / dim)
            fill_uniform(weights[name][:, :dim], bound, random)
        return weights

    def _new_worker(self, isa: str, threads: int) -> Worker:
        hot_rows = 0 if threads == 1 else int(np.clip(HOT_ROWS // threads, *HOT_ROW_RANGE))
        interval = int(np.clip(UNMERGED_USES // threads, *MERGE_INTERVAL_RANGE))
        damping = max(1 - 2 / threads, 0)  # a correction that all threads make at once is applied at most twice
        replicas = {}
        for name, matrix in self.weights.items():
            hot = min(hot_rows, HOT_BYTES // matrix[0].nbytes, len(matrix))
            replicas[name] = Replica(matrix, padded_zeros(2 * hot, self.settings.dim), interval, damping)
        return Worker(
            isa,
            cbow=self.settings.cbow,
            dim=self.settings.dim,
            window=self.settings.window,
            keep=self._keep,
            inputs=replicas["vectors"],
            negative=self.settings.negative,
            noise=self._noise,
            outputs=replicas.get("outputs"),
            tree=self._tree,
            nodes=replicas.get("nodes"),
        )

    def _train_span(self, worker: Worker, span: Span) -> Tally:
        ids = self.corpus.ids
        loss, predictions = worker.train(ids, *span)
        self.corpus.release(span.start, span.stop)
        words = span.stop * self.corpus.tokens // len(ids) - span.start * self.corpus.tokens // len(ids)
        return Tally(words, loss, predictions)

    def _rate_at(self, done: int) -> float:
        return self.settings.rate * (1 - done / len(self.corpus.ids) / (self.settings.epochs + RATE_OVERHANG))

    def _choose_span_size(self) -> int:
        """A small corpus is cut finer, to be shuffled and shared out as well as a large one."""
        settings, contexts = self.settings, self.settings.window + 1
        rows = contexts + self._most_targets if settings.cbow else contexts * self._most_targets
        affordable = SPAN_PRODUCTS // (rows * self.weights["vectors"].shape[1])
        return max(1, min(affordable, LONGEST_SPAN, max(len(self.corpus.ids) // 256, SHORTEST_SPAN)))

    def _fingerprint(self) -> NDArray[np.float32]:
        return np.asarray(np.einsum("wd->w", self.weights["vectors"]))


def weight_rows(words: int, negative: int, hs: bool) -> dict[str, int]:
    """The weight matrices of a model, with their heights."""
    return {"vectors": words} | ({"outputs": words} if negative else {}) | ({"nodes": words - 1} if hs else {})
