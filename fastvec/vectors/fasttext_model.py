"""What a fastText model holds, and the vectors of its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec.vectors.stores import LazyMatrix, Matrix, Store
from fastvec.vectors.subwords import LINE_END, NgramRule, Subwords, require_finite, summed

LOSSES = {"hs": 1, "ns": 2, "softmax": 3, "ova": 4}
MODELS = {"cbow": 1, "skipgram": 2, "supervised": 3}


class FastTextOptions(NamedTuple):
    """In the order of the file."""

    dim: int
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negative: int = 5
    word_ngrams: int = 1
    loss: int = LOSSES["ns"]
    model: int = MODELS["skipgram"]
    buckets: int = 0
    min_n: int = 0
    max_n: int = 0
    rate_update: int = 100
    sample: float = 1e-4


@dataclass(eq=False)
class FastTextModel:
    """The inputs have a row for each word, and then for each bucket or, if it is pruned, for each of `kept_buckets`."""

    options: FastTextOptions
    words: list[str]
    labels: list[str]
    counts: NDArray[np.int64]  # of the words, and then of the labels
    tokens: int
    inputs: Store
    outputs: Store
    kept_buckets: NDArray[np.uint32] | None = None
    is_old: bool = False  # The first releases gave </s> n-grams too.

    @classmethod
    def of_vectors(cls, keys: list[str], matrix: Store, subwords: Subwords | None) -> Self:
        """The counts only keep the order of the keys, and the outputs are zero. No lookup uses either."""
        words, dim = matrix.shape
        options = FastTextOptions(dim, **subwords.rule._asdict()) if subwords else FastTextOptions(dim)
        counts = 100 * words // np.arange(1, words + 1)
        inputs = _InputRows(keys, matrix, subwords) if subwords else matrix
        return cls(options, keys, [], counts, int(counts.sum()), inputs, np.broadcast_to(np.float32(0), (words, dim)))

    @property
    def is_supervised(self) -> bool:
        return self.options.model == MODELS["supervised"]

    @property
    def rule(self) -> NgramRule | None:
        options = self.options
        return NgramRule(options.min_n, options.max_n, options.buckets) if options.buckets and options.max_n else None

    def ngram_rows(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The input row of each n-gram, or -1 if it was pruned, and where each word's start."""
        if self.rule is None:
            return np.empty(0, np.int64), np.zeros(len(words) + 1, np.int64)
        buckets, starts = self.rule.buckets_of(words, None if self.is_old else LINE_END)
        rows = self._buckets.rows_of(buckets)
        return np.where(rows < 0, -1, rows + len(self.words)), starts

    def vectors_of(self, words: Sequence[str], own_rows: NDArray[np.int64]) -> Matrix:
        """The mean of each word's n-grams' rows and its own, which is -1 for an unknown word."""
        rows, starts = self.ngram_rows(words)
        rows = np.insert(rows, starts[:-1], own_rows)
        starts = starts_of(rows >= 0)[starts + np.arange(len(starts))]
        scales = (1 / np.maximum(np.diff(starts), 1)).astype(np.float32)
        return require_finite(summed(self.inputs, rows[rows >= 0], starts, scales))

    @cached_property
    def _buckets(self) -> Subwords:
        assert self.rule
        if self.kept_buckets is None:
            return Subwords(self.rule, self.inputs)
        order = np.argsort(self.kept_buckets).astype(np.uint32)
        return Subwords(self.rule, self.inputs, self.kept_buckets[order], order)


class ComposedMatrix(LazyMatrix):
    """The vectors of a model's first words."""

    def __init__(self, model: FastTextModel, words: int) -> None:
        self._model = model
        self._words = words
        self._searched = np.empty((0, model.options.dim), np.float32)

    @property
    def shape(self) -> tuple[int, int]:
        return self._words, self._model.options.dim

    def first(self, count: int | None) -> Matrix:
        """Composing takes some twenty times as long as a search, so the rows are kept for the next."""
        if len(self._searched) < len(range(len(self))[:count]):
            self._searched = super().expanded(count)
        return self._searched[:count]

    def expanded(self, count: int | None = None) -> Matrix:
        return self.first(count)

    def _take(self, rows: NDArray[np.int64]) -> Matrix:
        if self._model.rule is None:
            return require_finite(self._model.inputs[rows])
        return self._model.vectors_of([self._model.words[row] for row in rows.tolist()], rows)


@dataclass(eq=False)
class _InputRows(LazyMatrix):
    """A word's own row is the one whose mean with its n-grams' rows is its vector."""

    keys: list[str]
    vectors: Store
    subwords: Subwords

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.keys) + self.subwords.rule.buckets, self.vectors.shape[1]

    def first(self, count: int | None) -> Matrix:
        return self.expanded(count)

    def _take(self, rows: NDArray[np.int64]) -> Matrix:
        found = np.zeros((len(rows), self.shape[1]), np.float32)
        is_word = rows < len(self.keys)
        sums, counts = self.subwords.sums([self.keys[row] for row in rows[is_word].tolist()])
        found[is_word] = self.vectors[rows[is_word]] * (counts[:, None] + 1.0) - sums
        stored = self.subwords.rows_of((rows[~is_word] - len(self.keys)).astype(np.uint32))
        found[np.flatnonzero(~is_word)[stored >= 0]] = self.subwords.matrix[stored[stored >= 0]]
        return found
