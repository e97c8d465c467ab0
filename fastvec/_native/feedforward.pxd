from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastvec._native.adagrad cimport fv_adagrad
from fastvec._native.layers cimport fv_activation, fv_affine, fv_dropout

cdef extern from "feedforward/feedforward.h" nogil:
    enum:
        FV_MAX_LAYERS, FV_UNKNOWN_ID, FV_FIRST_ID

    ctypedef struct fv_slot:
        const float *embeddings
        size_t table
        uint32_t rows
        fv_affine block

    ctypedef struct fv_feedforward:
        const float *values
        const fv_slot *slots
        uint32_t slot_count, layer_count
        fv_affine layers[FV_MAX_LAYERS]
        size_t layers_size
        fv_activation activation

    ctypedef struct fv_learner:
        size_t batch
        float *gradient
        float *outputs[FV_MAX_LAYERS]
        float *slopes[FV_MAX_LAYERS]
        float *errors[FV_MAX_LAYERS]
        uint32_t *distinct
        uint32_t *places
        uint32_t *distinct_counts
        uint32_t *seen
        float *embedded
        float *terms
        float *input_errors
        fv_dropout dropout, input_dropout

    ctypedef struct fv_examples:
        const uint32_t *ids
        const uint8_t *marks
        const uint32_t *order
        size_t count

    ctypedef struct fv_precomputed:
        const float *terms
        uint32_t count

    ctypedef struct fv_scorer:
        const fv_feedforward *network
        const float *start
        const fv_precomputed *precomputed
        void (*score)(const fv_scorer *, const uint32_t *, float *) noexcept nogil

cdef extern from "simd/dispatch.h":
    ctypedef struct feedforward_kernels "fv_kernels":
        void (*affine_forward)(const fv_affine *, const float *, const float *, float *, size_t) noexcept nogil
        double (*feedforward_train)(
            const fv_feedforward *, const fv_learner *, const fv_adagrad *, const fv_examples *, uint64_t
        ) noexcept nogil
        void (*feedforward_score)(const fv_scorer *, const uint32_t *, float *) noexcept nogil


cdef class FeedForwardKernel:
    cdef const feedforward_kernels *kernels
    cdef fv_feedforward network
    cdef readonly object values, table_rows
    cdef readonly uint32_t classes
    cdef object borrowed


cdef class Scorer:
    cdef fv_scorer scorer
    cdef readonly FeedForwardKernel network
    cdef object borrowed
