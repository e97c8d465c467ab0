"""Keys with their vectors, usable without the model that trained them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._runtime.arrays import first_non_finite_row
from fastvec._runtime.keys import Key, RepeatedKeyError, are_ids, index_keys, plain_keys
from fastvec._runtime.options import integer
from fastvec.errors import InputError, UnknownWordError, excerpt, needs_package
from fastvec.io.modelfile import ModelFile, State, Storable, is_model_file, read_model
from fastvec.io.read import FilePath, display_name, open_input
from fastvec.io.urls import is_url, local_path
from fastvec.training.resources import require_memory
from fastvec.vectors.kmeans import MAX_CLASSES, k_means
from fastvec.vectors.readers import read_vectors, without_repeats
from fastvec.vectors.search import Matrix, cosine_blocks, highest, nearest, unit_rows
from fastvec.vectors.spelling import close_spellings
from fastvec.vectors.writers import check_vector_output, choose_format, write_projector, write_vectors

Term = Key | NDArray[np.floating]
Terms = Term | Iterable[Term | tuple[Term, float]]
Neighbours = list[tuple[Any, float]]

_SPELLED_ID = re.compile(r"-?[0-9]{1,19}")
_MARKERS = ("</s>", "<unk>")  # word2vec.c and GloVe add these rows to every file
_IN_ID_ORDER = "for only the rows that exist, in id order, use vectors[sorted(vectors, key=int)]"


class Vectors(Storable):
    """`keys[k]` names row k of the float32 `matrix`. Trained keys go by falling frequency.

    Keys are strings, or integer ids. An integer is always a key, and never a row number.
    """

    kind: ClassVar[str] = "vectors"

    def __init__(self, keys: Iterable[Key], matrix: ArrayLike) -> None:
        self.keys = plain_keys(keys)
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

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __getitem__(self, key: Key | list[Any] | NDArray[Any]) -> NDArray[np.float32]:
        """A copy of one key's vector, or a matrix for a list of keys."""
        return self.matrix.take(
            [self.index(each) for each in key] if isinstance(key, list | np.ndarray) else self.index(key), axis=0
        )

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} keys, dim {self.dim}>"

    def index(self, key: Key) -> int:
        """The key's row in `matrix`."""
        if key not in self._rows:
            raise UnknownWordError(key, partial(close_spellings, key, self._rows))
        return self._rows[key]

    def by_id(self, rows: int | None = None, *, fill: float = 0.0) -> Matrix:
        """A matrix whose row i is the vector of the id i, or is `fill` if that id has none.

        By default it ends with the highest id. Keys that spell out integers, as in a vector file, count as ids.
        """
        ids, kept = self._ids()
        if min(ids) < 0:
            raise InputError(f"by_id needs ids from 0 up, not {min(ids)}; {_IN_ID_ORDER}")
        height = integer("rows", max(ids) + 1 if rows is None else rows, max(ids) + 1, 2**63)
        require_memory(4 * height * self.dim, f"a matrix of {height:,} rows", _IN_ID_ORDER)
        matrix = np.full((height, self.dim), fill, np.float32)
        matrix[ids] = self.matrix[kept]
        return matrix

    def similarity(self, first: Terms, second: Terms) -> float:
        """The cosine between two terms, or between the sums of two lists of unit terms."""
        return float(np.clip(self._query(self._weighted(first)) @ self._query(self._weighted(second)), -1, 1))

    def cosines(self, positive: Terms, negative: Terms = ()) -> Matrix:
        """The cosine of every row with the query of `most_similar`."""
        return self._cosines(self._query(self._weighted(positive, negative))[None], None)[0]  # type: ignore[no-any-return]

    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int = 10,
        *,
        limit: int | None = None,
        multiplicative: bool = False,
    ) -> Neighbours:
        """The keys nearest by cosine to the sum of the positive unit vectors minus the negative ones.

        A term is a key or a vector, and in a list may be paired with a weight. Keys in the query are never answers.
        `limit` searches only the first rows. With `multiplicative`, each cosine becomes (1 + cosine) / 2, and a row
        scores the product of those with the positive terms over that with the negative ones.
        """
        topn, terms = integer("topn", topn, 1), self._weighted(positive, negative)
        asked = {self.index(term) for term, _ in terms if _is_key(term)}
        if multiplicative:
            units, weights = self._units(terms)
            factors = ((1 + self._cosines(units, limit)) / 2) ** np.abs(weights)[:, None]
            best = highest(
                factors[weights > 0].prod(axis=0) / (factors[weights < 0].prod(axis=0) + 1e-6), topn + len(asked)
            )
        else:
            query = self._query(terms)
            if not query.any():
                raise InputError("the query adds up to a vector of zeros, which has no neighbours")
            best = highest(self._cosines(query[None], limit)[0], topn + len(asked))
        return [(self.keys[row], score) for score, row in best.tolist() if row not in asked][:topn]

    def neighbours(self, terms: Iterable[Term], topn: int = 10, *, limit: int | None = None) -> list[Neighbours]:
        """`most_similar` for each key or row of a matrix, many times faster than one by one."""
        topn, listed = integer("topn", topn, 1), [terms] if _is_key(terms) else list(terms)
        if not listed:
            return []
        best = nearest(self._units([(term, 1) for term in listed])[0], self._first_rows(limit), topn + 1)
        best["score"] = best["score"].clip(-1, 1)
        own = [self._rows[term] if _is_key(term) else None for term in listed]
        rows = zip(own, best.tolist(), strict=True)
        return [[(self.keys[row], score) for score, row in found if row != asked][:topn] for asked, found in rows]

    def analogy(
        self, a: Key, b: Key, c: Key, topn: int = 10, *, limit: int | None = None, multiplicative: bool = False
    ) -> Neighbours:
        """Answers "a is to b as c is to what?" with the keys nearest to b - a + c."""
        return self.most_similar([b, c], [a], topn, limit=limit, multiplicative=multiplicative)

    def odd_one_out(self, keys: Iterable[Key]) -> Any:
        """The key least like the mean of them all."""
        listed = list(keys)
        if isinstance(keys, str) or len(set(listed)) < 3:
            raise InputError("the odd one out needs a list of three or more different words")
        units = unit_rows(self[listed])
        return listed[int((units @ units.sum(axis=0)).argmin())]

    def clusters(self, count: int, *, limit: int | None = None, seed: int = 1) -> dict[Any, int]:
        """Each key's class, from 0, by k-means on the unit vectors."""
        matrix = self._first_rows(limit)
        count = integer("count", count, 1, min(len(matrix), MAX_CLASSES))
        classes = k_means(matrix, count, np.random.default_rng(integer("seed", seed, 0)))
        return dict(zip(self.keys, classes.tolist(), strict=False))

    def save(self, path: FilePath, *, format: str | None = None) -> None:
        """Writes the format that the suffix names: .bin, .vec, .txt, .tsv or .safetensors. `format` overrides it.

        Only .safetensors keeps ids as integers. The other formats have none, and spell them out.
        """
        chosen = choose_format(path, format)
        self._require_finite()
        if chosen == "safetensors":
            super().save(path)
        elif chosen == "projector":
            write_projector(path, self.with_string_keys().keys, self.matrix)
        else:
            write_vectors(path, self.with_string_keys().keys, self.matrix, chosen)

    @staticmethod
    def check_output(path: FilePath, *, format: str | None = None, inputs: Sequence[FilePath] = ()) -> str:
        """Fails now, before any long work, if `save` would fail or would replace one of the `inputs`."""
        return check_vector_output(path, format, inputs)

    @classmethod
    def load(cls, path: FilePath, *, limit: int | None = None) -> Self:
        """Reads word2vec text or binary, GloVe text, fastText's .vec, the projector's .tsv or a model file. The content
        decides which it is.

        `limit` reads only the first rows. A model file is mapped, so processes share it until they change `matrix`.
        """
        name, limit = display_name(path), None if limit is None else integer("limit", limit, 1)
        with open_input(path) as stream:
            start = stream.read(9)
            rows = None if is_model_file(start) else read_vectors(path, start, stream, limit)
        if rows is not None:
            try:
                return cls._of_finite(*rows)
            except RepeatedKeyError:
                return cls._of_finite(*without_repeats(name, rows))
        if not (is_url(path) or os.path.isfile(local_path(path))):
            raise InputError(f"{name} is a model file, which cannot be read from a pipe")
        with read_model(path) as file:
            if file.kind == "checkpoint":
                raise InputError(f"{name} is the checkpoint of a run, not vectors; finish the run with --resume")
            if not file.has("vectors"):
                raise InputError(f"{name} holds {file.kind}, not vectors; open it with fastvec.load")
            return cls.from_state(file, limit)

    @classmethod
    def from_gensim(cls, keyed_vectors: Any, *, ids: bool = False) -> Self:
        """A copy of gensim's `KeyedVectors`, or of a model's. Integer keys become strings, unless `ids` keeps them."""
        source = getattr(keyed_vectors, "wv", keyed_vectors)
        if not hasattr(source, "index_to_key"):
            raise InputError(f"expected the KeyedVectors of gensim 4, not {type(source).__name__}")
        rows = [row for row, key in enumerate(source.index_to_key) if key is not None]  # None marks spare room
        keys = (source.index_to_key[row] for row in rows)
        return cls(keys if ids else map(str, keys), source.vectors[rows])

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`."""
        with needs_package("gensim", "gensim"):
            from gensim.models import KeyedVectors
        converted = KeyedVectors(self.dim)
        converted.index_to_key, converted.key_to_index = list(self.keys), dict(self._rows)
        converted.vectors, converted.next_index = self.matrix.copy(), len(self)
        return converted

    @classmethod
    def _of_finite(cls, keys: list[str], matrix: Matrix) -> Self:
        """Spares a second pass over numbers that were checked as they were read."""
        vectors = cls.__new__(cls)
        vectors.keys, vectors.matrix, vectors._rows = keys, matrix, index_keys(keys)
        return vectors

    def to_state(self) -> State:
        return State({"vectors": self.matrix}, keys=self.keys)

    @classmethod
    def from_state(cls, file: ModelFile, limit: int | None = None) -> Self:
        keys = file.keys()
        return cls(keys[:limit], file.mapped_matrix("vectors", len(keys))[:limit])

    def with_string_keys(self) -> "Vectors":
        """With ids as strings, for whatever meets keys in text."""
        return self._of_finite(list(map(str, self.keys)), self.matrix) if are_ids(self.keys) else self

    def _ids(self) -> tuple[list[int], slice | list[int]]:
        """The keys as integers, and the rows that have one."""
        if are_ids(self.keys):
            return self.keys, slice(None)
        rows: dict[int, int] = {}
        for row, key in enumerate(self.keys):
            if key in _MARKERS:
                continue
            if not _SPELLED_ID.fullmatch(key):
                raise InputError(f"by_id needs keys that are integers from 0 up, not {excerpt(key)}")
            if (earlier := rows.setdefault(int(key), row)) != row:
                raise InputError(f"the keys {self.keys[earlier]!r} and {key!r} spell the same id")
        if not rows:
            raise InputError("by_id needs keys that are integers from 0 up, and there are none")
        return list(rows), slice(None) if len(rows) == len(self) else list(rows.values())

    def _first_rows(self, limit: int | None) -> Matrix:
        return self.matrix[: None if limit is None else integer("limit", limit, 1)]

    def _cosines(self, queries: Matrix, limit: int | None) -> Matrix:
        blocks = [scores for _, scores in cosine_blocks(queries, self._first_rows(limit))]
        return np.hstack([np.empty((len(queries), 0), np.float32), *blocks]).clip(-1, 1)

    def _query(self, terms: Sequence[tuple[Term, float]]) -> Matrix:
        units, weights = self._units(terms)
        return unit_rows((units * weights[:, None]).sum(axis=0))

    def _units(self, terms: Sequence[tuple[Term, float]]) -> tuple[Matrix, Matrix]:
        if not terms:
            raise InputError("a query needs at least one positive or negative term")
        weights = np.array([weight for _, weight in terms], np.float32)
        if not np.isfinite(weights).all():
            raise InputError("a term's weight must be finite")
        return unit_rows(np.array([self._vector_of(term) for term, _ in terms])), weights

    def _vector_of(self, term: Term) -> Matrix:
        if not isinstance(term, np.ndarray | list | tuple):
            return self.matrix[self.index(term), :]
        vector = np.asarray(term)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "iuf" or not np.isfinite(vector).all():
            raise InputError(f"a vector in a query must hold {self.dim} finite numbers")
        return vector.astype(np.float32)

    def _require_finite(self) -> None:
        if (row := first_non_finite_row(self.matrix)) is not None:
            raise InputError(f"row {row + 1}: the vector of {self.keys[row]!r} holds a number that is not finite")

    def _weighted(self, positive: Terms, negative: Terms = ()) -> list[tuple[Term, float]]:
        """Where keys are ids, integers are keys: an array of them is no vector, and one may have a weight."""
        kinds, numbers = ("UOiu", (float, np.floating)) if are_ids(self.keys) else ("UO", (Real,))
        weighted: list[tuple[Any, Any]] = []
        for terms, sign in ((positive, 1), (negative, -1)):
            is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in kinds
            listed: list[Any] = (
                [terms] if is_vector or isinstance(terms, str) or not isinstance(terms, Iterable) else [*terms]
            )
            for term in listed:
                paired = isinstance(term, tuple) and len(term) == 2 and not isinstance(term[0], numbers)
                weighted.append((term[0], sign * term[1]) if paired and isinstance(term[1], Real) else (term, sign))
        return weighted


def _is_key(term: object) -> TypeGuard[Key]:
    return isinstance(term, str | Integral)
