"""GloVe's cells, cut into tiles by id modulo a number of stripes, and shuffled within tiles.

Threads take tiles along a diagonal, which share no rows, and a task waits for any earlier one that has its rows. So
the result is the same on any number of threads.
"""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fastvec._native.glove import GloVeKernel, prepare
from fastvec._runtime.arrays import padded_width
from fastvec._runtime.hardware import instruction_set
from fastvec.cooccurrence.counter import Cells, CellStream
from fastvec.cooccurrence.shuffle import MOST_HAND_CELLS, Page, ShuffleBuckets
from fastvec.embeddings.glove.weights import GloVeWeights
from fastvec.errors import NoPairsError
from fastvec.training.loop import LossStats
from fastvec.training.progress import Progress

STRIPE_BYTES = 3 << 19  # parameters of one stripe: a tile trains two stripes, which should stay near the core
STRIPE_RANGE = (16, 64)
CHUNK_PRODUCTS = 1 << 26  # multiply-adds in a task's dot products: tens of milliseconds, so that Ctrl-C is prompt

# Small tiles of one stripe make a task together, or many threads would wait for the GIL. But a stripe's training must
# stay spread over the epoch.
TASK_CELLS = 1 << 17
LEAST_VISITS = 8
STRIPES_OF = attrgetter("stripes")

Sums = tuple[float, float]  # of the cells' costs before training, and of their weights


class TileTask(NamedTuple):
    pages: list[Page]
    stripes: list[int]  # that it trains: those of the words from 0, and then those of the contexts


def choose_stripes(words: int, dim: int) -> int:
    wanted = words * 2 * padded_width(dim) * 4 // STRIPE_BYTES
    return 1 << (int(np.clip(wanted, *STRIPE_RANGE)) - 1).bit_length()


def untrained_loss(sums: list[Sums], cells: int) -> float:
    if not any(weight for _, weight in sums):
        raise NoPairsError("there is nothing to train on: no two words co-occur; put each sentence on one line")
    return math.fsum(cost for cost, _ in sums) / cells


class Tiles(ShuffleBuckets):
    """The cells that train these `weights`, in chunks of pages.

    Their order follows from the seed and the epoch or, if `seedless`, from the cells and the weights alone.
    """

    def __init__(self, weights: GloVeWeights, memory: int, threads: int, *, seedless: bool = False) -> None:
        chunk_cells = min(CHUNK_PRODUCTS // padded_width(weights.config.dim), MOST_HAND_CELLS)
        seed = 0 if seedless else weights.config.seed
        super().__init__(weights.stripes, memory, threads, seed, hand_cells=chunk_cells)
        self.weights = weights
        self._seedless = seedless
        self.random_shifts = False  # A run from a checkpoint of format version 2 keeps the order that it began with.

    def load(self, cells: CellStream, progress: Progress) -> None:
        self.deal(cells)
        self.weights.untrained_loss = untrained_loss(self.prepare(progress), self.size)

    def prepare(self, progress: Progress) -> list[Sums]:
        """Once the cells are in their tiles, shuffles them and rewrites them for the kernel."""
        weights = self.weights
        config = weights.config
        sums: list[Sums] = []

        def store_prepared(chunk: list[Page], cells: Cells) -> None:
            sums.append(prepare(cells, weights.word_slots, weights.context_offset, config.x_max, config.alpha))
            self.overwrite(chunk, cells)

        with progress.bar("shuffling", "cells", self.size) as advance, closing(self.shuffled(store_prepared)) as chunks:
            for cells in chunks:
                advance(len(cells))
        return sums

    def in_order(self, epoch: int) -> Iterator[TileTask]:
        # The biases differ in each epoch, and are the same in a run that starts from the saved parameters.
        seed = [zlib.crc32(self.weights.biases.data)] if self._seedless else [self.weights.config.seed, epoch + 1]
        random = np.random.default_rng(seed)
        stripes = self.weights.stripes
        rows, columns, shifts = (random.permutation(stripes) for _ in range(3))
        together = int(np.clip(TASK_CELLS * stripes**2 // max(self.size, 1), 1, max(stripes // LEAST_VISITS, 1)))
        if not self.random_shifts:
            # Tasks that share a stripe then lie about stripes / together apart, so threads seldom wait.
            together = 1 << (together.bit_length() - 1)
            shifts = np.arange(stripes).reshape(together, -1).T.ravel()
        tiles = rows * stripes + columns[(np.arange(stripes) + shifts[:, None]) % stripes]
        groups = [group for at in range(0, stripes, together) for group in tiles[at : at + together].T.tolist()]
        for turn in range(max(map(len, self.hands))):
            for group in groups:
                if pages := [page for tile in group for chunk in self.hands[tile][turn : turn + 1] for page in chunk]:
                    yield TileTask(pages, [group[0] // stripes, *(stripes + tile % stripes for tile in group)])

    def workers(self) -> list[Callable[[TileTask], LossStats]]:
        config = self.weights.config
        kernel = GloVeKernel(
            instruction_set(), self.weights.rows, self.weights.biases, config.dim, config.rate, config.clip
        )

        def train(task: TileTask) -> LossStats:
            cells = sum(page.size for page in task.pages)
            return LossStats(cells, kernel.train(*map(self.read, task.pages)), cells)

        return [train] * self._threads
