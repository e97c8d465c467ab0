"""word2vec's weights: how they start, and whether training left them fit for use."""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.arrays import copy_rows, fill_uniform, padded_zeros, strip_padding
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.huffman import grown_tree, huffman_tree, path_lengths
from fastvec.embeddings.warm_start import Placement, WarmStart
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.errors import TrainingError
from fastvec.training.convergence import require_converged, require_finite, require_moved

# Output rows start at about this length, not at zero, so that input rows learn from the very first step.
OUTPUT_LENGTH = 0.87


class Word2VecWeights:
    """The input vectors and the output layers, with rows padded for the kernel. All are zero until `start`."""

    def __init__(self, config: Word2VecConfig, words: int) -> None:
        self.config = config
        self._shapes = {name: shape for name, shape in config.shapes(words).items() if name != "tree"}
        self.matrices = {name: padded_zeros(rows, config.width) for name, (rows, _) in self._shapes.items()}
        self.tree: HuffmanTree | None = None
        self.frozen: NDArray[np.uint8] | None = None
        self._fresh = True  # No row starts from earlier weights.
        self._untrained = np.zeros(words, np.float32)

    def start(self, counts: NDArray[np.int64], start: WarmStart, placement: Placement) -> Self:
        dim = self.config.dim
        random = np.random.default_rng(self.config.seed)
        for name, matrix in self.matrices.items():
            if name == "vectors":
                fill_uniform(matrix[:, :dim], 1 / dim, random)
            elif start.vectors is None:  # random outputs would first undo what pretrained inputs know
                fill_uniform(matrix[:, :dim], OUTPUT_LENGTH * math.sqrt(3 / dim), random)
        if self.config.contrastive:  # the model starts as the noise's distribution
            self.matrices["vectors"][:, dim] = 1
            self.matrices["outputs"][:, dim] = -math.log(self.config.negative)
        if start.vectors:
            copy_rows(self.matrices["vectors"], placement.rows, start.vectors.matrix, placement.sources)
        if start.earlier:
            self._inherit(start.earlier.arrays, placement, counts)
        elif self.config.hs:
            self.tree = huffman_tree(counts)
        if len(placement.frozen):
            self.frozen = np.isin(np.arange(len(counts)), placement.frozen).view(np.uint8)
        self._fresh = not len(placement.rows)
        self._untrained = self._fingerprint()
        return self

    def most_targets(self) -> int:
        """The output rows that one prediction can reach."""
        return self.config.negative + 1 + (0 if self.tree is None else int(path_lengths(self.tree).max()))

    def snapshot(self) -> Arrays:
        """The arrays of a model. Only the vectors are copied, since a callback can keep no others."""
        views = {name: self.matrices[name][:, :width] for name, (_, width) in self._shapes.items()}
        return self._with_tree(views | {"vectors": views["vectors"].copy()})

    def take(self, losses: list[float]) -> Arrays:
        """Checks the result, and trades the weights for the arrays of the model, in the same memory."""
        self._check(losses)
        stripped = {name: strip_padding(self.matrices[name], width) for name, (_, width) in self._shapes.items()}
        return self._with_tree(stripped)

    def _check(self, losses: list[float]) -> None:
        """Refuses weights that are not finite, far worse than untrained ones, or untouched."""
        require_finite(*self.matrices.values())
        untrained_loss = math.log(2) * self.most_targets()
        if not self._fresh:
            # A trained model may be sure of itself and wrong about a new text, so the first epoch sets the bar.
            untrained_loss = float(np.clip(losses[0], untrained_loss, 5 * untrained_loss))
        require_converged(losses, untrained_loss, allowance=untrained_loss)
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
        if self.config.hs:
            self.tree, nodes = grown_tree(earlier["tree"], placement.rows[placement.sources.argsort()], counts)
            copy_rows(self.matrices["nodes"], nodes, earlier["nodes"], np.arange(len(nodes)))

    def _with_tree(self, arrays: Arrays) -> Arrays:
        return arrays if self.tree is None else arrays | {"tree": self.tree.links}

    def _fingerprint(self) -> NDArray[np.float32]:
        """One number for each vector, which tells whether it moved without a copy of them all."""
        return np.asarray(np.einsum("wd->w", self.matrices["vectors"][:, : self.config.dim]))
