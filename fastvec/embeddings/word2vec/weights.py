"""word2vec's weights: how they start, and whether training left them fit for use."""

import math
from functools import partial
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree, start_rows
from fastvec._runtime.arrays import copy_rows, padded_zeros, row_blocks, strip_padding
from fastvec._runtime.system import release_freed_memory
from fastvec._runtime.threads import on_threads
from fastvec.corpus.encoded import LineStats
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.huffman import grown_tree, huffman_tree, path_lengths
from fastvec.embeddings.trained import MEAN
from fastvec.embeddings.warm_start import Placement, WarmStart
from fastvec.embeddings.word2vec.averaging import FITTED_ROWS, centre_and_average, training_offset
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.schedule import RowRates, Schedule, row_rates
from fastvec.errors import NoPairsError
from fastvec.training.convergence import require_converged, require_finite, require_moved
from fastvec.vectors.vectors import Vectors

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
        self._mean: NDArray[np.float32] | None = None  # is added to earlier vectors while they train
        self._untrained_loss = math.log(2) * (config.negative and config.negative + 1)
        self._first_fingerprint = np.zeros(words, np.float32)

    def start(
        self, vocabulary: Vocabulary, lines: LineStats, start: WarmStart, placement: Placement, threads: int = 1
    ) -> Self:
        self._start = start
        self._placement = placement
        self._threads = threads
        # The tables come first, so that the temporary arrays behind them are gone before the weights take memory.
        nodes = self._make_tables(vocabulary, lines)
        release_freed_memory()
        self._randomize("vectors", 1 / self.config.dim)
        if start.vectors:  # Random outputs would first undo what pretrained inputs know.
            copy_rows(self.matrices["vectors"], placement.rows, start.vectors.matrix, placement.sources)
        else:
            for name in self.matrices.keys() - {"vectors"}:
                self._randomize(name, OUTPUT_LENGTH * math.sqrt(3 / self.config.dim))
        if start.vectors and self.schedule.per_row:
            self._mean = training_offset(start.vectors.matrix[placement.sources[:FITTED_ROWS]])
        if self.config.contrastive:  # The model starts as the noise's distribution.
            self.matrices["vectors"][:, self.config.dim] = 1
            self.matrices["outputs"][:, self.config.dim] = -math.log(self.config.negative)
        if start.earlier:
            self._inherit(start.earlier.arrays, nodes)
        if self._mean is not None:
            self.matrices["vectors"][:, : self.config.dim] += self._mean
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
        self.rates = {}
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
            raise NoPairsError(
                "nothing was trained: no line has two words left after min-count and subsampling; "
                "put each sentence on one line, lower min-count or set sample to 0"
            )
        if self.frozen is None or not self.frozen.all():
            remedy = "use more text or epochs, raise the rate or set sample to 0"
            require_moved(self._first_fingerprint, fingerprint, remedy, fresh=fresh)

    def _make_tables(self, vocabulary: Vocabulary, lines: LineStats) -> NDArray[np.int64]:
        """Sets the tree, the frozen rows and the rates. Returns the new number of each node of an earlier tree."""
        earlier = self._start.earlier
        rows, sources = self._placement.rows, self._placement.sources
        frozen = self._placement.frozen
        earlier_counts = np.zeros(len(vocabulary))
        nodes = rows[:0]
        if earlier:
            earlier_counts[rows] = earlier.vocabulary.counts[sources]
        if self.config.hs:
            if earlier:
                self.tree, nodes = grown_tree(earlier.arrays["tree"], rows[sources.argsort()], vocabulary.counts)
            else:
                self.tree = huffman_tree(vocabulary.counts)
            kept = np.maximum(vocabulary.counts, 1) * vocabulary.keep_chances(self.schedule.sample)
            self._untrained_loss += NODE_LOSS * float(np.average(path_lengths(self.tree), weights=kept))
        if len(frozen):
            self.frozen = np.isin(np.arange(len(vocabulary)), frozen).view(np.uint8)
        if self.schedule.per_row:
            pretrained = rows[:0] if earlier else rows
            self.rates = row_rates(self.config, self.schedule, vocabulary, lines, self.tree, earlier_counts, pretrained)
            self.rates["vectors"][frozen, 2] = 0
        return nodes

    def _randomize(self, name: str, bound: float) -> None:
        matrix = self.matrices[name]
        seed = int(np.random.default_rng([self.config.seed, *name.encode()]).integers(2**63))
        blocks = row_blocks(len(matrix), matrix.shape[1] // 8)  # so large that threads seldom share a huge page
        on_threads(partial(start_rows, matrix, self.config.dim, bound, seed), blocks, self._threads)

    def _inherit(self, earlier: Arrays, nodes: NDArray[np.int64]) -> None:
        for name, matrix in self.matrices.items():
            if name == "nodes":
                copy_rows(matrix, nodes, earlier[name], np.arange(len(nodes)))
            else:
                copy_rows(matrix, self._placement.rows, earlier[name], self._placement.sources)
        self._mean = earlier.get(MEAN)  # The outputs were trained against vectors that still had it.

    def _as_model(self, arrays: Arrays, fingerprint: NDArray[np.float32]) -> Arrays:
        """Vectors that start from earlier ones stay in the space of those, and any that did not move stay exactly."""
        arrays = arrays if self.tree is None else arrays | {"tree": self.tree.links}
        moved = fingerprint != self._first_fingerprint
        if self._mean is not None:
            start = self._start
            given = start.earlier.arrays["vectors"] if start.earlier else cast(Vectors, start.vectors).matrix
            rows, sources = self._placement.rows, self._placement.sources
            arrays["vectors"] -= self._mean
            copy_rows(arrays["vectors"], rows[~moved[rows]], given, sources[~moved[rows]])
            arrays[MEAN] = self._mean
        elif self.schedule.per_row and not len(self._placement.rows) and moved.sum() >= LEAST_CENTRED_WORDS:
            arrays[MEAN] = centre_and_average(arrays["vectors"], arrays.get("outputs"), moved, self._threads)
        return arrays

    def _fingerprint(self, name: str = "vectors") -> NDArray[np.float32]:
        """One number for each row, which tells whether it moved, and is finite, without a copy of them all."""
        blocks = np.array_split(self.matrices[name][:, : self._shapes[name][1]], 8)
        return np.concatenate(on_threads(partial(np.einsum, "wd->w"), blocks, self._threads))
