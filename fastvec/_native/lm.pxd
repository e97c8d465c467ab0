from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.adagrad cimport fv_adagrad, fv_gradient
from fastvec._native.layers cimport fv_affine
from fastvec._native.word2vec cimport fv_alias

cdef extern from "lm/lm.h" nogil:
    enum:
        FV_BOUNDARY, FV_LM_BATCH, FV_MAX_CONTEXT

    ctypedef enum fv_encoder:
        FV_WINDOW, FV_DIAGONAL, FV_RECURRENT

    ctypedef enum fv_output:
        FV_CLASSES, FV_TREE, FV_RANKING

    ctypedef struct fv_lm:
        float *values
        fv_encoder encoder
        fv_output output
        uint32_t ids, dim, before, after, code, codes, negative
        size_t embeddings, distances, outputs
        fv_affine encode[2]
        fv_affine classify
        fv_affine centre[2]
        size_t u[2]
        const float *idf
        const uint32_t *class_starts
        const uint32_t *classes
        const uint64_t *path_starts
        const uint64_t *path_codes
        const uint32_t *path_nodes
        const fv_alias *noise

    ctypedef struct fv_lm_text:
        const uint32_t *ids
        const uint32_t *bounds
        uint32_t streams
        float *logs
        float *codes

    ctypedef struct fv_lm_targets:
        fv_gradient *gradient
        const fv_adagrad *adagrad
        float word_rate
        uint64_t seed

    size_t fv_lm_room(const fv_lm *, size_t)

cdef extern from "simd/dispatch.h":
    ctypedef struct lm_kernels "fv_kernels":
        double (*lm_run)(const fv_lm *, const fv_lm_text *, const fv_lm_targets *, float *) noexcept nogil
