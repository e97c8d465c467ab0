"""GloVe on a cluster. Of N workers, worker k has the matrix's rows and the word vectors whose id is k modulo N.

The context vectors are cut into N blocks likewise, which go round. So no two workers ever train the same row, and
nothing needs merging.
"""

import math
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.threads import run_tasks
from fastvec.cooccurrence.counter import CellCounter, Cells
from fastvec.cooccurrence.estimate import counting_needs
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.distributed.cooccurrence import OwnCells, exchange_cells, split_by
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.distributed.loop import total_stats
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.glove.config import GloVeConfig
from fastvec.embeddings.glove.tiles import STRIPES_OF, Sums, Tiles, choose_stripes, untrained_loss
from fastvec.embeddings.glove.trainer import LESS_MEMORY, require_room
from fastvec.embeddings.glove.weights import GloVeWeights
from fastvec.embeddings.on_cluster import encode_on_cluster, train_on_cluster
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.training.loop import LossStats, TrainState
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate

Block = tuple[NDArray[np.float32], NDArray[np.float32]]  # rows and biases, with their sums


def train_glove_on_cluster(config: GloVeConfig, corpus: Any, context: FitContext) -> TrainedEmbeddings:
    with encode_on_cluster(corpus, context, config.word_bytes()) as (shared, vocabulary):
        require_room(config, vocabulary, context, ResourceEstimate(len(vocabulary) * config.word_bytes()))
        weights = GloVeWeights(len(vocabulary), config, 1)
        weights.start_from(context.start, context.start.place(vocabulary, context.progress))
        trainer = DistributedGloVeTrainer(shared, vocabulary, weights, context.progress, np.zeros(1, np.int64))
        context.checkpoint.restore(trainer.state())
        trained = train_on_cluster(trainer, weights, vocabulary, config.epochs, context)
        return context.without_untrained(trained, config, weights.untrained, shared.lines.alone)


@dataclass
class DistributedGloVeTrainer:
    """The client's side of GloVe; see `DistributedTrainer`. A task is one of an epoch's N turns."""

    corpus: ClusterCorpus
    vocabulary: Vocabulary
    weights: GloVeWeights  # with one stripe, so that its rows go by id
    progress: Progress
    turns: NDArray[np.int64]  # one number: N in the epoch from which `weights` was copied
    unit: str = "cells"

    def set_up(self, group: WorkerGroup, state: TrainState) -> tuple[int, TrainState]:
        self._group = group
        config = self.weights.config
        memory = self.corpus.memory
        self.corpus.encode(group, self.vocabulary)
        group.wait(group.steps(_make_share, words=len(self.vocabulary), config=config, memory=memory))
        exchange_cells(group, self.vocabulary.counts, config.counting_window(), memory, self.progress)
        words = [group.send(index, self._block(0, index)) for index in range(group.size)]
        sizes, sums = zip(*group.results([group.step(k, _prepare, own) for k, own in enumerate(words)]), strict=True)
        self.weights.untrained_loss = untrained_loss(list(sums), sum(sizes))
        self.progress.note(f"{sum(sizes):,} non-zero cells")
        self._contexts = [group.send(index, (self._block(1, index), None)) for index in range(group.size)]
        # A group of another size has other blocks, so the epoch starts again.
        return int(sum(sizes)), state if self.turns[0] == group.size else TrainState(state.losses)

    def tasks(self, epoch: int) -> list[tuple[int, int]]:
        shifts = np.random.default_rng([self.weights.config.seed, epoch + 1]).permutation(self._group.size)
        return [(epoch, shift) for shift in shifts.tolist()]

    def run(self, task: tuple[int, int]) -> LossStats:
        epoch, shift = task
        group = self._group
        stats = []
        for index in range(group.size):
            block = (index + shift) % group.size
            self._contexts[block] = group.step(index, _train, self._contexts[block], block=block, epoch=epoch)
            stats.append(group.item(index, self._contexts[block], 1))
        return total_stats(group.results(stats))

    def fetch(self) -> None:
        size = self._group.size
        words = [self._group.compute(index, _own_words) for index in range(size)]
        fetched = self._group.results(words + self._contexts)
        for index in range(size):
            contexts, _ = fetched[size + index]
            for side, block in enumerate((fetched[index], contexts)):
                for own, trained in zip(self._block(side, index), block, strict=True):
                    own[:] = trained[: len(own)]
        self.turns[0] = size

    def state(self) -> Arrays:
        return self.weights.state() | {"turns": self.turns}

    def _block(self, side: int, index: int) -> Block:
        """Views of one worker's words, on side 0, or of one block of contexts."""
        words = len(self.vocabulary)
        rows = slice(side * words + index, (side + 1) * words, self._group.size)
        return self.weights.rows[rows], self.weights.biases[rows]


