"""Keys with their vectors, usable without the model that trained them."""

import os
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._runtime.arrays import first_non_finite_row
from fastvec._runtime.errors import InputError, UnknownWordError
from fastvec._runtime.keys import index_keys
from fastvec._runtime.modelfile import ModelFile, is_model_file, read_model, write_model
from fastvec._runtime.options import whole
from fastvec._runtime.reading import FilePath, display_name, open_input
from fastvec.vectors.readers import read_vectors
from fastvec.vectors.writers import choose_format, write_vectors

Term = str | NDArray[np.floating]

KEPT_VECTORS = 100_000


class Vectors:
    """`keys[k]` names row k of the float32 `matrix`. Trained keys go by falling frequency."""

    def __init__(self, keys: Iterable[str], matrix: ArrayLike) -> None:
        self.keys = list(keys)
        self.matrix: NDArray[np.float32] = np.ascontiguousarray(matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.keys) or not self.matrix.shape[1]:
            raise InputError(f"{len(self.keys)} keys need a matrix with a row each, not shape {self.matrix.shape}")
        self._rows = index_keys(self.keys)
        self._require_finite()

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __getitem__(self, key: str | list[str]) -> NDArray[np.float32]:
        """A copy of one key's vector, or a matrix for a list of keys."""
        return self.matrix.take(
            [self.index(each) for each in key] if isinstance(key, list) else self.index(key), axis=0
        )

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} keys, dim {self.dim}>"

    def index(self, key: str) -> int:
        """The key's row in `matrix`."""
        if key not in self._rows:
            raise UnknownWordError(key)
        return self._rows[key]

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two keys' vectors."""
        pair = unit_rows(self[[first, second]])
        return float(np.clip(pair[0] @ pair[1], -1, 1))

    def most_similar(
        self,
        positive: Term | Iterable[Term] = (),
        negative: Term | Iterable[Term] = (),
        topn: int = 10,
        *,
        limit: int | None = None,
    ) -> list[tuple[str, float]]:
        """The keys nearest by cosine to the sum of the positive unit vectors minus the negative ones.

        A term is a key or a vector. Keys in the query are never answers. `limit` searches only the first rows.
        """
        topn = whole("topn", topn, 1)
        candidates = self.matrix[: None if limit is None else whole("limit", limit, 1)]
        added, subtracted = _as_list(positive), _as_list(negative)
        if not added and not subtracted:
            raise InputError("most_similar needs at least one positive or negative term")
        terms = unit_rows(np.array([self._vector_of(term) for term in added + subtracted]))
        query = unit_rows(terms[: len(added)].sum(axis=0) - terms[len(added) :].sum(axis=0))
        cosines = np.clip(candidates @ query / _lengths(candidates), -1, 1)

        asked = {self._rows[term] for term in added + subtracted if isinstance(term, str)}
        wanted = min(topn + len(asked), len(cosines))
        best = np.sort(np.argpartition(-cosines, wanted - 1)[:wanted])
        ranked = best[np.argsort(-cosines[best], kind="stable")].tolist()
        return [(self.keys[row], float(cosines[row])) for row in ranked if row not in asked][:topn]

    def analogy(self, a: str, b: str, c: str, topn: int = 10, *, limit: int | None = None) -> list[tuple[str, float]]:
        """Answers "a is to b as c is to what?" with the keys nearest to b - a + c."""
        return self.most_similar([b, c], [a], topn, limit=limit)

    def save(self, path: FilePath, *, format: str | None = None) -> None:
        """Writes the format that the suffix names: .bin, .vec, .txt or .safetensors. `format` overrides it."""
        chosen = choose_format(path, format)
        self._require_finite()
        if chosen == "safetensors":
            write_model(path, "vectors", self.keys, {"vectors": self.matrix})
        else:
            write_vectors(path, self.keys, self.matrix, chosen)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads word2vec text or binary, GloVe text or a model file. The content decides which it is."""
        with open_input(path) as stream:
            start = stream.read(9)
            if not is_model_file(start):
                return cls(*read_vectors(display_name(path), start, stream))
        if not os.path.isfile(path):
            raise InputError(f"{display_name(path)} is a model file, which cannot be read from a pipe")
        with read_model(path) as file:
            if not file.has("vectors"):
                raise InputError(f"{path} holds {file.kind}, not vectors; open it with fastvec.load")
            return cls._restore(file)

    @classmethod
    def _restore(cls, file: ModelFile) -> Self:
        keys = file.keys()
        return cls(keys, file.array("vectors", np.float32, len(keys), None))

    def _vector_of(self, term: Term) -> NDArray[np.float32]:
        if not isinstance(term, np.ndarray):
            return self.matrix[self.index(term), :]
        if term.shape != (self.dim,) or not np.isfinite(term).all():
            raise InputError(f"a vector in a query must hold {self.dim} finite numbers")
        return term.astype(np.float32)

    def _require_finite(self) -> None:
        if (row := first_non_finite_row(self.matrix)) is not None:
            raise InputError(f"the vector of {self.keys[row]!r} holds a number that is not finite")


def unit_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scales the last axis to length 1. A zero vector stays zero, and so has cosine 0 with everything."""
    return rows / _lengths(rows)[..., None]


def centred_directions(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unit rows without the direction that all share, as a network's inputs should be."""
    directions = unit_rows(rows)
    return unit_rows(directions - directions.mean(axis=0))


def as_vectors(given: Vectors | FilePath) -> Vectors:
    return given if isinstance(given, Vectors) else Vectors.load(given)


def kept_keys(vectors: Vectors, forms: Iterable[str], source: str) -> list[str]:
    """The keys whose vectors a model carries: the first ones, and those of its training data in either case."""
    found = [key for form in dict.fromkeys(forms) for key in (form, form.lower()) if key in vectors]
    if not found:
        raise InputError(f"the vectors hold no word of {source}")
    return list(dict.fromkeys([*vectors.keys[:KEPT_VECTORS], *found]))


def _lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.einsum("...d,...d->...", rows, rows))
    return np.where(lengths > 0, lengths, np.float32(1))


def _as_list(terms: Term | Iterable[Term]) -> list[Term]:
    if isinstance(terms, str) or (isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in "UO"):
        return [terms]
    return list(terms)
