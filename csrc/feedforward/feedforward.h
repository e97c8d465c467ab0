/* A feed-forward classifier over embedded features, as in Chen and Manning (2014).
 *
 * An example is one id for each slot. The slots' embeddings, joined, go through hidden layers to a score for each
 * class. The first layer is the sum over slots of E[id] W_slot, and each such term depends on one id alone. So
 * training computes it once for each distinct id in a batch, and prediction looks it up in a table. */
#ifndef FV_FEEDFORWARD_H
#define FV_FEEDFORWARD_H

#include "adagrad/adagrad.h"

#define FV_MAX_LAYERS 4

/* The ids that every table begins with. */
enum { FV_NULL_ID, FV_ROOT_ID, FV_UNKNOWN_ID, FV_FIRST_ID };

typedef struct {
    const float *embeddings;
    size_t table;    /* their offset, or FV_NOWHERE if they are not trained */
    uint32_t rows;
    fv_affine block; /* this slot's rows of the first layer */
} fv_slot;

typedef struct {
    const float *values;
    const fv_slot *slots;
    uint32_t slot_count, layer_count;
    fv_affine layers[FV_MAX_LAYERS]; /* the last gives the scores */
    size_t layers_size;              /* the layers lie before the tables, up to this offset */
    fv_activation activation;
} fv_feedforward;

/* One thread's memory for batches of up to `batch` examples. All of it starts as zeros. */
typedef struct {
    size_t batch;
    float *gradient;
    float *outputs[FV_MAX_LAYERS], *slopes[FV_MAX_LAYERS], *errors[FV_MAX_LAYERS];
    uint32_t *distinct, *places; /* slots x batch: a slot's distinct ids, and each example's place among them */
    uint32_t *distinct_counts;
    uint32_t *seen;              /* for each id, its place plus one */
    float *embedded;             /* for each slot, a batch of its distinct ids' embeddings */
    float *terms, *input_errors; /* a batch each, for the current slot */
    fv_dropout dropout, input_dropout;
} fv_learner;

typedef struct {
    const uint32_t *ids;  /* examples x slots */
    const uint8_t *marks; /* examples x classes, with at least one right */
    const uint32_t *order; /* the examples to use */
    size_t count;
} fv_examples;

/* Steps along the mean gradient of each batch, and returns the summed loss. Without `adagrad`, the examples must be
 * one batch, and its gradient is left in the learner. */
typedef double fv_feedforward_train_fn(const fv_feedforward *network, const fv_learner *learner,
                                       const fv_adagrad *adagrad, const fv_examples *examples, uint64_t seed);

/* The precomputed terms of a slot's first `count` ids. The NULL terms of these slots are part of the scorer's
 * `start`, so that most slots cost nothing: row k holds term k less the NULL term, and row 0 the NULL term negated. */
typedef struct {
    const float *terms;
    uint32_t count;
} fv_precomputed;

typedef struct fv_scorer fv_scorer;

/* Writes one example's scores, padded. */
typedef void fv_feedforward_score_fn(const fv_scorer *scorer, const uint32_t *ids, float *scores);

struct fv_scorer {
    const fv_feedforward *network;
    const float *start;
    const fv_precomputed *precomputed;
    fv_feedforward_score_fn *score;
};

FV_INLINE uint32_t fv_classes(const fv_feedforward *network) {
    return network->layers[network->layer_count - 1].outputs;
}

#endif
