"""Sentences as a matrix of ids: a row for each word or character, and a named column for each attribute."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._runtime.arrays import piece_slices, starts_of
from fastvec._runtime.threads import on_threads

Ids = NDArray[np.uint32]
Result = TypeVar("Result")


@dataclass
class TokenIds:
    """Sequence k is the rows from starts[k] up to starts[k + 1]."""

    ids: Ids
    starts: NDArray[np.int64]
    columns: list[str]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, column: str) -> Ids:
        return self.ids[:, self.columns.index(column)]

    def with_columns(self, **columns: ArrayLike) -> "TokenIds":
        """A copy with these columns added or replaced."""
        names = list(dict.fromkeys([*self.columns, *columns]))
        changed = TokenIds(np.empty((len(self.ids), len(names)), np.uint32), self.starts, names)
        changed.ids[:, : len(self.columns)] = self.ids
        for name, values in columns.items():
            changed[name][:] = values
        return changed

    def take(self, chosen: NDArray[np.intp]) -> "TokenIds":
        """A copy of these sequences, in this order."""
        lengths = np.diff(self.starts)[chosen]
        starts = starts_of(lengths)
        rows = np.arange(starts[-1]) + np.repeat(self.starts[chosen] - starts[:-1], lengths)
        return TokenIds(self.ids.take(rows, 0), starts, self.columns)

    def pieces(self, rows: int) -> Iterator["TokenIds"]:
        """Views of whole sequences, of about this many rows each."""
        for part in piece_slices(self.starts, rows):
            starts = self.starts[part.start : part.stop + 1]
            yield TokenIds(self.ids[starts[0] : starts[-1]], starts - starts[0], self.columns)


def map_pieces(
    work: Callable[[slice], Iterable[Result]], sentences: Sequence[Sized], words: int, threads: int
) -> list[Result]:
    """Shares out runs of sentences of about this many words among the threads, and joins their results in order."""
    pieces = piece_slices(starts_of(list(map(len, sentences))), words)
    return list(chain.from_iterable(on_threads(work, pieces, threads)))
