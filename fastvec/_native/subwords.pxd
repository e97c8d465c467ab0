from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef extern from "subwords/ngrams.h" nogil:
    ctypedef struct fv_ngram_rule:
        uint32_t min_n, max_n, buckets

    const size_t FV_MAX_SUBWORD_CHARACTERS
    uint32_t fv_hash_bytes(const uint8_t *, size_t)
    size_t fv_ngram_buckets(const uint8_t *, size_t, fv_ngram_rule, uint32_t *)
    void fv_sum_rows(const uint8_t *, size_t, const int64_t *, size_t, float, float *)

cdef extern from "subwords/dictionary.h" nogil:
    const size_t FV_ENTRY_TAIL
    size_t fv_read_dictionary(const uint8_t *, size_t, size_t, uint8_t *)

cdef extern from "subwords/regression.h" nogil:
    ctypedef struct fv_regression:
        size_t dim
        const float *vectors
        const float *ridges
        float *ngrams
        float *duals
        const int64_t *starts
        const uint32_t *rows
        const float *weights

    void fv_regression_steps(const fv_regression *, const uint32_t *, size_t, float *)
