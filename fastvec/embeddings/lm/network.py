"""A context encoder joined to an output layer. csrc/lm/lm.h describes the arithmetic."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import LMKernel
from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.arrays import fill_uniform
from fastvec._runtime.hardware import instruction_set
from fastvec.embeddings.config import Arrays, EmbeddingConfig, Shapes
from fastvec.embeddings.huffman import huffman_tree, path_lengths
from fastvec.nn.parameters import Matrix, Parameters

# The ids of the words come after those of a line's boundary and of the unknown word.
UNKNOWN = 1
FIRST_WORD = 2
# The embeddings start within these bounds, by the encoder.
WINDOW_BOUND = 0.1
OTHER_BOUND = 0.02


@dataclass(frozen=True)
class LMConfig(EmbeddingConfig):
    """The layers of a network, and their sizes. A `window` or `hidden` of 0 is one that it does not have."""

    encoder: str  # window, diagonal or recurrent
    output: str  # classes, tree or ranking
    window: int
    hidden: int
    with_document: bool = False

    @property
    def reach(self) -> tuple[int, int]:
        """The words before and after a position that the encoder is given."""
        return 1 if self.encoder == "recurrent" else self.window, self.window if self.output == "ranking" else 0

    def parameter_shapes(self, ids: int) -> dict[str, tuple[int, int]]:
        dim = self.dim
        code = self.hidden if self.encoder == "window" else dim
        if self.output != "ranking":
            code += 1  # The code ends in a 1, which gives each output row a bias.
        shapes = {
            "window": {"encode": (sum(self.reach) * dim, code), "encode.bias": (1, code)},
            "diagonal": {"distances": (self.window, dim)},
            "recurrent": {"encode": (code, code)},
        }[self.encoder] | {
            "classes": {"classify": (code, class_count(ids)), "outputs": (ids, code)},
            "tree": {"outputs": (ids - 1, code)},
            "ranking": {"centre": (dim, code), "u": (1, code)},
        }[self.output]
        if self.with_document:
            own = {"encode": (dim, code), "encode.bias": (1, code), "centre": (dim, code), "u": (1, code)}
            shapes |= {f"document.{name}": shape for name, shape in own.items()}
        return shapes | {"embeddings": (ids, dim)}

    def shapes(self, words: int) -> Shapes:
        """The file holds the embeddings in two parts, so that the words' are its vectors."""
        ids = FIRST_WORD + words
        shapes: Shapes = {name: shape for name, shape in self.parameter_shapes(ids).items() if name != "embeddings"}
        shapes |= {"specials": (FIRST_WORD, self.dim), "vectors": (words, self.dim)}
        if self.output == "tree":
            shapes["tree"] = (2 * ids - 1,)
        elif self.output == "classes":
            shapes["class_starts"] = (class_count(ids) + 1,)
        return shapes

    def word_bytes(self) -> int:
        return 12 * self.dim


