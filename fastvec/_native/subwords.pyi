from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

MAX_CHARACTERS: int  # of a word, from which n-grams are taken

def ngram_buckets(
    words: Iterable[str], min_n: int, max_n: int, buckets: int, without: str | None = None
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The bucket of each n-gram in fastText's order, and where each word's start. The word `without` has none."""

def hash_bytes(ngram: bytes) -> int: ...
def sum_rows(
    matrix: NDArray[np.uint8], rows: NDArray[np.int64], starts: NDArray[np.int64], scales: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Result k is scales[k] times the sum of rows[starts[k]:starts[k + 1]]. `matrix` is the bytes of float32 rows."""

@final
class Regression:
    """The arrays of fv_regression. `ngrams` and `duals` start as zeros."""

    def __init__(
        self,
        vectors: NDArray[np.float32],
        ridges: NDArray[np.float32],
        ngrams: NDArray[np.float32],
        duals: NDArray[np.float32],
        starts: NDArray[np.int64],
        rows: NDArray[np.uint32],
        weights: NDArray[np.float32],
    ) -> None: ...
    def steps(self, words: NDArray[np.uint32]) -> None: ...

def read_dictionary(content: NDArray[np.uint8], entries: int) -> tuple[NDArray[np.uint8], int] | None:
    """The words of fastText's entries, each before a NUL, and the bytes that the entries take. None if they are cut."""
