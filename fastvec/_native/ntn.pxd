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

    ctypedef struct fv_ntn_batch:
        uint32_t relation
        size_t facts, candidates
        const uint32_t *pairs
        const uint32_t *entities
        const float *corrections

    ctypedef struct fv_ntn_targets:
        fv_dropout dropout
        uint64_t seed
        fv_gradient *words
        fv_gradient *relations

    size_t fv_ntn_score_room(const fv_ntn *)
    size_t fv_ntn_learn_room(const fv_ntn *, size_t, size_t)

cdef extern from "simd/dispatch.h":
    ctypedef struct ntn_kernels "fv_kernels":
        void (*ntn_score)(const fv_ntn *, const fv_entities *, const uint32_t *, size_t, float *, float *) noexcept nogil
        double (*ntn_learn)(
            const fv_ntn *, const fv_entities *, const fv_ntn_batch *, const fv_ntn_targets *, float *
        ) noexcept nogil
