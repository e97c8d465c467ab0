/* Forward and backward passes of the layers. A batch has one padded row for each example. */
#include "layers/matrix_kernel.h"
#include "layers/tensor_kernel.h"

FV_INLINE void fill_with_bias(float *batch, const float *bias, size_t count, size_t width) {
    for (size_t k = 0; k < count; k++) memcpy(batch + k * width, bias, width * sizeof *bias);
}

static void affine_forward(const fv_affine *layer, const float *values, const float *x, float *y, size_t count) {
    size_t width = FV_PADDED(layer->outputs);
    matrix_product(y, (strided){x, FV_PADDED(layer->inputs), 1}, values + layer->weights, count, layer->inputs, width);
    if (layer->bias == FV_NOWHERE) return;
    for (size_t k = 0; k < count; k++) add_row(y + k * width, values + layer->bias, width);
}

static void bias_backward(const fv_affine *layer, float *gradient, const float *dy, size_t count) {
    size_t width = FV_PADDED(layer->outputs);
    if (layer->bias == FV_NOWHERE) return;
    memset(gradient + layer->bias, 0, width * sizeof *gradient);
    for (size_t k = 0; k < count; k++) add_row(gradient + layer->bias, dy + k * width, width);
}

/* dx = dy W'. It leaves the padding of dx as it is. */
FV_INLINE void affine_input_errors(const fv_affine *layer, const float *values, const float *dy, float *dx,
                                   size_t count) {
    matrix_dots(dx, FV_PADDED(layer->inputs), dy, count, values + layer->weights, layer->inputs,
                FV_PADDED(layer->outputs));
}

/* Sets dW = x' dy, db = the sum of dy's rows and, unless it is NULL, dx. */
static void affine_backward(const fv_affine *layer, const float *values, float *gradient, const float *x,
                            const float *dy, float *dx, size_t count) {
    size_t stride = FV_PADDED(layer->inputs), width = FV_PADDED(layer->outputs);
    matrix_product(gradient + layer->weights, (strided){x, 1, stride}, dy, layer->inputs, count, width);
    bias_backward(layer, gradient, dy, count);
    if (dx) affine_input_errors(layer, values, dy, dx, count);
}

FV_INLINE const float *dropout_mask(fv_dropout dropout, uint64_t seed, uint64_t row) {
    return dropout.factors + fv_below(fv_random_at(seed, row), dropout.starts);
}

/* Both activations are x times something, so a NaN in x is never lost. */
FV_INLINE vf activation_gain(fv_activation activation, vf x) {
    return activation == FV_CUBE ? vf_mul(x, x) : vf_if_negative(x, vf_set(0), vf_set(1));
}

FV_INLINE void activate(fv_activation activation, float *row, size_t width) {
    for (size_t d = 0; d < width; d += VF_LANES)
        vf_store(row + d, vf_mul(vf_load(row + d), activation_gain(activation, vf_load(row + d))));
}

/* Activates and masks a row. `slopes` gets the derivative of both together, for the backward pass to multiply by. */
FV_INLINE void activate_for_training(fv_activation activation, float *row, const float *mask, float *slopes,
                                     size_t width) {
    const vf power = vf_set(activation == FV_CUBE ? 3 : 1);
    for (size_t d = 0; d < width; d += VF_LANES) {
        vf x = vf_load(row + d), gain = vf_mul(activation_gain(activation, x), vf_load(mask + d));
        vf_store(row + d, vf_mul(x, gain));
        vf_store(slopes + d, vf_mul(power, gain));
    }
}

/* These two are within 1e-5, and tanh(0) is exactly 0, so padding stays zero. */
FV_INLINE vf vf_sigmoid(vf x) {
    const vf small = vf_exp_negated(vf_abs(x));
    return vf_div(vf_if_negative(x, small, vf_set(1)), vf_add(vf_set(1), small));
}

FV_INLINE vf vf_tanh(vf x) {
    const vf one = vf_set(1), small = vf_exp_negated(vf_abs(vf_add(x, x)));
    return vf_div(vf_if_negative(x, vf_sub(small, one), vf_sub(one, small)), vf_add(one, small));
}

/* The error before each function, from the error after it and its output y. */
FV_INLINE vf vf_sigmoid_back(vf error, vf y) { return vf_mul(error, vf_mul(y, vf_sub(vf_set(1), y))); }
FV_INLINE vf vf_tanh_back(vf error, vf y) { return vf_mul(error, vf_sub(vf_set(1), vf_mul(y, y))); }

FV_INLINE void tanh_rows(float *y, const float *x, size_t size) {
    for (size_t d = 0; d < size; d += VF_LANES) vf_store(y + d, vf_tanh(vf_load(x + d)));
}

FV_INLINE void tanh_rows_backward(float *dx, const float *dy, const float *y, size_t size) {
    for (size_t d = 0; d < size; d += VF_LANES) vf_store(dx + d, vf_tanh_back(vf_load(dy + d), vf_load(y + d)));
}

/* The highest of the scores whose flag is 1. */
FV_INLINE float top_score(const float *scores, const float *flags, size_t width) {
    vf tops = vf_set(-INFINITY);
    for (size_t d = 0; d < width; d += VF_LANES)
        tops = vf_max(tops, vf_if_negative(vf_sub(vf_load(flags + d), vf_set(0.5f)), tops, vf_load(scores + d)));
    return vf_top(tops);
}

/* Returns -log of the right classes' summed probability, and turns the scores into `scale` times its gradient:
 * a class's probability, less its share among the right classes. In the gradient, odds level off at e^-20. */
static double softmax_loss(float *scores, const uint8_t *marks, size_t classes, float scale) {
    const size_t width = FV_PADDED(classes);
    float legal[FV_MAX_WIDTH], right[FV_MAX_WIDTH];
    for (size_t k = 0; k < classes; k++) legal[k] = marks[k] != FV_ILLEGAL, right[k] = marks[k] == FV_RIGHT;
    for (size_t k = classes; k < width; k++) legal[k] = right[k] = 0;

    const float top = top_score(scores, legal, width);
    vf poison = vf_set(0), all = vf_set(0), wanted = vf_set(0);
    const float beyond_floor = FV_MAX(top - top_score(scores, right, width) - 20, 0);
    for (size_t d = 0; d < width; d += VF_LANES) {
        /* NaN if a score is not finite, which max would hide. */
        poison = vf_fma(vf_load(scores + d), vf_set(0), poison);
        vf odds = vf_mul(vf_exp_negated(vf_abs(vf_sub(vf_set(top), vf_load(scores + d)))), vf_load(legal + d));
        vf_store(scores + d, odds);
        all = vf_add(all, odds);
        wanted = vf_fma(odds, vf_load(right + d), wanted);
    }
    const float all_odds = vf_sum(all), right_odds = vf_sum(wanted);
    for (size_t d = 0; d < width; d += VF_LANES) {
        vf factor = vf_fma(vf_load(right + d), vf_set(-scale / right_odds), vf_set(scale / all_odds));
        vf_store(scores + d, vf_mul(vf_load(scores + d), factor));
    }
    return logf(all_odds / right_odds) + beyond_floor + vf_sum(poison);
}
