/* GloVe's step, as in Stanford's code since 2019. For a cell with count x and weight f:
 *
 *   e = w . c + b_w + b_c - log x        cost = f e^2 / 2        g = f e
 *   vectors:  s = rate * clip(g * partner)     w -= s / sqrt(G)     then G += s^2
 *   biases:                                    b -= g / sqrt(G)     then G += g^2
 *
 * Unlike textbook AdaGrad, G sums steps that already include the rate, and the biases have no rate at all. */

/* Cells between a row's prefetch and its use. */
#define GLOVE_AHEAD 4

/* `step` is -s. The sums lie `stride` floats after their weights. */
FV_INLINE void glove_move(float *weights, size_t stride, vf before, vf step, vf limit) {
    vf sums = vf_load(weights + stride);
    step = vf_max(vf_min(step, limit), vf_sub(vf_set(0), limit));
    vf_store(weights, vf_fma(step, vf_rsqrt(sums), before));
    vf_store(weights + stride, vf_fma(step, step, sums));
}

FV_INLINE void glove_move_bias(float *bias, float gradient) {
    bias[0] -= gradient / sqrtf(bias[1]);
    bias[1] += gradient * gradient;
}

static double glove_train(const fv_glove *model, const fv_glove_cell *cells, size_t count) {
    const size_t stride = model->stride, width = vf_width(model->dim);
    float *const rows = model->rows, *const biases = model->biases;
    const float rate = model->rate;
    const vf limit = vf_set(rate * model->clip);
    double cost = 0;
    for (size_t k = 0; k < count; k++) {
        const fv_glove_cell cell = cells[k], later = cells[FV_MIN(k + GLOVE_AHEAD, count - 1)];
        float *word = rows + 2 * stride * cell.word, *context = rows + 2 * stride * cell.context;
        float *word_bias = biases + 2 * (size_t)cell.word, *context_bias = biases + 2 * (size_t)cell.context;
        const float *later_word = rows + 2 * stride * later.word, *later_context = rows + 2 * stride * later.context;

        vf products = vf_set(0);
        for (size_t d = 0; d < width; d += VF_LANES) {
            products = vf_fma(vf_load(word + d), vf_load(context + d), products);
            prefetch_write_line(later_word, d);
            prefetch_write_line(later_context, d);
        }
        float error = vf_sum(products) + (word_bias[0] + context_bias[0] - cell.log_count);
        float gradient = cell.weight * error;
        cost += gradient * error;

        const vf scale = vf_set(-rate * gradient);
        for (size_t d = 0; d < width; d += VF_LANES) {
            vf w = vf_load(word + d), c = vf_load(context + d);
            glove_move(word + d, stride, w, vf_mul(scale, c), limit);
            glove_move(context + d, stride, c, vf_mul(scale, w), limit);
            prefetch_write_line(later_word + stride, d);
            prefetch_write_line(later_context + stride, d);
        }
        glove_move_bias(word_bias, gradient);
        glove_move_bias(context_bias, gradient);
    }
    return cost / 2;
}
