/* The parts that dense models are built from. A model's parameters lie in one flat array, with every row padded to
 * whole cache lines, and its gradient and AdaGrad sums lie in arrays of the same layout. Padding stays zero. */
#ifndef FV_LAYERS_H
#define FV_LAYERS_H

#include "common.h"

#define FV_PADDED(size) (((size_t)(size) + FV_LINE_FLOATS - 1) / FV_LINE_FLOATS * FV_LINE_FLOATS)
#define FV_MAX_WIDTH 2048     /* of a layer, so that one example's activations fit on the stack */
#define FV_NOWHERE SIZE_MAX   /* the offset of something that is not among the parameters */

typedef enum { FV_RELU, FV_CUBE } fv_activation;

/* What a class is to an example. The softmax spans the classes that are legal or right. */
typedef enum { FV_ILLEGAL, FV_LEGAL, FV_RIGHT } fv_mark;

/* y = x W + b. `weights` (inputs x outputs) and `bias` are offsets. */
typedef struct {
    size_t weights, bias;
    uint32_t inputs, outputs;
} fv_affine;

/* For `count` padded rows. */
typedef void fv_affine_forward_fn(const fv_affine *layer, const float *values, const float *x, float *y, size_t count);

FV_INLINE size_t fv_pair_products(size_t size) { return (size / 2 + 1) * size; }

/* What a tensor layer weighs: the pair products of z, then z, then a 1 for the bias. */
FV_INLINE size_t fv_tensor_features(size_t size) { return fv_pair_products(size) + size + 1; }

/* Inverted dropout. `factors` are drawn in advance, each 0 or 1 / (1 - rate), and a row's mask is the stretch of
 * them at a random one of `starts` places. */
typedef struct {
    const float *factors;
    uint32_t starts;
} fv_dropout;

#endif
