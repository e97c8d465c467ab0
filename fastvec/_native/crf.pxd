from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.adagrad cimport fv_gradient
from fastvec._native.layers cimport fv_affine, fv_dropout

cdef extern from "crf/crf.h" nogil:
    enum:
        FV_CRF_REACH, FV_NO_FEATURE

    ctypedef struct fv_crf:
        const float *values
        uint32_t labels, templates
        size_t features, transitions
        const float *allowed
        const float *vectors
        fv_affine window

    ctypedef struct fv_crf_input:
        const uint32_t *features
        const uint32_t *words
        size_t tokens

    ctypedef struct fv_crf_targets:
        const uint32_t *labels
        float margin, negligible
        fv_dropout dropout, input_dropout
        uint64_t seed
        fv_gradient *gradient

    size_t fv_crf_room(const fv_crf *, size_t)

cdef extern from "simd/dispatch.h":
    ctypedef struct crf_kernels "fv_kernels":
        double (*crf_learn)(const fv_crf *, const fv_crf_input *, const fv_crf_targets *, float *) noexcept nogil
        void (*crf_decode)(const fv_crf *, const fv_crf_input *, float *, uint32_t *) noexcept nogil
