/* The output layers of lm.h. Each returns the batch's loss and, with targets, sets the codes' errors. */

/* Returns -log P(target), and turns the scores into its gradient, with zeros in their padding. */
FV_INLINE float softmax_errors(float *scores, size_t count, size_t target) {
    const size_t width = FV_PADDED(count);
    for (size_t k = count; k < width; k++) scores[k] = scores[0];
    vf tops = vf_load(scores), sums = vf_set(0);
    for (size_t d = VF_LANES; d < width; d += VF_LANES) tops = vf_max(tops, vf_load(scores + d));
    const float top = vf_top(tops), shortfall = top - scores[target];
    for (size_t d = 0; d < width; d += VF_LANES) {
        const vf real = vf_from_bits(count >= d + VF_LANES ? ~0u : count > d ? (1u << (count - d)) - 1 : 0);
        const vf odds = vf_mul(vf_exp_negated(vf_sub(vf_set(top), vf_load(scores + d))), real);
        vf_store(scores + d, odds);
        sums = vf_add(sums, odds);
    }
    const float total = vf_sum(sums);
    for (size_t d = 0; d < width; d += VF_LANES) vf_store(scores + d, vf_mul(vf_load(scores + d), vf_set(1 / total)));
    scores[target] -= 1;
    return logf(total) + shortfall;
}

/* A class has too many rows to pass through a gradient, so they move here, each with one AdaGrad sum. */
FV_INLINE void move_class_words(const lm_batch *batch, uint32_t first, size_t count, const float *code) {
    const size_t width = batch->width;
    float *const rows = batch->model->values + batch->model->outputs + first * width;
    float *restrict const sums = batch->targets->adagrad->sums + batch->model->outputs + first;
    float *restrict const steps = batch->word_scores;
    const float mean_square = dot_rows(code, code, width) / (float)batch->model->code,
                rate = -batch->targets->word_rate;
    for (size_t k = 0; k < count; k++) {
        sums[k] += steps[k] * steps[k] * mean_square;
        steps[k] *= rate / sqrtf(sums[k]);
    }
    add_product(rows, (strided){steps, 1, 0}, code, count, 1, width);
}

static double classes_output(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t width = batch->width, stride = FV_PADDED(model->classify.outputs);
    const uint32_t *ids = batch->text->ids;
    float losses[FV_LM_BATCH];
    affine_forward(&model->classify, model->values, batch->codes[0], batch->class_scores, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        float *const scores = batch->class_scores + row * stride;
        if (batch->at[row] == IDLE) memset(scores, 0, stride * sizeof *scores);
        else losses[row] = softmax_errors(scores, model->classify.outputs, model->classes[ids[batch->at[row]]]);
    }
    if (batch->targets)
        add_affine_backward(&model->classify, model->values, batch->targets->gradient, batch->codes[0],
                            batch->class_scores, batch->errors[0], batch->rows);
    double loss = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        if (batch->at[row] == IDLE) continue;
        const uint32_t id = ids[batch->at[row]], *starts = model->class_starts + model->classes[id];
        const size_t count = starts[1] - starts[0];
        const float *code = batch->codes[0] + row * width, *rows = model->values + model->outputs + starts[0] * width;
        if (count > 1) {
            matrix_dots(batch->word_scores, 0, code, 1, rows, count, width);
            losses[row] += softmax_errors(batch->word_scores, count, id - starts[0]);
        }
        if (count > 1 && batch->targets) {
            add_vector_product(batch->errors[0] + row * width, batch->word_scores, rows, count, width);
            move_class_words(batch, starts[0], count, code);
        }
        if (batch->text->logs) batch->text->logs[batch->at[row]] = -losses[row];
        loss += losses[row];
    }
    return loss;
}

static double tree_output(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t width = batch->width;
    const float *const rows = model->values + model->outputs;
    double loss = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        float *const errors = memset(batch->errors[0] + row * width, 0, width * sizeof *errors);
        const uint32_t next = batch->text->ids[batch->at[FV_MIN(row + 1, batch->rows - 1)]];
        for (uint64_t k = model->path_starts[next]; k < model->path_starts[next + 1]; k++)
            prefetch_floats(rows + model->path_nodes[k] * width, width);
        if (batch->at[row] == IDLE) continue;
        const uint32_t id = batch->text->ids[batch->at[row]], *nodes = model->path_nodes + model->path_starts[id];
        const size_t count = model->path_starts[id + 1] - model->path_starts[id];
        const float *code = batch->codes[0] + row * width;
        float signs[FV_MAX_PATH], chances[FV_MAX_PATH] = {0}, poison = 0;
        for (size_t k = 0; k < count; k++) {
            signs[k] = model->path_codes[id] >> k & 1 ? 1.0f : -1.0f;
            chances[k] = signs[k] * dot_rows(code, rows + nodes[k] * width, width);
            poison += 0 * chances[k]; /* NaN if a score is not finite, which the sigmoid would hide */
        }
        for (size_t k = 0; k < count; k += VF_LANES) vf_store(chances + k, vf_sigmoid(vf_load(chances + k)));
        double chance = 1;
        for (size_t k = 0; k < count; k++) chance *= chances[k];
        const double own = poison - log(FV_MAX(1e-300, chance));
        for (size_t k = 0; batch->targets && k < count; k++) {
            const float error = signs[k] * (chances[k] - 1);
            add_scaled_row(errors, rows + nodes[k] * width, error, width);
            add_scaled_row(gradient_block(batch->targets->gradient, model->outputs + nodes[k] * width, width), code,
                           error, width);
        }
        if (batch->text->logs) batch->text->logs[batch->at[row]] = (float)-own;
        loss += own;
    }
    return loss;
}

