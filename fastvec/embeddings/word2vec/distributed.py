"""word2vec on a cluster. Every worker trains a replica of the whole model on its own text."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.threads import run_tasks
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.distributed import replicas
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.distributed.merging import Curvature
from fastvec.distributed.replicas import ROUNDS, Replicas
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.embeddings.base import Arrays
from fastvec.embeddings.word2vec.trainer import SMALL_VOCABULARY, Word2VecTask, Word2VecTrainer, rate_after
from fastvec.embeddings.word2vec.weights import Word2VecConfig, Word2VecWeights
from fastvec.training.loop import LossStats, TrainState
from fastvec.training.resources import ResourceEstimate

# A cycle ends with an exchange of all rows. More workers need more cycles, and short runs more in each epoch.
CYCLES_PER_DOUBLING, LEAST_EPOCHS = 0.75, 5
# In a large corpus, a worker's tokens in one cycle for each word of the vocabulary.
MOST_TOKENS_PER_WORD = 400
# The sigmoid's typical slope at a true pair, a negative one and a node.
TRUE_SLOPE, NEGATIVE_SLOPE, NODE_SLOPE = 0.2, 0.11, 0.27
# Found by trial: too stiff a guess slows learning, and too soft a one overshoots.
INPUT_STIFFNESS, OUTPUT_STIFFNESS = 1.5, 0.7
SMALL_STIFFNESS = 6  # of a small vocabulary, in which the words of a context are alike and so move together
SAMPLED_ROWS = 2048


def cycles_per_epoch(tokens: int, words: int, workers: int, epochs: int) -> int:
    least = (1 + CYCLES_PER_DOUBLING * math.log2(workers)) * max(LEAST_EPOCHS / epochs, 1)
    return min(round(max(least, tokens / (workers * max(words, 1 << 16) * MOST_TOKENS_PER_WORD))), tokens)


def curvatures(vocabulary: Vocabulary, weights: Word2VecWeights) -> dict[str, Curvature]:
    """From how often an epoch is expected to use each row."""
    settings, random, counts = weights.settings, np.random.default_rng(0), np.maximum(vocabulary.counts, 1)
    kept, contexts = counts * vocabulary.keep_chances(settings.sample), settings.window + 1
    contexts = 2 * settings.window if settings.fixed_window else contexts
    predictions, uses = kept * (1 if settings.cbow else contexts), {}
    if settings.negative:
        noise = counts**settings.negative_power
        uses["outputs"] = (
            TRUE_SLOPE * predictions + NEGATIVE_SLOPE * settings.negative * predictions.sum() * noise / noise.sum()
        )
    if tree := weights.tree:
        uses["nodes"] = NODE_SLOPE * np.bincount(
            tree.nodes, np.repeat(predictions, np.diff(tree.starts).astype(np.int64))
        )
    uses = {name: each * (SMALL_STIFFNESS if len(kept) <= SMALL_VOCABULARY else 1) for name, each in uses.items()}
    total, spread = sum(each.sum() for each in uses.values()), contexts ** (-1 / 3) if settings.cbow else 1

    def sample(shares: NDArray[Any], size: float) -> NDArray[np.int64]:
        return random.choice(len(shares), round(size), p=shares / shares.sum())

    inputs = {"vectors": sample(kept, SAMPLED_ROWS)}
    outputs = {name: sample(each, SAMPLED_ROWS * each.sum() / total) for name, each in uses.items()}
    found = {
        name: Curvature((OUTPUT_STIFFNESS * each).astype(np.float32), inputs, spread) for name, each in uses.items()
    }
    return found | {"vectors": Curvature((INPUT_STIFFNESS * total * kept / kept.sum()).astype(np.float32), outputs)}


class DistributedWord2VecTrainer:
    """A task is a cycle of an epoch."""

    unit = "words"

    def __init__(self, corpus: ClusterCorpus, vocabulary: Vocabulary, weights: Word2VecWeights) -> None:
        self._corpus, self._vocabulary, self._weights = corpus, vocabulary, weights

    def set_up(self, team: WorkerGroup, position: TrainState) -> int:
        weights, self._team, self._tokens = self._weights, team, self._corpus.encode(team, self._vocabulary)
        self._cycles = cycles_per_epoch(self._tokens, len(self._vocabulary), team.size, weights.settings.epochs)
        position.tasks = min(-(-position.done * self._cycles // self._tokens), self._cycles)  # teams differ in cycles
        position.done = self._words_before(position.tasks)
        options = {"settings": weights.settings, "words": len(self._vocabulary)}
        tables = weights.tree and weights.tree.links, weights.frozen, curvatures(self._vocabulary, weights)
        team.wait(team.steps(_seat_replica, team.send(0, tables), **options))
        replicas.send(team, weights.matrices)
        return self._tokens

    def tasks(self, epoch: int) -> list[tuple[int, int]]:
        return [(epoch, cycle) for cycle in range(self._cycles)]

    def run(self, task: tuple[int, int]) -> LossStats:
        epoch, cycle = task
        rounds = [(epoch, cycle * ROUNDS + turn, self._cycles * ROUNDS) for turn in range(ROUNDS)]
        pace = rate_after(self._weights.settings, epoch + (cycle + 0.5) / self._cycles) / (self._cycles * ROUNDS)
        loss, terms = replicas.run_cycle(self._team, self._weights.matrices, rounds, pace)
        return LossStats(self._words_before(cycle + 1) - self._words_before(cycle), loss, terms)

    def fetch(self) -> None:
        replicas.fetch(self._team, self._weights.matrices)

    def state(self) -> Arrays:
        return self._weights.matrices

    def views(self) -> Arrays:
        return self._weights.views()

    def take(self, losses: list[float]) -> Arrays:
        return self._weights.take(losses)

    def _words_before(self, cycle: int) -> int:
        return self._tokens * cycle // self._cycles


class _Learner:
    def __init__(self, seat: WorkerState, run: Word2VecTrainer | None) -> None:
        self._run, self._stopped = run, seat.stopped
        self._epoch, self._spans = -1, list[Word2VecTask]()

    def __call__(self, epoch: int, turn: int, turns: int) -> tuple[float, int]:
        """Trains one of so many equal parts of the epoch."""
        tallies: list[LossStats] = []
        if run := self._run:
            if epoch != self._epoch:
                self._epoch, self._spans = epoch, list(run.spans(epoch))
            spans = self._spans[len(self._spans) * turn // turns : len(self._spans) * (turn + 1) // turns]
            workers = [partial(run.train_span, worker) for worker in run.workers]
            run_tasks(workers, (span for span in spans if not self._stopped.is_set()), tallies.append)
            run.merged_matrices()
        return sum(tally.loss for tally in tallies), sum(tally.terms for tally in tallies)


def _seat_replica(seat: WorkerState, tables: tuple[Any, ...], settings: Word2VecConfig, words: int) -> None:
    corpus: EncodedCorpus | None = seat.state
    weights = Word2VecWeights(replace(settings, seed=settings.seed * seat.size + seat.index), words)
    # The replica, the rows as last agreed, and at first the pieces in which it arrives.
    seat.require(
        ResourceEstimate(3 * sum(matrix.nbytes for matrix in weights.matrices.values()) + words * WORD_BYTES),
        SMALLER_MODEL,
    )
    links, weights.frozen, own_curvatures = tables
    weights.tree = None if links is None else HuffmanTree.of_links(links)
    run = None if corpus is None else Word2VecTrainer(corpus, weights, seat.threads)
    seat.state = Replicas(weights.matrices, settings.dim, own_curvatures, _Learner(seat, run))
