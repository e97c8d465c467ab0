"""The co-occurrence engine: an encoded corpus in, the matrix's cells out in order, within a memory budget."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from fastvec._native.cooccurrence import CELL, Segment, merge
from fastvec._runtime.options import BOOLEANS, MAX_WINDOW, integers, one_of, option
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.token_counts import budget_ranges
from fastvec.io.scratch import ScratchFile
from fastvec.training.progress import Progress

Cells = NDArray[np.void]
CellStream = Generator[Cells, None, None]

WEIGHTINGS: dict[str, Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    "harmonic": lambda distances: 1 / distances,
    "flat": np.ones_like,
    "ramp": lambda distances: distances[::-1].copy(),
}
RUNS_PER_MERGE = 8

_SEGMENT_BYTES_PER_TOKEN = 8  # A token has its id, and its place in the index.
# These keep each step well under a second, so that Ctrl-C is prompt.
_MOST_SEGMENT_TOKENS = 1 << 26
_MOST_SEGMENT_PAIRS = 1 << 31
_PAIRS_PER_CELL_OF_WORK = 32
_MOST_BLOCK_CELLS = 1 << 18

WINDOW = option(10, integers(1, MAX_WINDOW), "context window: the farthest context word on each side")
WEIGHTING = option(
    "harmonic", one_of(harmonic="1 / d", flat="1", ramp="window + 1 - d"), "weight of a pair of words at the distance d"
)
LEFT_ONLY = option(False, BOOLEANS, "count only the words to the left as context")


@dataclass(frozen=True)
class Window:
    """Row w of the matrix counts the words up to `left` places before w and `right` places after it."""

    left: int
    right: int
    weighting: str

    @classmethod
    def checked(cls, window: int, weighting: str, left_only: bool) -> "Window":
        """The window that the options of these names describe."""
        return cls(window, 0 if left_only else window, weighting)

    def weights(self) -> NDArray[np.float64]:
        return WEIGHTINGS[self.weighting](np.arange(1.0, max(self.left, self.right) + 1))


@dataclass
class _Run:
    """Sorted cells in a temporary file. Row r lies at the cells from starts[r] up to starts[r + 1]."""

    file: ScratchFile
    starts: NDArray[np.int64]


class CellCounter:
    """Counts a corpus in segments that fit the budget, for the first `columns` words as contexts.

    One segment's cells are the result. Those of several are spilled as sorted runs and merged, eight at a time, in one
    temporary file for each stage.
    """

    def __init__(
        self, corpus: EncodedCorpus, window: Window, memory: int, threads: int, columns: int | None = None
    ) -> None:
        self._corpus = corpus
        self._window = window
        self._words = len(corpus.vocabulary)
        self._columns = min(columns or self._words, self._words)
        # An eighth of the budget is for blocks of cells: two for each thread, and two on their way out.
        blocks = memory // 8 // CELL.itemsize
        self._block_cells = max(min(blocks // (2 * threads + 2), _MOST_BLOCK_CELLS), self._words)
        self._threads = max(min(threads, blocks // self._block_cells // 2), min(threads, 2))
        affordable = (memory - memory // 8) // _SEGMENT_BYTES_PER_TOKEN
        pairs = _MOST_SEGMENT_PAIRS // (window.left + window.right)
        self._segment_tokens = min(affordable, pairs, _MOST_SEGMENT_TOKENS, len(corpus.ids))
        self.peak_bytes = memory // 8 + self._segment_tokens * _SEGMENT_BYTES_PER_TOKEN

    def spills(self) -> bool:
        return self._segment_tokens < len(self._corpus.ids)

    def cells(self, progress: Progress) -> CellStream:
        """Blocks of whole rows, in order of row and then column. Close the stream when leaving it early."""
        with progress.bar("counting pairs", "words", self._corpus.tokens) as advance, ExitStack() as files:
            if not self.spills():
                yield from self._count(0, advance)
                return
            stages: list[tuple[ScratchFile, list[_Run]]] = []
            for start in range(0, len(self._corpus.ids), self._segment_tokens):
                blocks = self._count(start, advance)
                for stage in count():
                    if stage == len(stages):
                        stages.append((files.enter_context(closing(ScratchFile())), []))
                    file, runs = stages[stage]
                    runs.append(self._spill(blocks, file))
                    if len(runs) < RUNS_PER_MERGE:
                        break
                    blocks = self._merge_and_clear(file, runs)
            yield from self._merge([run for _, runs in stages for run in runs])

    def _count(self, start: int, advance: Callable[[int], object]) -> CellStream:
        """The cells of the segment that begins at `start`."""
        window = self._window
        first = max(start - window.left, 0)
        stop = min(start + self._segment_tokens, len(self._corpus.ids))
        segment = Segment(
            self._corpus.ids[first : stop + window.right],
            start - first,
            stop - first,
            self._words,
            weights=window.weights(),
            left=window.left,
            right=window.right,
            columns=self._columns,
        )
        work = segment.occurrences * (window.left + window.right) // _PAIRS_PER_CELL_OF_WORK
        ranges = budget_ranges(np.maximum(segment.most_cells, work), self._block_cells)
        with closing(map_in_order(lambda rows: segment.count(*rows), ranges, self._threads)) as blocks:
            for rows, cells in zip(ranges, blocks, strict=True):
                advance(int(segment.occurrences[slice(*rows)].sum()))
                yield cells
        self._corpus.release(first, stop)

    def _spill(self, blocks: CellStream, file: ScratchFile) -> _Run:
        lengths = np.zeros(self._words + 1, np.int64)
        lengths[0] = file.size // CELL.itemsize
        with closing(blocks):
            for cells in blocks:
                file.append(cells)
                add_row_lengths(lengths[1:], cells)
        return _Run(file, np.cumsum(lengths))

    def _merge_and_clear(self, file: ScratchFile, runs: list[_Run]) -> CellStream:
        yield from self._merge(runs)
        runs.clear()
        file.truncate(0)

    def _merge(self, runs: list[_Run]) -> CellStream:
        def merge_rows(rows: tuple[int, int]) -> Cells:
            lengths = [int(run.starts[rows[1]] - run.starts[rows[0]]) for run in runs]
            joined = np.empty(sum(lengths), CELL)
            for run, part in zip(runs, np.split(joined, np.cumsum(lengths[:-1], dtype=int)), strict=True):
                run.file.read_into(int(run.starts[rows[0]]) * CELL.itemsize, part)
            return merge(joined, lengths, self._columns)

        sizes = np.diff(sum(run.starts for run in runs))
        return map_in_order(merge_rows, budget_ranges(sizes, self._block_cells), self._threads)


def add_row_lengths(lengths: NDArray[np.int64], cells: Cells) -> None:
    """Adds to each row's entry the number of these sorted cells that lie in it."""
    if len(cells):
        rows = cells["row"]
        first, last = int(rows[0]), int(rows[-1]) + 1
        lengths[first:last] += np.diff(np.searchsorted(rows, np.arange(first, last + 1, dtype=np.uint32)))


def first_bad_count(counts: NDArray[np.float64]) -> int | None:
    """The index of the first count that is negative or not finite."""
    good = (counts >= 0) & (counts < np.inf)
    return None if good.all() else int(good.argmin())
