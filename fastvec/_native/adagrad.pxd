from libc.stdint cimport uint8_t

from fastvec._native.layers cimport fv_affine, fv_dropout

cdef extern from "adagrad/adagrad.h" nogil:
    ctypedef struct fv_adagrad:
        float *values
        float *sums
        float rate, clip, l2

    ctypedef struct fv_gradient:
        float *values
        uint8_t *marks
        size_t *blocks
        size_t count

cdef extern from "simd/dispatch.h":
    ctypedef struct adagrad_kernels "fv_kernels":
        void (*sparse_adagrad_step)(fv_gradient *, const fv_adagrad *) noexcept nogil


cdef size_t place_of(parameters, str name, size_t rows, size_t dim) except? 0
cdef fv_affine layer_of(parameters, str name, size_t inputs, size_t outputs) except *


cdef class Scratch:
    cdef object memory
    cdef float *of_size(self, size_t size) except NULL


cdef class SparseAdaGrad(Scratch):
    cdef const adagrad_kernels *kernels
    cdef fv_gradient sparse
    cdef fv_adagrad adagrad
    cdef fv_dropout dropout, input_dropout
    cdef readonly object gradient
    cdef object borrowed
    cdef int require_of(self, const float *values) except -1
    cdef void take_step(self) noexcept nogil
