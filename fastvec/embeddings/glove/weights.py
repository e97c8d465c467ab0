"""GloVe's parameters, laid out for the kernel: how they start, and how they leave."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import fill_uniform, padded_width, padded_zeros, row_blocks
from fastvec.io.scratch import ScratchFile
from fastvec.training.convergence import diverged, require_finite, require_moved

# As in the original's binary files: a row for each word and then for each context, with the bias last.
GloVeParameters = NDArray[np.float32]
Numbers = NDArray[np.int64]

# AdaGrad's sum at which steps vanish. The kernel needs no test for frozen rows.
_FROZEN_SUM = 1e30


@dataclass(frozen=True)
class GloVeConfig:
    dim: int
    epochs: int
    x_max: float
    alpha: float
    rate: float
    clip: float
    seed: int


class GloVeWeights:
    """A row has its weights and then AdaGrad's sums. The rows of the ids that are equal modulo `stripes` lie together.

    The pages are untouched, and so take no memory, until `start`.
    """

    def __init__(self, words: int, settings: GloVeConfig, stripes: int) -> None:
        self.settings, self.stripes, self._dim, self._stride = (
            settings,
            stripes,
            settings.dim,
            padded_width(settings.dim),
        )
        stripe_rows, ids = -(-words // stripes), np.arange(words, dtype=np.uint32)
        self.context_offset = stripes * stripe_rows
        self.word_slots = (ids % stripes * stripe_rows + ids // stripes).astype(np.uint32)
        self._slots = np.concatenate([self.word_slots, self.word_slots + self.context_offset])
        self.rows = padded_zeros(2 * self.context_offset, 2 * self._stride)
        self.biases = np.zeros((len(self.rows), 2), np.float32)
        self.untrained_loss, self._fresh, self._untrained = 0.0, True, np.zeros(len(self.rows), np.float32)
        self._frozen, self._frozen_rows = self._slots[:0], self.rows[:0].copy()

    def start(self, parameters: GloVeParameters | None = None, sums: GloVeParameters | None = None) -> None:
        """By default, parameters are uniform within 0.5 / dim and AdaGrad's sums are 1."""
        random, everything = np.random.default_rng(self.settings.seed), np.arange(len(self._slots))
        self.rows[:, self._stride :] = self.biases[:, 1] = 1
        for block in row_blocks(len(self._slots), self._dim) if parameters is None else ():
            values = np.empty((block.stop - block.start, self._dim + 1), np.float32)
            fill_uniform(values, 0.5 / self._dim, random)
            self._scatter(0, self._slots[block], values)
        self.inherit(everything, everything, parameters, sums)
        self._untrained = self._fingerprint()

    def inherit(
        self, rows: Numbers, sources: Numbers, parameters: GloVeParameters | None, sums: GloVeParameters | None
    ) -> None:
        """Sets `rows`, numbered as in `GloVeParameters`, to the `sources` of the arrays that are given."""
        self._fresh &= parameters is None
        for (half, given), block in product(enumerate((parameters, sums)), row_blocks(len(rows), self._dim)):
            if given is not None:
                self._scatter(half, self._slots[rows[block]], given[sources[block]])

    def set_vectors(self, rows: Numbers, sources: Numbers, vectors: NDArray[np.float32], scale: float) -> None:
        self._fresh = False
        for block in row_blocks(len(rows), self._dim):
            self.rows[self._slots[rows[block]], : self._dim] = vectors[sources[block]] * scale

    def freeze(self, rows: Numbers) -> None:
        """The last step of a start. The biases of these rows still train."""
        self._frozen, self._untrained = self._slots[rows], self._fingerprint()
        self._frozen_rows = self.rows[self._frozen]
        self.rows[self._frozen, self._stride :] = _FROZEN_SUM

    def state(self) -> dict[str, NDArray[np.float32]]:
        return {"rows": self.rows, "biases": self.biases}

    def resume(self, saved: Mapping[str, NDArray[Any]]) -> None:
        self.rows[:], self.biases[:] = saved["rows"], saved["biases"]

    def check(self, loss: float) -> None:
        """Refuses parameters that are not finite, or whose mean loss is far worse than that of untrained ones."""
        require_finite(self.rows, self.biases)
        # Biases take unscaled steps, so a healthy first epoch can be somewhat worse than no training.
        if loss > 4 * self.untrained_loss + 1:
            raise diverged(f"the loss rose to {loss:.3g}, from {self.untrained_loss:.3g} before training")

    def finish(self, loss: float) -> None:
        self.rows[self._frozen] = self._frozen_rows  # vanishing steps would show where a weight is zero
        self.check(loss)
        if len(self._frozen) < len(self._slots):
            remedy = "use more text or epochs, raise the rate, or lower x-max to the size of the counts"
            require_moved(self._untrained, self._fingerprint(), remedy, fresh=self._fresh)

    def copies(self) -> dict[str, GloVeParameters]:
        return {"parameters": self.parameters(), "sums": self.sums()}

    def parameters(self) -> GloVeParameters:
        return self._gather(0, self._slots)

    def sums(self) -> GloVeParameters:
        return self._gather(1, self._slots)

    def take(self) -> dict[str, GloVeParameters]:
        """Trades the weights for the parameters and sums. They pass through a file, so as never to be held twice."""
        result = np.empty((2, len(self._slots), self._dim + 1), np.float32)
        with closing(ScratchFile()) as file:
            for half, block in product((0, 1), row_blocks(*result.shape[1:])):
                file.append(self._gather(half, self._slots[block]))
            del self.rows, self._frozen_rows
            file.read_into(0, result)
        return {"parameters": result[0], "sums": result[1]}

    def _fingerprint(self) -> NDArray[np.float32]:
        return np.asarray(np.einsum("wd->w", self.rows[:, : self._stride]))

    def _scatter(self, half: int, slots: NDArray[np.uint32], values: GloVeParameters) -> None:
        start = half * self._stride
        self.rows[slots, start : start + self._dim], self.biases[slots, half] = values[:, :-1], values[:, -1]

    def _gather(self, half: int, slots: NDArray[np.uint32]) -> GloVeParameters:
        start = half * self._stride
        gathered = np.empty((len(slots), self._dim + 1), np.float32)
        for block in row_blocks(*gathered.shape):
            gathered[block, :-1] = self.rows[slots[block], start : start + self._dim]
        gathered[:, -1] = self.biases[slots, half]
        return gathered