FV_INLINE vf vf_hard_tanh(vf x) { return vf_min(vf_set(1), vf_max(vf_set(-1), x)); }

/* f for the context of `row` around the word in row `centre`. */
FV_INLINE float rank_score(const lm_batch *batch, size_t row, size_t centre) {
    vf sum = vf_set(0);
    for (uint32_t k = 0; k < batch->model->codes; k++) {
        const float *code = batch->codes[k] + row * batch->width, *term = batch->terms[k] + centre * batch->width;
        const float *u = batch->model->values + batch->model->u[k];
        for (size_t d = 0; d < batch->width; d += VF_LANES)
            sum = vf_fma(vf_load(u + d), vf_hard_tanh(vf_add(vf_load(code + d), vf_load(term + d))), sum);
    }
    return vf_sum(sum);
}

FV_INLINE void rank_backward(const lm_batch *batch, size_t row, size_t centre, float slope) {
    const size_t width = batch->width;
    for (uint32_t k = 0; k < batch->model->codes; k++) {
        const float *code = batch->codes[k] + row * width, *term = batch->terms[k] + centre * width;
        const float *u = batch->model->values + batch->model->u[k];
        float *const du = gradient_block(batch->targets->gradient, batch->model->u[k], width);
        float *const dcode = batch->errors[k] + row * width, *const dterm = batch->term_errors[k] + centre * width;
        for (size_t d = 0; d < width; d += VF_LANES) {
            const vf z = vf_add(vf_load(code + d), vf_load(term + d));
            const vf dz =
                vf_if_negative(vf_sub(vf_abs(z), vf_set(1)), vf_mul(vf_set(slope), vf_load(u + d)), vf_set(0));
            vf_store(du + d, vf_fma(vf_set(slope), vf_hard_tanh(z), vf_load(du + d)));
            vf_store(dcode + d, vf_add(vf_load(dcode + d), dz));
            vf_store(dterm + d, vf_add(vf_load(dterm + d), dz));
        }
    }
}

/* A batch draws one word for each row, and a row meets its own and those of the rows after it. So the layer over a
 * drawn word's embedding serves many comparisons. It needs targets. */
static double ranking_output(const lm_batch *batch, uint64_t seed) {
    const fv_lm *model = batch->model;
    const size_t rows = batch->rows, word_width = FV_PADDED(model->dim);
    const float share = 1 / (float)model->negative;
    uint32_t words[2 * FV_LM_BATCH];
    for (size_t k = 0; k < 2 * rows; k++) {
        words[k] =
            k < rows ? batch->text->ids[batch->at[k]] : fv_alias_draw(model->noise, model->ids, fv_random_at(seed, k));
        prefetch_floats(embedding_of(model, words[k]), word_width);
    }
    for (size_t k = 0; k < 2 * rows; k++)
        memcpy(batch->centres + k * word_width, embedding_of(model, words[k]), word_width * sizeof(float));
    for (uint32_t k = 0; k < model->codes; k++) {
        affine_forward(model->centre + k, model->values, batch->centres, batch->terms[k], 2 * rows);
        memset(batch->errors[k], 0, rows * batch->width * sizeof(float));
        memset(batch->term_errors[k], 0, 2 * rows * batch->width * sizeof(float));
    }
    double loss = 0;
    for (size_t row = 0; row < rows; row++) {
        if (batch->at[row] == IDLE) continue;
        const float margin = 1 - rank_score(batch, row, row);
        float beaten = 0;
        for (size_t k = 0; k < model->negative; k++) {
            const size_t drawn = rows + (row + k) % rows;
            const float excess = margin + rank_score(batch, row, drawn);
            if (excess <= 0 || words[drawn] == words[row]) continue;
            rank_backward(batch, row, drawn, share);
            loss += share * excess, beaten += share;
        }
        if (beaten) rank_backward(batch, row, row, -beaten);
    }
    for (uint32_t k = 0; k < model->codes; k++) {
        add_affine_backward(model->centre + k, model->values, batch->targets->gradient, batch->centres,
                            batch->term_errors[k], batch->centre_errors, 2 * rows);
        for (size_t j = 0; j < 2 * rows; j++)
            add_floats(embedding_gradient(batch, words[j]), batch->centre_errors + j * word_width, model->dim);
    }
    return loss;
}
