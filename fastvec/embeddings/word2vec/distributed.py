"""word2vec on a cluster. Every worker trains a replica of the whole model on its own text."""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.threads import run_tasks
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.distributed import replicas
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.distributed.loop import total_stats
from fastvec.distributed.merging import Curvature
from fastvec.distributed.replicas import ROUNDS, Replicas
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.huffman import node_visits
from fastvec.embeddings.on_cluster import encode_on_cluster, train_on_cluster
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.schedule import Schedule
from fastvec.embeddings.word2vec.trainer import Span, Word2VecTrainer, starting_weights
from fastvec.embeddings.word2vec.weights import Word2VecWeights
from fastvec.training.loop import LossStats, TrainState
from fastvec.training.resources import ResourceEstimate

# A cycle ends with an exchange of all rows. More workers need more cycles, and short runs more in each epoch.
CYCLES_PER_DOUBLING = 0.75
LEAST_EPOCHS = 5
# In a large corpus, a worker's tokens in one cycle for each word of the vocabulary.
MOST_TOKENS_PER_WORD = 400
# The sigmoid's typical slope at a true pair, a negative one and a node.
TRUE_SLOPE, NEGATIVE_SLOPE, NODE_SLOPE = 0.2, 0.11, 0.27
# Found by trial: too stiff a guess slows learning, and too soft a one overshoots.
INPUT_STIFFNESS, OUTPUT_STIFFNESS = 1.5, 0.7
# In a small vocabulary the words of a context are alike, and so move together. This fades between the two sizes.
SMALL_STIFFNESS = 6
SMALL_VOCABULARY_RANGE = 1024, 8192
SAMPLED_ROWS = 2048


def train_word2vec_on_cluster(config: Word2VecConfig, corpus: Any, context: FitContext) -> TrainedEmbeddings:
    with encode_on_cluster(corpus, context, config.word_bytes()) as (shared, vocabulary):
        fetched = ResourceEstimate(len(vocabulary) * config.word_bytes())
        weights = starting_weights(config, vocabulary, shared.lines, context, fetched)
        trainer = DistributedWord2VecTrainer(shared, vocabulary, weights)
        schedule = weights.schedule
        trained = train_on_cluster(trainer, weights, vocabulary, schedule.epochs, context, schedule=asdict(schedule))
        return context.without_untrained(trained, config, weights.untrained, shared.lines.alone)


def cycles_per_epoch(tokens: int, words: int, workers: int, epochs: int) -> int:
    least = (1 + CYCLES_PER_DOUBLING * math.log2(workers)) * max(LEAST_EPOCHS / epochs, 1)
    return min(round(max(least, tokens / (workers * max(words, 1 << 16) * MOST_TOKENS_PER_WORD))), tokens)


def curvatures(vocabulary: Vocabulary, weights: Word2VecWeights) -> dict[str, Curvature]:
    """Estimates each matrix's curvature from how often an epoch will use each row."""
    config = weights.config
    random = np.random.default_rng(0)
    counts = np.maximum(vocabulary.counts, 1)
    kept = counts * vocabulary.keep_chances(weights.schedule.sample)
    predictions = kept if config.cbow else kept * config.contexts
    uses = {}
    if config.negative:
        noise = counts**config.negative_power
        as_negative = NEGATIVE_SLOPE * config.negative * predictions.sum() * noise / noise.sum()
        uses["outputs"] = TRUE_SLOPE * predictions + as_negative
    if weights.tree:
        uses["nodes"] = NODE_SLOPE * node_visits(weights.tree, predictions)
    stiffness = np.interp(math.log(len(vocabulary)), np.log(SMALL_VOCABULARY_RANGE), [SMALL_STIFFNESS, 1])
    uses = {name: stiffness * each for name, each in uses.items()}
    total = sum(each.sum() for each in uses.values())
    spread = config.contexts ** (-1 / 3) if config.cbow else 1

    def sample(shares: NDArray[Any], size: float) -> NDArray[np.int64]:
        return random.choice(len(shares), round(size), p=shares / shares.sum())

    inputs = {"vectors": sample(kept, SAMPLED_ROWS)}
    outputs = {name: sample(each, SAMPLED_ROWS * each.sum() / total) for name, each in uses.items()}
    found = {
        name: Curvature((OUTPUT_STIFFNESS * each).astype(np.float32), inputs, spread, weights.rates.get(name))
        for name, each in uses.items()
    }
    input_uses = (INPUT_STIFFNESS * total * kept / kept.sum()).astype(np.float32)
    return found | {"vectors": Curvature(input_uses, outputs, 1, weights.rates.get("vectors"))}


