"""Counting, merging, partitioning and shuffling the cells of a co-occurrence matrix."""

from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.common cimport all_ids_below, check, fv_random, require

import numpy as np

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
    cdef fv_buckets buckets
    cdef uint32_t[::1] filled
    cdef object pages, take_page

    def __init__(self, uint32_t stripes, uint32_t page_cells, take_page, seed=None, share=None):
        require(0 < stripes <= 1024 and stripes & (stripes - 1) == 0 and page_cells > 0, "impossible buckets")
        self.take_page = take_page
        self.pages = np.empty((stripes * stripes, page_cells), CELL)
        self.filled = np.zeros(stripes * stripes, np.uint32)
        cdef fv_cell[:, ::1] pages = self.pages
        share = share or range(stripes)
        self.buckets = fv_buckets(
            &pages[0, 0], &self.filled[0], stripes, page_cells, seed is not None, fv_random(seed or 0, 0), share.start,
            len(share),
        )

    def deal(self, const fv_cell[::1] cells not None):
        cdef Py_ssize_t done = 0
        cdef uint32_t bucket = 0
        while done < cells.shape[0]:
            with nogil:
                done += fv_partition(&self.buckets, &cells[done], cells.shape[0] - done, &bucket)
            if self.filled[bucket] == self.buckets.page_cells:
                self.close_page(bucket)

    def finish(self):
        for bucket in np.flatnonzero(self.filled):
            self.close_page(bucket)

    cdef close_page(self, uint32_t bucket):
        count, self.filled[bucket] = self.filled[bucket], 0
        self.take_page(bucket, self.pages[bucket, :count])


def shuffle(fv_cell[::1] cells not None, uint64_t seed):
    require(cells.shape[0] < 2**31, "too many cells for one shuffle")
    with nogil:
        fv_shuffle(&cells[0], cells.shape[0], seed)
