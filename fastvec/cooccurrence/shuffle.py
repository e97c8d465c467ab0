"""Cells dealt into shuffled piles: in memory as far as a budget allows, and beyond it in a temporary file."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice, pairwise
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.cooccurrence import CELL, Partitioner, shuffle
from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.cooccurrence.counter import Cells, CellStream
from fastvec.io.scratch import ScratchFile

PAGE_CELL_RANGE = (64, 1 << 13)
# A larger pile is shuffled in several hands of randomly chosen pages.
MOST_HAND_CELLS = 1 << 20
_SLAB_CELLS = 1 << 20  # large enough for huge pages
_MOST_DEALERS = 8  # each of them reads every cell


class _Spilled(NamedTuple):
    offset: int
    size: int


Page = Cells | _Spilled


class ShuffleBuckets:
    """`stripes ** 2` piles, each a list of hands, each a list of pages. A pile is a tile of the matrix (the cells with
    equal row and column modulo `stripes`), or with `at_random` a random share of it."""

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
        self._stripes, self._threads, self._at_random = stripes, threads, at_random
        self._random = np.random.default_rng([seed, 0])
        # Up to half of the budget is working space: first for the open pages, then for the hands being shuffled.
        working = memory // 2 // CELL.itemsize
        self._page_cells = min(int(np.clip(working // stripes**2, *PAGE_CELL_RANGE)), hand_cells)
        self._hand_pages = max(min(hand_cells, working // (threads + 2)) // self._page_cells, 1)
        used = max(stripes**2, (threads + 2) * self._hand_pages) * self._page_cells
        self._room = memory // CELL.itemsize - used
        self._slab = np.empty(0, CELL)
        self._file: ScratchFile | None = None
        self._storing = threading.Lock()
        self.hands: list[list[list[Page]]] = []
        self.size = 0

    def deal(self, blocks: CellStream) -> None:
        with closing(blocks), self.dealing() as deal:
            for cells in blocks:
                deal(cells)

    @contextmanager
    def dealing(self) -> Iterator[Callable[[Cells], object]]:
        """Yields a function that takes cells. The hands are cut at the end of the block."""
        pages: list[list[Page]] = [[] for _ in range(self._stripes**2)]
        seed = self._new_seed() if self._at_random else None
        # One dealer keeps up with about four threads that count.
        count = 1 if self._at_random else int(np.clip(self._threads // 4, 1, min(_MOST_DEALERS, self._stripes)))
        shares = (range(*ends) for ends in pairwise(self._stripes * index // count for index in range(count + 1)))

        def take_page(pile: int, cells: Cells) -> None:
            pages[pile].append(self._store(cells))

        dealers = [Partitioner(self._stripes, self._page_cells, take_page, seed, share) for share in shares]
        yield lambda cells: on_threads(lambda dealer: dealer.deal(cells), dealers, count)
        on_threads(Partitioner.finish, dealers, count)
        self.hands = [self._cut_into_hands(pile) for pile in pages]
        self.size = sum(page.size for pile in pages for page in pile)

    def shuffled(self, finish: Callable[[list[Page], Cells], object] | None = None) -> CellStream:
        """Each hand's cells in random order. `finish` gets them first, on a worker thread, with their pages."""

        def shuffle_hand(task: tuple[list[Page], int]) -> Cells:
            hand, seed = task
            cells = np.empty(sum(page.size for page in hand), CELL)
            for page, part in _parts(hand, cells):
                self._read_into(page, part)
            shuffle(cells, seed)
            if finish:
                finish(hand, cells)
            return cells

        tasks = ((hand, self._new_seed()) for pile in self.hands for hand in pile)
        return map_in_order(shuffle_hand, tasks, self._threads)

    def overwrite(self, hand: list[Page], cells: Cells) -> None:
        for page, part in _parts(hand, cells):
            if isinstance(page, _Spilled):
                self._spill_file().write(page.offset, part)
            else:
                _copy(part, page)

    def read(self, page: Page) -> Cells:
        if not isinstance(page, _Spilled):
            return page
        cells = np.empty(page.size, CELL)
        self._read_into(page, cells)
        return cells

    def pages(self) -> Iterator[Cells]:
        return (self.read(page) for pile in self.hands for hand in pile for page in hand)

    def layout(self) -> dict[str, NDArray[np.int64]]:
        """With `pages`, all that `restore` needs."""
        sizes = {
            "pile_hands": [len(pile) for pile in self.hands],
            "hand_pages": [len(hand) for pile in self.hands for hand in pile],
            "page_cells": [page.size for pile in self.hands for hand in pile for page in hand],
        }
        return {name: np.array(listed, np.int64) for name, listed in sizes.items()}

    def restore(self, layout: Mapping[str, NDArray[np.int64]], file: IO[bytes]) -> None:
        sizes = layout["page_cells"].tolist()
        pages = (self._store(np.frombuffer(file.read(size * CELL.itemsize), CELL)) for size in sizes)
        hands = (list(islice(pages, count)) for count in layout["hand_pages"].tolist())
        self.hands, self.size = [list(islice(hands, count)) for count in layout["pile_hands"].tolist()], sum(sizes)

    def close(self) -> None:
        self.hands, self._slab = [], np.empty(0, CELL)
        if self._file:
            self._file.close()

    def _store(self, cells: Cells) -> Page:
        with self._storing:
            if len(self._slab) < len(cells) <= self._room:
                self._slab = np.empty(min(_SLAB_CELLS, self._room), CELL)
                self._room -= len(self._slab)
            if len(self._slab) < len(cells):
                return _Spilled(self._spill_file().append(cells), len(cells))
            page, self._slab = self._slab[: len(cells)], self._slab[len(cells) :]
        _copy(cells, page)
        return page

    def _read_into(self, page: Page, cells: Cells) -> None:
        if isinstance(page, _Spilled):
            self._spill_file().read_into(page.offset, cells)
        else:
            _copy(page, cells)

    def _spill_file(self) -> ScratchFile:
        self._file = self._file or ScratchFile()
        return self._file

    def _cut_into_hands(self, pages: list[Page]) -> list[list[Page]]:
        hands = -(-len(pages) // self._hand_pages)
        if hands > 1:
            pages = [pages[index] for index in self._random.permutation(len(pages))]
        return [pages[first::hands] for first in range(hands)]

    def _new_seed(self) -> int:
        return int(self._random.integers(2**63))


def _parts(hand: Iterable[Page], cells: Cells) -> Iterator[tuple[Page, Cells]]:
    start = 0
    for page in hand:
        yield page, cells[start : start + page.size]
        start += page.size


def _copy(source: Cells, target: Cells) -> None:
    """As bytes, since NumPy would copy field by field."""
    target.view(np.uint8)[:] = source.view(np.uint8)
