"""Sentences as a matrix of ids: a row for each word or character, and a named column for each attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._runtime.arrays import piece_slices, starts_of

Ids = NDArray[np.uint32]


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

    def rows_of(self, chosen: NDArray[np.intp]) -> NDArray[np.intp]:
        lengths = np.diff(self.starts)[chosen]
        return np.arange(lengths.sum()) + np.repeat(self.starts[chosen] - starts_of(lengths)[:-1], lengths)

    def take(self, chosen: NDArray[np.intp]) -> "TokenIds":
        return TokenIds(self.ids.take(self.rows_of(chosen), 0), starts_of(np.diff(self.starts)[chosen]), self.columns)

    def pieces(self, rows: int) -> Iterator["TokenIds"]:
        """Views of whole sequences, of about this many rows each."""
        for part in piece_slices(self.starts, rows):
            starts = self.starts[part.start : part.stop + 1]
            yield TokenIds(self.ids[starts[0] : starts[-1]], starts - starts[0], self.columns)

    def joined(self, keep_start: NDArray[np.bool_]) -> "TokenIds":
        """Appends each sequence whose start is not kept to the one before it."""
        return replace(self, starts=np.unique([0, *self.starts[:-1][keep_start], self.starts[-1]]))
