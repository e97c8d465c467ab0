"""Corpora of integer ids, which never pass through strings."""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._native.text import LINE_END, TokenTable
from fastvec._runtime.arrays import starts_of
from fastvec._runtime.keys import ID_RANGE
from fastvec._runtime.options import folder, positive_float, size
from fastvec.corpus.blocks import UNNAMED, Separators, as_list, mixed_tokens
from fastvec.corpus.events import group_events
from fastvec.corpus.names import Keys
from fastvec.errors import InputError
from fastvec.io.read import FilePath, chosen_decoding
from fastvec.io.scratch import scratch_in
from fastvec.tables.frames import is_column, is_frame
from fastvec.tables.reader import check_delimiter

BLOCK_IDS = 1 << 18
_USE_SEQUENCES = "for flat values with offsets, pass fastvec.Sequences(values, offsets)"


class IdBlock(NamedTuple):
    """The first ends[k] values finish k + 1 sequences. Any others start one that goes on in the next block."""

    values: NDArray[np.int64]
    ends: NDArray[np.int64]
    origin: str = UNNAMED
    missing: int = 0
    names: TokenTable | None = None  # With these, a value stands for the token of that id.
    hashes: NDArray[np.int64] | None = None  # of the names

    def split(self, separators: Separators) -> tuple[TokenTable, NDArray[np.uint32]]:
        table = TokenTable()
        if self.names:
            return table, np.insert(table.split_names(self.names, self.values), self.ends, LINE_END)
        return table, table.split_integers(self.values, self.ends)

    def content(self) -> bytes:
        """The bytes to hash. Joined, they are the same wherever the blocks were cut."""
        values = self.hashes[self.values] if self.hashes is not None else self.values
        return np.insert(values, self.ends, np.iinfo(np.int64).min).tobytes()


class IdCorpus(ABC):
    """Sequences of ids, or of places among some `_keys`."""

    _keys: Keys | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def _blocks(self) -> Iterator[IdBlock]: ...

    @abstractmethod
    def _least_ids(self) -> int: ...

    def __iter__(self) -> Iterator[list[Any]]:
        keys = np.array(self._keys, object) if isinstance(self._keys, list) else self._keys
        unfinished: list[Any] = []
        for block in self._blocks():
            values = (block.values if keys is None else keys[block.values]).tolist()
            *finished, rest = (values[start:stop] for start, stop in pairwise([0, *block.ends.tolist(), None]))
            for sequence in finished:
                yield unfinished + sequence
                unfinished = []
            unfinished += rest

    def _keyed_blocks(self) -> Iterator[IdBlock]:
        keys = self._keys
        if not isinstance(keys, list):
            return (block if keys is None else block._replace(values=keys[block.values]) for block in self._blocks())
        names = TokenTable.of(key.encode("utf-8", "surrogateescape") for key in keys)
        hashes = names.hashes().view(np.int64)
        return (block._replace(names=names, hashes=hashes) for block in self._blocks())


