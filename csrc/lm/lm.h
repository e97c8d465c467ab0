/* Models that tell a word from its context. Each is an encoder, which turns the context into a code, and an output
 * layer.
 *
 * Encoders:
 *   FV_WINDOW     a layer over the joined embeddings of the words around the position
 *   FV_DIAGONAL   the sum of the earlier words' embeddings, each times the weights of its distance
 *   FV_RECURRENT  s = tanh(the last word's embedding + W s), from s = 0 at the start of each line
 * and, for ranking, a second one: a layer over the idf-weighted mean embedding of the line's other words.
 *
 * Output layers:
 *   FV_CLASSES    P(class) P(word | class), each a softmax
 *   FV_TREE       the product of the sigmoids along the word's path in a binary tree
 *   FV_RANKING    f = u . hardtanh(code + C embedding), summed over the codes. The loss is the mean of
 *                 max(0, 1 - f(word) + f(another)) over some drawn words
 *
 * For the first two a window goes through tanh, and the code ends in a 1, which gives every output row a bias. */
#ifndef FV_LM_H
#define FV_LM_H

#include "adagrad/adagrad.h"
#include "word2vec/alias.h"
#include "word2vec/huffman.h"

#define FV_BOUNDARY 0 /* the id of a line's start and end */
#define FV_LM_BATCH 128
#define FV_MAX_CONTEXT 64    /* words on each side */
#define FV_DOCUMENT_REACH 256 /* a longer line counts as a document only this far around a batch */

typedef enum { FV_WINDOW, FV_DIAGONAL, FV_RECURRENT } fv_encoder;
typedef enum { FV_CLASSES, FV_TREE, FV_RANKING } fv_output;

/* Those of type size_t are offsets. */
typedef struct {
    float *values;
    fv_encoder encoder;
    fv_output output;
    uint32_t ids, dim, before, after;
    uint32_t code;  /* its length */
    uint32_t codes; /* 2 with a document's */
    size_t embeddings, distances;
    fv_affine encode[2];
    const float *idf;

    size_t outputs; /* a row for each id, or for each node */
    fv_affine classify;
    const uint32_t *class_starts, *classes;
    const uint64_t *path_starts, *path_codes;
    const uint32_t *path_nodes;

    fv_affine centre[2];
    size_t u[2];
    const fv_alias *noise;
    uint32_t negative;
} fv_lm;

/* Ids that start and end with FV_BOUNDARY. A batch takes the next few positions of every stream, and stream k has those
 * from bounds[k] up to bounds[k + 1]. The recurrent encoder's errors flow back within a batch. */
typedef struct {
    const uint32_t *ids, *bounds;
    uint32_t streams;
    /* NULL, or a place for each position's log-probability and code. */
    float *logs, *codes;
} fv_lm_text;

typedef struct {
    fv_gradient *gradient;
    const fv_adagrad *adagrad;
    float word_rate; /* of the words of a class, whose rows each have one sum of squares, and move at once */
    uint64_t seed;
} fv_lm_targets;

FV_INLINE size_t fv_lm_inputs(const fv_lm *model) {
    return FV_PADDED(FV_MAX(model->encode[0].inputs, model->dim));
}

/* The floats of scratch space that are needed, for a model whose largest class has this many words. */
FV_INLINE size_t fv_lm_room(const fv_lm *model, size_t largest_class) {
    const size_t row = 4 * fv_lm_inputs(model) + 13 * FV_PADDED(model->code) + 4 * FV_PADDED(model->dim);
    const size_t scores = FV_PADDED(model->classify.outputs) + 2 * FV_MAX_CONTEXT;
    return FV_LM_BATCH * (row + scores) + FV_PADDED(largest_class);
}

/* Returns the summed loss. With targets it steps after each batch. */
typedef double fv_lm_run_fn(const fv_lm *model, const fv_lm_text *text, const fv_lm_targets *targets,
                            float *scratch);

#endif
