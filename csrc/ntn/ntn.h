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

typedef struct {
    fv_dropout dropout;
    uint64_t seed;
    fv_gradient *gradient;
} fv_ntn_targets;

FV_INLINE size_t fv_ntn_room(const fv_ntn *model) {
    return (FV_TRIPLES_TOGETHER + 1) * (FV_PADDED(fv_tensor_features(2 * model->dim)) + FV_PADDED(2 * model->dim));
}

/* Scores up to FV_TRIPLES_TOGETHER triples of one relation. With targets the first is true and the others are not, and
 * it adds the gradient of the mean of max(0, 1 - true + false), and returns that loss. */
typedef double fv_ntn_run_fn(const fv_ntn *model, const fv_entities *entities, const uint32_t *triples, size_t count,
                             const fv_ntn_targets *targets, float *scratch, float *scores);

#endif
