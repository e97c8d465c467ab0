from libc.stdint cimport uint32_t

cdef extern from "search/search.h" nogil:
    ctypedef struct fv_scored:
        float score
        uint32_t row

    ctypedef struct fv_question:
        const float *a
        const float *b
        const float *c
        uint32_t groups[3]

    void fv_keep_best(const float *, size_t, uint32_t, fv_scored *, size_t)
    void fv_answer(fv_question, int, const uint32_t *, size_t, uint32_t, fv_scored *)
