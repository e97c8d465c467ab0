"""One training run of a context network."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.lm import BOUNDARY
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.lm.hlbl_tree import split_tree
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork
from fastvec.embeddings.lm.text import STREAMS, Ids, id_counts, network_ids, score_lines, whole_lines
from fastvec.errors import TrainingError
from fastvec.nn.descent import new_optimizer
from fastvec.nn.learning import starting_sums
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import TrainConfig, Training
from fastvec.training.convergence import diverged, require_finite
from fastvec.training.loop import LossStats, run_epochs

SPAN_PRODUCTS = 1 << 29  # multiply-adds in a span's forward pass: tens of milliseconds, so that Ctrl-C is prompt
SPAN_RANGE = 1 << 9, 1 << 14
FINAL_PACE = 0.05
DIVERGED_LOSS = 0.25  # above that of an untrained network
WORD_RATE = 4.0  # the multiple of the rate for the words of a class
TREE_SAMPLE_IDS = 1 << 25


class LMTask(NamedTuple):
    start: int
    seed: int
    pace: float


class LMTrainer:
    """AdaGrad, at a pace that also falls linearly. A word stays with its chance in `kept`. Otherwise a ranking
    leaves it out, and a language model reads it as unknown."""

    def __init__(
        self,
        network: ContextNetwork,
        corpus: EncodedCorpus,
        schedule: TrainConfig,
        kept: NDArray[np.float64],
        training: Training,
    ) -> None:
        self.network, self._corpus, self._schedule, self._training = network, corpus, schedule, training
        self._counts, self._ranks = id_counts(corpus), network.design.output == "ranking"
        shapes = network.parameters.shapes
        self._chances = np.concatenate([np.ones(FIRST_WORD), kept]).astype(np.float32)
        layers = sum(math.prod(shape) for name, shape in shapes.items() if name not in ("embeddings", "outputs"))
        self._span_size = int(np.clip(min(SPAN_PRODUCTS // layers, len(corpus.ids) // 256), *SPAN_RANGE))
        self._sums = starting_sums(network.parameters, schedule)

    def train(self, assess: Callable[[], str]) -> list[float]:
        training, spans = self._training, math.ceil(len(self._corpus.ids) / self._span_size)
        descents = (
            new_optimizer(self.network.parameters, self._sums, self._schedule, training.random)
            for _ in range(min(training.threads, spans))
        )
        losses = run_epochs(
            [partial(self._train_span, descent) for descent in descents],
            self._spans,
            epochs=self._schedule.epochs,
            size=len(self._corpus.ids),
            unit="words",
            progress=training.progress,
            after_epoch=lambda _: False,
            assess=assess,
        )
        require_finite(self.network.parameters.flat[None])
        if not any(losses):
            raise TrainingError("nothing was trained: no words are left after subsampling; set sample to 0")
        loss, untrained = (losses[-1], 1) if self._ranks else self._sample_losses()
        if not loss < untrained + DIVERGED_LOSS:
            raise diverged(f"the loss rose to {loss:.3g}, from about {untrained:.3g} before training")
        return losses

    def _sample_losses(self) -> tuple[float, float]:
        """On the corpus's start, now and by the words' frequencies alone. An epoch's mean lags behind."""
        ids = np.append(
            network_ids(self._corpus.ids[: SPAN_RANGE[1]], len(self._corpus.vocabulary)), np.uint32(BOUNDARY)
        )
        shares = self._counts[ids[1:-1]] / self._counts.sum()
        return -float(score_lines(self.network, ids)[0][:-1].mean()), -float(np.log(shares).mean())

    def _spans(self, epoch: int) -> Iterator[LMTask]:
        if epoch == 1 and self.network.design.output == "tree":
            self._learn_tree()
        random, epochs = self._training.random, self._schedule.epochs
        starts = random.permutation(np.arange(0, len(self._corpus.ids), self._span_size))
        paces = 1 - (1 - FINAL_PACE) * (epoch + np.arange(len(starts)) / len(starts)) / epochs
        return map(LMTask, starts.tolist(), random.integers(2**63, size=len(starts)).tolist(), paces.tolist())

    def _train_span(self, descent: SparseAdaGrad, span: LMTask) -> LossStats:
        stop, margin = span.start + self._span_size, min(span.start, self.network.design.reach[0])
        encoded = self._corpus.ids[span.start - margin : stop]
        ids = np.append(network_ids(encoded, len(self._corpus.vocabulary)), np.uint32(BOUNDARY))
        self._corpus.release(span.start - margin, stop)
        kept = np.random.default_rng(span.seed).random(len(ids), np.float32) < self._chances[ids]
        if self._ranks:
            ids, first = ids[kept], int(kept[: margin + 1].sum())
            streams, terms = 1, int(np.count_nonzero(ids[first:]))
        else:
            ids[~kept], first = UNKNOWN, margin + 1
            # A stream that starts within a line gives the recurrent encoder a false start, so there should be few.
            streams, terms = max(STREAMS * self._span_size // SPAN_RANGE[1], 4), len(encoded) - margin
        bounds = np.linspace(first, len(ids) - 1, streams + 1).astype(np.uint32)
        return LossStats(
            len(encoded) - margin,
            self.network.native.learn(ids, bounds, descent, span.pace, WORD_RATE, span.seed),
            terms,
        )

    def _learn_tree(self) -> None:
        """Replaces the tree by one over the mean code that predicts each word, and starts its nodes anew."""
        from scipy.sparse import csr_array

        network, counts = self.network, self._counts

        def codes_of(ids: Ids) -> tuple[Ids, Matrix]:
            words, places = np.unique(ids[1:], return_inverse=True)
            members = csr_array((np.ones(len(places), np.float32), (places, np.arange(len(places)))))
            return words, members @ score_lines(network, ids, True)[1]

        sums = np.zeros((len(counts), network.design.dim + 1), np.float32)
        pieces = islice(whole_lines(self._corpus), 0, None, math.ceil(len(self._corpus.ids) / TREE_SAMPLE_IDS))
        with closing(map_in_order(codes_of, pieces, self._training.threads)) as results:
            for words, own in results:
                sums[words] += own
        require_finite(sums)
        tree = split_tree(sums[:, :-1] / sums[:, -1:].clip(1), np.sqrt(counts + 0.5), self._training.random)
        self.network = ContextNetwork(network.design, network.parameters, tree=tree)
        nodes, start = network.parameters.padded("outputs"), network.parameters.offsets["outputs"]
        nodes[:], self._sums[start : start + nodes.size] = 0, self._schedule.epsilon
        self.network.start_biases(counts)
