"""The vectors of character n-grams, from which any word gets one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.subwords import ngram_buckets, sum_rows
from fastvec._runtime.arrays import row_blocks, starts_of
from fastvec._runtime.options import integer
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, State
from fastvec.vectors.stores import Matrix, Store, read_store, stored_arrays

LINE_END = "</s>"
MAX_N = 32
MAX_BUCKETS = 2**31 - 1

_USUAL_NGRAMS = 32  # of a word, for the size of a batch


class NgramRule(NamedTuple):
    """The lengths of the n-grams, and the number of buckets that they are hashed into."""

    min_n: int
    max_n: int
    buckets: int

    def buckets_of(
        self, words: Sequence[str], without: str | None = LINE_END
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The bucket of each n-gram, and where each word's start."""
        try:
            return ngram_buckets(words, *self, without)
        except UnicodeEncodeError as error:
            raise InputError(f"a word holds the lone surrogate {error.object[error.start]!r}") from None


@dataclass(eq=False)
class Subwords:
    """A word that has no vector of its own gets the mean of its n-grams' rows.

    Bucket `used[k]` has row `rows[k]`, and any other bucket is zero. Without those, each bucket has a row.
    """

    rule: NgramRule
    matrix: Store
    used: NDArray[np.uint32] | None = None
    rows: NDArray[np.uint32] | None = None

    def compose(self, words: Sequence[str]) -> Matrix:
        composed = np.empty((len(words), self.matrix.shape[1]), np.float32)
        for block in row_blocks(len(words), _USUAL_NGRAMS * self.matrix.shape[1]):
            sums, counts = self.sums(words[block])
            composed[block] = sums * (1 / np.maximum(counts, 1)).astype(np.float32)[:, None]
        return require_finite(composed)

    def sums(self, words: Sequence[str]) -> tuple[Matrix, NDArray[np.int64]]:
        """The sum of the rows of each word's n-grams, and the number of those."""
        buckets, starts = self.rule.buckets_of(words)
        rows = self.rows_of(buckets)
        kept = starts_of(rows >= 0)[starts]
        return summed(self.matrix, rows[rows >= 0], kept, np.ones(len(words), np.float32)), np.diff(starts)

    def rows_of(self, buckets: NDArray[np.uint32]) -> NDArray[np.int64]:
        """-1 for a bucket that has none."""
        if self.used is None or self.rows is None:
            return buckets.astype(np.int64)
        if not len(self.used):
            return np.full(len(buckets), -1)
        places = np.searchsorted(self.used, buckets).clip(max=len(self.used) - 1)
        return np.where(self.used[places] == buckets, self.rows[places].astype(np.int64), -1)

    def to_state(self, dtype: str = "float32") -> State:
        arrays = stored_arrays("subwords", self.matrix, dtype)
        if self.used is not None and self.rows is not None:
            arrays |= {"subword_buckets": self.used, "subword_rows": self.rows}
        return State(arrays, {"subwords": self.rule._asdict()})

    @classmethod
    def from_state(cls, file: ModelFile, dim: int) -> Self | None:
        if not file.has("subwords"):
            return None
        stored = file.details["subwords"]
        lengths = (integer(name, stored[name], 0, MAX_N) for name in ("min_n", "max_n"))
        rule = NgramRule(*lengths, buckets=integer("buckets", stored["buckets"], 1, MAX_BUCKETS))  # type: ignore[misc]
        is_dense = not file.has("subword_buckets")
        matrix = read_store(file, "subwords", rule.buckets if is_dense else None)
        if matrix.shape[1] != dim:
            raise ValueError("subwords has the wrong shape")
        if is_dense:
            return cls(rule, matrix)
        used = file.array("subword_buckets", np.uint32, None)
        rows = file.array("subword_rows", np.uint32, len(used))
        if (used[1:] <= used[:-1]).any() or (len(used) and (used[-1] >= rule.buckets or rows.max() >= len(matrix))):
            raise ValueError("the buckets of the subwords do not fit their rows")
        return cls(rule, matrix, used, rows)


def summed(matrix: Store, rows: NDArray[np.int64], starts: NDArray[np.int64], scales: Matrix) -> Matrix:
    """Result k is scales[k] times the sum of the rows from starts[k] up to starts[k + 1]."""
    if not (isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous):
        distinct, rows = np.unique(rows, return_inverse=True)
        matrix = matrix[distinct]
    return sum_rows(matrix.view(np.uint8), rows, starts, scales)


def require_finite(rows: Matrix) -> Matrix:
    """A mapped file is checked only where it is used."""
    if not np.isfinite(rows).all():
        raise InputError("the file of these vectors is damaged: it holds a number that is not finite")
    return rows
