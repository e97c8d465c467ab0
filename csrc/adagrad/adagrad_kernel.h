/* Sparse gradients, for models in which an example reaches few of the parameters. */

/* The block to add to. */
FV_INLINE float *gradient_block(fv_gradient *gradient, size_t start, size_t size) {
    uint8_t *const mark = gradient->marks + start / FV_LINE_FLOATS;
    gradient->blocks[2 * gradient->count] = start, gradient->blocks[2 * gradient->count + 1] = size;
    gradient->count += !*mark, *mark = 1;
    return gradient->values + start;
}

FV_INLINE void add_scaled_row(float *sum, const float *row, float scale, size_t width) {
    for (size_t d = 0; d < width; d += VF_LANES)
        vf_store(sum + d, vf_fma(vf_set(scale), vf_load(row + d), vf_load(sum + d)));
}

FV_INLINE float dot_rows(const float *a, const float *b, size_t width) {
    vf sum = vf_set(0);
    for (size_t d = 0; d < width; d += VF_LANES) sum = vf_fma(vf_load(a + d), vf_load(b + d), sum);
    return vf_sum(sum);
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

static void descend(fv_gradient *gradient, const fv_adagrad *adagrad) {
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
