from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from fastvec._native.adagrad cimport fv_adagrad
from fastvec._native.layers cimport fv_affine, fv_dropout

cdef extern from "trees/trees.h" nogil:
    enum:
        FV_TREE_CLASSES
    const uint32_t FV_NO_NODE

    ctypedef enum fv_composer:
        FV_RNN, FV_RNTN, FV_MV_RNN, FV_CONV, FV_BINARY_LSTM, FV_CHILD_SUM_LSTM, FV_MEAN

    ctypedef struct fv_forest:
        const int64_t *starts
        const uint32_t *parents
        uint32_t *heights

    ctypedef struct fv_batch:
        size_t trees, rows
        uint32_t *levels
        uint32_t *nodes
        uint32_t *places
        uint32_t *parents
        uint32_t *roots
        uint32_t *lefts
        uint32_t *rights

    ctypedef struct fv_tree_model:
        const float *values
        const float *embeddings
        fv_composer composer
        uint32_t dim, word_dim
        size_t table, layers_size, compose, mixers, matrices
        fv_affine from_word, from_children, from_child, compare, classify

    ctypedef struct fv_tree_work:
        float *gradient
        uint8_t *moved
        float *states
        float *scores
        fv_dropout dropout, input_dropout

    ctypedef struct fv_tree_data:
        const uint32_t *words
        const float *targets
        const float *weights

    bint fv_measure_tree(const fv_forest *, size_t, bint, uint32_t *)
    void fv_plan_batch(const fv_forest *, const uint32_t *, size_t, fv_batch *)
    size_t fv_compose_features(const fv_tree_model *)
    size_t fv_lay_out_work(const fv_tree_model *, size_t, float *, fv_tree_work *)

cdef extern from "simd/dispatch.h":
    ctypedef struct trees_kernels "fv_kernels":
        double (*tree_train)(
            const fv_tree_model *, const fv_tree_work *, const fv_batch *, const fv_tree_data *, const fv_adagrad *,
            uint64_t
        ) noexcept nogil
        void (*tree_predict)(
            const fv_tree_model *, const fv_tree_work *, const fv_batch *, const uint32_t *
        ) noexcept nogil
