from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from fastvec._native.common cimport fv_status

cdef extern from "word2vec/word2vec.h" nogil:
    ctypedef struct fv_alias:
        pass

    ctypedef struct fv_row_rate:
        pass

    ctypedef struct fv_replica:
        float *shared
        float *local
        float *base
        int32_t *uses_left
        uint32_t *waiting
        size_t stride
        uint32_t hot
        int32_t interval
        float damping
        const fv_row_rate *rates

    ctypedef struct fv_word2vec:
        uint32_t words, dim, window, negative
        int cbow
        const uint32_t *keep
        const fv_alias *noise
        const uint64_t *path_starts
        const uint64_t *path_codes
        const uint32_t *path_nodes
        fv_replica inputs, outputs, nodes
        bint fixed_window
        uint32_t shared_contexts
        uint32_t negative_uses
        const uint8_t *frozen
        bint contrastive

    ctypedef struct fv_span:
        const uint32_t *ids
        size_t length, start, stop
        uint64_t seed
        float first_rate, last_rate, epochs

    ctypedef struct fv_loss_stats:
        double loss
        uint64_t predictions

    ctypedef struct fv_word2vec_inputs:
        float **rows
        float **update_rows
        const float *scales
        size_t count

    ctypedef struct fv_word2vec_targets:
        float **rows
        size_t count
        uint64_t labels
        float **upcoming
        uint32_t *ids
        float *scales

    const size_t FV_WORD2VEC_REACH
    fv_status fv_alias_build(const double *, uint32_t, fv_alias *)
    fv_status fv_huffman_build(const int64_t *, uint32_t, uint32_t *)
    fv_status fv_huffman_starts(const uint32_t *, uint32_t, uint64_t *)
    void fv_huffman_paths(const uint32_t *, const uint64_t *, uint32_t, uint32_t *, uint64_t *)

cdef extern from "word2vec/start.h" nogil:
    void fv_start_rows(float *, size_t, size_t, size_t, size_t, float, uint64_t)

cdef extern from "simd/dispatch.h":
    ctypedef struct word2vec_kernels "fv_kernels":
        fv_status (*word2vec_train)(const fv_word2vec *, const fv_span *, fv_loss_stats *) noexcept nogil
        double (*word2vec_step)(
            int, const fv_word2vec_inputs *, const fv_word2vec_targets *, size_t, float, float *
        ) noexcept nogil
        void (*replica_flush)(const fv_replica *) noexcept nogil
