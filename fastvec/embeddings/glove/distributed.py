"""GloVe on a cluster. Of N workers, worker k has the matrix's rows and the word vectors whose id is k modulo N.

The context vectors are cut into N blocks likewise, which go round. So no two workers ever train the same row, and
nothing needs merging.
"""

import math
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.threads import run_tasks
from fastvec.cooccurrence.counter import CellCounter, Cells, Window
from fastvec.cooccurrence.estimate import counting_needs
from fastvec.corpus.vocabulary import SMALLER_MODEL, Vocabulary
from fastvec.distributed.cooccurrence import OwnCells, exchange_cells, split_by
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.embeddings.base import Arrays
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.glove.tiles import Sums, Tiles, choose_stripes, untrained_loss
from fastvec.embeddings.glove.weights import GloVeConfig, GloVeWeights
from fastvec.training.loop import LossStats, TrainState
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate

Block = tuple[NDArray[np.float32], NDArray[np.float32]]  # rows and biases, with their sums


class DistributedGloVeTrainer:
    """A task is one of an epoch's N turns. `weights` has one stripe, so its rows go by id."""

    unit = "cells"

    def __init__(
        self,
        corpus: ClusterCorpus,
        vocabulary: Vocabulary,
        weights: GloVeWeights,
        window: Window,
        memory: int,
        job: FitContext,
    ) -> None:
        self._corpus, self._vocabulary, self._weights, self._progress = corpus, vocabulary, weights, job.progress
        self._window, self._memory = window, memory
        self._turns = int(job.saved.arrays["turns"][0]) if job.saved else 0  # of the copy's epoch

    def set_up(self, team: WorkerGroup, position: TrainState) -> int:
        self._team = team
        self._corpus.encode(team, self._vocabulary)
        options = {"settings": self._weights.settings, "window": self._window, "memory": self._memory}
        team.wait(team.steps(_take_seat, words=len(self._vocabulary), **options))
        exchange_cells(team, self._vocabulary.counts, self._window, self._memory, self._progress)
        words = [team.send(index, self._block(0, index)) for index in range(team.size)]
        sizes, sums = zip(*team.results([team.step(k, _prepare, own) for k, own in enumerate(words)]), strict=True)
        self._weights.untrained_loss = untrained_loss(list(sums), sum(sizes))
        self._progress.note(f"{sum(sizes):,} non-zero cells")
        self._contexts = [team.send(index, (self._block(1, index), None)) for index in range(team.size)]
        if self._turns != team.size:  # other blocks, so the epoch starts again
            vars(position).update(vars(TrainState(position.losses)))
        return int(sum(sizes))

    def tasks(self, epoch: int) -> list[tuple[int, int]]:
        shifts = np.random.default_rng([self._weights.settings.seed, epoch + 1]).permutation(self._team.size)
        return [(epoch, shift) for shift in shifts.tolist()]

    def run(self, task: tuple[int, int]) -> LossStats:
        team, (epoch, shift), tallies = self._team, task, []
        for index in range(team.size):
            block = (index + shift) % team.size
            self._contexts[block] = team.step(index, _train, self._contexts[block], block=block, epoch=epoch)
            tallies.append(team.item(index, self._contexts[block], 1))
        return LossStats(*map(sum, zip(*team.results(tallies), strict=True)))

    def fetch(self) -> None:
        team = self._team
        fetched = team.results([*(team.compute(index, _own_words) for index in range(team.size)), *self._contexts])
        for index, (words, (contexts, _)) in enumerate(zip(fetched[: team.size], fetched[team.size :], strict=True)):
            for own, trained in zip((*self._block(0, index), *self._block(1, index)), (*words, *contexts), strict=True):
                own[:] = trained[: len(own)]
        self._turns = team.size

    def state(self) -> Arrays:
        return {**self._weights.state(), "turns": np.array([self._turns])}

    def views(self) -> Arrays:
        return self._weights.copies()

    def take(self, losses: list[float]) -> Arrays:
        self._weights.finish(losses[-1])
        return self._weights.take()

    def _block(self, side: int, index: int) -> Block:
        words = len(self._vocabulary)
        rows = slice(side * words + index, (side + 1) * words, self._team.size)
        return self._weights.rows[rows], self._weights.biases[rows]


class _Share:
    """A seat's state: a model of every Nth word, whose context rows hold one block after another."""

    def __init__(self, seat: WorkerState, weights: GloVeWeights, own_cells: OwnCells, memory: int) -> None:
        self.weights, self.own_cells = weights, own_cells
        self.tiles = [Tiles(weights, memory // seat.size, seat.threads) for _ in range(seat.size)]
        for tiles in self.tiles:
            seat.resources.enter_context(closing(tiles))
        self.dealing = ExitStack()
        self._dealers = [self.dealing.enter_context(tiles.dealing()) for tiles in self.tiles]

    def add(self, cells: Cells) -> None:
        size = len(self.tiles)
        for deal, block in zip(self._dealers, split_by(cells, "column", size), strict=True):
            block["row"] //= size
            block["column"] //= size
            deal(block)

    def slots(self, side: int) -> NDArray[np.uint32]:
        return self.weights.word_slots + np.uint32(side * self.weights.context_offset)

    def put(self, side: int, block: Block) -> None:
        slots = self.slots(side)[: len(block[0])]
        self.weights.rows[slots], self.weights.biases[slots] = block

    def get(self, side: int) -> Block:
        return self.weights.rows.take(self.slots(side), 0), self.weights.biases.take(self.slots(side), 0)


def _take_seat(seat: WorkerState, words: int, settings: GloVeConfig, window: Window, memory: int) -> None:
    own_words = -(-words // seat.size)
    weights = GloVeWeights(own_words, settings, choose_stripes(own_words, settings.dim, seat.threads))
    counter, needs = None, ResourceEstimate(0)
    if seat.state is not None:
        counter = CellCounter(seat.state, window, memory // 2, seat.threads)
        memory -= counter.peak_bytes + memory // 4  # the last is for the waves
        needs = counting_needs(seat.state, window, counter, memory)  # its own text has at least its share of the cells
    seat.require(needs + ResourceEstimate(2 * weights.rows.nbytes), f"lower --memory, or {SMALLER_MODEL}")
    seat.state = _Share(seat, weights, OwnCells(seat, counter), memory)


def _prepare(seat: WorkerState, words: Block) -> tuple[int, Sums]:
    share: _Share = seat.state
    share.dealing.close()
    share.put(0, words)
    sums = [each for tiles in share.tiles for each in tiles.prepare(Progress(False))]
    cost, weight = (math.fsum(each[place] for each in sums) for place in (0, 1))
    return sum(tiles.size for tiles in share.tiles), (cost, weight)


def _train(seat: WorkerState, arrived: tuple[Block, Any], block: int, epoch: int) -> tuple[Block, LossStats]:
    share: _Share = seat.state
    share.put(1, arrived[0])
    tiles, tallies = share.tiles[block], [LossStats(0, 0.0, 0)]
    run_tasks(tiles.workers(), seat.until_stopped(tiles.in_order(epoch)), tallies.append)
    return share.get(1), LossStats(*map(sum, zip(*tallies, strict=True)))


def _own_words(seat: WorkerState) -> Block:
    share: _Share = seat.state
    return share.get(0)
