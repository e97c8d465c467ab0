/* AdaGrad over the flat parameters of layers.h, and the sparse gradients that it steps along. */
#ifndef FV_ADAGRAD_H
#define FV_ADAGRAD_H

#include "layers/layers.h"

/* Threads update `values` and `sums` without locks. */
typedef struct {
    float *values, *sums;
    float rate, clip, l2;
} fv_adagrad;

/* A gradient that is zero but for some blocks, such as the rows of a batch's words. Blocks must not overlap. */
typedef struct {
    float *values;
    uint8_t *marks; /* for each cache line, whether a listed block starts there */
    size_t *blocks; /* the start and size of each */
    size_t count;
} fv_gradient;

/* Takes AdaGrad's step on the listed blocks, and leaves the gradient zero. */
typedef void fv_sparse_adagrad_step_fn(fv_gradient *gradient, const fv_adagrad *adagrad);

#endif
