"""GloVe's parameters, laid out for the kernel: how they start, and how they leave."""

from contextlib import closing
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import fill_uniform, padded_width, padded_zeros, row_blocks
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.glove.config import GloVeConfig, GloVeParameters
from fastvec.embeddings.warm_start import Placement, WarmStart
from fastvec.io.scratch import ScratchFile
from fastvec.training.convergence import require_converged, require_finite, require_moved

Numbers = NDArray[np.int64]

# AdaGrad's sum at which steps vanish. The kernel needs no test for frozen rows.
_FROZEN_SUM = 1e30


class GloVeWeights:
    """The word and context vectors and their biases, each with AdaGrad's sums.

    A row has its weights and then its sums. The rows of the ids that are equal modulo `stripes` lie together.
    The pages are untouched, and so take no memory, until `start`.
    """

    def __init__(self, words: int, config: GloVeConfig, stripes: int) -> None:
        self.config = config
        self.stripes = stripes
        self._dim = config.dim
        self._stride = padded_width(config.dim)
        stripe_rows = -(-words // stripes)
        ids = np.arange(words, dtype=np.uint32)
        self.context_offset = stripes * stripe_rows
        self.word_slots = (ids % stripes * stripe_rows + ids // stripes).astype(np.uint32)
        self._slots = np.concatenate([self.word_slots, self.word_slots + self.context_offset])
        self.rows = padded_zeros(2 * self.context_offset, 2 * self._stride)
        self.biases = np.zeros((len(self.rows), 2), np.float32)
        self.untrained_loss = 0.0
        self._fresh = True  # No row starts from earlier weights.
        self._frozen = self._slots[:0]
        self.untrained = np.ones(words, bool)  # After `finish`, the words whose vectors are still their random start.

    def start(self, parameters: GloVeParameters | None = None, sums: GloVeParameters | None = None) -> None:
        """By default, parameters are uniform within 0.5 / dim and AdaGrad's sums are 1."""
        random = np.random.default_rng(self.config.seed)
        self.rows[:, self._stride :] = self.biases[:, 1] = 1
        for block in row_blocks(len(self._slots), self._dim) if parameters is None else ():
            values = np.empty((block.stop - block.start, self._dim + 1), np.float32)
            fill_uniform(values, 0.5 / self._dim, random)
            self._scatter(0, self._slots[block], values)
        everything = np.arange(len(self._slots))
        self._inherit(everything, everything, parameters, sums)
        self._remember_start()

    def start_from(self, start: WarmStart, placement: Placement) -> None:
        """Pretrained vectors start both the words and the contexts, so that these combine to give them again."""
        self.start()
        self.untrained[placement.rows] = False
        words = len(self.word_slots)
        for side in (0, 1):
            rows = placement.rows + side * words
            if earlier := start.earlier:
                sources = placement.sources + side * len(earlier.vocabulary)
                self._inherit(rows, sources, earlier.arrays["parameters"], earlier.arrays["sums"])
            elif vectors := start.vectors:
                columns = vectors.matrix[:, -self._dim :] if side else vectors.matrix[:, : self._dim]
                self._set_vectors(rows, placement.sources, columns)
        self._frozen = self._slots[np.concatenate([placement.frozen, placement.frozen + words])]
        self._remember_start()
        self.rows[self._frozen, self._stride :] = _FROZEN_SUM  # The biases of these rows still train.

    def state(self) -> Arrays:
        return {"rows": self.rows, "biases": self.biases}

    def check(self, losses: list[float]) -> None:
        """Refuses parameters that are not finite, or whose mean loss is far worse than that of untrained ones."""
        require_finite(self.rows, self.biases)
        # Biases take unscaled steps, so a healthy first epoch can be somewhat worse than no training.
        require_converged(losses, self.untrained_loss, allowance=3 * self.untrained_loss + 1)

    def finish(self, losses: list[float]) -> None:
        self.rows[self._frozen] = self._frozen_rows  # vanishing steps would show where a weight is zero
        self.check(losses)
        fingerprint = self._fingerprint()
        self.untrained &= (fingerprint == self._first_fingerprint)[self._slots].reshape(2, -1).all(axis=0)
        if len(self._frozen) < len(self._slots):
            remedy = "use more text or epochs, raise the rate, or lower x-max to the size of the counts"
            require_moved(self._first_fingerprint, fingerprint, remedy, fresh=self._fresh)

    def snapshot(self) -> Arrays:
        return {"parameters": self.parameters(), "sums": self.sums()}

    def parameters(self) -> GloVeParameters:
        return self._gather(0, self._slots)

    def sums(self) -> GloVeParameters:
        return self._gather(1, self._slots)

    def take(self, losses: list[float]) -> Arrays:
        """Checks the result, and trades the weights for the parameters and sums.

        They pass through a file, so as never to be held twice.
        """
        self.finish(losses)
        result = np.empty((2, len(self._slots), self._dim + 1), np.float32)
        with closing(ScratchFile()) as file:
            for half, block in product((0, 1), row_blocks(*result.shape[1:])):
                file.append(self._gather(half, self._slots[block]))
            del self.rows, self._frozen_rows
            file.read_into(0, result)
        return {"parameters": result[0], "sums": result[1]}

    def _inherit(
        self, rows: Numbers, sources: Numbers, parameters: GloVeParameters | None, sums: GloVeParameters | None
    ) -> None:
        """Sets `rows`, numbered as in `GloVeParameters`, to the `sources` of the arrays that are given."""
        self._fresh &= parameters is None
        for (half, given), block in product(enumerate((parameters, sums)), row_blocks(len(rows), self._dim)):
            if given is not None:
                self._scatter(half, self._slots[rows[block]], given[sources[block]])

    def _set_vectors(self, rows: Numbers, sources: Numbers, vectors: NDArray[np.float32]) -> None:
        self._fresh = False
        scale = 0.5 if self.config.combine == "sum" else 1
        for block in row_blocks(len(rows), self._dim):
            self.rows[self._slots[rows[block]], : self._dim] = vectors[sources[block]] * scale

    def _remember_start(self) -> None:
        self._first_fingerprint = self._fingerprint()
        self._frozen_rows = self.rows[self._frozen]

    def _fingerprint(self) -> NDArray[np.float32]:
        """One number for each row, which tells whether it moved without a copy of them all."""
        return np.asarray(np.einsum("wd->w", self.rows[:, : self._stride]))

    def _scatter(self, half: int, slots: NDArray[np.uint32], values: GloVeParameters) -> None:
        start = half * self._stride
        self.rows[slots, start : start + self._dim] = values[:, :-1]
        self.biases[slots, half] = values[:, -1]

    def _gather(self, half: int, slots: NDArray[np.uint32]) -> GloVeParameters:
        start = half * self._stride
        gathered = np.empty((len(slots), self._dim + 1), np.float32)
        for block in row_blocks(*gathered.shape):
            gathered[block, :-1] = self.rows[slots[block], start : start + self._dim]
        gathered[:, -1] = self.biases[slots, half]
        return gathered
