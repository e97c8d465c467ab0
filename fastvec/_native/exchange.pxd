from libc.stdint cimport uint16_t, uint32_t

cdef extern from "exchange/exchange.h" nogil:
    ctypedef struct fv_replicated:
        float *live
        float *base
        size_t stride, dim

    ctypedef struct fv_changes:
        uint32_t *rows
        uint16_t *changes
        size_t count

    ctypedef struct fv_summed_changes:
        uint32_t *rows
        uint32_t *replicas
        float *sums
        size_t count

    void fv_take_changes(fv_replicated, size_t, size_t, size_t, fv_changes *)
    void fv_sum_changes(fv_changes *, size_t, size_t, fv_summed_changes *)
    void fv_narrow(const float *, size_t, uint16_t *)
    void fv_apply_changes(fv_replicated, fv_changes)