class Sequences(IdCorpus):
    """A corpus of integer ids laid end to end: sequence k is `values[offsets[k]:offsets[k + 1]]`.

    Neither array is copied, so both may be mapped files. Iterating gives each sequence as a list.

    Args:
        values: the ids. Masked values are padding, and are skipped.
        offsets: where each sequence starts. The first is 0, and a last one of `len(values)` may be left out.

    Raises:
        InputError: if either is not a flat array of integers, or the offsets fall or pass the end of the values.

    Example:
        >>> walks = fastvec.Sequences([3, 14, 15, 92, 3], offsets=[0, 3])
        >>> fastvec.Word2Vec(dim=4, epochs=1, min_count=1, sample=0).fit(walks, progress=False).vectors.keys
        [3, 14, 15, 92]
    """

    def __init__(self, values: ArrayLike, offsets: ArrayLike) -> None:
        self._values = _integers("values", values)
        self._offsets = _integers("offsets", offsets)
        if self._values.ndim != 1 or self._offsets.ndim != 1:
            raise InputError("the values and the offsets of Sequences must each have one dimension")
        if not _are_offsets(self._offsets, len(self._values)):
            raise InputError(f"offsets must start at 0, never fall, and stay within the {len(self._values):,} values")

    @classmethod
    def from_events(
        cls,
        table: Any,
        *,
        group: str | int,
        item: str | int,
        order: str | int | None = None,
        gap: str | float | timedelta | None = None,
        memory: int | str = "2G",
        temp_dir: FilePath | None = None,
        delimiter: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> Self:
        """Makes a sequence of each group's items, in order of time. The log may be in any order, and of any size.

        Args:
            table: a DataFrame, or the files of a table, with an event in each row.
            group, item: the columns of the user or session, and of the item. An item is an integer or a string.
            order: the column of the time, as numbers or ISO dates. Ties are shuffled. By default the rows' order.
            gap: a longer pause ends a sequence: "30m", "2h", "7d", a `timedelta`, or a number in the times' unit.
            memory, temp_dir: the budget for sorting, and the folder for the rest.
            delimiter, encoding, errors: how a file is read.

        Returns:
            The sequences.

        Raises:
            InputError: if a column is missing, a cell is empty or a time is unreadable. The message names the row.

        Example:
            >>> events = fastvec.Sequences.from_events("ratings.csv", group="userId", item="movieId", order="timestamp")
            >>> len(events)
            40
        """
        fields = [str(field) for field in (group, item, order) if field is not None]
        reading = chosen_decoding(encoding, errors), delimiter and check_delimiter("delimiter", delimiter)
        with scratch_in(folder("temp_dir", temp_dir)):
            values, offsets, keys = group_events(table, fields, gap, size("memory", memory), *reading)
        return cls._of(values, offsets, keys)

    def split(self, hold_out: float = 0.2) -> tuple[Self, Self]:
        """Holds out the end of each sequence, for `evaluate_next`.

        Args:
            hold_out: the share of each sequence's items, rounded to the nearest number. One item always stays.

        Returns:
            The starts, to train on, and the ends. An end begins with the last item of its start.

        Example:
            >>> [list(part) for part in fastvec.Sequences([1, 2, 3, 4, 5], [0]).split(0.2)]
            [[[1, 2, 3, 4]], [[4, 5]]]
        """
        values, lengths = self._unpadded()
        held = np.minimum(np.rint(positive_float("hold_out", hold_out, below=1) * lengths), lengths - 1).astype(
            np.int64
        )
        left = (starts_of(lengths)[1:].repeat(lengths) - np.arange(len(values))) - held.repeat(lengths)
        ends = values[(left <= 1) & (held > 0).repeat(lengths)]
        return self._of(values[left > 0], starts_of(lengths - held), self._keys), self._of(
            ends, starts_of(held[held > 0] + 1), self._keys
        )

    def __len__(self) -> int:
        return len(self._offsets) - int(self._offsets[-1] == self._values.size)

    def __str__(self) -> str:
        return f"{len(self):,} sequences, {self._values.size:,} items"

    @classmethod
    def _of(cls, values: NDArray[Any], offsets: NDArray[Any], keys: Keys | None) -> Self:
        made = cls(values, offsets)
        made._keys = keys
        return made

    def _blocks(self) -> Iterator[IdBlock]:
        return _flat_blocks(self._values, self._offsets)

    def _least_ids(self) -> int:
        return _least_bytes(self._values) // 8

    def _unpadded(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The values, and the lengths of the sequences that have any."""
        whole = _block(self._values, np.append(self._offsets, self._values.size).astype(np.int64))
        lengths = np.diff(whole.ends)
        return whole.values, lengths[lengths > 0]

    def _steps(self) -> tuple[list[Any], NDArray[np.intp], NDArray[np.intp]]:
        """The distinct items, and the places among them of the two items of each step."""
        values, lengths = self._unpadded()
        distinct, places = np.unique(values, return_inverse=True)
        seconds = np.delete(np.arange(len(values)), starts_of(lengths)[:-1])
        keys = distinct.tolist() if self._keys is None else [self._keys[place] for place in distinct.tolist()]
        return keys, places[seconds - 1], places[seconds]


def array_blocks(corpus: Any) -> tuple[Iterator[IdBlock], int] | None:
    """If the corpus is an `IdCorpus` or an array of numbers, its blocks, and the bytes that they hold at least."""
    if isinstance(corpus, IdCorpus):
        return corpus._keyed_blocks(), 8 * corpus._least_ids()
    if isinstance(corpus, tuple) and len(corpus) == 2 and all(_is_integer_row(each) for each in corpus):
        values, offsets = corpus
        if len(offsets) > 2 and _are_offsets(offsets, len(values)) and offsets[-1] == len(values):
            raise InputError(f"the corpus is a pair of arrays: {_USE_SEQUENCES}; for two sequences, pass a list")
    if not hasattr(corpus, "__array__") or is_column(corpus) or is_frame(corpus):
        return None
    rows = corpus if np.ma.isMaskedArray(corpus) else np.asarray(corpus)
    if rows.dtype.kind not in "biufc":
        return None
    if rows.ndim != 2:
        raise InputError(f"an array of ids needs a row for each sequence, not shape {rows.shape}; {_USE_SEQUENCES}")
    return _row_blocks(_integers("an array", rows)), _least_bytes(rows)


def list_blocks(sequences: Iterable[Iterable[Any] | None]) -> Iterator[IdBlock]:
    """Gathers lists or arrays of ids into blocks."""
    values, ends = array("q"), array("q")
    for number, sequence in enumerate(sequences, 1):
        if _is_integer_row(sequence):
            values.frombytes(_signed(sequence.compressed() if hasattr(sequence, "compressed") else sequence).tobytes())
        else:
            ids = as_list(sequence, number)
            try:
                values.fromlist(ids)
            except TypeError:
                raise mixed_tokens(number, next(id for id in ids if not isinstance(id, Integral))) from None
            except OverflowError:
                raise InputError(f"sequence {number} has an id that is too large: {ID_RANGE}") from None
        ends.append(len(values))
        if len(values) + len(ends) >= BLOCK_IDS:
            yield IdBlock(np.frombuffer(values, np.int64), np.frombuffer(ends, np.int64))
            values, ends = array("q"), array("q")
    yield IdBlock(np.frombuffer(values, np.int64), np.frombuffer(ends, np.int64))


def _flat_blocks(values: NDArray[Any], offsets: NDArray[Any]) -> Iterator[IdBlock]:
    for start in range(0, values.size, BLOCK_IDS):
        stop = min(start + BLOCK_IDS, values.size)
        first = bisect_right(offsets, start) if start else 1
        ends = np.array(offsets[first : bisect_right(offsets, stop)], np.int64) - start
        if stop == values.size > offsets[-1]:
            ends = np.append(ends, stop - start)
        yield _block(values[start:stop], ends)


def _row_blocks(rows: NDArray[Any]) -> Iterator[IdBlock]:
    height, width = rows.shape
    step = max(BLOCK_IDS // max(width, 1), 1)
    for top in range(0, height, step):
        for left in range(0, width, BLOCK_IDS):
            part = rows[top : top + step, left : left + BLOCK_IDS]
            finished = len(part) if left + BLOCK_IDS >= width else 0
            yield _block(part.reshape(-1), np.arange(1, finished + 1, dtype=np.int64) * part.shape[1])


def _least_bytes(values: NDArray[Any]) -> int:
    return 0 if np.ma.isMaskedArray(values) else 8 * values.size


def _block(values: Any, ends: NDArray[np.int64]) -> IdBlock:
    if np.ma.isMaskedArray(values):
        return IdBlock(_signed(values.compressed()), starts_of(~np.ma.getmaskarray(values))[ends])
    return IdBlock(_signed(values), ends)


def _signed(values: NDArray[Any]) -> NDArray[np.int64]:
    if values.dtype.kind == "u" and values.itemsize == 8 and values.max(initial=0) >= 2**63:
        raise InputError(f"the id {values.max()} is too large: {ID_RANGE}; view the array as np.int64")
    return np.ascontiguousarray(values, np.int64)


def _integers(name: str, given: ArrayLike) -> NDArray[Any]:
    numbers = np.asanyarray(given)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise InputError(f"{name} must hold integers, not {numbers.dtype}")
    return numbers


def _is_integer_row(sequence: object) -> TypeGuard[NDArray[Any]]:
    return isinstance(sequence, np.ndarray) and sequence.ndim == 1 and sequence.dtype.kind in "iu"


def _are_offsets(offsets: NDArray[Any], size: int) -> bool:
    return bool(len(offsets) and offsets[0] == 0 and offsets[-1] <= size and (offsets[:-1] <= offsets[1:]).all())
