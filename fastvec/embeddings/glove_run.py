"""One GloVe training run: its tiles of cells, parameters and schedule."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fastvec._native.glove import Trainer, prepare
from fastvec._runtime.arrays import fill_uniform, padded_width, padded_zeros, row_blocks
from fastvec._runtime.epochs import Tally, diverged, require_finite, require_moved, run_epochs
from fastvec._runtime.errors import InputError
from fastvec._runtime.machine import instruction_set
from fastvec._runtime.progress import Progress
from fastvec._runtime.scratch import ScratchFile
from fastvec.corpus.cells import Cells, CellStream
from fastvec.corpus.piles import MOST_HAND_CELLS, Page, Piles

STRIPE_BYTES = 3 << 19  # parameters of one stripe: a tile trains two stripes, which should stay near the core
STRIPE_RANGE = (8, 64)
HAND_PRODUCTS = 1 << 26  # multiply-adds in a task's dot products: tens of milliseconds, so that Ctrl-C is prompt

# As in the original's binary files: a row for each word and then for each context, with the bias last.
Parameters = NDArray[np.float32]


@dataclass(frozen=True)
class Settings:
    dim: int
    epochs: int
    x_max: float
    alpha: float
    rate: float
    clip: float
    seed: int


class GloVeRun:
    """The matrix is cut into tiles by id modulo the number of stripes, and shuffled within tiles. Threads take
    tiles along a diagonal, which share no rows. Each stripe's parameters lie together in memory."""

    def __init__(self, words: int, settings: Settings, memory: int, threads: int) -> None:
        self.settings, self._threads, self._stride = settings, threads, padded_width(settings.dim)
        wanted = max(words * 2 * self._stride * 4 // STRIPE_BYTES, 2 * threads)
        self._stripes = 1 << (int(np.clip(wanted, *STRIPE_RANGE)) - 1).bit_length()
        stripe_rows, ids = -(-words // self._stripes), np.arange(words, dtype=np.uint32)
        self._context_offset = self._stripes * stripe_rows
        self._word_slots = (ids % self._stripes * stripe_rows + ids // self._stripes).astype(np.uint32)
        self._slots = np.concatenate([self._word_slots, self._word_slots + self._context_offset])

        # These pages are untouched, and so take no memory, until the counting is over.
        self._rows = padded_zeros(2 * self._context_offset, 2 * self._stride)
        self._biases = np.zeros((len(self._rows), 2), np.float32)
        self._trainer = Trainer(instruction_set(), self._rows, self._biases, settings.dim, settings.rate, settings.clip)
        hand_cells = min(HAND_PRODUCTS // self._stride, MOST_HAND_CELLS)
        self._piles = Piles(self._stripes, memory, threads, settings.seed, hand_cells=hand_cells)
        self._untrained_loss, self._fresh = 0.0, True

    @property
    def cell_count(self) -> int:
        return self._piles.size

    def load_cells(self, blocks: CellStream, progress: Progress) -> None:
        sums: list[tuple[float, float]] = []

        def store_prepared(hand: list[Page], cells: Cells) -> None:
            sums.append(
                prepare(cells, self._word_slots, self._context_offset, self.settings.x_max, self.settings.alpha)
            )
            self._piles.overwrite(hand, cells)

        self._piles.deal(blocks)
        with (
            progress.bar("shuffling", "cells", self.cell_count) as advance,
            closing(self._piles.shuffled(store_prepared)) as hands,
        ):
            for cells in hands:
                advance(len(cells))
        if not any(weight for _, weight in sums):
            raise InputError("there is nothing to train on: no two words co-occur; put each sentence on one line")
        self._untrained_loss = sum(cost for cost, _ in sums) / self.cell_count

    def start(self, parameters: Parameters | None = None, sums: Parameters | None = None) -> None:
        """By default, parameters are uniform within 0.5 / dim and AdaGrad's sums are 1."""
        dim, random = self.settings.dim, np.random.default_rng(self.settings.seed)
        self._rows[:, self._stride :] = self._biases[:, 1] = 1
        self._fresh = parameters is None
        for block in row_blocks(len(self._slots), dim):
            slots = self._slots[block]
            if parameters is None:
                values = np.empty((len(slots), dim + 1), np.float32)
                fill_uniform(values, 0.5 / dim, random)
            else:
                values = parameters[block]
            self._rows[slots, :dim], self._biases[slots, 0] = values[:, :dim], values[:, dim]
            if sums is not None:
                self._rows[slots, self._stride : self._stride + dim] = sums[block, :dim]
                self._biases[slots, 1] = sums[block, dim]

    def train(self, progress: Progress, after_epoch: Callable[[float], bool]) -> None:
        """Trains, lets go of the cells and checks the result."""
        before = self._fingerprint()
        loss = run_epochs(
            [self._train_hand] * self._threads,
            self._hands,
            epochs=self.settings.epochs,
            size=self.cell_count,
            unit="cells",
            progress=progress,
            after_epoch=after_epoch,
        )
        self.close()
        self.check(loss)
        remedy = "use more text or epochs, raise the rate, or lower x-max to the size of the counts"
        require_moved(before, self._fingerprint(), remedy, fresh=self._fresh)

    def check(self, loss: float) -> None:
        """Refuses parameters that are not finite, or whose mean loss is far worse than that of untrained ones."""
        require_finite(self._rows, self._biases)
        # Biases take unscaled steps, so a healthy first epoch can be somewhat worse than no training.
        if loss > 4 * self._untrained_loss + 1:
            raise diverged(f"the loss rose to {loss:.3g}, from {self._untrained_loss:.3g} before training")

    def parameters(self) -> Parameters:
        return self._gather(0, self._slots)

    def sums(self) -> Parameters:
        return self._gather(1, self._slots)

    def take_result(self) -> tuple[Parameters, Parameters]:
        """The parameters and sums, which uses up the run. They pass through a file, so as never to be held twice."""
        result = np.empty((2, len(self._slots), self.settings.dim + 1), np.float32)
        with closing(ScratchFile()) as file:
            for half, block in product((0, 1), row_blocks(*result.shape[1:])):
                file.append(self._gather(half, self._slots[block]))
            del self._trainer, self._rows
            file.read_into(0, result)
        return result[0], result[1]

    def close(self) -> None:
        self._piles.close()

    def _hands(self, epoch: int) -> Iterator[list[Page]]:
        stripes, random = self._stripes, np.random.default_rng([self.settings.seed, epoch + 1])
        rows, columns, shifts = (random.permutation(stripes) for _ in range(3))
        tiles = (rows * stripes + columns[(np.arange(stripes) + shifts[:, None]) % stripes]).ravel()
        piles = [self._piles.hands[tile] for tile in tiles]
        for turn in range(max(map(len, piles))):
            yield from (pile[turn] for pile in piles if turn < len(pile))

    def _train_hand(self, hand: list[Page]) -> Tally:
        cells = sum(page.size for page in hand)
        return Tally(cells, sum(self._trainer.train(self._piles.read(page)) for page in hand), cells)

    def _gather(self, half: int, slots: NDArray[np.uint32]) -> Parameters:
        dim, start = self.settings.dim, half * self._stride
        gathered = np.empty((len(slots), dim + 1), np.float32)
        for block in row_blocks(*gathered.shape):
            gathered[block, :dim] = self._rows[slots[block], start : start + dim]
        gathered[:, dim] = self._biases[slots, half]
        return gathered

    def _fingerprint(self) -> NDArray[np.float32]:
        return np.asarray(np.einsum("wd->w", self._rows[:, : self._stride]))