class _Share:
    """A worker's data: a model of every Nth word, whose context rows hold one block after another."""

    def __init__(self, worker: WorkerState, weights: GloVeWeights, own_cells: OwnCells, memory: int) -> None:
        self.weights = weights
        self.own_cells = own_cells
        self.tiles = [Tiles(weights, memory // worker.group_size, worker.threads) for _ in range(worker.group_size)]
        for tiles in self.tiles:
            worker.resources.enter_context(closing(tiles))
        self.filling = ExitStack()
        self._adders = [self.filling.enter_context(tiles.dealing()) for tiles in self.tiles]

    def add(self, cells: Cells) -> None:
        size = len(self.tiles)
        for add, block in zip(self._adders, split_by(cells, "column", size), strict=True):
            block["row"] //= size
            block["column"] //= size
            add(block)

    def slots(self, side: int) -> NDArray[np.uint32]:
        return self.weights.word_slots + np.uint32(side * self.weights.context_offset)

    def put(self, side: int, block: Block) -> None:
        slots = self.slots(side)[: len(block[0])]
        self.weights.rows[slots], self.weights.biases[slots] = block

    def get(self, side: int) -> Block:
        return self.weights.rows.take(self.slots(side), 0), self.weights.biases.take(self.slots(side), 0)


def _make_share(worker: WorkerState, words: int, config: GloVeConfig, memory: int) -> None:
    own_words = -(-words // worker.group_size)
    weights = GloVeWeights(own_words, config, choose_stripes(own_words, config.dim))
    needs = ResourceEstimate(2 * weights.rows.nbytes)
    counter = None
    if (corpus := worker.data) is not None:
        window = config.counting_window()
        counter = CellCounter(corpus, window, memory // 2, worker.threads)
        memory -= counter.peak_bytes + memory // 4  # The last quarter is for the waves.
        needs += counting_needs(corpus, window, counter, memory)  # Its own text has at least its share of the cells.
    worker.require(needs, LESS_MEMORY)
    worker.data = _Share(worker, weights, OwnCells(worker, counter), memory)


def _prepare(worker: WorkerState, words: Block) -> tuple[int, Sums]:
    share: _Share = worker.data
    share.filling.close()
    share.put(0, words)
    sums = [each for tiles in share.tiles for each in tiles.prepare(Progress(False))]
    cost, weight = (math.fsum(each[place] for each in sums) for place in (0, 1))
    return sum(tiles.size for tiles in share.tiles), (cost, weight)


def _train(worker: WorkerState, arrived: tuple[Block, Any], block: int, epoch: int) -> tuple[Block, LossStats]:
    share: _Share = worker.data
    share.put(1, arrived[0])
    tiles = share.tiles[block]
    stats: list[LossStats] = []
    run_tasks(tiles.workers(), worker.until_stopped(tiles.in_order(epoch)), stats.append, STRIPES_OF)
    return share.get(1), total_stats(stats)


def _own_words(worker: WorkerState) -> Block:
    share: _Share = worker.data
    return share.get(0)
