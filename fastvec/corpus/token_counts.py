"""Exact counts of any number of distinct tokens, within a memory budget.

A table that outgrows the budget is spilled as a run, sorted into buckets by hash, and a new table starts. The same
buckets of all runs are then summed a few at a time.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import BUCKETS, DROP, TokenTable
from fastvec._runtime.arrays import starts_of
from fastvec.io.scratch import ScratchFile

_PEAK_BYTES_PER_TOKEN = 112  # A token takes this beside its text, at the moment when the table doubles.


class SpillRun(NamedTuple):
    """A spilled table. Its entries take `size` bytes from `offset`, and the offsets of its buckets follow them."""

    tokens: int
    offset: int
    size: int


class TokenCounts:
    """The table that is being filled, and the runs before it."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._table = TokenTable()
        self._store: ScratchFile | NDArray[np.uint8] = np.empty(0, np.uint8)  # A lone run needs no file.
        self.bucket_costs = np.zeros(BUCKETS, np.int64)
        self.runs: list[SpillRun] = []

    def add(self, part: TokenTable) -> NDArray[np.uint32]:
        """Returns the id that each of the part's tokens has in the current run."""
        return self._table.merge(part)

    def is_full(self) -> bool:
        return bool(_cost(len(self._table), self._table.text_bytes) > self._budget)

    def end_run(self) -> None:
        """Spills the table. Call it when the table is full, and at the end."""
        if self.is_full() and not self.runs:
            self._store = ScratchFile()
        tokens = len(self._table)
        entries, (sizes, counts) = self._table.spill()
        self.runs.append(SpillRun(tokens, self._store.size, len(entries)))
        self.bucket_costs += _cost(counts, sizes)
        if isinstance(self._store, ScratchFile):
            self._store.append(entries)
            self._store.append(starts_of(sizes))
        else:
            self._store = np.concatenate([entries, starts_of(sizes).view(np.uint8)])

    def merged(self) -> Iterator[TokenTable]:
        """Tables that hold each token once between them, with its whole count. Each is emptied for the next."""
        for first, last in budget_ranges(self.bucket_costs, self._budget):
            table = TokenTable()
            for entries in self.entries(first, last):
                table.absorb(entries)
            yield table
            table.clear()

    def entries(self, first: int, last: int) -> Iterator[NDArray[np.uint8]]:
        """The entries that each run has in a range of buckets."""
        for _, offset, size in self.runs:
            starts = self._read(offset + size + 8 * first, 8 * (last + 1 - first)).view(np.int64)
            yield self._read(offset + int(starts[0]), int(starts[-1] - starts[0]))

    def recount(self, wanted: TokenTable, run: SpillRun) -> NDArray[np.uint32]:
        """Adds the run's counts of the wanted tokens, and maps its ids to theirs or to DROP."""
        targets = np.full(run.tokens, DROP, np.uint32)
        wanted.recount(self._read(run.offset, run.size), targets)
        return targets

    def close(self) -> None:
        if isinstance(self._store, ScratchFile):
            self._store.close()
        self._store = np.empty(0, np.uint8)

    def _read(self, offset: int, size: int) -> NDArray[np.uint8]:
        if not isinstance(self._store, ScratchFile):
            return self._store[offset : offset + size]
        content = np.empty(size, np.uint8)
        self._store.read_into(offset, content)
        return content


def budget_ranges(costs: NDArray[Any], budget: int) -> list[tuple[int, int]]:
    """Cuts the items into ranges of neighbours, whose costs add up to about the budget."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // budget)) + 1
    return list(pairwise([0, *cuts.tolist(), len(costs)]))


def _cost(tokens: Any, text_bytes: Any) -> Any:
    return _PEAK_BYTES_PER_TOKEN * tokens + 2 * text_bytes
