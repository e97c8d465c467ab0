"""Shuffling cells that may not fit in memory.

Cells are partitioned into buckets, a page at a time. Pages stay in memory as far as the budget allows, and the rest go
to a temporary file. Each bucket's pages are then grouped into chunks, and each chunk is shuffled in memory.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain, islice, pairwise
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.cooccurrence import CELL, Partitioner, shuffle
from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.cooccurrence.counter import Cells, CellStream
from fastvec.io.scratch import ScratchFile

PAGE_CELL_RANGE = (64, 1 << 13)
# A larger bucket is shuffled in several chunks of randomly chosen pages.
MOST_HAND_CELLS = 1 << 20
_SLAB_CELLS = 1 << 20  # This is large enough for huge pages.
_LEAST_CHUNKS = 6  # that fit in the working space: four being shuffled, and two on their way
_MOST_PARTITIONERS = 8  # Each of them reads every cell.


class _SpilledPage(NamedTuple):
    file: ScratchFile
    offset: int
    size: int


Page = Cells | _SpilledPage


class ShuffleBuckets:
    """`stripes ** 2` buckets, each a list of chunks, each a list of pages.

    A bucket is a tile of the matrix (the cells with equal row and column modulo `stripes`), or with `at_random` a
    random share of it.
    """

    def __init__(
        self,
        stripes: int,
        memory: int,
        threads: int,
        seed: int,
        *,
        at_random: bool = False,
        hand_cells: int = MOST_HAND_CELLS,
    ) -> None:
        self._stripes = stripes
        self._threads = threads
        self._at_random = at_random
        self._random = np.random.default_rng([seed, 0])
        # Up to half of the budget is working space: first for the open pages, then for the chunks being shuffled.
        working = memory // 2 // CELL.itemsize
        self._page_cells = min(int(np.clip(working // stripes**2, *PAGE_CELL_RANGE)), hand_cells)
        # The chunks decide the order, so the threads are fitted to them and not the other way round.
        self._chunk_pages = max(min(hand_cells, working // _LEAST_CHUNKS) // self._page_cells, 1)
        self._shufflers = int(np.clip(working // (self._chunk_pages * self._page_cells) - 2, 1, threads))
        used = max(stripes**2, (self._shufflers + 2) * self._chunk_pages) * self._page_cells
        self._room = memory // CELL.itemsize - used
        self._slab = np.empty(0, CELL)
        self._file: ScratchFile | None = None
        self._storing = threading.Lock()
        self.hands: list[list[list[Page]]] = []
        self.size = 0

    def deal(self, blocks: CellStream) -> None:
        """Fills the buckets with all the cells of a stream."""
        with closing(blocks), self.dealing() as add:
            for cells in blocks:
                add(cells)

    @contextmanager
    def dealing(self) -> Iterator[Callable[[Cells], object]]:
        """Yields a function that adds cells to the buckets. The chunks are formed at the end of the block."""
        buckets: list[list[Page]] = [[] for _ in range(self._stripes**2)]
        seed = self._new_seed() if self._at_random else None
        # One partitioner keeps up with about four threads that count.
        count = 1 if self._at_random else int(np.clip(self._threads // 4, 1, min(_MOST_PARTITIONERS, self._stripes)))
        shares = (range(*ends) for ends in pairwise(self._stripes * index // count for index in range(count + 1)))

        def take_page(bucket: int, cells: Cells) -> None:
            buckets[bucket].append(self._store(cells))

        partitioners = [Partitioner(self._stripes, self._page_cells, take_page, seed, share) for share in shares]
        yield lambda cells: on_threads(lambda partitioner: partitioner.deal(cells), partitioners, count)
        on_threads(Partitioner.finish, partitioners, count)
        self.hands = list(map(self._group_into_chunks, buckets))
        self.size = sum(page.size for page in chain(*buckets))

    def shuffled(self, finish: Callable[[list[Page], Cells], object] | None = None) -> CellStream:
        """Each chunk's cells in random order. `finish` gets them first, on a worker thread, with their pages."""

        def shuffle_chunk(task: tuple[list[Page], int]) -> Cells:
            chunk, seed = task
            cells = _gather(chunk)
            shuffle(cells, seed)
            if finish:
                finish(chunk, cells)
            return cells

        return map_in_order(shuffle_chunk, ((chunk, self._new_seed()) for chunk in chain(*self.hands)), self._shufflers)

    def overwrite(self, chunk: list[Page], cells: Cells) -> None:
        for page, part in _parts(chunk, cells):
            if isinstance(page, _SpilledPage):
                page.file.write(page.offset, part)
            else:
                _copy(part, page)

    def read(self, page: Page) -> Cells:
        return _gather([page]) if isinstance(page, _SpilledPage) else page

    def pages(self) -> Iterator[Cells]:
        return (self.read(page) for chunk in chain(*self.hands) for page in chunk)

    def layout(self) -> dict[str, NDArray[np.int64]]:
        """The sizes of the buckets, chunks and pages, by their names in a checkpoint."""
        chunks = list(chain(*self.hands))
        return {
            "pile_hands": np.array([len(bucket) for bucket in self.hands], np.int64),
            "hand_pages": np.array([len(chunk) for chunk in chunks], np.int64),
            "page_cells": np.array([page.size for page in chain(*chunks)], np.int64),
        }

    def restore(self, layout: Mapping[str, NDArray[np.int64]], file: IO[bytes]) -> None:
        """Fills the buckets from a `layout`, and a file of the `pages` laid end to end."""
        sizes = layout["page_cells"].tolist()
        pages = (self._store(np.frombuffer(file.read(size * CELL.itemsize), CELL)) for size in sizes)
        chunks = (list(islice(pages, count)) for count in layout["hand_pages"].tolist())
        self.hands = [list(islice(chunks, count)) for count in layout["pile_hands"].tolist()]
        self.size = sum(sizes)

    def close(self) -> None:
        self.hands = []
        self._slab = np.empty(0, CELL)
        if self._file:
            self._file.close()

    def _store(self, cells: Cells) -> Page:
        with self._storing:
            if len(self._slab) < len(cells) <= self._room:
                self._slab = np.empty(min(_SLAB_CELLS, self._room), CELL)
                self._room -= len(self._slab)
            if len(self._slab) < len(cells):
                self._file = self._file or ScratchFile()
                return _SpilledPage(self._file, self._file.append(cells), len(cells))
            page, self._slab = self._slab[: len(cells)], self._slab[len(cells) :]
        _copy(cells, page)
        return page

    def _group_into_chunks(self, pages: list[Page]) -> list[list[Page]]:
        count = -(-len(pages) // self._chunk_pages)
        if count > 1:
            pages = [pages[index] for index in self._random.permutation(len(pages))]
        return [pages[first::count] for first in range(count)]

    def _new_seed(self) -> int:
        return int(self._random.integers(2**63))


def _gather(pages: list[Page]) -> Cells:
    """A copy of the pages' cells, laid end to end."""
    cells = np.empty(sum(page.size for page in pages), CELL)
    for page, part in _parts(pages, cells):
        if isinstance(page, _SpilledPage):
            page.file.read_into(page.offset, part)
        else:
            _copy(page, part)
    return cells


def _parts(pages: list[Page], cells: Cells) -> Iterator[tuple[Page, Cells]]:
    """Pairs each page with its stretch of the cells."""
    start = 0
    for page in pages:
        yield page, cells[start : start + page.size]
        start += page.size


def _copy(source: Cells, target: Cells) -> None:
    """Copies bytes, since NumPy would copy field by field."""
    target.view(np.uint8)[:] = source.view(np.uint8)
