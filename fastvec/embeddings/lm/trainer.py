"""The epochs of a language model or a ranking model: from an encoded corpus to the trained arrays."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.lm import BOUNDARY
from fastvec._runtime.hardware import thread_count
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.lm.hlbl_tree import learn_tree
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork, LMConfig
from fastvec.embeddings.lm.scorer import measure_perplexity
from fastvec.embeddings.lm.text import STREAMS, Ids, id_counts, network_ids, score_lines
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.errors import TrainingError
from fastvec.nn.trainer import TrainConfig, new_optimizer, starting_sums
from fastvec.training.convergence import EarlyStopping, require_converged, require_finite
from fastvec.training.loop import LossStats, run_epochs
from fastvec.training.resources import ResourceEstimate
from fastvec.vectors.search import centred_directions

SPAN_PRODUCTS = 1 << 29  # multiply-adds in a span's forward pass: tens of milliseconds, so that Ctrl-C is prompt
SHORTEST_SPAN = 1 << 9
LONGEST_SPAN = 1 << 14
FINAL_PACE = 0.05
WORD_RATE = 4.0  # the multiple of the rate for the words of a class
PRETRAINED_DEVIATION = 0.2
LOSS_ALLOWANCE = 0.25  # above the loss of an untrained network
# Shuffling its text raises a ranking's loss by under 0.005 if it ignores the context, and by about 0.5 once trained.
LEAST_CONTEXT_GAIN = 0.01
SAMPLE_PIECES = 64


class Span(NamedTuple):
    """A piece of the encoded corpus, which is one task of an epoch."""

    start: int
    seed: int
    pace: float


class LMTrainer:
    """Trains a new network by AdaGrad, at a pace that also falls linearly.

    A word stays in the text with its chance in `kept`. Otherwise a ranking model leaves it out, and a language model
    reads it as unknown. `tables` are those of `ContextNetwork.untrained`.
    """

    def __init__(
        self,
        config: LMConfig,
        schedule: TrainConfig,
        corpus: EncodedCorpus,
        kept: NDArray[np.float64],
        context: FitContext,
        **tables: Any,
    ) -> None:
        self._schedule = schedule
        self._corpus = corpus
        self._progress = context.progress
        self._threads = thread_count(context.threads)
        self._random = np.random.default_rng(config.seed)
        self._ranks = config.output == "ranking"
        self._chances = np.concatenate([np.ones(FIRST_WORD), kept]).astype(np.float32)
        self._network = _starting_network(config, corpus, tables, self._random, context)
        shapes = self._network.parameters.shapes
        layers = sum(math.prod(shape) for name, shape in shapes.items() if name not in ("embeddings", "outputs"))
        self._span_size = max(min(SPAN_PRODUCTS // layers, len(corpus.ids) // 256, LONGEST_SPAN), SHORTEST_SPAN)
        self._sums = starting_sums(self._network.parameters, self._schedule)

    def train(self, dev: EncodedCorpus | None = None) -> TrainedEmbeddings:
        """With `dev` it returns the weights of the best epoch."""
        parameters = self._network.parameters
        # hlbl gets another network, over the same parameters, when its tree is learned.
        stopping = EarlyStopping(lambda: (self._network, parameters.flat.copy()))

        def assess() -> str:
            if dev is None:
                return ""
            perplexity = measure_perplexity(self._network, dev, self._threads)["perplexity"]
            stopping.update(-perplexity)
            return f", dev perplexity {perplexity:.1f}"

        threads = min(self._threads, math.ceil(len(self._corpus.ids) / self._span_size))
        optimizers = [new_optimizer(parameters, self._sums, self._schedule, self._random) for _ in range(threads)]
        losses = run_epochs(
            [partial(self._train_span, optimizer) for optimizer in optimizers],
            self._spans,
            epochs=self._schedule.epochs,
            size=len(self._corpus.ids),
            unit="words",
            progress=self._progress,
            after_epoch=lambda _: False,
            assess=assess,
        )
        require_finite(parameters.flat[None])
        if self._ranks:
            self._check_ranking(losses, optimizers[0])
        else:
            self._check_probabilities()
        if stopping.best:
            self._network, parameters.flat[:] = stopping.best
        return TrainedEmbeddings(self._corpus.vocabulary, self._network.arrays(), losses)

    def _spans(self, epoch: int) -> Iterator[Span]:
        if epoch == 1 and self._network.config.output == "tree":
            self._replace_tree()
        starts = self._random.permutation(np.arange(0, len(self._corpus.ids), self._span_size))
        paces = 1 - (1 - FINAL_PACE) * (epoch + np.arange(len(starts)) / len(starts)) / self._schedule.epochs
        return map(Span, starts.tolist(), self._random.integers(2**63, size=len(starts)).tolist(), paces.tolist())

    def _train_span(self, optimizer: SparseAdaGrad, span: Span) -> LossStats:
        stop = span.start + self._span_size
        margin = min(span.start, self._network.config.reach[0])
        encoded = self._corpus.ids[span.start - margin : stop]
        ids = self._between_boundaries(encoded)
        self._corpus.release(span.start - margin, stop)
        kept = np.random.default_rng(span.seed).random(len(ids), np.float32) < self._chances[ids]
        if self._ranks:
            ids = ids[kept]
            first = int(kept[: margin + 1].sum())
            streams = 1
            terms = int(np.count_nonzero(ids[first:]))
        else:
            ids[~kept] = UNKNOWN
            first = margin + 1
            # A stream that starts within a line gives the recurrent encoder a false start, so there should be few.
            streams = max(STREAMS * self._span_size // LONGEST_SPAN, 4)
            terms = len(encoded) - margin
        bounds = np.linspace(first, len(ids) - 1, streams + 1).astype(np.uint32)
        loss = self._network.native.learn(ids, bounds, optimizer, span.pace, WORD_RATE, span.seed)
        return LossStats(len(encoded) - margin, loss, terms)

    def _replace_tree(self) -> None:
        """Gives hlbl a learned tree, and starts its nodes anew."""
        parameters = self._network.parameters
        tree = learn_tree(self._network, self._corpus, self._threads, self._random)
        self._network = ContextNetwork(self._network.config, parameters, tree=tree)
        nodes = parameters.padded("outputs")
        nodes[:] = 0
        self._sums[parameters.offsets["outputs"] :][: nodes.size] = self._schedule.epsilon
        self._network.start_biases(id_counts(self._corpus))

    def _check_probabilities(self) -> None:
        """An epoch's mean loss lags, so the corpus's start is scored again, and by the words' frequencies alone."""
        ids = self._between_boundaries(self._corpus.ids[:LONGEST_SPAN])
        counts = id_counts(self._corpus)
        loss = -float(score_lines(self._network, ids)[0][:-1].mean())
        require_converged([loss], -float(np.log(counts[ids[1:-1]] / counts.sum()).mean()), allowance=LOSS_ALLOWANCE)

    def _check_ranking(self, losses: list[float], optimizer: SparseAdaGrad) -> None:
        """Word frequencies alone lower the loss somewhat, so true text must also score better than shuffled text."""
        if not any(losses):
            raise TrainingError("nothing was trained: no words are left after subsampling; set sample to 0")
        require_converged(losses, 1, allowance=LOSS_ALLOWANCE)
        starts = np.linspace(0, len(self._corpus.ids), SAMPLE_PIECES, endpoint=False, dtype=np.int64)
        places = np.add.outer(starts, np.arange(LONGEST_SPAN // SAMPLE_PIECES))
        true = self._between_boundaries(self._corpus.ids.take(places.ravel(), mode="wrap"))
        true = true[self._random.random(len(true)) < self._chances[true]]
        is_word = true != BOUNDARY
        shuffled = true.copy()
        shuffled[is_word] = self._random.permutation(true[is_word])
        bounds = np.array([1, len(true) - 1], np.uint32)
        # At a pace of 0 the kernel only measures.
        on_true, on_shuffled = (self._network.native.learn(ids, bounds, optimizer, 0, 0, 0) for ids in (true, shuffled))
        if on_shuffled - on_true <= LEAST_CONTEXT_GAIN * is_word.sum():
            raise TrainingError(
                "nothing was learned: the model ranks words by their frequency alone, whatever their context; "
                "use more text or epochs, raise dim or set sample to 0"
            )

    def _between_boundaries(self, encoded: Ids) -> Ids:
        return np.append(network_ids(encoded, len(self._corpus.vocabulary)), np.uint32(BOUNDARY))


def _starting_network(
    config: LMConfig, corpus: EncodedCorpus, tables: dict[str, Any], random: np.random.Generator, context: FitContext
) -> ContextNetwork:
    vocabulary = corpus.vocabulary
    size = sum(4 * rows * (width + 15) for rows, width in config.parameter_shapes(len(vocabulary)).values())
    # Beside the weights there are AdaGrad's sums, and a gradient for each thread.
    beside = ResourceEstimate((1 + thread_count(context.threads)) * size, corpus.ids.nbytes)
    context.require_room(vocabulary, size, beside)
    network = ContextNetwork.untrained(config, id_counts(corpus), random, **tables)
    if vectors := context.start.vectors:
        placement = context.start.place(vocabulary, context.progress)
        pretrained = PRETRAINED_DEVIATION * config.dim**0.5 * centred_directions(vectors.matrix[placement.sources])
        network.parameters["embeddings"][FIRST_WORD + placement.rows] = pretrained
    return network
