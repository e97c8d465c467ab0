"""Co-occurrences on a cluster. Each of N workers counts its own text, and row r is summed by worker r modulo N."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from fastvec._native.cooccurrence import CELL, merge
from fastvec.cooccurrence.counter import CellCounter, Cells, Window
from fastvec.corpus.token_counts import budget_ranges
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.training.progress import Progress

_MOST_WAVE_CELLS = 1 << 22


class OwnCells:
    """A worker's counts, given out in order of row."""

    def __init__(self, worker: WorkerState, counter: CellCounter | None) -> None:
        self._blocks = iter(worker.resources.enter_context(closing(counter.cells(Progress(False)))) if counter else ())
        self._ahead = np.empty(0, CELL)

    def below(self, stop: int) -> Cells:
        found = []
        while (cut := int(np.searchsorted(self._ahead["row"], stop))) == len(self._ahead):
            if (block := next(self._blocks, None)) is None:
                break
            found.append(self._ahead)
            self._ahead = block
        found.append(self._ahead[:cut])
        self._ahead = self._ahead[cut:]
        return _joined(found)


def exchange_cells(
    group: WorkerGroup, counts: NDArray[np.int64], window: Window, memory: int, progress: Progress
) -> None:
    """Moves the cells to their owners, in waves of rows that fit the budget.

    A worker's data has its `OwnCells` as `own_cells`, and a method `add` that gets the finished rows that it owns.
    """
    words = len(counts)
    most = np.minimum(counts / group.size * (window.left + window.right), words)
    wave_cells = max(min(memory // 16 // CELL.itemsize, _MOST_WAVE_CELLS), words, 1 << 18)
    with progress.bar("counting pairs", "words", int(counts.sum())) as advance:
        for start, stop in budget_ranges(most, wave_cells):
            split = group.steps(_split_wave, stop=stop)
            parts = [group.items(split, owner) for owner in range(group.size)]
            group.wait([group.step(owner, _sum, *own, words=words) for owner, own in enumerate(parts)])
            advance(int(counts[start:stop].sum()))


def split_by(cells: Cells, field: str, parts: int) -> list[Cells]:
    """Part k has the cells whose row or column is k modulo `parts`, in their order."""
    owners = (cells[field] % np.uint32(parts)).astype(np.uint16)
    ordered = cells.view(np.complex128).take(np.argsort(owners, kind="stable")).view(CELL)  # not field by field
    return np.split(ordered, np.cumsum(np.bincount(owners, minlength=parts))[:-1])


def _joined(parts: Sequence[Cells]) -> Cells:
    """NumPy copies bytes far faster than records."""
    return np.concatenate([cells.view(np.uint8) for cells in parts]).view(CELL)


def _split_wave(worker: WorkerState, stop: int) -> list[Cells]:
    return split_by(worker.data.own_cells.below(stop), "row", worker.group_size)


def _sum(worker: WorkerState, *parts: Cells, words: int) -> None:
    worker.data.add(merge(_joined(parts), [len(cells) for cells in parts], words))
