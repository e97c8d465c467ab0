"""A co-occurrence matrix with its vocabulary, to look at, save and train on."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._native.cooccurrence import CELL
from fastvec._runtime.hardware import THREADS, thread_count
from fastvec._runtime.keys import Key, plain_keys, require_valid_keys
from fastvec.cooccurrence import counter
from fastvec.cooccurrence.counter import CellCounter, CellStream, Window, add_row_lengths, first_bad_count
from fastvec.corpus.scan import MAX_VOCAB, MEMORY, MIN_COUNT, encode_corpus, min_count_for
from fastvec.corpus.sources import Corpus, ReadOptions, Source
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, State, Storable
from fastvec.training.progress import Progress

SparseMatrix = Any  # SciPy has no type stubs, and is imported only where it is needed.

_BLOCK_CELLS = 1 << 18


class CountingOptions(ReadOptions):
    """The options that say how a corpus's co-occurrences are counted."""

    window: int = counter.WINDOW
    weighting: str = counter.WEIGHTING
    left_only: bool = counter.LEFT_ONLY
    min_count: int | None = MIN_COUNT
    max_vocab: int | None = MAX_VOCAB
    memory: int = MEMORY
    threads: int = THREADS

    def count(self, source: Source, min_count: int, progress: Progress) -> tuple[Vocabulary, CellStream]:
        threads = thread_count(self.threads)
        encoded = encode_corpus(source, min_count, threads, progress, self.memory, self.max_vocab)
        window = Window.checked(self.window, self.weighting, self.left_only)
        return encoded.vocabulary, CellCounter(encoded, window, self.memory, threads).cells(progress)


