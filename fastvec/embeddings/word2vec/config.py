"""What follows from word2vec's options: the shapes of its weights and its learning rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import keep_rows
from fastvec.embeddings.config import Arrays, EmbeddingConfig, Shapes
from fastvec.embeddings.huffman import pruned_tree
from fastvec.vectors.subwords import NgramRule

DEFAULT_RATES = {"skipgram": 0.03, "cbow": 0.05, "ivlbl": 0.03, "vlbl": 0.05}
CONTRASTIVE = ("vlbl", "ivlbl")


@dataclass(frozen=True)
class Word2VecConfig(EmbeddingConfig):
    """The options of `Word2Vec` that its trainers need."""

    model: str
    window: int
    fixed_window: bool
    epochs: int | None
    negative: int
    negative_power: float
    hs: bool
    sample: float | None
    rate: float | None
    subwords: bool = False
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    one_rate: bool = False  # the original's rule: all rows share a rate, and the input vectors are given as they are

    @property
    def cbow(self) -> bool:
        return self.model in ("cbow", "vlbl")

    @property
    def ngram_rule(self) -> NgramRule:
        return NgramRule(self.min_n, self.max_n, self.buckets)

    @property
    def contrastive(self) -> bool:
        return self.model in CONTRASTIVE

    @property
    def width(self) -> int:
        """The columns of a row in training. A noise-contrastive row ends in a bias; see fv_word2vec."""
        return self.dim + 1 if self.contrastive else self.dim

    @property
    def contexts(self) -> int:
        """The mean number of context words of a position in a long line."""
        return 2 * self.window if self.fixed_window else self.window + 1

    @property
    def first_rate(self) -> float:
        return self.rate or DEFAULT_RATES[self.model]

    def subword_bytes(self, words: int) -> int:
        """About two groups of n-grams for each word, its dual variable, its smoothed vector and its index."""
        return (4 * self.dim * (2 * words + min(2 * words, self.buckets)) + 200 * words) if self.subwords else 0

    def with_words(self, arrays: Arrays, kept: NDArray[np.bool_]) -> Arrays:
        arrays = super().with_words(arrays, kept)
        if self.hs:
            arrays["tree"], nodes = pruned_tree(arrays["tree"], kept)
            arrays["nodes"] = keep_rows(arrays["nodes"], nodes)
        return arrays

    def shapes(self, words: int) -> Shapes:
        shapes: Shapes = {"vectors": (words, self.dim)}
        if self.negative:
            shapes["outputs"] = words, self.width
        if self.hs:
            shapes |= {"nodes": (words - 1, self.dim), "tree": (2 * words - 1,)}
        return shapes
