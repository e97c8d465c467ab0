/* The linear-chain CRF. A token's scores are the sum of its discrete features' rows, plus a layer over the vectors of
 * the words around it. A labelling scores the sum of those and of its transitions, with label 0 before and after it. */
#ifndef FV_CHAIN_H
#define FV_CHAIN_H

#include "layers/layers.h"

#define FV_CHAIN_REACH 2 /* words on each side whose vectors a token sees */
#define FV_NO_FEATURE 0  /* its row stays zero */

typedef struct {
    const float *values;
    uint32_t labels, templates;
    size_t features, transitions; /* offsets */
    const float *allowed;         /* laid out like the transitions: 1 where the label may follow, and 0 elsewhere */
    const float *vectors;         /* fixed, in padded rows */
    fv_affine window;             /* it has no inputs if there are no vectors */
} fv_chain;

typedef struct {
    const uint32_t *features; /* tokens x templates */
    const uint32_t *words;    /* each token's row of the vectors */
    size_t tokens;
} fv_chain_input;

typedef struct {
    const uint32_t *labels;
    float margin; /* added to the score of label 0 where that is wrong, which makes a missed entity cost more */
    float negligible; /* a token whose error is smaller adds nothing to its discrete features. Most are so */
    fv_dropout dropout, input_dropout; /* of the discrete features, and of the vectors */
    uint64_t seed;
    fv_gradient *gradient;
} fv_chain_lesson;

/* The floats of scratch space that a sentence needs. */
FV_INLINE size_t fv_chain_room(const fv_chain *model, size_t tokens) {
    const size_t width = FV_PADDED(model->labels);
    return (tokens + 2) * (3 * width + model->window.inputs) + 3 * width * width;
}

/* Adds the gradient of -log P(labels) by forward-backward, and returns that loss. */
typedef double fv_chain_learn_fn(const fv_chain *model, const fv_chain_input *input, const fv_chain_lesson *lesson,
                                 float *scratch);

/* Viterbi. */
typedef void fv_chain_decode_fn(const fv_chain *model, const fv_chain_input *input, float *scratch, uint32_t *labels);

#endif
