"""The network that picks among the PCFG's parses. The arithmetic is described with the kernel, in csrc."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fastvec._native.adagrad import Scratch
from fastvec._native.chart import NO_CHILD, Candidates
from fastvec._native.reranker import GAP_REACH, GAP_ROLES, LENGTH_ROWS, RerankerKernel
from fastvec._runtime.arrays import padded_width, starts_of
from fastvec._runtime.hardware import instruction_set
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix, Network, Parameters
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.token_table import TokenIds

# With the tag in the PCFG's best parse, these make up a word's embedding.
ATTRIBUTES = ("word", "suffix2", "suffix4", "prefix3", "shape")
FALLBACKS = 2  # the first blocks serve the rare pairs of categories, and the rare lone children
LEAST_PAIRS = 20
WORD_DIM = 64
GAP_UNITS = 192
GRAMMAR_WEIGHT = 0.2  # of the PCFG's log probability, in a parse's score


class RerankerInput(NamedTuple):
    """A sentence as the network reads it, with GAP_REACH blank rows on each side."""

    candidates: Candidates
    ids: NDArray[np.uint32]
    vector_rows: NDArray[np.uint32]


@dataclass(eq=False, repr=False)
class Reranker(Network):
    """A recursive network with a matrix for each common pair of categories, which scores whole parses."""

    pair_counts: NDArray[np.int64]  # [left, right]: how often they are siblings; the last column is for a lone child
    lexicon: Lexicon
    pretrained: Parameters
    grammar_weight: float

    def __post_init__(self) -> None:
        shapes = self.parameters.shapes
        self.dim = shapes["compose"][1]
        self.blocks = _blocks(self.pair_counts)
        self.table_starts = _table_starts(self.lexicon)
        if shapes["embeddings"][0] != self.table_starts[-1] + len(self.pair_counts) + 1:
            raise ValueError("the embeddings do not fit the lexicon")
        if self.pretrained.shapes[VECTOR] != (self.lexicon.table_rows().get(VECTOR, 1), shapes.get("project", [0])[0]):
            raise ValueError("the pretrained vectors do not fit the network")
        slots = len(ATTRIBUTES) + 1
        self.native = RerankerKernel(instruction_set(), self.parameters, self.blocks, slots, self.grammar_weight)

    @classmethod
    def untrained(
        cls, dim: int, hidden: int, pair_counts: NDArray[np.int64], lexicon: Lexicon, vectors: Matrix, random: Generator
    ) -> Self:
        def draw(rows: int, width: int, bound: float) -> Matrix:
            return random.uniform(-bound, bound, (rows, width)).astype(np.float32)

        hidden = padded_width(hidden)
        word_dim = padded_width(max(dim, WORD_DIM) if hidden else dim)
        categories = len(pair_counts)
        blocks = max(int(_blocks(pair_counts).max()) + 1, FALLBACKS)
        # A parent starts as the mean of its children.
        compose = draw(blocks * (2 * dim + 2), dim, 0.05 / dim**0.5)
        compose.reshape(blocks, -1, dim)[:, : 2 * dim] += np.tile(np.eye(dim) / 2, (2, 1))
        matrices = {"compose": compose, "category_v": draw(categories, dim, 0)}
        matrices["embeddings"] = draw(_table_starts(lexicon)[-1] + categories + 1, word_dim, 0.1)
        if vectors.size:
            matrices["project"] = draw(vectors.shape[1], word_dim, 0.3)
        if hidden:
            window = 2 * GAP_REACH * word_dim
            matrices["window"] = draw(window, GAP_UNITS, (6 / window) ** 0.5)
            matrices["window.bias"] = draw(1, GAP_UNITS, 0)
            matrices["roles"] = draw(GAP_UNITS, GAP_ROLES * hidden, (3 / GAP_UNITS) ** 0.5)
            matrices["lengths"] = draw(LENGTH_ROWS, hidden, 0)
            matrices["pair_u"] = draw(blocks, hidden, 0)
            matrices["category_u"] = draw(categories, hidden, 0.1 / hidden**0.5)
        return cls(Parameters(matrices), pair_counts, lexicon, Parameters({VECTOR: vectors}), GRAMMAR_WEIGHT)

    def encode(self, candidates: Candidates, words: TokenIds, start: int) -> RerankerInput:
        """The input for the sentence whose first word is at `start`."""
        own = words.ids[start : start + candidates.words]
        inside = slice(GAP_REACH, -GAP_REACH)
        ids = np.zeros((len(own) + 2 * GAP_REACH, len(ATTRIBUTES) + 1), np.uint32)
        ids[inside, :-1] = own[:, list(map(words.columns.index, ATTRIBUTES))]
        best = candidates.phrases[: candidates.roots[0] + 1]
        ids[inside, -1] = best["category"][best["left"] == NO_CHILD] + 1
        vector_rows = np.zeros(len(ids), np.uint32)
        if VECTOR in words.columns:
            vector_rows[inside] = own[:, words.columns.index(VECTOR)]
        return RerankerInput(candidates, ids + self.table_starts, vector_rows)

    def vectors_of(self, sentence: RerankerInput) -> Matrix:
        return self.pretrained.padded(VECTOR)[sentence.vector_rows]

    def score(self, sentence: RerankerInput, scratch: Scratch) -> tuple[Matrix, Matrix]:
        """Each candidate's score, and each phrase's vector."""
        return self.native.score(sentence.candidates, sentence.ids, self.vectors_of(sentence), scratch)

    def heads(self, names: list[str]) -> Iterator[dict[str, Any]]:
        """The entries of `Constituency.heads`, given the categories' names."""
        weights = self.parameters["compose"].reshape(-1, 2 * self.dim + 2, self.dim)[:, : 2 * self.dim]
        norms = np.linalg.norm(weights.reshape(len(weights), 2, -1), axis=2)
        shares = (norms[:, 0] / norms.sum(axis=1))[self.blocks]
        margin = max(0.005, 0.08 / self.dim)  # The random start alone has a deviation of about 0.02 / dim.
        for left, right in np.argwhere(self.blocks[:, :-1] >= FALLBACKS).tolist():
            count = int(self.pair_counts[left, right])
            share = float(shares[left, right])
            head = "undecided" if abs(share - 0.5) <= margin else "left" if share > 0.5 else "right"
            yield {"left": names[left], "right": names[right], "count": count, "left_share": share, "head": head}

    def to_state(self) -> State:
        arrays: dict[str, Any] = {"pair_counts": self.pair_counts, "pretrained": self.pretrained[VECTOR]}
        return State(arrays | self.parameters.matrices(), {"grammar_weight": self.grammar_weight})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon, categories: int) -> Self:
        matrices = {name: file.array(name, np.float32, None, None) for name in file.names() if name != "pair_counts"}
        pair_counts = file.array("pair_counts", np.int64, categories, categories + 1)
        pretrained = Parameters({VECTOR: matrices.pop("pretrained")})
        return cls(Parameters(matrices), pair_counts, lexicon, pretrained, float(file.details["grammar_weight"]))


def _table_starts(lexicon: Lexicon) -> NDArray[np.uint32]:
    """The first row of each attribute's embeddings, and last that of the tags'."""
    return starts_of([lexicon.table_rows()[name] for name in ATTRIBUTES]).astype(np.uint32)


def _blocks(pair_counts: NDArray[np.int64]) -> NDArray[np.uint32]:
    """The block of weights that each pair of categories uses."""
    common = pair_counts >= LEAST_PAIRS
    blocks = np.zeros(pair_counts.shape, np.uint32)
    blocks[:, -1] = 1
    blocks[common] = FALLBACKS + np.arange(common.sum())
    return blocks
