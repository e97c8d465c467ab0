from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastvec._native.adagrad cimport fv_gradient
from fastvec._native.layers cimport fv_dropout

cdef extern from "ntn/ntn.h" nogil:
    enum:
        FV_MAX_SLICES, FV_TRIPLES_TOGETHER

    ctypedef struct fv_ntn:
        const float *values
        uint32_t dim, slices
        size_t words, tensors, mixers

    ctypedef struct fv_entities:
        const int64_t *starts
        const uint32_t *words

    ctypedef struct fv_ntn_targets:
        fv_dropout dropout
        uint64_t seed
        fv_gradient *gradient

    size_t fv_ntn_room(const fv_ntn *)

cdef extern from "simd/dispatch.h":
    ctypedef struct ntn_kernels "fv_kernels":
        double (*ntn_run)(
            const fv_ntn *, const fv_entities *, const uint32_t *, size_t, const fv_ntn_targets *, float *, float *
        ) noexcept nogil
