"""Co-occurrences on a cluster. Each of N workers counts its own text, and row r is summed by worker r modulo N."""

from contextlib import closing
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvec._native.cooccurrence import CELL, merge
from fastvec.cooccurrence.counter import CellCounter, Cells, Window
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.training.progress import Progress

_MOST_WAVE_CELLS = 1 << 22


class OwnCells:
    """A worker's counts, handed out in order of row."""

    def __init__(self, seat: WorkerState, counter: CellCounter | None) -> None:
        self._blocks = iter(seat.resources.enter_context(closing(counter.cells(Progress(False)))) if counter else ())
        self._ahead = np.empty(0, CELL)

    def below(self, stop: int) -> Cells:
        found = []
        while (cut := int(np.searchsorted(self._ahead["row"], stop))) == len(self._ahead):
            found.append(self._ahead)
            if (block := next(self._blocks, None)) is None:
                self._ahead, cut = np.empty(0, CELL), 0
                break
            self._ahead = block
        found.append(self._ahead[:cut])
        self._ahead = self._ahead[cut:]
        return np.concatenate([cells.view(np.uint8) for cells in found]).view(CELL)


def exchange_cells(
    team: WorkerGroup, counts: NDArray[np.int64], window: Window, memory: int, progress: Progress
) -> None:
    """Moves the cells to their owners, in waves of rows that fit the budget.

    A seat's state has its `OwnCells` as `own_cells`, and a method `add` that gets the finished rows that it owns.
    """
    words = len(counts)
    most = np.minimum(counts / team.size * (window.left + window.right), words)
    waves = np.cumsum(most) // max(min(memory // 16 // CELL.itemsize, _MOST_WAVE_CELLS), words, 1 << 18)
    with progress.bar("counting pairs", "words", int(counts.sum())) as advance:
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(waves)) + 1).tolist(), words]):
            dealt = team.steps(_deal, stop=stop)
            parts = [[team.item(index, each, owner) for index, each in enumerate(dealt)] for owner in range(team.size)]
            team.wait([team.step(owner, _sum, *own, words=words) for owner, own in enumerate(parts)])
            advance(int(counts[start:stop].sum()))


def split_by(cells: Cells, field: str, parts: int) -> list[Cells]:
    """Part k has the cells whose row or column is k modulo `parts`, in their order."""
    owners = (cells[field] % np.uint32(parts)).astype(np.uint16)
    ordered = cells.view(np.complex128).take(np.argsort(owners, kind="stable")).view(CELL)  # not field by field
    return np.split(ordered, np.cumsum(np.bincount(owners, minlength=parts))[:-1])


def _deal(seat: WorkerState, stop: int) -> list[Cells]:
    return split_by(seat.state.own_cells.below(stop), "row", seat.size)


def _sum(seat: WorkerState, *parts: Cells, words: int) -> None:
    joined = np.concatenate([cells.view(np.uint8) for cells in parts]).view(CELL)
    seat.state.add(merge(joined, [len(cells) for cells in parts], words))
