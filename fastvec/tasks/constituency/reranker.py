"""The network that picks among the PCFG's parses. csrc/trees/untied.h describes the arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import Scratch
from fastvec._native.chart import NO_CHILD, Candidates
from fastvec._native.reranker import GAP_REACH, GAP_ROLES, LENGTH_ROWS, RerankerKernel
from fastvec._runtime.arrays import padded_width, starts_of
from fastvec._runtime.hardware import instruction_set
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.token_table import TokenIds

# With the tag in the PCFG's best parse, these make up a word's embedding.
ATTRIBUTES = ("word", "suffix2", "suffix4", "prefix3", "shape")
FALLBACKS = 2  # the first blocks serve the rare pairs of categories, and the rare lone children
LEAST_PAIRS = 20


@dataclass(frozen=True)
class RerankerArchitecture:
    dim: int
    word_dim: int
    gap: int
    hidden: int
    grammar_weight: float


class RerankerInput(NamedTuple):
    """A sentence as the network reads it, with GAP_REACH blank rows on each side."""

    candidates: Candidates
    ids: NDArray[np.uint32]
    vector_rows: NDArray[np.uint32]


class Reranker:
    """`pair_counts[left, right]` is how often two categories are siblings, with the last column for a lone child."""

    def __init__(
        self,
        matrices: Mapping[str, Matrix],
        pair_counts: NDArray[np.int64],
        lexicon: Lexicon,
        pretrained: Parameters,
        grammar_weight: float,
    ) -> None:
        self.parameters, self.pair_counts, self.lexicon = Parameters(matrices), pair_counts, lexicon
        self.pretrained, self.grammar_weight = pretrained, grammar_weight
        self.dim, self.blocks, self.table_starts = (
            matrices["compose"].shape[1],
            _blocks(pair_counts),
            _table_starts(lexicon),
        )
        if len(matrices["embeddings"]) != self.table_starts[-1] + len(pair_counts) + 1:
            raise ValueError("the embeddings do not fit the lexicon")
        if pretrained.shapes[VECTOR] != (lexicon.table_rows().get(VECTOR, 1), len(matrices.get("project", ()))):
            raise ValueError("the pretrained vectors do not fit the network")
        self.native = RerankerKernel(
            instruction_set(), self.parameters, self.blocks, len(ATTRIBUTES) + 1, grammar_weight
        )

    @classmethod
    def untrained(
        cls,
        design: RerankerArchitecture,
        pair_counts: NDArray[np.int64],
        lexicon: Lexicon,
        vectors: Matrix,
        random: np.random.Generator,
    ) -> Self:
        def draw(rows: int, width: int, bound: float) -> Matrix:
            return random.uniform(-bound, bound, (rows, width)).astype(np.float32)

        dim, hidden, gap = design.dim, padded_width(design.hidden), design.gap
        word_dim, categories = padded_width(max(dim, design.word_dim)), len(pair_counts)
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
            matrices |= {"window": draw(window, gap, (6 / window) ** 0.5), "window.bias": draw(1, gap, 0)}
            matrices |= {
                "roles": draw(gap, GAP_ROLES * hidden, (3 / gap) ** 0.5),
                "lengths": draw(LENGTH_ROWS, hidden, 0),
            }
            matrices |= {"pair_u": draw(blocks, hidden, 0), "category_u": draw(categories, hidden, 0.1 / hidden**0.5)}
        return cls(matrices, pair_counts, lexicon, Parameters({VECTOR: vectors}), design.grammar_weight)

    def copy(self) -> "Reranker":
        return Reranker(*self.__reduce__()[1])

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return Reranker, (
            self.parameters.matrices(),
            self.pair_counts,
            self.lexicon,
            self.pretrained,
            self.grammar_weight,
        )

    def read(self, candidates: Candidates, words: TokenIds, start: int) -> RerankerInput:
        """The sentence whose first word is at `start`."""
        own, inside = words.ids[start : start + candidates.words], slice(GAP_REACH, -GAP_REACH)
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

    @property
    def share_margin(self) -> float:
        """A share this near one half shows no head. The random start alone has a deviation of about 0.02 / dim."""
        return max(0.005, 0.08 / float(self.dim))

    def left_shares(self) -> Matrix:
        """For each block, the left child's share of the two children's weights, by their Frobenius norms."""
        weights = self.parameters["compose"].reshape(-1, 2 * self.dim + 2, self.dim)[:, : 2 * self.dim]
        left, right = np.linalg.norm(weights.reshape(len(weights), 2, -1), axis=2).T
        return np.asarray(left / (left + right))

    def to_state(self) -> State:
        arrays: dict[str, NDArray[Any]] = {"pair_counts": self.pair_counts, "pretrained": self.pretrained[VECTOR]}
        return State(arrays | self.parameters.matrices(), {"grammar_weight": self.grammar_weight})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon, categories: int) -> Self:
        matrices = {name: file.array(name, np.float32, None, None) for name in file.names() if name != "pair_counts"}
        pair_counts = file.array("pair_counts", np.int64, categories, categories + 1)
        pretrained = Parameters({VECTOR: matrices.pop("pretrained")})
        return cls(matrices, pair_counts, lexicon, pretrained, float(file.details["grammar_weight"]))


def _table_starts(lexicon: Lexicon) -> NDArray[np.uint32]:
    """Of each attribute's embeddings, and last of the tags'."""
    return starts_of([lexicon.table_rows()[name] for name in ATTRIBUTES]).astype(np.uint32)


def _blocks(pair_counts: NDArray[np.int64]) -> NDArray[np.uint32]:
    common = pair_counts >= LEAST_PAIRS
    blocks = np.zeros(pair_counts.shape, np.uint32)
    blocks[:, -1] = 1
    blocks[common] = FALLBACKS + np.arange(common.sum())
    return blocks
