/* GloVe: weighted least squares on log counts, by AdaGrad. */
#ifndef FV_GLOVE_H
#define FV_GLOVE_H

#include "cooccurrence/cells.h"

/* A cell ready for training, the same size as the fv_cell that it replaces. */
typedef struct {
    uint32_t word, context; /* rows of the parameters */
    float log_count, weight;
} fv_glove_cell;

/* Threads share all of this without locks, since they work on tiles that have no row in common. */
typedef struct {
    float *rows;   /* each is a padded vector of `stride` floats, then as many AdaGrad sums */
    float *biases; /* each is a bias, then its AdaGrad sum */
    size_t dim, stride;
    float rate, clip;
} fv_glove;

/* Converts cells in place. Id k has the word row slots[k], and the context row slots[k] + context_offset.
 * Returns the summed cost of an all-zero model, and adds the cells' weights to `total_weight`. */
double fv_glove_prepare(fv_cell *cells, size_t count, const uint32_t *slots, uint32_t context_offset, double x_max,
                        double alpha, double *total_weight);

/* Trains on the cells in order, and returns their summed cost. */
typedef double fv_glove_train_fn(const fv_glove *model, const fv_glove_cell *cells, size_t count);

#endif
