"""A word2vec run on this machine: from the corpus to the kernel, and back to the trained arrays."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import REACH, AliasTable, Replica, Word2VecKernel
from fastvec._runtime.arrays import padded_zeros
from fastvec._runtime.hardware import instruction_set, thread_count
from fastvec._runtime.keys import are_ids
from fastvec.corpus.encoded import EncodedCorpus, LineStats
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.schedule import Schedule
from fastvec.embeddings.word2vec.weights import Word2VecWeights
from fastvec.errors import OptionError
from fastvec.io.modelfile import State
from fastvec.training.loop import LossStats, run_epochs
from fastvec.training.resources import ResourceEstimate

# Shared negatives and hot rows add noise, which shows when every word is frequent or the rate is high. So both grow
# with the vocabulary: one more context shares a set of negatives, and one more row is hot, for so many words.
WORDS_PER_SHARED_CONTEXT = 400
WORDS_PER_HOT_ROW = 8
MOST_SHARED_CONTEXTS = 20
MOST_SHARED_RATE = 0.6  # the rate times the contexts that share
# A step waits for the rows of its negatives unless they all fit in cache, so each draw serves several positions.
CACHED_VOCABULARY = 1 << 15
NEGATIVE_USES = 5

# More hot rows and longer intervals are faster, but make gradients staler, so the threads share an allowance of each.
HOT_ROWS = 2048
HOT_ROW_RANGE = 256, 1024
UNMERGED_USES = 128
MERGE_INTERVAL_RANGE = 4, 32
HOT_BYTES = 1 << 22

SPAN_PRODUCTS = 1 << 28  # multiply-adds in a span's scores: tens of milliseconds, so that Ctrl-C is prompt
LONGEST_SPAN = 1 << 16
SHORTEST_SPAN = 1 << 10


def train_word2vec(config: Word2VecConfig, corpus: Corpus, context: FitContext) -> TrainedEmbeddings:
    if context.checkpoint.is_resumed:
        context.checkpoint.confirm(context.reading.open(corpus))
        return train_encoded(config, context.checkpoint.corpus(), context, in_scratch=False)
    return train_encoded(config, context.encode(corpus, config.word_bytes()), context)


def train_encoded(
    config: Word2VecConfig, corpus: EncodedCorpus, context: FitContext, *, in_scratch: bool = True
) -> TrainedEmbeddings:
    """`in_scratch` says whether the corpus's ids take temporary disk."""
    vocabulary = corpus.vocabulary
    checkpoint = context.checkpoint
    text = ResourceEstimate(0, corpus.ids.nbytes if in_scratch else 0, checkpoint=corpus.ids.nbytes)
    weights = starting_weights(config, vocabulary, corpus.lines, context, text)
    trainer = Word2VecTrainer(corpus, weights, thread_count(context.threads), checkpoint.saved.details.get("span"))

    def after_epoch(loss: float) -> bool:
        trainer.flush()
        return context.end_epoch(vocabulary, weights.snapshot, checkpoint.state.losses)

    def for_checkpoint() -> State:
        trainer.flush()
        details = {"tokens": corpus.tokens, "span": trainer.span_size, "schedule": asdict(weights.schedule)}
        return State(weights.matrices, details)

    losses = run_epochs(
        [partial(trainer.train_span, worker) for worker in trainer.workers],
        trainer.spans,
        epochs=weights.schedule.epochs,
        size=corpus.tokens,
        unit="words",
        progress=context.progress,
        after_epoch=after_epoch,
        start=checkpoint.state,
        saving=checkpoint.hook(vocabulary, context.progress, for_checkpoint, corpus.pieces),
    )
    trainer.workers.clear()
    trained = context.result(vocabulary, weights.take(losses), losses)
    return context.without_untrained(trained, config, weights.untrained, () if config.one_rate else corpus.lines.alone)


def starting_weights(
    config: Word2VecConfig, vocabulary: Vocabulary, lines: LineStats, context: FitContext, beside: ResourceEstimate
) -> Word2VecWeights:
    """`beside` is what the run needs apart from them."""
    if config.subwords and are_ids(vocabulary.words):
        raise OptionError("subwords", "does not apply to integer ids")
    beside += ResourceEstimate(config.subword_bytes(len(vocabulary)))
    context.require_room(vocabulary, len(vocabulary) * config.word_bytes(), beside)
    start = context.start
    placement = start.place(vocabulary, context.progress)
    weights = Word2VecWeights(config, _schedule(config, vocabulary, lines, context), len(vocabulary))
    weights.start(vocabulary, lines, start, placement, thread_count(context.threads))
    context.checkpoint.restore(weights.matrices)
    return weights


def _schedule(config: Word2VecConfig, vocabulary: Vocabulary, lines: LineStats, context: FitContext) -> Schedule:
    if context.checkpoint.is_resumed:  # A checkpoint of format version 2 has none, and had one rate.
        saved = context.checkpoint.saved.details.get("schedule")
        return Schedule(**saved) if saved else Schedule.with_one_rate(config, vocabulary)
    schedule = Schedule.choose(config, vocabulary, lines, context.start)
    chosen = {f"{schedule.epochs} epochs": config.epochs, f"sample {schedule.sample:g}": config.sample}
    if left_open := [choice for choice, given in chosen.items() if given is None]:
        context.progress.note(f"chose {' and '.join(left_open)} for this corpus")
    return schedule


