/* The two heads of trees.h: a softmax at every node, and Tai et al.'s comparison of two roots. */

#define SCORE_WIDTH FV_PADDED(FV_TREE_CLASSES)

/* Turns a row of scores into probabilities, and returns the log of their summed odds. */
FV_INLINE float softmax_in_place(float *scores) {
    float top = scores[0], total = 0;
    for (size_t k = 1; k < FV_TREE_CLASSES; k++) top = FV_MAX(top, scores[k]);
    for (size_t d = 0; d < FV_TREE_CLASSES; d += VF_LANES)
        vf_store(scores + d, vf_exp_negated(vf_abs(vf_sub(vf_set(top), vf_load(scores + d)))));
    for (size_t k = 0; k < FV_TREE_CLASSES; k++) total += scores[k];
    for (size_t d = 0; d < FV_TREE_CLASSES; d += VF_LANES) {
        const vf kept = vf_from_bits(((1u << FV_TREE_CLASSES) - 1) >> d);
        vf_store(scores + d, vf_mul(vf_mul(vf_load(scores + d), kept), vf_set(1 / total)));
    }
    return top + logf(total);
}

/* Returns the cross-entropy, and turns the scores into `scale` times its gradient. */
FV_INLINE float target_loss(float *scores, float target, float scale) {
    const size_t lower = FV_MIN((size_t)target, FV_TREE_CLASSES - 2);
    const float upper_share = target - (float)lower;
    const float wanted = (1 - upper_share) * scores[lower] + upper_share * scores[lower + 1];
    const float loss = softmax_in_place(scores) - wanted;
    scores[lower] -= 1 - upper_share;
    scores[lower + 1] -= upper_share;
    for (size_t k = 0; k < FV_TREE_CLASSES; k++) scores[k] *= scale;
    return loss;
}

FV_INLINE void drop_out(float *dropped, const float *rows, size_t count, size_t width, fv_dropout dropout,
                        uint64_t seed) {
    for (size_t k = 0; k < count; k++)
        multiply_rows(dropped + k * width, rows + k * width, dropout_mask(dropout, seed, k), width);
}

/* Sets the errors of all states, and returns the summed loss. */
static double node_head_train(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                              const fv_tree_data *data, uint64_t seed) {
    const size_t width = FV_PADDED(model->dim);
    double loss = 0;
    drop_out(work->head_inputs, work->states, batch->rows, width, work->dropout, seed);
    affine_forward(&model->classify, model->values, work->head_inputs, work->scores, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        const float weight = data->weights[batch->nodes[row]], target = data->targets[batch->nodes[row]];
        loss += weight * target_loss(work->scores + row * SCORE_WIDTH, target, weight / (float)batch->trees);
    }
    affine_backward(&model->classify, model->values, work->gradient, work->head_inputs, work->scores, work->head_errors,
                    batch->rows);
    drop_out(work->errors, work->head_errors, batch->rows, width, work->dropout, seed);
    return loss;
}

/* [a b; |a - b|] for the roots a and b of each pair. */
static void pair_features(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t dim = model->dim, width = FV_PADDED(dim);
    for (size_t k = 0; k < batch->trees / 2; k++) {
        const float *a = work->states + batch->roots[2 * k] * width,
                    *b = work->states + batch->roots[2 * k + 1] * width;
        float *features = work->head_inputs + k * FV_PADDED(2 * dim);
        for (size_t d = 0; d < dim; d++) features[d] = a[d] * b[d];
        for (size_t d = 0; d < dim; d++) features[dim + d] = fabsf(a[d] - b[d]);
    }
}

static void pair_scores(const fv_tree_model *model, const fv_tree_work *work, size_t pairs) {
    affine_forward(&model->compare, model->values, work->head_inputs, work->hidden, pairs);
    for (size_t d = 0; d < pairs * FV_PADDED(model->compare.outputs); d += VF_LANES)
        vf_store(work->hidden + d, vf_sigmoid(vf_load(work->hidden + d)));
    affine_forward(&model->classify, model->values, work->hidden, work->scores, pairs);
}

static double pair_head_train(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                              const fv_tree_data *data, uint64_t seed) {
    const size_t dim = model->dim, width = FV_PADDED(dim), pairs = batch->trees / 2, stride = FV_PADDED(2 * dim);
    double loss = 0;
    pair_features(model, work, batch);
    drop_out(work->head_inputs, work->head_inputs, pairs, stride, work->dropout, seed);
    pair_scores(model, work, pairs);
    for (size_t k = 0; k < pairs; k++) {
        const size_t node = batch->nodes[batch->roots[2 * k]];
        const float weight = data->weights[node];
        loss += weight * target_loss(work->scores + k * SCORE_WIDTH, data->targets[node], weight / (float)pairs);
    }
    affine_backward(&model->classify, model->values, work->gradient, work->hidden, work->scores, work->hidden_errors,
                    pairs);
    for (size_t d = 0; d < pairs * FV_PADDED(model->compare.outputs); d += VF_LANES)
        vf_store(work->hidden_errors + d, vf_sigmoid_back(vf_load(work->hidden_errors + d), vf_load(work->hidden + d)));
    affine_backward(&model->compare, model->values, work->gradient, work->head_inputs, work->hidden_errors,
                    work->head_errors, pairs);
    drop_out(work->head_errors, work->head_errors, pairs, stride, work->dropout, seed);

    memset(work->errors, 0, batch->rows * width * sizeof(float));
    for (size_t k = 0; k < batch->trees; k++) {
        const float *own = work->states + batch->roots[k] * width, *other = work->states + batch->roots[k ^ 1] * width;
        const float *above = work->head_errors + k / 2 * stride;
        float *errors = work->errors + batch->roots[k] * width;
        for (size_t d = 0; d < dim; d++)
            errors[d] = above[d] * other[d] + above[dim + d] * (float)((own[d] > other[d]) - (own[d] < other[d]));
    }
    return loss;
}

static void head_predict(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t count = model->compare.outputs ? batch->trees / 2 : batch->rows;
    if (model->compare.outputs) {
        pair_features(model, work, batch);
        pair_scores(model, work, count);
    } else {
        affine_forward(&model->classify, model->values, work->states, work->scores, count);
    }
    for (size_t k = 0; k < count; k++) softmax_in_place(work->scores + k * SCORE_WIDTH);
}
