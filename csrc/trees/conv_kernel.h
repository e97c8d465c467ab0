/* The convolutional encoder of trees.h. Leaves are the first rows of a batch, in the order of their words.
 *
 * Each word gives three terms: for when it is the left, the middle and the right word of a window. Only the windows at
 * a phrase's two ends depend on the phrase, so a node keeps the highest of those inside, and its work does not grow
 * with it. */

typedef struct {
    float *highest;
    uint32_t *middles; /* the leaf in the middle of each unit's highest window */
    uint32_t *ends;    /* the first and the last leaf */
} conv_memory;

FV_INLINE conv_memory conv_memory_of(const fv_tree_model *model, const fv_tree_work *work, size_t row) {
    float *const memory = work->memories + row * fv_memory_width(model);
    const size_t width = FV_PADDED(model->dim);
    return (conv_memory){memory, (uint32_t *)(memory + width), (uint32_t *)(memory + 2 * width)};
}

/* Sums the terms of the window around `middle` that lie between the leaves `first` and `last`. */
FV_INLINE void conv_window(float *sum, const float *terms, size_t middle, size_t first, size_t last, size_t width) {
    memcpy(sum, terms + (3 * middle + 1) * width, width * sizeof *sum);
    if (middle > first) add_row(sum, terms + 3 * (middle - 1) * width, width);
    if (middle < last) add_row(sum, terms + (3 * (middle + 1) + 2) * width, width);
}

FV_INLINE void conv_offer(conv_memory own, const float *restrict values, const uint32_t *middles, uint32_t middle,
                          size_t width) {
    for (size_t d = 0; d < width; d++) {
        own.middles[d] = values[d] > own.highest[d] ? (middles ? middles[d] : middle) : own.middles[d];
        own.highest[d] = FV_MAX(own.highest[d], values[d]);
    }
}

static void conv_forward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim);
    float window[FV_MAX_WIDTH];
    affine_forward(&model->from_word, model->values, work->words, work->word_gates, batch->levels[1]);
    for (uint32_t row = 0; row < batch->rows; row++) {
        const conv_memory own = conv_memory_of(model, work, row);
        memset(own.highest, 0, width * sizeof(float)); /* which also rectifies */
        own.ends[0] = own.ends[1] = row;
        for (int side = 0; row >= batch->levels[1] && side < 2; side++) {
            const conv_memory child = conv_memory_of(model, work, side ? batch->rights[row] : batch->lefts[row]);
            own.ends[side] = child.ends[side];
            if (child.ends[0] == child.ends[1]) continue;
            conv_offer(own, child.highest, child.middles, 0, width);
            conv_window(window, work->word_gates, child.ends[!side], 0, SIZE_MAX, width);
            conv_offer(own, window, NULL, child.ends[!side], width);
        }
        /* The state's own choices are kept among the memory's errors, which this encoder has no other use for. */
        const conv_memory pooled = {work->states + row * width, (uint32_t *)(work->memory_errors + row * width), NULL};
        memcpy(pooled.highest, own.highest, width * sizeof(float));
        memcpy(pooled.middles, own.middles, width * sizeof(uint32_t));
        for (int side = 0; side < 2; side++) {
            conv_window(window, work->word_gates, own.ends[side], own.ends[0], own.ends[1], width);
            conv_offer(pooled, window, NULL, own.ends[side], width);
        }
    }
}

static void conv_backward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim), leaves = batch->levels[1];
    float *const terms = memset(work->word_gates, 0, 3 * leaves * width * sizeof *terms);
    for (size_t row = 0; row < batch->rows; row++) {
        const uint32_t *ends = conv_memory_of(model, work, row).ends,
                       *middles = (uint32_t *)(work->memory_errors + row * width);
        for (size_t d = 0; d < model->dim; d++) {
            const float error = work->errors[row * width + d];
            if (!(work->states[row * width + d] > 0)) continue;
            const size_t middle = middles[d];
            terms[(3 * middle + 1) * width + d] += error;
            if (middle > ends[0]) terms[3 * (middle - 1) * width + d] += error;
            if (middle < ends[1]) terms[(3 * (middle + 1) + 2) * width + d] += error;
        }
    }
    affine_backward(&model->from_word, model->values, work->gradient, work->words, terms, work->word_errors, leaves);
}
