from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fastvec._native.common cimport fv_status

cdef extern from "feedforward/feedforward.h" nogil:
    enum:
        FV_MAX_WIDTH, FV_MAX_LAYERS, FV_UNKNOWN_ID, FV_FIRST_ID, FV_RIGHT
    const size_t FV_NOWHERE
    size_t FV_PADDED(size_t)

    ctypedef enum fv_activation:
        FV_RELU, FV_CUBE

    ctypedef struct fv_affine:
        size_t weights, bias
        uint32_t inputs, outputs

    ctypedef struct fv_dropout:
        const float *factors
        uint32_t starts

    ctypedef struct fv_adagrad:
        float *values
        float *sums
        float rate, clip, l2

    ctypedef struct fv_gradient:
        float *values
        uint8_t *marks
        size_t *blocks
        size_t count

    ctypedef struct fv_slot:
        const float *embeddings
        size_t table
        uint32_t rows
        fv_affine block

    ctypedef struct fv_network:
        const float *values
        const fv_slot *slots
        uint32_t slot_count, layer_count
        fv_affine layers[FV_MAX_LAYERS]
        size_t layers_size
        fv_activation activation

    ctypedef struct fv_learner:
        size_t batch
        float *gradient
        float *outputs[FV_MAX_LAYERS]
        float *slopes[FV_MAX_LAYERS]
        float *errors[FV_MAX_LAYERS]
        uint32_t *distinct
        uint32_t *places
        uint32_t *distinct_counts
        uint32_t *seen
        float *embedded
        float *terms
        float *input_errors
        fv_dropout dropout, input_dropout

    ctypedef struct fv_examples:
        const uint32_t *ids
        const uint8_t *marks
        const uint32_t *order
        size_t count

    ctypedef struct fv_precomputed:
        const float *terms
        uint32_t count

    ctypedef struct fv_scorer:
        const fv_network *network
        const float *start
        const fv_precomputed *precomputed
        void (*score)(const fv_scorer *, const uint32_t *, float *) noexcept nogil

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

cdef extern from "reranker/reranker.h" nogil:
    enum:
        FV_GAP_REACH, FV_GAP_ROLES, FV_LENGTH_ROWS
    const uint32_t FV_NO_CHILD

    ctypedef struct fv_phrase:
        uint32_t left, right, category
        uint16_t first, stop

    ctypedef struct fv_candidates:
        fv_phrase *phrases
        uint32_t *roots
        float *scores
        uint32_t phrase_count, count

    ctypedef struct fv_untied:
        const float *values
        uint32_t dim, word_dim, hidden, attributes, categories
        const uint32_t *pairs
        size_t embeddings, compose, category_v, pair_u, category_u, lengths
        fv_affine project, window, roles
        float grammar_weight

    ctypedef struct fv_untied_input:
        const uint32_t *ids
        const float *pretrained
        uint32_t words
        fv_candidates candidates

    ctypedef struct fv_untied_lesson:
        const float *costs
        fv_dropout dropout, input_dropout
        uint64_t seed
        fv_gradient *gradient

    size_t fv_untied_room(const fv_untied *, const fv_untied_input *)

cdef extern from "crf/crf.h" nogil:
    enum:
        FV_CHAIN_REACH, FV_NO_FEATURE

    ctypedef struct fv_chain:
        const float *values
        uint32_t labels, templates
        size_t features, transitions
        const float *allowed
        const float *vectors
        fv_affine window

    ctypedef struct fv_chain_input:
        const uint32_t *features
        const uint32_t *words
        size_t tokens

    ctypedef struct fv_chain_lesson:
        const uint32_t *labels
        float margin, negligible
        fv_dropout dropout, input_dropout
        uint64_t seed
        fv_gradient *gradient

    size_t fv_chain_room(const fv_chain *, size_t)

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

    ctypedef struct fv_ntn_lesson:
        fv_dropout dropout
        uint64_t seed
        fv_gradient *gradient

    size_t fv_tensor_features(size_t)
    size_t fv_ntn_room(const fv_ntn *)

cdef extern from "lm/lm.h" nogil:
    enum:
        FV_BOUNDARY, FV_CONTEXT_BATCH, FV_MAX_CONTEXT

    ctypedef enum fv_encoder:
        FV_WINDOW, FV_DIAGONAL, FV_RECURRENT

    ctypedef enum fv_output:
        FV_CLASSES, FV_TREE, FV_RANKING

    ctypedef struct fv_alias:
        pass

    ctypedef struct fv_context:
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

    ctypedef struct fv_context_text:
        const uint32_t *ids
        const uint32_t *bounds
        uint32_t streams
        float *logs
        float *codes

    ctypedef struct fv_context_lesson:
        fv_gradient *gradient
        const fv_adagrad *adagrad
        float word_rate
        uint64_t seed

    size_t fv_context_room(const fv_context *, size_t)

cdef extern from "simd/dispatch.h":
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
        int by_pair
        uint32_t negative_uses
        const uint8_t *frozen
        bint contrastive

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
        bint distinct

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
        void (*affine_forward)(const fv_affine *, const float *, const float *, float *, size_t) noexcept nogil
        double (*network_train)(
            const fv_network *, const fv_learner *, const fv_adagrad *, const fv_examples *, uint64_t
        ) noexcept nogil
        void (*network_score)(const fv_scorer *, const uint32_t *, float *) noexcept nogil
        double (*tree_train)(
            const fv_tree_model *, const fv_tree_work *, const fv_batch *, const fv_tree_data *, const fv_adagrad *,
            uint64_t,
        ) noexcept nogil
        void (*tree_predict)(
            const fv_tree_model *, const fv_tree_work *, const fv_batch *, const uint32_t *
        ) noexcept nogil
        void (*descend)(fv_gradient *, const fv_adagrad *) noexcept nogil
        double (*untied_run)(
            const fv_untied *, const fv_untied_input *, const fv_untied_lesson *, float *, float *
        ) noexcept nogil
        double (*chain_learn)(const fv_chain *, const fv_chain_input *, const fv_chain_lesson *, float *) noexcept nogil
        void (*chain_decode)(const fv_chain *, const fv_chain_input *, float *, uint32_t *) noexcept nogil
        double (*context_run)(
            const fv_context *, const fv_context_text *, const fv_context_lesson *, float *
        ) noexcept nogil
        double (*ntn_run)(
            const fv_ntn *, const fv_entities *, const uint32_t *, size_t, const fv_ntn_lesson *, float *, float *
        ) noexcept nogil


cdef const fv_kernels *kernels(str isa) except NULL