@dataclass
class DistributedWord2VecTrainer:
    """The client's side of word2vec; see `DistributedTrainer`. A task is one cycle of an epoch."""

    corpus: ClusterCorpus
    vocabulary: Vocabulary
    weights: Word2VecWeights
    unit: str = "words"

    def set_up(self, group: WorkerGroup, state: TrainState) -> tuple[int, TrainState]:
        weights = self.weights
        self._group = group
        self._tokens = self.corpus.encode(group, self.vocabulary)
        self._cycles = cycles_per_epoch(self._tokens, len(self.vocabulary), group.size, weights.schedule.epochs)
        tables = (
            weights.tree and weights.tree.links,
            weights.frozen,
            weights.rates,
            curvatures(self.vocabulary, weights),
        )
        settings = {"config": weights.config, "schedule": weights.schedule, "words": len(self.vocabulary)}
        group.wait(group.steps(_make_replica, group.send(0, tables), **settings))
        replicas.send(group, weights.matrices)
        # A group of another size has other cycles, so the run goes on with the next whole one.
        cycle = min(-(-state.done * self._cycles // self._tokens), self._cycles)
        return self._tokens, replace(state, tasks=cycle, done=self._words_before(cycle))

    def tasks(self, epoch: int) -> list[tuple[int, int]]:
        return [(epoch, cycle) for cycle in range(self._cycles)]

    def run(self, task: tuple[int, int]) -> LossStats:
        epoch, cycle = task
        rounds = [(epoch, cycle * ROUNDS + turn, self._cycles * ROUNDS) for turn in range(ROUNDS)]
        epochs = epoch + (cycle + 0.5) / self._cycles
        pace = self.weights.schedule.rate_after(self.weights.config, epochs) / (self._cycles * ROUNDS)
        stats = replicas.run_cycle(self._group, self.weights.matrices, rounds, pace, epochs)
        return stats._replace(done=self._words_before(cycle + 1) - self._words_before(cycle))

    def fetch(self) -> None:
        replicas.fetch(self._group, self.weights.matrices)

    def state(self) -> Arrays:
        return self.weights.matrices

    def _words_before(self, cycle: int) -> int:
        return self._tokens * cycle // self._cycles


@dataclass
class _Rounds:
    """Trains a worker's replica, one round at a time. A worker that has no text has no trainer."""

    trainer: Word2VecTrainer | None
    stopped: Event
    epoch: int = -1
    spans: list[Span] = field(default_factory=list)

    def __call__(self, epoch: int, turn: int, turns: int) -> LossStats:
        """Trains one of so many equal parts of the epoch."""
        stats: list[LossStats] = []
        if trainer := self.trainer:
            if epoch != self.epoch:
                self.epoch = epoch
                self.spans = list(trainer.spans(epoch))
            spans = self.spans[len(self.spans) * turn // turns : len(self.spans) * (turn + 1) // turns]
            workers = [partial(trainer.train_span, worker) for worker in trainer.workers]
            run_tasks(workers, (span for span in spans if not self.stopped.is_set()), stats.append)
            trainer.flush()
        return total_stats(stats)


def _make_replica(
    worker: WorkerState, tables: tuple[Any, ...], config: Word2VecConfig, schedule: Schedule, words: int
) -> None:
    corpus: EncodedCorpus | None = worker.data
    weights = Word2VecWeights(replace(config, seed=config.seed * worker.group_size + worker.index), schedule, words)
    # A worker holds the replica, the rows as last agreed, and at first the pieces in which it arrives.
    size = 3 * sum(matrix.nbytes for matrix in weights.matrices.values())
    worker.require(ResourceEstimate(size + words * WORD_BYTES), SMALLER_MODEL)
    links, weights.frozen, weights.rates, own_curvatures = tables
    weights.tree = None if links is None else HuffmanTree.of_links(links)
    trainer = None if corpus is None else Word2VecTrainer(corpus, weights, worker.threads)
    worker.data = Replicas(weights.matrices, config.dim, own_curvatures, _Rounds(trainer, worker.stopped))
