"""Keys with the rows of a matrix, and finding a key's row."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import compress, filterfalse
from numbers import Real
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._runtime.arrays import first_non_finite_row
from fastvec._runtime.keys import Key, are_ids, index_keys, plain_keys, require_valid_keys
from fastvec._runtime.options import boolean, integer
from fastvec.errors import InputError, UnknownWordError, excerpt
from fastvec.tables.frames import column_values, is_column
from fastvec.text.normalize import Spelling
from fastvec.training.resources import require_memory
from fastvec.vectors.search import Matrix
from fastvec.vectors.spelling import close_spellings
from fastvec.vectors.stores import Store, expanded, first_rows
from fastvec.vectors.subwords import Subwords

_SPELLED_ID = re.compile(r"-?[0-9]{1,19}")
_LEAST_SCANNED = 500_000
_MARKERS = ("</s>", "<unk>")  # word2vec.c and GloVe add these rows to every file
_IN_ID_ORDER = "for only the rows that exist, in id order, use vectors[sorted(vectors, key=int)]"


class KeyedMatrix:
    """The part of `Vectors` that looks keys up."""

    _scans_left = 8

    def __init__(
        self, keys: Iterable[Key], matrix: ArrayLike, *, lowercase: bool = False, tokenize: bool = False
    ) -> None:
        self.keys = plain_keys(column_values(keys) if is_column(keys) else keys)
        self.lowercase = boolean("lowercase", lowercase)
        self.tokenize = boolean("tokenize", tokenize)
        self.subwords: Subwords | None = None
        self._store: Store = np.ascontiguousarray(matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.keys) or not self.matrix.shape[1]:
            raise InputError(f"{len(self.keys)} keys need a matrix with a row each, not shape {self.matrix.shape}")
        require_valid_keys(self.keys)
        self._require_finite()

    @cached_property
    def _rows(self) -> dict[Any, int]:
        """Vectors that are only saved never need it."""
        return index_keys(self.keys)

    @property
    def matrix(self) -> Matrix:
        """A float32 row for each key. Asking for it expands the whole of a quantized or fastText file."""
        self._store = expanded(self._store)
        return self._store

    @matrix.setter
    def matrix(self, matrix: Matrix) -> None:
        self._store = matrix

    @property
    def dim(self) -> int:
        """The dimension of the vectors."""
        return int(self._store.shape[1])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self.find(key) is not None

    def __getitem__(self, key: Any) -> NDArray[np.float32]:
        """A copy of one key's vector, or a matrix for a list, array or column of keys.

        With subwords, any other word gets a vector too.
        """
        return self._vectors(list(column_values(key))) if _are_keys(key) else self._vectors([key])[0]

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} keys, dim {self.dim}{', with subwords' if self.subwords else ''}>"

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
        if (row := self.find(key)) is None:
            raise UnknownWordError(key, partial(close_spellings, key, self._rows))
        return row

    def find(self, key: object) -> int | None:
        """Finds a key's row, if it has one.

        Args:
            key: a word or id. A word that is no key is spelled as the corpus was, such as in lower case.

        Returns:
            Its row in `matrix`, or None.

        Example:
            >>> fastvec.Vectors(["cat", "dog"], np.eye(2), lowercase=True).find("Dog")
            1
        """
        if (row := self._row_of(key)) is None and (self.lowercase or self.tokenize):
            return self._row_of(Spelling(self.lowercase, self.tokenize).of(key))
        return row

    def has_vector(self, key: object) -> bool:
        """Says whether a lookup would succeed. `in` asks only whether the key is in the vocabulary.

        Args:
            key: a word or id.

        Returns:
            True for a key and, if there are subwords, for any other word.

        Example:
            >>> vectors = fastvec.Word2Vec(dim=8, subwords=True).fit("corpus.txt", progress=False).vectors
            >>> "parisian" in vectors, vectors.has_vector("parisian")
            (False, True)
        """
        return (self.subwords is not None and isinstance(key, str) and bool(key)) or key in self

    def get(self, key: Any, default: Any = None) -> Any:
        """Gives a key's vector, or else a default, as a dict does.

        Args:
            key: a word or id; or a list, array or column of them.
            default: what an unknown key gives. Among several keys it is a number or a vector, and None is zeros.

        Returns:
            A copy of the vector, or a matrix with a row for each key.

        Example:
            >>> vectors = fastvec.Vectors(["cat", "dog"], [[1, 0], [3, 4]])
            >>> vectors.get("cow"), vectors.get(["dog", "cow"]).tolist()
            (None, [[3.0, 4.0], [0.0, 0.0]])
        """
        if not _are_keys(key):
            return self[key] if self.has_vector(key) else default
        listed = self._of_own_kind(list(column_values(key)))
        known = np.fromiter(map(self.has_vector, listed), bool)
        found = np.full((len(listed), self.dim), 0 if default is None else default, np.float32)
        found[known] = self._vectors(list(compress(listed, known)))
        return found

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
        ids, kept = self._ids("by_id")
        if min(ids) < 0:
            raise InputError(f"by_id needs ids from 0 up, not {min(ids)}; {_IN_ID_ORDER}")
        height = integer("rows", max(ids) + 1 if rows is None else rows, max(ids) + 1, 2**63)
        require_memory(4 * height * self.dim, f"a matrix of {height:,} rows", _IN_ID_ORDER)
        matrix = np.full((height, self.dim), fill, np.float32)
        matrix[ids] = self._store[kept]
        return matrix

    def _row_of(self, key: object) -> int | None:
        """An index of millions of keys costs as much as dozens of scans, which a command seldom needs."""
        if self._scans_left and len(self.keys) > _LEAST_SCANNED and isinstance(key, str):
            self._scans_left -= 1
            return self.keys.index(key) if key in self.keys else None
        return self._rows.get(key)

    def _first_rows(self, limit: int | None) -> Store:
        return first_rows(self._store, None if limit is None else integer("limit", limit, 1))

    def _vectors(self, keys: list[Any]) -> Matrix:
        rows = np.array([-1 if (row := self.find(key)) is None else row for key in keys], np.int64)
        if not (unknown := [keys[place] for place in np.flatnonzero(rows < 0).tolist()]):
            return self._store[rows]
        for key in filterfalse(self.has_vector, unknown):
            self.index(key)
        assert self.subwords
        found = np.empty((len(keys), self.dim), np.float32)
        found[rows >= 0] = self._store[rows[rows >= 0]]
        found[rows < 0] = self.subwords.compose(list(map(Spelling(self.lowercase, self.tokenize).of, unknown)))
        return found

    def _of_own_kind(self, asked: list[Any]) -> list[Any]:
        """Where unknown keys are passed over, ids that were read as text would all be."""
        if are_ids(asked) and not are_ids(self.keys) and any(str(key) in self._rows for key in asked):
            raise InputError("the keys asked for are integers, and these are strings; load the file with ids=True")
        return asked

    def _ids(self, asker: str) -> tuple[list[int], slice | list[int]]:
        """The keys as integers, and the rows that have one."""
        if are_ids(self.keys):
            return self.keys, slice(None)
        rows: dict[int, int] = {}
        for row, key in enumerate(self.keys):
            if key in _MARKERS:
                continue
            if not _SPELLED_ID.fullmatch(key):
                raise InputError(f"{asker} needs keys that are integers, not {excerpt(key)}")
            if (earlier := rows.setdefault(int(key), row)) != row:
                raise InputError(f"the keys {self.keys[earlier]!r} and {key!r} spell the same id")
        if not rows:
            raise InputError(f"{asker} needs keys that are integers, and there are none")
        return list(rows), slice(None) if len(rows) == len(self) else list(rows.values())

    def _require_finite(self) -> None:
        """Any other store is checked as it is read."""
        if isinstance(self._store, np.ndarray) and (row := first_non_finite_row(self._store)) is not None:
            raise InputError(f"row {row + 1}: the vector of {self.keys[row]!r} holds a number that is not finite")


def is_key(term: object) -> TypeGuard[Key]:
    """pandas makes floats of a column of ids that lacks one."""
    return isinstance(term, str | Real)


def _are_keys(given: object) -> bool:
    return (isinstance(given, Iterable) and not isinstance(given, str | bytes)) or is_column(given)