def keep_thresholds(vocabulary: Vocabulary, sample: float) -> NDArray[np.uint32]:
    return (vocabulary.keep_chances(sample) * (2**32 - 1)).astype(np.uint32)


class Span(NamedTuple):
    """A piece of the encoded corpus, which is one task of an epoch."""

    start: int
    stop: int
    seed: int
    first_rate: float
    last_rate: float
    epochs: float  # that are done by its middle


class Word2VecTrainer:
    """Cuts a corpus into spans, and has a kernel for each thread, which trains the shared weights without locks."""

    def __init__(
        self, corpus: EncodedCorpus, weights: Word2VecWeights, threads: int, span_size: int | None = None
    ) -> None:
        self.corpus = corpus
        self.weights = weights
        self.config = config = weights.config
        self._keep = keep_thresholds(corpus.vocabulary, weights.schedule.sample)
        shares = np.maximum(corpus.vocabulary.counts, 1) ** config.negative_power
        self._noise = AliasTable(shares) if config.negative else None
        reuses_negatives = len(corpus.vocabulary) > CACHED_VOCABULARY and not config.contrastive
        self.negative_uses = NEGATIVE_USES if reuses_negatives else 1
        self.span_size = span_size or self._choose_span_size()
        threads = min(threads, math.ceil(len(corpus.ids) / self.span_size))
        self.workers = [self._new_worker(threads) for _ in range(threads)]

    def spans(self, epoch: int) -> Iterator[Span]:
        """The epoch's pieces of text in random order, so that no topic is always trained last."""
        length = len(self.corpus.ids)
        random = np.random.default_rng([self.config.seed, epoch + 1])
        seed = int(random.integers(2**63))
        rate_after = partial(self.weights.schedule.rate_after, self.config)
        done = epoch * length
        for index in random.permutation(math.ceil(length / self.span_size)):
            start = int(index) * self.span_size
            stop = min(start + self.span_size, length)
            before = done / length
            done += stop - start
            after = done / length
            yield Span(start, stop, seed, rate_after(before), rate_after(after), (before + after) / 2)

    def train_span(self, worker: Word2VecKernel, span: Span) -> LossStats:
        ids = self.corpus.ids
        loss, predictions = worker.train(ids, *span)
        reach = REACH * self.config.window
        self.corpus.release(max(span.start - reach, 0), span.stop + reach)
        words = span.stop * self.corpus.tokens // len(ids) - span.start * self.corpus.tokens // len(ids)
        return LossStats(words, loss, predictions)

    def flush(self) -> None:
        """Merges the changes that the workers still hold in their own rows. Call it while they rest."""
        for worker in self.workers:
            worker.flush()

    def _new_worker(self, threads: int) -> Word2VecKernel:
        words = len(self._keep)
        hot_rows = min(int(np.clip(HOT_ROWS // threads, *HOT_ROW_RANGE)), words // WORDS_PER_HOT_ROW)
        shared = min(MOST_SHARED_RATE / self.config.first_rate, MOST_SHARED_CONTEXTS)
        if not self.weights.schedule.per_row:  # A frequent word's own rate is low enough.
            shared = min(shared, words / WORDS_PER_SHARED_CONTEXT)
        interval = int(np.clip(UNMERGED_USES // threads, *MERGE_INTERVAL_RANGE))
        damping = max(1 - 2 / threads, 0)  # a correction that all threads make at once is applied at most twice
        replicas = {}
        for name, matrix in self.weights.matrices.items():
            hot = min(hot_rows, HOT_BYTES // matrix[0].nbytes) if threads > 1 else 0
            copies = padded_zeros(2 * hot, self.config.width)
            replicas[name] = Replica(matrix, copies, interval, damping, self.weights.rates.get(name))
        return Word2VecKernel(
            instruction_set(),
            cbow=self.config.cbow,
            dim=self.config.width,
            contrastive=self.config.contrastive,
            window=self.config.window,
            fixed_window=self.config.fixed_window,
            frozen=self.weights.frozen,
            shared_contexts=max(int(shared), 1),
            negative_uses=self.negative_uses,
            keep=self._keep,
            inputs=replicas["vectors"],
            negative=self.config.negative,
            noise=self._noise,
            outputs=replicas.get("outputs"),
            tree=self.weights.tree,
            nodes=replicas.get("nodes"),
        )

    def _choose_span_size(self) -> int:
        """A small corpus is cut finer, to be shuffled and shared out as well as a large one."""
        targets = self.weights.most_targets()
        rows = self.config.contexts + targets if self.config.cbow else self.config.contexts * targets
        affordable = SPAN_PRODUCTS // (rows * self.weights.matrices["vectors"].shape[1])
        return max(1, min(affordable, LONGEST_SPAN, max(len(self.corpus.ids) // 256, SHORTEST_SPAN)))
