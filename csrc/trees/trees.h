/* Networks over trees. A composer gives every node a state of `dim` numbers, and a head scores the states.
 *
 * With children a and b, z = [a; b] and a word's vector x:
 *   RNN     h = tanh(W z + b), and tanh(x) at a leaf (Socher et al. 2013)
 *   RNTN    adds z' V_k z to unit k
 *   MV-RNN  takes z = [B a; A b], where each node also has a matrix: W_M [A; B], or at a leaf I plus its word's own
 *   FV_CONV  h = the highest, over the phrase's windows of three words, of a rectified layer (Collobert and Weston)
 *   The two Tree-LSTMs are those of Tai et al. (2015). FV_MEAN is their baseline, the mean of a tree's word vectors. */
#ifndef FV_TREES_H
#define FV_TREES_H

#include "adagrad/adagrad.h"
#include "trees/forest.h"

#define FV_TREE_CLASSES 5
#define FV_TENSOR_ROWS 48 /* nodes whose pair products are in the cache together */

/* The binary ones come first. They have words at their leaves alone, and the others at every node. */
typedef enum { FV_RNN, FV_RNTN, FV_MV_RNN, FV_CONV, FV_BINARY_LSTM, FV_CHILD_SUM_LSTM, FV_MEAN } fv_composer;

/* An LSTM layer's outputs are its gates, each padded. A layer that a model lacks has no outputs. */
typedef struct {
    const float *values, *embeddings;
    fv_composer composer;
    uint32_t dim, word_dim;
    size_t table;        /* the embeddings' offset, or FV_NOWHERE if they are not trained */
    size_t layers_size;  /* the layers lie before the tables, up to this offset */
    size_t compose;      /* the first three composers: for each unit, a row of weights for fv_compose_features */
    size_t mixers;       /* MV-RNN: the two halves of W_M, one above the other */
    size_t matrices;     /* MV-RNN: a table of `dim` rows for each word */
    fv_affine from_word, from_children, from_child;
    fv_affine compare;   /* with this layer the head scores pairs of trees, and without it every node */
    fv_affine classify;
} fv_tree_model;

/* One thread's memory, which starts as zeros. Unless noted, a matrix has a padded row for each row of a batch. */
typedef struct {
    float *gradient;
    uint8_t *moved; /* for each word */
    float *words, *word_errors;
    float *states, *errors;
    float *memories, *memory_errors; /* an LSTM's cells, or MV-RNN's matrices */
    float *joined, *joined_errors;   /* z, or the sum of the children's states */
    float *word_gates, *children_gates, *child_gates;
    float *features;                 /* FV_TENSOR_ROWS + 1 rows */
    float *head_inputs, *head_errors, *hidden, *hidden_errors;
    float *scores;                   /* a row for each node or pair */
    fv_dropout dropout, input_dropout;
} fv_tree_work;

/* A value for each node of the forest. A pair's target and weight are those of its first root. A target is a class,
 * or lies between two and is shared out between them. */
typedef struct {
    const uint32_t *words;
    const float *targets, *weights;
} fv_tree_data;

/* Leaves the states and, in `scores`, the probabilities. */
typedef void fv_tree_predict_fn(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                                const uint32_t *words);

/* Steps along the batch's gradient for each tree or pair, and returns its summed loss. `adagrad` is two: for the layers
 * and for the tables. Without it, the gradient is left in `work`. */
typedef double fv_tree_train_fn(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                                const fv_tree_data *data, const fv_adagrad *adagrad, uint64_t seed);

/* The RNTN's pair products, then z, then a 1 for the bias. */
FV_INLINE size_t fv_compose_features(const fv_tree_model *model) {
    return model->composer == FV_RNTN ? fv_tensor_features(2 * model->dim) : 2 * model->dim + 1;
}

FV_INLINE size_t fv_memory_width(const fv_tree_model *model) {
    if (model->composer == FV_CONV) return 2 * FV_PADDED(model->dim) + FV_LINE_FLOATS;
    return FV_PADDED(model->dim) * (model->composer == FV_MV_RNN ? model->dim : model->composer > FV_MV_RNN);
}

FV_INLINE size_t fv_joined_width(const fv_tree_model *model) {
    return FV_PADDED(model->composer <= FV_BINARY_LSTM ? 2 * model->dim : model->dim);
}

/* Shares out `memory` for batches of up to this many rows, and returns the floats needed. With NULL it only counts. */
static inline size_t fv_lay_out_work(const fv_tree_model *model, size_t rows, float *memory, fv_tree_work *work) {
    size_t used = 0;
#define TAKE(matrix, size) work->matrix = memory ? memory + used : NULL, used += (size)
#define TAKE_BOTH(matrix, errors, width) TAKE(matrix, rows * (width)), TAKE(errors, rows * (width))
    TAKE_BOTH(words, word_errors, FV_PADDED(model->word_dim));
    TAKE_BOTH(states, errors, FV_PADDED(model->dim));
    TAKE_BOTH(memories, memory_errors, fv_memory_width(model));
    TAKE_BOTH(joined, joined_errors, fv_joined_width(model));
    TAKE_BOTH(head_inputs, head_errors, FV_PADDED(model->compare.outputs ? 2 * model->dim : model->dim));
    TAKE_BOTH(hidden, hidden_errors, FV_PADDED(model->compare.outputs));
    TAKE(word_gates, rows * model->from_word.outputs);
    TAKE(children_gates, rows * model->from_children.outputs);
    TAKE(child_gates, rows * FV_PADDED(model->from_child.outputs));
    TAKE(features, (FV_TENSOR_ROWS + 1) * FV_PADDED(fv_compose_features(model)));
    TAKE(scores, rows * FV_PADDED(FV_TREE_CLASSES));
#undef TAKE_BOTH
#undef TAKE
    return used;
}

#endif
