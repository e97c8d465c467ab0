from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef extern from "walks/walks.h" nogil:
    ctypedef struct fv_graph:
        const int64_t *starts
        const uint32_t *neighbours
        const double *totals
        double p, q

    void fv_sum_weights(const int64_t *, size_t, double *)
    void fv_walk(const fv_graph *, const int64_t *, size_t, size_t, uint64_t, int64_t *, int64_t *)
