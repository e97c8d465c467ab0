from libc.stdint cimport int64_t, uint8_t, uint32_t

from fastvec._native.common cimport fv_random, fv_status
from fastvec._native.subwords cimport fv_ngram_rule
from fastvec._native.text cimport fv_table
from fastvec._native.word2vec cimport fv_alias, fv_replica

cdef extern from "classifier/classifier.h" nogil:
    const uint32_t FV_NO_ROW

    ctypedef struct fv_feature:
        uint32_t row
        float weight

    ctypedef struct fv_featurizer:
        const fv_table *dictionary
        uint32_t words
        const uint8_t *label_prefix
        size_t prefix_length
        fv_ngram_rule ngrams
        uint32_t word_ngrams
        bint tfidf, split_marks
        uint32_t first_bucket
        const uint32_t *bucket_rows
        const float *idf
        const float *vectors
        size_t vector_dim

    ctypedef struct fv_feature_batch:
        fv_feature *features
        size_t lines
        size_t *starts

    ctypedef enum fv_label_loss:
        FV_HIERARCHICAL
        FV_NEGATIVE_SAMPLING
        FV_SOFTMAX
        FV_ONE_VS_ALL

    ctypedef struct fv_classifier:
        uint8_t *inputs
        size_t stride, dim
        float *outputs
        const float *bias
        uint32_t labels
        fv_label_loss loss
        const uint32_t *children
        const uint32_t *parents
        bint as_fasttext

    ctypedef struct fv_classifier_training:
        const uint32_t *labels
        const int64_t *spans
        float rate, dropout
        float *input_sums
        float *output_sums
        const fv_alias *noise
        uint32_t negative
        fv_replica inputs, outputs
        fv_random random
        double loss

    ctypedef struct fv_classifier_scratch:
        float *rows
        float *scores
        fv_feature *targets

    void fv_feature_batch_free(fv_feature_batch *)
    fv_status fv_featurize(const fv_featurizer *, const uint8_t *, const int64_t *, size_t, fv_feature_batch *)
    void fv_split_labels(const uint8_t *, size_t, const uint8_t *, size_t, uint8_t *, uint8_t *, size_t *)

cdef extern from "simd/dispatch.h":
    ctypedef struct classifier_kernels "fv_kernels":
        void (*classifier_train)(
            const fv_classifier *, fv_feature_batch *, fv_classifier_training *, const fv_classifier_scratch *
        ) noexcept nogil
        void (*classifier_predict)(
            const fv_classifier *, const fv_feature_batch *, size_t, float, fv_feature *, const fv_classifier_scratch *
        ) noexcept nogil
