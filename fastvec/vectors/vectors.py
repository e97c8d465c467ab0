"""Keys with their vectors, usable without the model that trained them."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._runtime.arrays import first_non_finite_row
from fastvec._runtime.keys import Key, RepeatedKeyError, are_ids, index_keys, plain_keys, require_valid_keys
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
    """Keys with a vector each, and the queries on them.

    `keys[k]` names row k of the float32 `matrix`. Trained keys go by falling frequency. An integer is always a key,
    and never a row number.

    Args:
        keys: distinct strings, or distinct integer ids.
        matrix: a row of finite numbers for each key.

    Example:
        >>> vectors = fastvec.Vectors(["cat", "dog"], [[1, 0], [3, 4]])
        >>> vectors["dog"].tolist(), "cow" in vectors, len(vectors)
        ([3.0, 4.0], False, 2)
    """

    kind: ClassVar[str] = "vectors"

    def __init__(self, keys: Iterable[Key], matrix: ArrayLike) -> None:
        self.keys = plain_keys(keys)
        self.matrix: NDArray[np.float32] = np.ascontiguousarray(matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.keys) or not self.matrix.shape[1]:
            raise InputError(f"{len(self.keys)} keys need a matrix with a row each, not shape {self.matrix.shape}")
        require_valid_keys(self.keys)
        self._require_finite()

    @cached_property
    def _rows(self) -> dict[Any, int]:
        """Vectors that are only saved never need it."""
        return index_keys(self.keys)

    @property
    def dim(self) -> int:
        """The dimension of the vectors."""
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __getitem__(self, key: Key | list[Any] | NDArray[Any]) -> NDArray[np.float32]:
        """A copy of one key's vector, or a matrix for a list of keys."""
        rows = [self.index(each) for each in key] if isinstance(key, list | np.ndarray) else self.index(key)
        return self.matrix.take(rows, axis=0)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} keys, dim {self.dim}>"

    def index(self, key: Key) -> int:
        """Finds a key's row.

        Args:
            key: a word or id.

        Returns:
            Its row in `matrix`.

        Raises:
            UnknownWordError: if it has none. The error suggests close spellings.

        Example:
            >>> fastvec.Vectors(["cat", "dog"], np.eye(2)).index("dog")
            1
        """
        if key not in self._rows:
            raise UnknownWordError(key, partial(close_spellings, key, self._rows))
        return self._rows[key]

    def by_id(self, rows: int | None = None, *, fill: float = 0.0) -> Matrix:
        """Lays the vectors out by their ids. Keys that spell out integers, as in a vector file, count as ids.

        Args:
            rows: the height of the matrix. By default it ends with the highest id.
            fill: the value in the rows of ids that have no vector.

        Returns:
            A matrix whose row i is the vector of the id i.

        Example:
            >>> fastvec.Vectors([2, 0], [[5], [7]]).by_id().tolist()
            [[7.0], [0.0], [5.0]]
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
        """Compares two terms, or the sums of two lists of terms that are each scaled to length 1.

        Args:
            first, second: terms, as `most_similar` takes them.

        Returns:
            Their cosine.

        Example:
            >>> round(fastvec.Vectors(["cat", "dog"], [[1, 0], [3, 4]]).similarity("cat", "dog"), 3)
            0.6
        """
        return float(np.clip(self._query(self._weighted(first)) @ self._query(self._weighted(second)), -1, 1))

    def cosines(self, positive: Terms, negative: Terms = ()) -> Matrix:
        """Compares every row with a query.

        Args:
            positive, negative: the terms of the query, as `most_similar` takes them.

        Returns:
            A cosine for each row.

        Example:
            >>> fastvec.Vectors(["up", "down", "left"], [[0, 1], [0, -2], [1, 0]]).cosines("up").tolist()
            [1.0, -1.0, 0.0]
        """
        return self._cosines(self._query(self._weighted(positive, negative))[None], None).ravel()

    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int = 10,
        *,
        limit: int | None = None,
        multiplicative: bool = False,
    ) -> Neighbours:
        """Finds the keys nearest by cosine to the sum of the positive unit vectors minus the negative ones.

        Args:
            positive, negative: a term or a list of terms. A term is a key or a vector, and in a list may be paired
                with a weight.
            topn: the number of answers.
            limit: search only this many first rows.
            multiplicative: make each cosine (1 + cosine) / 2, and score a row by the product of those with the
                positive terms over that with the negative ones.

        Returns:
            Pairs of a key and its score, best first. Keys in the query are never answers.

        Example:
            >>> vectors = fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [3, 4], [0, 1]])
            >>> vectors.most_similar("cat")
            [('dog', 0.6...), ('oak', 0.0)]
        """
        topn = integer("topn", topn, 1)
        terms = self._weighted(positive, negative)
        asked = {self.index(term) for term, _ in terms if _is_key(term)}
        if multiplicative:
            units, weights = self._units(terms)
            factors = ((1 + self._cosines(units, limit)) / 2) ** np.abs(weights)[:, None]
            scores = factors[weights > 0].prod(axis=0) / (factors[weights < 0].prod(axis=0) + 1e-6)
        elif (query := self._query(terms)).any():
            scores = self._cosines(query[None], limit)[0]
        else:
            raise InputError("the query adds up to a vector of zeros, which has no neighbours")
        return self._answers(highest(scores, topn + len(asked)).tolist(), asked)[:topn]

    def neighbours(self, terms: Iterable[Term], topn: int = 10, *, limit: int | None = None) -> list[Neighbours]:
        """Does `most_similar` for each of many terms, many times faster than one by one.

        Args:
            terms: keys, or a matrix with a query in each row.
            topn, limit: as in `most_similar`.

        Returns:
            A list of answers for each term.

        Example:
            >>> vectors = fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [3, 4], [0, 1]])
            >>> vectors.neighbours(["cat", "oak"], topn=1)
            [[('dog', 0.6...)], [('dog', 0.8...)]]
        """
        topn = integer("topn", topn, 1)
        listed = [terms] if _is_key(terms) else list(terms)
        if not listed:
            return []
        best = nearest(self._units([(term, 1) for term in listed])[0], self._first_rows(limit), topn + 1)
        best["score"] = best["score"].clip(-1, 1)
        asked = ([self._rows[term]] if _is_key(term) else [] for term in listed)
        return [self._answers(found, own)[:topn] for found, own in zip(best.tolist(), asked, strict=True)]

    def analogy(
        self, a: Key, b: Key, c: Key, topn: int = 10, *, limit: int | None = None, multiplicative: bool = False
    ) -> Neighbours:
        """Answers "a is to b as c is to what?" with the keys nearest to b - a + c.

        Args:
            a, b, c: the three keys of the question.
            topn, limit, multiplicative: as in `most_similar`.

        Returns:
            Pairs of a key and its score, best first.

        Example:
            >>> matrix = [[1, 0], [1, 1], [-1, 0], [-1, 1], [0, -1]]
            >>> fastvec.Vectors(["man", "king", "woman", "queen", "oak"], matrix).analogy("man", "king", "woman", 1)
            [('queen', 0.9...)]
        """
        return self.most_similar([b, c], [a], topn, limit=limit, multiplicative=multiplicative)

    def odd_one_out(self, keys: Iterable[Key]) -> Any:
        """Finds the key that does not belong with the others.

        Args:
            keys: three or more different keys.

        Returns:
            The one least like the mean of them all.

        Example:
            >>> fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [4, 1], [0, 1]]).odd_one_out(["cat", "dog", "oak"])
            'oak'
        """
        listed = list(keys)
        if isinstance(keys, str) or len(set(listed)) < 3:
            raise InputError("the odd one out needs a list of three or more different words")
        units = unit_rows(self[listed])
        return listed[int((units @ units.sum(axis=0)).argmin())]

    def clusters(self, count: int, *, limit: int | None = None, seed: int = 1) -> dict[Any, int]:
        """Groups the keys by k-means on their unit vectors.

        Args:
            count: the number of clusters.
            limit: use only this many first rows.
            seed: the random seed.

        Returns:
            Each key's cluster. They are numbered from 0, in the order of their first rows.

        Example:
            >>> fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [4, 1], [0, 1]]).clusters(2)
            {'cat': 0, 'dog': 0, 'oak': 1}
        """
        matrix = self._first_rows(limit)
        count = integer("count", count, 1, min(len(matrix), MAX_CLASSES))
        classes = k_means(matrix, count, np.random.default_rng(integer("seed", seed, 0)))
        return dict(zip(self.keys, classes.tolist(), strict=False))

    def save(self, path: FilePath, *, format: str | None = None) -> None:
        """Writes a vector file, whole or not at all. Only safetensors keeps ids as integers; the others spell them out.

        Args:
            path: the file, whose suffix names the format: .bin, .vec, .txt, .tsv or .safetensors. The first three may
                be followed by .gz, .bz2, .xz or .zst.
            format: overrides the suffix: "word2vec-binary", "word2vec-text", "glove-text", "projector" or
                "safetensors".

        Example:
            >>> fastvec.Vectors.load("vectors.bin").save("vectors.vec.gz")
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
        """Fails now, before any long work, if `save` would fail or would replace an input.

        Args:
            path, format: as in `save`.
            inputs: the files, folders or patterns that must not be replaced.

        Returns:
            The name of the format that `save` would write.

        Example:
            >>> fastvec.Vectors.check_output("new.vec", inputs=["corpus.txt"])
            'word2vec-text'
        """
        return check_vector_output(path, format, inputs)

    @classmethod
    def load(cls, path: FilePath, *, limit: int | None = None) -> Self:
        """Reads word2vec text or binary, GloVe text, fastText's .vec, the projector's .tsv or a model file.

        Args:
            path: a file or URL, or "-" for standard input. Its content decides the format and the compression.
            limit: read only this many first rows.

        Returns:
            The vectors. A model file is mapped, so processes share it until they change `matrix`.

        Raises:
            InputError: if the file holds no vectors or is damaged. The message names the line or row.

        Example:
            >>> fastvec.Vectors.load("vectors.bin", limit=100)
            <Vectors: 100 keys, dim 8>
        """
        name = display_name(path)
        limit = None if limit is None else integer("limit", limit, 1)
        with open_input(path) as stream:
            start = stream.read(9)
            rows = None if is_model_file(start) else read_vectors(path, start, stream, limit)
        if rows is not None:
            try:
                return cls._of_finite(*rows)
            except RepeatedKeyError:
                return cls._of_finite(*without_repeats(name, *rows))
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
        """Copies gensim's vectors.

        Args:
            keyed_vectors: gensim's `KeyedVectors`, or a model that has them.
            ids: keep integer keys as integers. Otherwise they become strings.

        Returns:
            The same keys and vectors.

        Example:
            >>> from gensim.models import KeyedVectors  # doctest: +SKIP
            >>> vectors = fastvec.Vectors.from_gensim(KeyedVectors.load("vectors.kv"))  # doctest: +SKIP
        """
        source = getattr(keyed_vectors, "wv", keyed_vectors)
        if not hasattr(source, "index_to_key"):
            raise InputError(f"expected the KeyedVectors of gensim 4, not {type(source).__name__}")
        rows = [row for row, key in enumerate(source.index_to_key) if key is not None]  # None marks spare room
        keys = (source.index_to_key[row] for row in rows)
        return cls(keys if ids else map(str, keys), source.vectors[rows])

    def to_gensim(self) -> Any:
        """Copies the vectors for gensim, which must be installed.

        Returns:
            gensim's `KeyedVectors`.

        Example:
            >>> fastvec.Vectors.load("vectors.bin").to_gensim().vector_size  # doctest: +SKIP
            8
        """
        with needs_package("gensim", "gensim"):
            from gensim.models import KeyedVectors
        converted = KeyedVectors(self.dim)
        converted.index_to_key = list(self.keys)
        converted.key_to_index = dict(self._rows)
        converted.vectors = self.matrix.copy()
        converted.next_index = len(self)
        return converted

    @classmethod
    def _of_finite(cls, keys: list[str], matrix: Matrix) -> Self:
        """Spares a second pass over numbers that were checked as they were read."""
        vectors = cls.__new__(cls)
        vectors.keys = keys
        vectors.matrix = matrix
        require_valid_keys(keys)
        return vectors

    def to_state(self) -> State:
        return State({"vectors": self.matrix}, keys=self.keys)

    @classmethod
    def from_state(cls, file: ModelFile, limit: int | None = None) -> Self:
        keys = file.keys()
        return cls(keys[:limit], file.mapped_matrix("vectors", len(keys))[:limit])

    def with_string_keys(self) -> "Vectors":
        """Spells ids out as strings, so that they can be looked up from text.

        Returns:
            Vectors that share this `matrix`, or these themselves if their keys are strings.

        Example:
            >>> fastvec.Vectors([7, 3], np.eye(2)).with_string_keys().keys
            ['7', '3']
        """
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

    def _answers(self, found: list[tuple[float, int]], asked: Container[int]) -> Neighbours:
        return [(self.keys[row], score) for score, row in found if row not in asked]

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
        """Pairs each term with its signed weight.

        Where keys are ids, integers are keys: an array of them is no vector, and one may have a weight.
        """
        key_kinds, numbers = ("UOiu", (float, np.floating)) if are_ids(self.keys) else ("UO", (Real,))
        weighted: list[tuple[Any, Any]] = []
        for terms, sign in ((positive, 1), (negative, -1)):
            is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in key_kinds
            is_single = is_vector or isinstance(terms, str) or not isinstance(terms, Iterable)
            listed: Any = [terms] if is_single else terms
            for term in listed:
                paired = isinstance(term, tuple) and len(term) == 2 and not isinstance(term[0], numbers)
                weighted.append((term[0], sign * term[1]) if paired and isinstance(term[1], Real) else (term, sign))
        return weighted


def _is_key(term: object) -> TypeGuard[Key]:
    return isinstance(term, str | Integral)
