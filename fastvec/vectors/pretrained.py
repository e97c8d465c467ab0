"""What models do with the vectors that they are given."""

import os
from collections.abc import Callable, Container, Iterable, Mapping
from copy import copy

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import MAX_WIDTH
from fastvec.errors import InputError, OptionError
from fastvec.io.read import FilePath
from fastvec.vectors.search import centred_directions
from fastvec.vectors.spelling import spellings
from fastvec.vectors.vectors import Vectors

KEPT_VECTORS = 100_000


def load_vectors(given: Vectors | FilePath) -> Vectors:
    """A trained model stands for its vectors."""
    vectors: object = given.vectors if isinstance(getattr(type(given), "vectors", None), property) else given  # type: ignore[union-attr]
    if not isinstance(vectors, Vectors | str | os.PathLike):
        raise OptionError("vectors", f"must be Vectors or their file, not {type(given).__name__}")
    return vectors if isinstance(vectors, Vectors) else Vectors.load(vectors)


def as_vectors(given: Vectors | FilePath) -> Vectors:
    """The given vectors or those of a file, with keys that are text. A model tries its own spellings of a word."""
    vectors = copy(load_vectors(given).with_string_keys())
    vectors.lowercase = vectors.tokenize = False
    return vectors


def find_key(keys: Container[str], *words: str, spell: Callable[[str], Iterable[str]] = spellings) -> str | None:
    """The key that stands for a word: the first of its spellings among the keys. Further words are fallbacks.

    A model whose file carries vectors names its own `spell`, since it must go on finding what it was trained with.
    """
    for word in words:
        for key in spell(word):
            if key in keys:
                return key
    return None


def find_row(vectors: Vectors, word: str) -> int | None:
    """The row of the word's key, if it has one."""
    key = word if word in vectors else find_key(vectors, word)
    return None if key is None else vectors.index(key)


def kept_keys(vectors: Vectors, forms: Iterable[str], source: str) -> list[str]:
    """The keys whose vectors a model carries: the first ones, and those of its training data in either case."""
    found = [key for form in dict.fromkeys(forms) for key in spellings(form) if key in vectors]
    if not found:
        raise InputError(f"the vectors hold no word of {source}")
    return list(dict.fromkeys([*vectors.keys[:KEPT_VECTORS], *found]))


def frozen_table(
    vectors: Vectors | None, forms: Iterable[str], source: str, blank_rows: int
) -> tuple[list[str] | None, NDArray[np.float32]]:
    """The `kept_keys`, and their vectors as a network's input: centred, at unit length and after some rows of zeros.

    With no vectors there are no keys, and the table has one row and no columns.
    """
    if vectors is None:
        return None, np.zeros((1, 0), np.float32)
    if vectors.dim > MAX_WIDTH:
        raise InputError(f"the vectors have {vectors.dim:,} dimensions, past the limit of {MAX_WIDTH:,}")
    keys = kept_keys(vectors, forms, source)
    return keys, np.concatenate([np.zeros((blank_rows, vectors.dim), np.float32), centred_directions(vectors[keys])])


def initialize_rows(
    table: NDArray[np.float32], keys: Mapping[int, str], vectors: Vectors, deviation: float, source: str
) -> None:
    """Starts each of these rows from its key's vector. Wider vectors are cut down to their principal components."""
    if not keys:
        raise InputError(f"the vectors hold no word of {source}")
    matrix = centred_directions(vectors[list(keys.values())])
    if vectors.dim > table.shape[1]:
        matrix = matrix @ np.linalg.svd(matrix, full_matrices=False)[2][: table.shape[1]].T
    table[list(keys), : matrix.shape[1]] = matrix * (deviation / (matrix.std() or 1))