class ContextNetwork:
    """A network's parameters, with their kernel. `tables` are the keywords of `LMKernel`."""

    def __init__(self, config: LMConfig, parameters: Parameters, **tables: Any) -> None:
        self.config = config
        self.parameters = parameters
        self.tables = tables
        self.native = LMKernel(instruction_set(), parameters, config.encoder, *config.reach, **tables)

    @classmethod
    def untrained(cls, config: LMConfig, counts: NDArray[np.int64], random: np.random.Generator, **tables: Any) -> Self:
        """A language model's table follows from the `counts` of its ids, so only a ranking model needs `tables`."""
        if config.output == "classes":
            tables["class_starts"] = frequency_classes(counts)
        elif config.output == "tree":
            tables["tree"] = huffman_tree(np.maximum.accumulate(counts[::-1])[::-1].copy())
        shapes = config.parameter_shapes(len(counts))
        parameters = Parameters({name: np.broadcast_to(np.float32(0), shape) for name, shape in shapes.items()})
        for name, matrix in parameters.matrices().items():
            if name.endswith(("encode", "centre")):
                fill_uniform(matrix, (0.5 if config.encoder == "recurrent" else 1) * math.sqrt(3 / len(matrix)), random)
            elif name.endswith(("embeddings", "u")):
                fill_uniform(matrix, WINDOW_BOUND if config.encoder == "window" else OTHER_BOUND, random)
            elif name.endswith("bias") and config.output == "ranking":
                # Where hardtanh is linear, the context adds the same to every word's score and so gets no gradient.
                # Units that start at its bends learn from the first step.
                matrix[:] = np.resize([1, -1], matrix.shape)
            elif name == "distances":
                matrix[:] = 1 / np.arange(1, len(matrix) + 1)[:, None] ** 0.5
        network = cls(config, parameters, **tables)
        network.start_biases(counts)
        return network

    @classmethod
    def of_arrays(cls, config: LMConfig, arrays: Arrays) -> Self:
        """The language model that has these `arrays`."""
        layers = {name: array for name, array in arrays.items() if array.ndim == 2}
        layers["embeddings"] = np.concatenate([layers.pop("specials"), layers.pop("vectors")])
        if config.output == "tree":
            return cls(config, Parameters(layers), tree=HuffmanTree.of_links(arrays["tree"]))
        return cls(config, Parameters(layers), class_starts=arrays["class_starts"])

    def arrays(self) -> Arrays:
        """The arrays of the model file; see `LMConfig.shapes`."""
        arrays: Arrays = self.parameters.matrices()
        embeddings = np.ascontiguousarray(arrays.pop("embeddings"))
        arrays["specials"], arrays["vectors"] = np.split(embeddings, [FIRST_WORD])
        if self.config.output == "tree":
            arrays["tree"] = self.tables["tree"].links
        elif self.config.output == "classes":
            arrays["class_starts"] = self.tables["class_starts"]
        return arrays

    def start_biases(self, counts: NDArray[np.int64]) -> None:
        """Makes an output layer of zeros give each word its frequency."""
        shares = counts + 0.5
        parameters = self.parameters
        if (starts := self.tables.get("class_starts")) is not None:
            totals = np.add.reduceat(shares, starts[:-1].astype(np.int64))
            parameters["classify"][-1] = np.log(totals / totals.mean())
            parameters["outputs"][:, -1] = np.log(shares / np.repeat(totals / np.diff(starts), np.diff(starts)))
        elif tree := self.tables.get("tree"):
            places = 2 * tree.nodes + _branches(tree)
            sides = np.bincount(places, np.repeat(shares, path_lengths(tree)))
            parameters["outputs"][:, -1] = np.log(sides[1::2] / sides[::2])

    def log_distribution(self, code: Matrix) -> NDArray[np.float64]:
        """The log-probability of every id."""
        scores = (self.parameters["outputs"] @ code).astype(float)
        if tree := self.tables.get("tree"):
            steps = -np.logaddexp(0, scores[tree.nodes] * (1 - 2 * _branches(tree)))
            return np.add.reduceat(steps, tree.starts[:-1].astype(np.int64))
        starts = self.tables["class_starts"].astype(np.int64)
        classes = (code @ self.parameters["classify"]).astype(float)
        offsets = classes - np.logaddexp.reduce(classes) - np.logaddexp.reduceat(scores, starts[:-1])
        return np.asarray(scores + np.repeat(offsets, np.diff(starts)))


def class_count(ids: int) -> int:
    return math.isqrt(ids)


def frequency_classes(counts: NDArray[np.int64]) -> NDArray[np.uint32]:
    """The first id of each class. All have about the same sum of root counts, which makes their softmaxes cheapest."""
    totals = np.cumsum(np.sqrt(counts + 0.5))
    numbers = np.arange(class_count(len(counts)) + 1)
    starts = np.searchsorted(totals, totals[-1] * numbers / numbers[-1]) - numbers
    starts[-1] = len(counts)
    return np.asarray(np.maximum.accumulate(starts).clip(max=len(counts) - numbers[-1]) + numbers, np.uint32)


def _branches(tree: HuffmanTree) -> NDArray[np.int64]:
    """The branch taken at each of `tree.nodes`."""
    lengths = path_lengths(tree)
    places = np.arange(len(tree.nodes), dtype=np.uint64) - np.repeat(tree.starts[:-1], lengths)
    return np.asarray(np.repeat(tree.codes, lengths) >> places & np.uint64(1), np.int64)
