"""Corpora of integer ids, which never pass through strings."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._native.text import TokenTable
from fastvec._runtime.arrays import starts_of
from fastvec._runtime.keys import ID_RANGE
from fastvec.corpus.blocks import UNNAMED, Separators, as_list, mixed_tokens
from fastvec.errors import InputError
from fastvec.tables.frames import is_column, is_frame

_BLOCK_IDS = 1 << 18
_USE_SEQUENCES = "for flat values with offsets, pass fastvec.Sequences(values, offsets)"


class IdBlock(NamedTuple):
    """The first ends[k] values finish k + 1 sequences. Any others start one that goes on in the next block."""

    values: NDArray[np.int64]
    ends: NDArray[np.int64]
    origin: str = UNNAMED
    missing: int = 0

    def split(self, separators: Separators) -> tuple[TokenTable, NDArray[np.uint32]]:
        table = TokenTable()
        return table, table.split_integers(self.values, self.ends)

    def content(self) -> bytes:
        """The bytes to hash. Joined, they are the same wherever the blocks were cut."""
        return np.insert(self.values, self.ends, np.iinfo(np.int64).min).tobytes()


class Sequences:
    """A corpus of integer ids laid end to end: sequence k is `values[offsets[k]:offsets[k + 1]]`.

    Neither array is copied, so both may be mapped files.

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

    def __repr__(self) -> str:
        return f"<Sequences: {self._values.size:,} ids>"


def array_blocks(corpus: Any) -> tuple[Iterator[IdBlock], int] | None:
    """If the corpus is `Sequences` or an array of numbers, its blocks, and the bytes that they hold at least."""
    if isinstance(corpus, Sequences):
        return _flat_blocks(corpus._values, corpus._offsets), _least_bytes(corpus._values)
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
        if len(values) + len(ends) >= _BLOCK_IDS:
            yield IdBlock(np.frombuffer(values, np.int64), np.frombuffer(ends, np.int64))
            values, ends = array("q"), array("q")
    yield IdBlock(np.frombuffer(values, np.int64), np.frombuffer(ends, np.int64))


def _flat_blocks(values: NDArray[Any], offsets: NDArray[Any]) -> Iterator[IdBlock]:
    for start in range(0, values.size, _BLOCK_IDS):
        stop = min(start + _BLOCK_IDS, values.size)
        first = bisect_right(offsets, start) if start else 1
        ends = np.array(offsets[first : bisect_right(offsets, stop)], np.int64) - start
        if stop == values.size > offsets[-1]:
            ends = np.append(ends, stop - start)
        yield _block(values[start:stop], ends)


def _row_blocks(rows: NDArray[Any]) -> Iterator[IdBlock]:
    height, width = rows.shape
    step = max(_BLOCK_IDS // max(width, 1), 1)
    for top in range(0, height, step):
        for left in range(0, width, _BLOCK_IDS):
            part = rows[top : top + step, left : left + _BLOCK_IDS]
            finished = len(part) if left + _BLOCK_IDS >= width else 0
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
