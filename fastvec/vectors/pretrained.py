"""What models do with the vectors that they are given."""

import os
from collections.abc import Iterable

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
    if not isinstance(given, Vectors | str | os.PathLike):
        raise OptionError("vectors", f"must be Vectors or their file, not {type(given).__name__}")
    return given if isinstance(given, Vectors) else Vectors.load(given)


def as_vectors(given: Vectors | FilePath) -> Vectors:
    """With keys that are text."""
    return load_vectors(given).with_string_keys()


def find_row(vectors: Vectors, word: str) -> int | None:
    """The row of the first of the word's `spellings` that has one."""
    if (row := vectors._rows.get(word)) is not None:
        return row
    return next((vectors._rows[key] for key in spellings(word) if key in vectors), None)


def kept_keys(vectors: Vectors, forms: Iterable[str], source: str) -> list[str]:
    """The keys whose vectors a model carries: the first ones, and those of its training data in either case."""
    found = [key for form in dict.fromkeys(forms) for key in spellings(form) if key in vectors]
    if not found:
        raise InputError(f"the vectors hold no word of {source}")
    return list(dict.fromkeys([*vectors.keys[:KEPT_VECTORS], *found]))


def unit_table(vectors: Vectors, keys: list[str], blank_rows: int) -> NDArray[np.float32]:
    """The vectors of these keys as a network's inputs, after some rows of zeros."""
    if vectors.dim > MAX_WIDTH:
        raise InputError(f"the vectors have {vectors.dim:,} numbers each, past the limit of {MAX_WIDTH:,}")
    return np.concatenate([np.zeros((blank_rows, vectors.dim), np.float32), centred_directions(vectors[keys])])


def fitted_rows(vectors: Vectors, keys: list[str], dim: int, deviation: float) -> NDArray[np.float32]:
    """For a table to start from. Vectors wider than it are cut down to their principal components."""
    matrix = centred_directions(vectors[keys])
    if vectors.dim > dim:
        matrix = matrix @ np.linalg.svd(matrix, full_matrices=False)[2][:dim].T
    return np.asarray(matrix * (deviation / (matrix.std() or 1)), np.float32)
