from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.adagrad cimport fv_gradient
from fastvec._native.chart cimport fv_candidates
from fastvec._native.layers cimport fv_affine, fv_dropout

cdef extern from "reranker/reranker.h" nogil:
    enum:
        FV_GAP_REACH, FV_GAP_ROLES, FV_LENGTH_ROWS

    ctypedef struct fv_reranker:
        const float *values
        uint32_t dim, word_dim, hidden, attributes, categories
        const uint32_t *pairs
        size_t embeddings, compose, category_v, pair_u, category_u, lengths
        fv_affine project, window, roles
        float grammar_weight

    ctypedef struct fv_reranker_input:
        const uint32_t *ids
        const float *pretrained
        uint32_t words
        fv_candidates candidates

    ctypedef struct fv_reranker_targets:
        const float *costs
        fv_dropout dropout, input_dropout
        uint64_t seed
        fv_gradient *gradient

    size_t fv_reranker_room(const fv_reranker *, const fv_reranker_input *)

cdef extern from "simd/dispatch.h":
    ctypedef struct reranker_kernels "fv_kernels":
        double (*reranker_run)(
            const fv_reranker *, const fv_reranker_input *, const fv_reranker_targets *, float *, float *
        ) noexcept nogil
