from libc.stdint cimport uint32_t

from fastvec._native.cooccurrence cimport fv_cell

cdef extern from "glove/glove.h" nogil:
    ctypedef struct fv_glove_cell:
        pass

    ctypedef struct fv_glove:
        float *rows
        float *biases
        size_t dim, stride
        float rate, clip

    double fv_glove_prepare(fv_cell *, size_t, const uint32_t *, uint32_t, double, double, double *)

cdef extern from "simd/dispatch.h":
    ctypedef struct glove_kernels "fv_kernels":
        double (*glove_train)(const fv_glove *, const fv_glove_cell *, size_t) noexcept nogil
