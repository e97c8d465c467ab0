from libc.stdint cimport uint32_t

from fastvec._native.common cimport floats

cdef extern from "layers/layers.h" nogil:
    enum:
        FV_MAX_WIDTH, FV_RIGHT
    const size_t FV_NOWHERE
    size_t FV_PADDED(size_t)
    size_t fv_tensor_features(size_t)

    ctypedef enum fv_activation:
        FV_RELU, FV_CUBE

    ctypedef struct fv_affine:
        size_t weights, bias
        uint32_t inputs, outputs

    ctypedef struct fv_dropout:
        const float *factors
        uint32_t starts


cdef inline fv_dropout dropout_of(factors) except *:
    return fv_dropout(floats(factors, FV_MAX_WIDTH), factors.size - FV_MAX_WIDTH + 1)
