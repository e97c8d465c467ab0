"""A co-occurrence matrix with its vocabulary, to look at, save and train on."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._native.cooccurrence import CELL
from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.keys import Key, index_keys, plain_keys
from fastvec.cooccurrence.counter import CellCounter, CellStream, Window, add_row_lengths, first_bad_count
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import Corpus, ReadOptions
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, write_model
from fastvec.io.read import FilePath
from fastvec.training.progress import Progress

SparseMatrix = Any  # SciPy has no type stubs, and is imported only where it is needed

_BLOCK_CELLS = 1 << 18


class Cooccurrences:
    """`matrix[i, j]`, a float64 CSR array, is how often `keys[j]` was seen near `keys[i]`.

    Make one with `Cooccurrences.count`, or from a square sparse matrix of your own. Keys default to the row numbers
    as strings, and `counts`, which ranks the words by frequency, to the rounded row sums.
    """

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
        index_keys(self.keys)
        self.matrix: SparseMatrix = sparse.csr_array(matrix.astype(np.float64, copy=False))
        self.matrix.check_format()
        if not self.matrix.has_canonical_format or not self.matrix.data.all():
            self.matrix = self.matrix.copy()  # until now it shared the caller's arrays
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
    def count(
        cls,
        corpus: Corpus,
        *,
        window: int = 10,
        weighting: str = "harmonic",
        left_only: bool = False,
        min_count: int = 5,
        max_vocab: int | None = None,
        memory: int | str = options.DEFAULT_MEMORY,
        threads: int = -1,
        encoding: str = "utf-8",
        errors: str = "strict",
        lowercase: bool = False,
        tokenize: bool = False,
        text_field: str | None = None,
        progress: bool = True,
    ) -> Self:
        """Counts a corpus, with the options of `GloVe`. `memory` bounds the counting, not the finished matrix."""
        reach, budget = Window.checked(window, weighting, left_only), options.size("memory", memory)
        workers, display = thread_count(threads), Progress(progress)
        source = ReadOptions(encoding, errors, lowercase, tokenize, text_field).open(corpus)
        encoded = encode_corpus(source, min_count, workers, display, budget, max_vocab)
        words = len(encoded.vocabulary)
        matrix = to_sparse(CellCounter(encoded, reach, budget, workers).cells(display), words, words)
        return cls(matrix, encoded.vocabulary.words, encoded.vocabulary.counts)

    def __repr__(self) -> str:
        return f"<Cooccurrences: {len(self.keys):,} keys, {self.matrix.nnz:,} cells>"

    def save(self, path: FilePath) -> None:
        """Writes a safetensors file, for `fastvec.load`."""
        arrays = {
            "counts": self.counts,
            "row_starts": self.matrix.indptr.astype(np.int64),
            "columns": self.matrix.indices.astype(np.int32, copy=False),
            "cells": self.matrix.data,
        }
        write_model(path, "cooccurrences", self.keys, arrays)

    @classmethod
    def _restore(cls, file: ModelFile) -> Self:
        keys, cells = file.keys(), file.array("cells", np.float64, None)
        columns, starts = file.array("columns", np.int32, len(cells)), file.array("row_starts", np.int64, len(keys) + 1)
        return cls(_csr(cells, columns, starts, len(keys)), keys, file.array("counts", np.int64, len(keys)))

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.keys, self.counts)

    def _cells(self, ids: NDArray[np.int64]) -> CellStream:
        """With the id ids[k] for keys[k]."""
        for start in range(0, self.matrix.nnz, _BLOCK_CELLS):
            stop = min(start + _BLOCK_CELLS, self.matrix.nnz)
            cells = np.empty(stop - start, CELL)
            cells["row"] = np.repeat(ids, np.diff(np.clip(self.matrix.indptr, start, stop)))
            cells["column"], cells["count"] = ids[self.matrix.indices[start:stop]], self.matrix.data[start:stop]
            yield cells


def as_cooccurrences(source: object, keys: Iterable[Key] | None) -> Cooccurrences | None:
    """What a model was given to fit, checked anew, if it is a matrix and not a corpus."""
    if isinstance(source, Cooccurrences):
        return Cooccurrences(source.matrix, source.keys if keys is None else keys, source.counts)
    if hasattr(source, "tocsr") or keys is not None:
        return Cooccurrences(source, keys)
    return None


def to_sparse(blocks: CellStream, rows: int, columns: int) -> SparseMatrix:
    lengths = np.zeros(rows + 1, np.int64)
    counts, ids = bytearray(), bytearray()  # they grow in place, where joining arrays would double the peak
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