class Cooccurrences(Storable):
    """A co-occurrence matrix with its words, which `GloVe` and `CountModel` can fit in place of a corpus.

    `matrix[i, j]`, a float64 CSR array, is how often `keys[j]` was seen near `keys[i]`. `Cooccurrences.count` makes one
    from a corpus.

    Args:
        matrix: a square scipy.sparse array of counts.
        keys: the word of each row. The default is the row numbers as strings.
        counts: each word's frequency, by which the words are ranked. The default is the rounded row sums.

    Raises:
        InputError: if the matrix is not square, has a count that is negative or not finite, or does not fit the keys.

    Example:
        >>> from scipy.sparse import csr_array
        >>> fastvec.Cooccurrences(csr_array([[0, 2], [2, 1]]), ["ice", "cold"])
        <Cooccurrences: 2 keys, 3 cells>
    """

    kind: ClassVar[str] = "cooccurrences"

    def __init__(
        self, matrix: SparseMatrix, keys: Iterable[Key] | None = None, counts: ArrayLike | None = None
    ) -> None:
        from scipy import sparse

        if not sparse.issparse(matrix) or matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise InputError("a co-occurrence matrix must be a two-dimensional scipy.sparse array of real numbers")
        words = matrix.shape[0]
        if matrix.shape != (words, words):
            raise InputError(f"a co-occurrence matrix must be square, not {words} x {matrix.shape[1]}")
        self.keys: list[Any] = [str(row) for row in range(words)] if keys is None else plain_keys(keys)
        require_valid_keys(self.keys)
        self.matrix: SparseMatrix = sparse.csr_array(matrix.astype(np.float64, copy=False))
        self.matrix.check_format()
        if not self.matrix.has_canonical_format or not self.matrix.data.all():
            self.matrix = self.matrix.copy()  # Until now it shared the caller's arrays.
            self.matrix.sum_duplicates()
            self.matrix.eliminate_zeros()
        if (bad := first_bad_count(self.matrix.data)) is not None:
            cell = f"({np.searchsorted(self.matrix.indptr, bad, 'right') - 1}, {self.matrix.indices[bad]})"
            raise InputError(f"the count {self.matrix.data[bad]} at {cell} is negative or not finite")
        totals = np.minimum(self.matrix.sum(axis=1), 2.0**62).round() if counts is None else counts
        self.counts: NDArray[np.int64] = np.asarray(totals, np.int64)
        if len(self.keys) != words or self.counts.shape != (words,):
            raise InputError(f"a matrix of {words} rows needs {words} keys and counts")

    @classmethod
    def count(cls, corpus: Corpus, *, progress: bool = True, **options: Any) -> Self:
        """Counts the pairs of words that lie within a window of each other.

        Args:
            corpus: any corpus that `GloVe` takes.
            progress: whether to log to stderr.
            options: those that `GloVe` has for reading and counting, such as `window` and `min_count`. `memory` does
                not bound the finished matrix.

        Returns:
            The matrix, with its words by falling frequency.

        Example:
            >>> counted = fastvec.Cooccurrences.count([["a", "b", "c"]], window=2, min_count=1, progress=False)
            >>> counted.keys, counted.matrix.toarray()[0].tolist()
            (['a', 'b', 'c'], [0.0, 1.0, 0.5])
        """
        counting = CountingOptions(**options)
        vocabulary, cells = counting.count(
            counting.open(corpus), min_count_for(corpus, counting.min_count), Progress(progress)
        )
        return cls(to_sparse(cells, len(vocabulary), len(vocabulary)), vocabulary.words, vocabulary.counts)

    def __repr__(self) -> str:
        return f"<Cooccurrences: {len(self.keys):,} keys, {self.matrix.nnz:,} cells>"

    def to_state(self) -> State:
        arrays = {
            "counts": self.counts,
            "row_starts": self.matrix.indptr.astype(np.int64),
            "columns": self.matrix.indices.astype(np.int32, copy=False),
            "cells": self.matrix.data,
        }
        return State(arrays, keys=self.keys)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        keys = file.keys()
        cells = file.array("cells", np.float64, None)
        columns = file.array("columns", np.int32, len(cells))
        starts = file.array("row_starts", np.int64, len(keys) + 1)
        return cls(_csr(cells, columns, starts, len(keys)), keys, file.array("counts", np.int64, len(keys)))

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.keys, self.counts)

    def _cells(self, ids: NDArray[np.int64]) -> CellStream:
        """The matrix as cells, in which keys[k] has the id ids[k]."""
        for start in range(0, self.matrix.nnz, _BLOCK_CELLS):
            stop = min(start + _BLOCK_CELLS, self.matrix.nnz)
            cells = np.empty(stop - start, CELL)
            cells["row"] = np.repeat(ids, np.diff(np.clip(self.matrix.indptr, start, stop)))
            cells["column"] = ids[self.matrix.indices[start:stop]]
            cells["count"] = self.matrix.data[start:stop]
            yield cells


def as_cooccurrences(source: object, keys: Iterable[Key] | None) -> Cooccurrences | None:
    """What a model was given to fit, checked anew, if it is a matrix and not a corpus."""
    if isinstance(source, Cooccurrences):
        return Cooccurrences(source.matrix, source.keys if keys is None else keys, source.counts)
    if hasattr(source, "tocsr") or keys is not None:
        return Cooccurrences(source, keys)
    return None


def to_sparse(blocks: CellStream, rows: int, columns: int) -> SparseMatrix:
    """Gathers a sorted stream of cells into a CSR array."""
    lengths = np.zeros(rows + 1, np.int64)
    counts, ids = bytearray(), bytearray()  # They grow in place, where joining arrays would double the peak.
    with closing(blocks):
        for cells in blocks:
            add_row_lengths(lengths[1:], cells)
            counts += cells["count"].copy().data
            ids += cells["column"].copy().data
    return _csr(np.frombuffer(counts, np.float64), np.frombuffer(ids, np.int32), np.cumsum(lengths), columns)


def _csr(cells: NDArray[np.float64], ids: NDArray[np.int32], starts: NDArray[np.int64], columns: int) -> SparseMatrix:
    from scipy import sparse

    # SciPy would widen the column ids to match 64-bit offsets.
    offsets = starts.astype(np.int32) if abs(starts).max() < 2**31 else starts
    return sparse.csr_array((cells, ids, offsets), shape=(len(starts) - 1, columns))
