/* AdaGrad's step, and sparse gradients for models in which an example reaches few of the parameters. */

/* g = clip(gradient) + l2 w;  G += g^2;  w -= rate g / sqrt(G). G starts at a small positive number. */
FV_INLINE void adagrad_step(const fv_adagrad *adagrad, const float *gradient, size_t start, size_t count, float l2) {
    const vf rate = vf_set(-adagrad->rate), high = vf_set(adagrad->clip), low = vf_set(-adagrad->clip);
    float *const values = adagrad->values, *const sums = adagrad->sums;
    for (size_t d = start; d < start + count; d += VF_LANES) {
        vf value = vf_load(values + d);
        vf slope = vf_fma(value, vf_set(l2), vf_max(vf_min(vf_load(gradient + d), high), low));
        vf sum = vf_fma(slope, slope, vf_load(sums + d));
        vf_store(sums + d, sum);
        vf_store(values + d, vf_fma(vf_mul(rate, slope), vf_rsqrt(sum), value));
    }
}

/* The block to add to. */
FV_INLINE float *gradient_block(fv_gradient *gradient, size_t start, size_t size) {
    uint8_t *const mark = gradient->marks + start / FV_LINE_FLOATS;
    gradient->blocks[2 * gradient->count] = start, gradient->blocks[2 * gradient->count + 1] = size;
    gradient->count += !*mark, *mark = 1;
    return gradient->values + start;
}

/* Like `affine_backward`, but it adds to the layer's gradient. */
static void add_affine_backward(const fv_affine *layer, const float *values, fv_gradient *gradient, const float *x,
                                const float *dy, float *dx, size_t count) {
    const size_t width = FV_PADDED(layer->outputs);
    float *const weights = gradient_block(gradient, layer->weights, layer->inputs * width);
    add_product(weights, (strided){x, 1, FV_PADDED(layer->inputs)}, dy, layer->inputs, count, width);
    for (size_t k = 0; layer->bias != FV_NOWHERE && k < count; k++)
        add_row(gradient_block(gradient, layer->bias, width), dy + k * width, width);
    if (dx) affine_input_errors(layer, values, dy, dx, count);
}

static void sparse_adagrad_step(fv_gradient *gradient, const fv_adagrad *adagrad) {
    enum { BLOCKS_AHEAD = 8 };
    for (size_t k = 0; k < gradient->count; k++) {
        const size_t start = gradient->blocks[2 * k], size = gradient->blocks[2 * k + 1];
        if (k + BLOCKS_AHEAD < gradient->count) FV_PREFETCH(adagrad->sums + gradient->blocks[2 * (k + BLOCKS_AHEAD)]);
        adagrad_step(adagrad, gradient->values, start, size, adagrad->l2);
        for (size_t d = start; d < start + size; d += VF_LANES) vf_store(gradient->values + d, vf_set(0));
        gradient->marks[start / FV_LINE_FLOATS] = 0;
    }
    gradient->count = 0;
}
