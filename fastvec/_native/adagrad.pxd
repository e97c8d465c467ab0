from fastvec._native.simd cimport fv_adagrad, fv_affine, fv_dropout, fv_gradient, fv_kernels


cdef size_t place_of(parameters, str name, size_t rows, size_t dim) except? 0
cdef fv_affine layer_of(parameters, str name, size_t inputs, size_t outputs) except *


cdef class Scratch:
    cdef object memory
    cdef float *of_size(self, size_t size) except NULL


cdef class SparseAdaGrad(Scratch):
    cdef const fv_kernels *kernels
    cdef fv_gradient sparse
    cdef fv_adagrad adagrad
    cdef fv_dropout dropout, input_dropout
    cdef readonly object gradient
    cdef object borrowed
    cdef int require_of(self, const float *values) except -1
    cdef void descend(self) noexcept nogil
