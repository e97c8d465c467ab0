"""word2vec's weights: how they start, and whether training left them fit for use."""

import math
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.arrays import copy_rows, fill_uniform, padded_zeros, strip_padding
from fastvec._runtime.threads import on_threads
from fastvec.corpus.encoded import LineStats
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.huffman import grown_tree, huffman_tree, path_lengths
from fastvec.embeddings.trained import MEAN
from fastvec.embeddings.warm_start import Placement, WarmStart
from fastvec.embeddings.word2vec.averaging import centre_and_average
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.schedule import RowRates, Schedule, row_rates
from fastvec.errors import TrainingError
from fastvec.training.convergence import require_converged, require_finite, require_moved

# Output rows start at about this length, not at zero, so that input rows learn from the very first step.
OUTPUT_LENGTH = 0.87
# A short run on a small text can end a little above the loss that its random start would have on average.
LOSS_ALLOWANCE = 0.05
NODE_LOSS = 1.25 * math.log(2)  # A tree's branches are so even that noise alone passes log 2.
# Centring n vectors lowers their mean cosine to -1 / (n - 1), which would distort a handful.
LEAST_CENTRED_WORDS = 10


class Word2VecWeights:
    """The input vectors and the output layers, with rows padded for the kernel. All are zero until `start`."""

    def __init__(self, config: Word2VecConfig, schedule: Schedule, words: int) -> None:
        self.config = config
        self.schedule = schedule
        self._shapes = {name: shape for name, shape in config.shapes(words).items() if name != "tree"}
        self.matrices = {name: padded_zeros(rows, config.width) for name, (rows, _) in self._shapes.items()}
        self.tree: HuffmanTree | None = None
        self.frozen: NDArray[np.uint8] | None = None
        self.rates: RowRates = {}
        self.untrained = np.zeros(words, bool)  # After `take`, the words whose vectors are still their random start.
        self._start = WarmStart()
        self._placement = Placement()
        self._threads = 1
        self._untrained_loss = math.log(2) * (config.negative and config.negative + 1)
        self._first_fingerprint = np.zeros(words, np.float32)

    def start(
        self, vocabulary: Vocabulary, lines: LineStats, start: WarmStart, placement: Placement, threads: int = 1
    ) -> Self:
        self._start = start
        self._placement = placement
        self._threads = threads
        dim = self.config.dim
        random = np.random.default_rng(self.config.seed)
        for name, matrix in self.matrices.items():
            if name == "vectors":
                fill_uniform(matrix[:, :dim], 1 / dim, random, threads)
            elif start.vectors is None:  # random outputs would first undo what pretrained inputs know
                fill_uniform(matrix[:, :dim], OUTPUT_LENGTH * math.sqrt(3 / dim), random, threads)
        if self.config.contrastive:  # the model starts as the noise's distribution
            self.matrices["vectors"][:, dim] = 1
            self.matrices["outputs"][:, dim] = -math.log(self.config.negative)
        if start.vectors:
            copy_rows(self.matrices["vectors"], placement.rows, start.vectors.matrix, placement.sources)
        earlier_counts = np.zeros(len(vocabulary))
        if start.earlier:
            self._inherit(start.earlier.arrays, vocabulary.counts)
            earlier_counts[placement.rows] = start.earlier.vocabulary.counts[placement.sources]
        elif self.config.hs:
            self.tree = huffman_tree(vocabulary.counts)
        if self.tree:
            kept = np.maximum(vocabulary.counts, 1) * vocabulary.keep_chances(self.schedule.sample)
            self._untrained_loss += NODE_LOSS * float(np.average(path_lengths(self.tree), weights=kept))
        if len(placement.frozen):
            self.frozen = np.isin(np.arange(len(vocabulary)), placement.frozen).view(np.uint8)
        pretrained = placement.rows if start.vectors else placement.rows[:0]
        self.rates = row_rates(self.config, self.schedule, vocabulary, lines, self.tree, earlier_counts, pretrained)
        if self.rates:
            self.rates["vectors"][placement.frozen, 2] = 0
        self._first_fingerprint = self._fingerprint()
        return self

    def most_targets(self) -> int:
        """The output rows that one prediction can reach."""
        return self.config.negative + 1 + (0 if self.tree is None else int(path_lengths(self.tree).max()))

    def snapshot(self) -> Arrays:
        """The arrays of a model. Only the vectors are copied, since a callback can keep no others."""
        views = {name: self.matrices[name][:, :width] for name, (_, width) in self._shapes.items()}
        return self._as_model(views | {"vectors": views["vectors"].copy()}, self._fingerprint())

    def take(self, losses: list[float]) -> Arrays:
        """Checks the result, and trades the weights for the arrays of the model, in the same memory."""
        fingerprint = self._fingerprint()
        self._check(losses, fingerprint)
        self.untrained = fingerprint == self._first_fingerprint
        self.untrained[self._placement.rows] = False

        def stripped(name: str) -> tuple[str, NDArray[np.float32]]:
            return name, strip_padding(self.matrices[name], self._shapes[name][1])

        return self._as_model(dict(on_threads(stripped, self._shapes, self._threads)), fingerprint)

    def _check(self, losses: list[float], fingerprint: NDArray[np.float32]) -> None:
        """Refuses weights that are not finite, worse than untrained ones, or untouched."""
        fresh = not len(self._placement.rows)
        others = (self._fingerprint(name) for name in self.matrices.keys() - {"vectors"})
        require_finite(np.concatenate([fingerprint, *others])[:, None])
        untrained_loss = self._untrained_loss
        if not fresh:
            # A trained model may be sure of itself and wrong about a new text, so the first epoch sets the bar.
            untrained_loss = float(np.clip(losses[0], untrained_loss, 5 * untrained_loss))
        require_converged(losses, untrained_loss, allowance=LOSS_ALLOWANCE * untrained_loss)
        if not any(losses):
            raise TrainingError(
                "nothing was trained: no line has two words left after min-count and subsampling; "
                "put each sentence on one line, lower min-count or set sample to 0"
            )
        if self.frozen is None or not self.frozen.all():
            remedy = "use more text or epochs, raise the rate or set sample to 0"
            require_moved(self._first_fingerprint, fingerprint, remedy, fresh=fresh)

    def _inherit(self, earlier: Arrays, counts: NDArray[np.int64]) -> None:
        rows, sources = self._placement.rows, self._placement.sources
        for name in self.matrices.keys() - {"nodes"}:
            copy_rows(self.matrices[name], rows, earlier[name], sources)
        if MEAN in earlier:  # The outputs were trained against vectors that still had it.
            self.matrices["vectors"][:, : self.config.dim] += earlier[MEAN]
        if self.config.hs:
            self.tree, nodes = grown_tree(earlier["tree"], rows[sources.argsort()], counts)
            copy_rows(self.matrices["nodes"], nodes, earlier["nodes"], np.arange(len(nodes)))

    def _as_model(self, arrays: Arrays, fingerprint: NDArray[np.float32]) -> Arrays:
        """Vectors that start from earlier ones stay in the space of those, and any that did not move stay exactly."""
        arrays = arrays if self.tree is None else arrays | {"tree": self.tree.links}
        moved = fingerprint != self._first_fingerprint
        earlier = self._start.earlier.arrays if self._start.earlier else {}
        if MEAN in earlier:
            rows, sources = self._placement.rows, self._placement.sources
            arrays["vectors"] -= earlier[MEAN]
            copy_rows(arrays["vectors"], rows[~moved[rows]], earlier["vectors"], sources[~moved[rows]])
            arrays[MEAN] = earlier[MEAN]
        elif self.schedule.per_row and not len(self._placement.rows) and moved.sum() >= LEAST_CENTRED_WORDS:
            arrays[MEAN] = centre_and_average(arrays["vectors"], arrays.get("outputs"), moved, self._threads)
        return arrays

    def _fingerprint(self, name: str = "vectors") -> NDArray[np.float32]:
        """One number for each row, which tells whether it moved, and is finite, without a copy of them all."""
        blocks = np.array_split(self.matrices[name][:, : self._shapes[name][1]], 8)
        return np.concatenate(on_threads(partial(np.einsum, "wd->w"), blocks, self._threads))
