from libc.stdint cimport uint32_t

from fastvec._native.simd cimport fv_dropout, fv_kernels, fv_network, fv_scorer


cdef fv_dropout dropout_of(factors) except *


cdef class FeedForwardKernel:
    cdef const fv_kernels *kernels
    cdef fv_network network
    cdef readonly object values, table_rows
    cdef readonly uint32_t classes
    cdef object borrowed


cdef class Scorer:
    cdef fv_scorer scorer
    cdef readonly FeedForwardKernel network
    cdef object borrowed
