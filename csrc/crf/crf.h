/* The linear-chain CRF. A token's scores are the sum of its discrete features' rows, plus a layer over the vectors of
 * the words around it. A labelling scores the sum of those and of its transitions, with label 0 before and after it. */
#ifndef FV_CRF_H
#define FV_CRF_H

#include "adagrad/adagrad.h"

#define FV_CRF_REACH 2 /* words on each side whose vectors a token sees */
#define FV_NO_FEATURE 0  /* its row stays zero */

typedef struct {
    const float *values;
    uint32_t labels, templates;
    size_t features, transitions; /* offsets */
    const float *allowed;         /* laid out like the transitions: 1 where the label may follow, and 0 elsewhere */
    const float *vectors;         /* fixed, in padded rows */
    fv_affine window;             /* it has no inputs if there are no vectors */
} fv_crf;

typedef struct {
    const uint32_t *features; /* tokens x templates */
    const uint32_t *words;    /* each token's row of the vectors */
    size_t tokens;
} fv_crf_input;

typedef struct {
    const uint32_t *labels;
    float margin; /* added to the score of label 0 where that is wrong, which makes a missed entity cost more */
    float negligible; /* a token whose error is smaller adds nothing to its discrete features. Most are so */
    fv_dropout dropout, input_dropout; /* of the discrete features, and of the vectors */
    uint64_t seed;
    fv_gradient *gradient;
} fv_crf_targets;

/* The floats of scratch space that a sentence needs. */
FV_INLINE size_t fv_crf_room(const fv_crf *model, size_t tokens) {
    const size_t width = FV_PADDED(model->labels);
    return (tokens + 2) * (3 * width + model->window.inputs) + 3 * width * width;
}

/* Adds the gradient of -log P(labels) by forward-backward, and returns that loss. */
typedef double fv_crf_learn_fn(const fv_crf *model, const fv_crf_input *input, const fv_crf_targets *targets,
                               float *scratch);

/* Viterbi. */
typedef void fv_crf_decode_fn(const fv_crf *model, const fv_crf_input *input, float *scratch, uint32_t *labels);

#endif
