"""word2vec's weights: how they start, and whether training left them fit for use."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.arrays import copy_rows, fill_uniform, padded_zeros, strip_padding
from fastvec.embeddings.base import Arrays
from fastvec.embeddings.huffman import grown_tree, huffman_tree
from fastvec.embeddings.warm_start import Placement, WarmStart
from fastvec.errors import TrainingError
from fastvec.training.convergence import diverged, require_finite, require_moved

# Output rows start at about this length, not at zero, so that input rows learn from the very first step.
OUTPUT_LENGTH = 0.87


@dataclass(frozen=True)
class Word2VecConfig:
    cbow: bool
    dim: int
    window: int
    fixed_window: bool
    epochs: int
    negative: int
    negative_power: float
    hs: bool
    sample: float
    rate: float
    seed: int
    contrastive: bool = False

    @property
    def width(self) -> int:
        """Noise-contrastive rows end in a bias; see fv_word2vec."""
        return self.dim + self.contrastive


class Word2VecWeights:
    """They are zero until `start`."""

    def __init__(self, settings: Word2VecConfig, words: int) -> None:
        heights = weight_rows(words, settings.negative, settings.hs)
        self.matrices = {name: padded_zeros(rows, settings.width) for name, rows in heights.items()}
        self.tree: HuffmanTree | None = None
        self.frozen: NDArray[np.uint8] | None = None
        self.settings, self._fresh, self._untrained = settings, True, np.zeros(words, np.float32)

    def start(self, counts: NDArray[np.int64], start: WarmStart, placement: Placement) -> Self:
        dim, random = self.settings.dim, np.random.default_rng(self.settings.seed)
        for name, matrix in self.matrices.items():
            if name == "vectors":
                fill_uniform(matrix[:, :dim], 1 / dim, random)
            elif start.vectors is None:  # random outputs would first undo what pretrained inputs know
                fill_uniform(matrix[:, :dim], OUTPUT_LENGTH * math.sqrt(3 / dim), random)
        if self.settings.contrastive:  # the model starts as the noise's distribution
            self.matrices["vectors"][:, dim], self.matrices["outputs"][:, dim] = 1, -math.log(self.settings.negative)
        if start.vectors:
            copy_rows(self.matrices["vectors"], placement.rows, start.vectors.matrix, placement.sources)
        if start.earlier:
            self._inherit(start.earlier.arrays, placement, counts)
        elif self.settings.hs:
            self.tree = huffman_tree(counts)
        if len(placement.frozen):
            self.frozen = np.isin(np.arange(len(counts)), placement.frozen).view(np.uint8)
        self._fresh, self._untrained = not len(placement.rows), self._fingerprint()
        return self

    def resume(self, saved: Mapping[str, NDArray[Any]]) -> None:
        for name, matrix in self.matrices.items():
            matrix[:] = saved[name]

    def most_targets(self) -> int:
        return self.settings.negative + 1 + (0 if self.tree is None else int(np.diff(self.tree.starts).max()))

    def views(self) -> Arrays:
        return self._with_tree({name: matrix[:, : self._columns(name)] for name, matrix in self.matrices.items()})

    def take(self, losses: list[float]) -> Arrays:
        """Checks the result, and trades the weights for the arrays of the model, in the same memory."""
        self._check(losses)
        return self._with_tree({name: strip_padding(each, self._columns(name)) for name, each in self.matrices.items()})

    def _check(self, losses: list[float]) -> None:
        """Refuses weights that are not finite, far worse than untrained ones, or untouched."""
        require_finite(*self.matrices.values())
        untrained_loss = math.log(2) * self.most_targets()
        # A trained model may be sure of itself and wrong about a new text, so there the first epoch sets the bar.
        if losses[-1] > 2 * max(untrained_loss, 0 if self._fresh else min(losses[0], 5 * untrained_loss)):
            raise diverged(f"the loss rose to {losses[-1]:.3g}, from at most {untrained_loss:.3g} before training")
        if not any(losses):
            raise TrainingError(
                "nothing was trained: no line has two words left after min-count and subsampling; "
                "put each sentence on one line, lower min-count or set sample to 0"
            )
        if self.frozen is None or not self.frozen.all():
            remedy = "use more text or epochs, raise the rate or set sample to 0"
            require_moved(self._untrained, self._fingerprint(), remedy, fresh=self._fresh)

    def _inherit(self, earlier: Arrays, placement: Placement, counts: NDArray[np.int64]) -> None:
        for name in self.matrices.keys() - {"nodes"}:
            copy_rows(self.matrices[name], placement.rows, earlier[name], placement.sources)
        if self.settings.hs:
            self.tree, nodes = grown_tree(earlier["tree"], placement.rows[placement.sources.argsort()], counts)
            copy_rows(self.matrices["nodes"], nodes, earlier["nodes"], np.arange(len(nodes)))

    def _columns(self, name: str) -> int:
        return self.settings.dim if name == "vectors" else self.settings.width

    def _with_tree(self, arrays: Arrays) -> Arrays:
        return arrays if self.tree is None else arrays | {"tree": self.tree.links}

    def _fingerprint(self) -> NDArray[np.float32]:
        return np.asarray(np.einsum("wd->w", self.matrices["vectors"][:, : self.settings.dim]))


def weight_rows(words: int, negative: int, hs: bool) -> dict[str, int]:
    """The weight matrices of a model, with their heights."""
    return {"vectors": words} | ({"outputs": words} if negative else {}) | ({"nodes": words - 1} if hs else {})
