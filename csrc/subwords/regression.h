/* Ridge regression from the character n-grams of words to their vectors x, by dual coordinate ascent.
 *
 * With a dual variable a for each word, an n-gram's row is the sum of those of the words that have it. The steps
 * converge to x_w = sum_k weight_wk z_k + ridge_w a_w. Threads race on the rows z, as they do in training. */
#ifndef FV_REGRESSION_H
#define FV_REGRESSION_H

#include "common.h"

typedef struct {
    size_t dim;
    const float *vectors, *ridges;
    float *ngrams, *duals;
    /* The n-grams of word w are rows[starts[w], starts[w + 1]), each with its weight. */
    const int64_t *starts;
    const uint32_t *rows;
    const float *weights;
} fv_regression;

/* One step for each of the words. `residual` holds `dim` floats. */
void fv_regression_steps(const fv_regression *problem, const uint32_t *words, size_t count, float *residual);

#endif
