import numpy as np
from numpy.typing import NDArray

SCORED: np.dtype[np.void]

def keep_best(scores: NDArray[np.float32], first: int, heaps: NDArray[np.void]) -> None:
    """Row q of `scores` rates the rows from `first` on for query q, and row q of `heaps` keeps its best, unsorted."""

def answer(
    scores: NDArray[np.float32],
    first: int,
    groups: NDArray[np.uint32],
    questions: NDArray[np.uint32],
    word_groups: NDArray[np.uint32],
    multiplicative: bool,
    best: NDArray[np.void],
) -> None:
    """Row w of `scores` rates the rows from `first` on, which have these `groups`, against word w. A question is three
    words, and its entry of `best` improves with a row that is in none of their groups."""
