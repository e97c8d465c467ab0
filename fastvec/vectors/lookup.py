"""Keys with the rows of a matrix, and finding a key's row."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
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

_SPELLED_ID = re.compile(r"-?[0-9]{1,19}")
_MARKERS = ("</s>", "<unk>")  # word2vec.c and GloVe add these rows to every file
_IN_ID_ORDER = "for only the rows that exist, in id order, use vectors[sorted(vectors, key=int)]"


class KeyedMatrix:
    """The part of `Vectors` that looks keys up."""

    def __init__(
        self, keys: Iterable[Key], matrix: ArrayLike, *, lowercase: bool = False, tokenize: bool = False
    ) -> None:
        self.keys = plain_keys(column_values(keys) if is_column(keys) else keys)
        self.lowercase = boolean("lowercase", lowercase)
        self.tokenize = boolean("tokenize", tokenize)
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
        return self.find(key) is not None

    def __getitem__(self, key: Any) -> NDArray[np.float32]:
        """A copy of one key's vector, or a matrix for a list, array or column of keys."""
        rows = np.fromiter(map(self.index, column_values(key)), np.intp) if _are_keys(key) else self.index(key)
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
        if (row := self._rows.get(key)) is None and (self.lowercase or self.tokenize):
            return self._rows.get(Spelling(self.lowercase, self.tokenize).of(key))
        return row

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
            return default if (row := self.find(key)) is None else self.matrix[row].copy()
        listed = self._of_own_kind(list(column_values(key)))
        rows = np.array([-1 if (row := self.find(each)) is None else row for each in listed], np.intp)
        found = np.full((len(rows), self.dim), 0 if default is None else default, np.float32)
        found[rows >= 0] = self.matrix[rows[rows >= 0]]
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
        matrix[ids] = self.matrix[kept]
        return matrix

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
        if (row := first_non_finite_row(self.matrix)) is not None:
            raise InputError(f"row {row + 1}: the vector of {self.keys[row]!r} holds a number that is not finite")


def is_key(term: object) -> TypeGuard[Key]:
    """pandas makes floats of a column of ids that lacks one."""
    return isinstance(term, str | Real)


def _are_keys(given: object) -> bool:
    return (isinstance(given, Iterable) and not isinstance(given, str | bytes)) or is_column(given)
