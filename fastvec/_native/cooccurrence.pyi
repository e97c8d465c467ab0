from collections.abc import Callable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

CELL: np.dtype[np.void]

@final
class Segment:
    """The co-occurrences of the words in ids[start:stop]. The ids around them serve only as context."""

    def __init__(
        self,
        ids: NDArray[np.uint32],
        start: int,
        stop: int,
        words: int,
        *,
        weights: NDArray[np.float64],
        left: int,
        right: int,
        columns: int,
    ) -> None: ...
    @property
    def occurrences(self) -> NDArray[np.int64]: ...
    @property
    def most_cells(self) -> NDArray[np.int64]:
        """An upper bound on each row's non-zero cells."""

    def count(self, first: int, last: int) -> NDArray[np.void]:
        """The sorted cells of the rows from `first` up to `last`. Threads may call this at once."""

def merge(runs: NDArray[np.void], lengths: Sequence[int], columns: int) -> NDArray[np.void]:
    """Sums sorted runs of cells, which lie end to end, into one."""

@final
class Partitioner:
    """Partitions cells into stripes ** 2 buckets: by tile, or at random if there is a seed.

    `take_page(bucket, cells)` gets each full page, and must copy it. With a `share` of the stripes, cells in the rows
    of other stripes are skipped.
    """

    def __init__(
        self,
        stripes: int,
        page_cells: int,
        take_page: Callable[[int, NDArray[np.void]], object],
        seed: int | None = None,
        share: range | None = None,
    ) -> None: ...
    def deal(self, cells: NDArray[np.void]) -> None: ...
    def finish(self) -> None:
        """Hands over the pages that are not full."""

def shuffle(cells: NDArray[np.void], seed: int) -> None: ...
