"""What a model tells its trainer, and the sampling options that several models share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import keep_rows, padded_width
from fastvec._runtime.options import floats, integers, option, positive_floats
from fastvec.corpus.vocabulary import Vocabulary

Arrays = dict[str, NDArray[Any]]
Shapes = dict[str, tuple[int, ...]]

NEGATIVE = option(5, integers(0, 1000), "negative samples for each prediction")
NEGATIVE_POWER = option(0.75, floats(-4, 4), "negatives are drawn by their counts to this power; 0 is uniform")
SAMPLE = option(
    None,
    positive_floats(zero=True, below=1),
    "subsampling threshold: words above this share of the corpus are thinned out; 0 keeps all",
    "2e-4, or 0.2 / V for V < 1,000 words",
)


@dataclass(frozen=True)
class EmbeddingConfig:
    """A copy of the options that a trainer needs, under their own names, and what follows from them."""

    dim: int
    seed: int

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """`options` are a model's attributes, as from `vars`."""
        return cls(**{field.name: options[field.name] for field in fields(cls) if field.name in options})

    @property
    def vector_dim(self) -> int:
        return self.dim

    def shapes(self, words: int) -> Shapes:
        """The arrays of a trained model, by their names in its file."""
        return {"vectors": (words, self.dim)}

    def word_vectors(self, arrays: Arrays) -> NDArray[np.float32]:
        return arrays["vectors"]

    def with_words(self, arrays: Arrays, kept: NDArray[np.bool_]) -> Arrays:
        """The arrays of the `kept` words alone, in the same memory. A matrix has one or more rows for each word."""
        shapes = self.shapes(len(kept))
        by_word = (name for name, shape in shapes.items() if len(shape) == 2 and shape[0] % len(kept) == 0)
        return arrays | {name: keep_rows(arrays[name], np.resize(kept, shapes[name][0])) for name in by_word}

    def word_bytes(self) -> int:
        """The memory that one word's weights take in training."""
        return sum(4 * padded_width(shape[1]) for shape in self.shapes(2).values() if len(shape) == 2)


def default_sample(vocabulary: Vocabulary) -> float:
    """It spares a small vocabulary, whose words are all common."""
    return 2e-4 * max(1000 / len(vocabulary), 1)
