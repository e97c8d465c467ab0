from libc.stdint cimport int32_t, uint32_t, uint64_t

from fastvec._native.common cimport fv_status

cdef extern from "simd/dispatch.h":
    ctypedef struct fv_alias:
        pass

    ctypedef struct fv_replica:
        float *shared
        float *local
        float *base
        int32_t *uses_left
        size_t stride
        uint32_t hot
        int32_t interval
        float damping

    ctypedef struct fv_word2vec:
        uint32_t words, dim, window, negative
        int cbow
        const uint32_t *keep
        const fv_alias *noise
        const uint64_t *path_starts
        const uint64_t *path_codes
        const uint32_t *path_nodes
        fv_replica inputs, outputs, nodes

    ctypedef struct fv_span:
        const uint32_t *ids
        size_t length, start, stop
        uint64_t seed
        float first_rate, last_rate

    ctypedef struct fv_tally:
        double loss
        uint64_t predictions

    ctypedef struct fv_targets:
        float **rows
        size_t count
        uint64_t labels
        float **upcoming

    ctypedef struct fv_glove_cell:
        pass

    ctypedef struct fv_glove:
        float *rows
        float *biases
        size_t dim, stride
        float rate, clip

    ctypedef struct fv_kernels:
        const char *name
        fv_status (*word2vec_train)(const fv_word2vec *, const fv_span *, fv_tally *) noexcept nogil
        double (*word2vec_step)(int, float **, size_t, const fv_targets *, size_t, float, float *) noexcept nogil
        void (*replica_flush)(const fv_replica *) noexcept nogil
        double (*glove_train)(const fv_glove *, const fv_glove_cell *, size_t) noexcept nogil


cdef const fv_kernels *kernels(str isa) except NULL
