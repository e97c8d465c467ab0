from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.common cimport fv_random, fv_status

cdef extern from "cooccurrence/cells.h" nogil:
    ctypedef struct fv_cell:
        uint32_t row
        uint32_t column
        double count

cdef extern from "cooccurrence/cooccurrence.h" nogil:
    ctypedef struct fv_buckets:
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

    size_t fv_partition(fv_buckets *, const fv_cell *, size_t, uint32_t *)
    void fv_shuffle(fv_cell *, uint32_t, uint64_t)
    void fv_index_segment(const fv_segment *, uint32_t, uint32_t)
    fv_status fv_count_rows(const fv_segment *, const fv_window *, uint32_t, uint32_t, fv_cell *, size_t *)
    fv_status fv_merge_runs(const fv_cell *, uint64_t *, const uint64_t *, size_t, uint32_t, fv_cell *, size_t *)
