"""What follows from GloVe's options: the shapes of its parameters, and the vectors that it makes of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import padded_width
from fastvec.cooccurrence.counter import Window
from fastvec.embeddings.config import Arrays, EmbeddingConfig, Shapes

# As in the original's binary files: a row for each word and then for each context, with the bias last.
GloVeParameters = NDArray[np.float32]

_COMBINATIONS: dict[str, Callable[[GloVeParameters, GloVeParameters], GloVeParameters]] = {
    "sum": np.add,
    "word": lambda words, contexts: words.copy(),
    "context": lambda words, contexts: contexts.copy(),
    "joined": lambda words, contexts: np.hstack([words, contexts]),
}


def combined_vectors(parameters: GloVeParameters, combine: str) -> NDArray[np.float32]:
    return _COMBINATIONS[combine](*np.split(parameters[:, :-1], 2))


@dataclass(frozen=True)
class GloVeConfig(EmbeddingConfig):
    """The options of `GloVe` that its trainers need."""

    window: int
    weighting: str
    left_only: bool
    epochs: int
    x_max: float
    alpha: float
    rate: float
    clip: float
    combine: str

    @property
    def vector_dim(self) -> int:
        return 2 * self.dim if self.combine == "joined" else self.dim

    def counting_window(self) -> Window:
        return Window.checked(self.window, self.weighting, self.left_only)

    def shapes(self, words: int) -> Shapes:
        return dict.fromkeys(("parameters", "sums"), (2 * words, self.dim + 1))

    def word_vectors(self, arrays: Arrays) -> NDArray[np.float32]:
        return combined_vectors(arrays["parameters"], self.combine)

    def word_bytes(self) -> int:
        return 16 * padded_width(self.dim)
