"""Word dropout: in training a rare word sometimes stands for the unknown one, which so gets a trained embedding."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class WordDropout:
    """An id with a count of n becomes `unknown` with chance strength / (strength + n)."""

    def __init__(self, counts: NDArray[Any], strength: float, unknown: ArrayLike) -> None:
        self._chances = strength / (strength + counts.clip(1))
        self._unknown = np.asarray(unknown, np.uint32)

    def __call__(self, ids: NDArray[np.uint32], draws: NDArray[np.float64]) -> NDArray[np.uint32]:
        """`draws` are uniform from 0 to 1. Give a word's attributes one draw, so that a rare word loses its rare
        affixes too, as an unseen one would."""
        return np.where(draws < self._chances[ids], self._unknown, ids)
