/* The Neural Tensor Network over triples of a head, a relation and a tail.
 *
 * An entity's vector is the mean of its words'. With z = [head; tail], slice k of a relation gives
 * tanh(z' V_k z + W_k z + b_k), and the score is u . those. The tensor is that of tensor_kernel.h. */
#ifndef FV_NTN_H
#define FV_NTN_H

#include "adagrad/adagrad.h"

#define FV_MAX_SLICES 16
#define FV_TRIPLES_TOGETHER 16

/* A relation has a row of weights for each slice, laid out like fv_tensor_features, and a row of `mixers` for u. */
typedef struct {
    const float *values;
    uint32_t dim, slices;
    size_t words, tensors, mixers; /* offsets */
} fv_ntn;

/* Entity e has the words words[starts[e]] up to words[starts[e + 1]], and at least one. */
typedef struct {
    const int64_t *starts;
    const uint32_t *words;
} fv_entities;

/* Facts of one relation, and the entities that compete to be their heads and tails. */
typedef struct {
    uint32_t relation;
    size_t facts, candidates;    /* at most FV_MAX_WIDTH candidates */
    const uint32_t *pairs;       /* each fact's head and tail, as places among the candidates */
    const uint32_t *entities;    /* of the candidates */
    const float *corrections;    /* are added to the candidates' scores, to make up for how they were sampled */
} fv_ntn_batch;

/* The words and the relations have a gradient each, since they learn at different rates. */
typedef struct {
    fv_dropout dropout;
    uint64_t seed;
    fv_gradient *words, *relations;
} fv_ntn_targets;

FV_INLINE size_t fv_ntn_score_room(const fv_ntn *model) {
    return FV_TRIPLES_TOGETHER * FV_PADDED(fv_tensor_features(2 * model->dim));
}

FV_INLINE size_t fv_ntn_learn_room(const fv_ntn *model, size_t facts, size_t candidates) {
    const size_t width = FV_PADDED(model->dim), columns = FV_PADDED(candidates);
    const size_t form = 4 * (model->dim + 1) * width, own = 2 * columns * (width + 2);
    return model->slices * (2 * form + own + facts * (width + columns)) + (4 * columns + 3 * facts) * width;
}

/* Scores up to FV_TRIPLES_TOGETHER triples of one relation. */
typedef void fv_ntn_score_fn(const fv_ntn *model, const fv_entities *entities, const uint32_t *triples, size_t count,
                             float *scratch, float *scores);

/* Each fact asks for its head and for its tail, by a softmax over the candidates. Adds the gradient of the sum of those
 * cross-entropies, and returns that sum. The given entity is no candidate unless it is the answer: a symmetric relation
 * puts its pairs close together, and could not if each entity had to be far from itself. */
typedef double fv_ntn_learn_fn(const fv_ntn *model, const fv_entities *entities, const fv_ntn_batch *batch,
                               const fv_ntn_targets *targets, float *scratch);

#endif
