"""Counting, merging, dealing and shuffling the cells of a co-occurrence matrix."""

from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.common cimport all_ids_below, check, fv_cell, fv_random, fv_status, require

import numpy as np

cdef extern from "cooccurrence/cooccurrence.h" nogil:
    ctypedef struct fv_piles:
        fv_cell *pages
        uint32_t *filled
        uint32_t stripes, page_cells
        int at_random
        fv_random random
        uint32_t first_stripe, own_stripes

    ctypedef struct fv_segment:
        const uint32_t *ids
        uint32_t length, words
        uint32_t *starts
        uint32_t *positions

    ctypedef struct fv_window:
        uint32_t left, right
        const double *weights
        uint32_t columns

    size_t fv_deal(fv_piles *, const fv_cell *, size_t, uint32_t *)
    void fv_shuffle(fv_cell *, uint32_t, uint64_t)
    void fv_index_segment(const fv_segment *, uint32_t, uint32_t)
    fv_status fv_count_rows(const fv_segment *, const fv_window *, uint32_t, uint32_t, fv_cell *, size_t *)
    fv_status fv_merge_runs(const fv_cell *, uint64_t *, const uint64_t *, size_t, uint32_t, fv_cell *, size_t *)

CELL = np.dtype([("row", np.uint32), ("column", np.uint32), ("count", np.float64)])


cdef class Segment:
    cdef fv_segment segment
    cdef fv_window window
    cdef object borrowed
    cdef readonly object occurrences, most_cells

    def __init__(
        self, const uint32_t[::1] ids not None, uint32_t start, uint32_t stop, uint32_t words, *,
        const double[::1] weights not None, uint32_t left, uint32_t right, uint32_t columns,
    ):
        require(start <= stop <= ids.shape[0] < 2**31 and words < 2**31, "the segment is out of range")
        require(max(left, right) <= weights.shape[0], "each distance needs a weight")
        require(all_ids_below(&ids[0], ids.shape[0], words), "an id lies outside the vocabulary")
        cdef uint32_t[::1] starts = np.zeros(words + 2, np.uint32), positions = np.empty(stop - start, np.uint32)
        self.borrowed = (ids, weights, starts, positions)
        self.segment = fv_segment(&ids[0], ids.shape[0], words, &starts[0], &positions[0])
        self.window = fv_window(left, right, &weights[0], columns)
        with nogil:
            fv_index_segment(&self.segment, start, stop)
        self.occurrences = np.diff(starts[:words + 1]).astype(np.int64)
        self.most_cells = np.minimum(self.occurrences * (left + right), columns)

    def count(self, uint32_t first, uint32_t last):
        require(first <= last <= self.segment.words, "no such rows")
        cells = np.empty(self.most_cells[first:last].sum(), CELL)
        cdef fv_cell[::1] view = cells
        cdef size_t count = 0
        with nogil:
            status = fv_count_rows(&self.segment, &self.window, first, last, &view[0], &count)
        check(status)
        return cells[:count]


def merge(runs, lengths, uint32_t columns):
    cdef const fv_cell[::1] source = runs
    cdef uint64_t[::1] stops = np.cumsum(lengths, dtype=np.uint64)
    cdef uint64_t[::1] cursors = np.subtract(stops, np.array(lengths, np.uint64))
    require(min(lengths) >= 0 and sum(lengths) == len(runs), "the lengths do not match the cells")
    require(runs["column"].max(initial=0) < columns, "a column is out of range")
    cells = np.empty(len(runs), CELL)
    cdef fv_cell[::1] view = cells
    cdef size_t count = 0
    with nogil:
        status = fv_merge_runs(&source[0], &cursors[0], &stops[0], stops.shape[0], columns, &view[0], &count)
    check(status)
    return cells[:count]


cdef class Partitioner:
    cdef fv_piles piles
    cdef uint32_t[::1] filled
    cdef object pages, take_page

    def __init__(self, uint32_t stripes, uint32_t page_cells, take_page, seed=None, share=None):
        require(0 < stripes <= 1024 and stripes & (stripes - 1) == 0 and page_cells > 0, "impossible piles")
        self.pages, self.take_page = np.empty((stripes * stripes, page_cells), CELL), take_page
        self.filled = np.zeros(stripes * stripes, np.uint32)
        cdef fv_cell[:, ::1] pages = self.pages
        share = share or range(stripes)
        self.piles = fv_piles(
            &pages[0, 0], &self.filled[0], stripes, page_cells, seed is not None, fv_random(seed or 0, 0), share.start,
            len(share),
        )

    def deal(self, const fv_cell[::1] cells not None):
        cdef Py_ssize_t dealt = 0
        cdef uint32_t pile = 0
        while dealt < cells.shape[0]:
            with nogil:
                dealt += fv_deal(&self.piles, &cells[dealt], cells.shape[0] - dealt, &pile)
            if self.filled[pile] == self.piles.page_cells:
                self.close_page(pile)

    def finish(self):
        for pile in np.flatnonzero(self.filled):
            self.close_page(pile)

    cdef close_page(self, uint32_t pile):
        count, self.filled[pile] = self.filled[pile], 0
        self.take_page(pile, self.pages[pile, :count])


def shuffle(fv_cell[::1] cells not None, uint64_t seed):
    require(cells.shape[0] < 2**31, "too many cells for one shuffle")
    with nogil:
        fv_shuffle(&cells[0], cells.shape[0], seed)
