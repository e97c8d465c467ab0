/* The passes of the network in reranker.h. */

/* There is one of these for the values, and one for their errors. A phrase's `totals` is the score of its subtree, and
 * as an error how much more often it is in the winner than in the target. `reached` is only an error. */
typedef struct {
    float *vectors, *totals, *reached, *words, *windows, *gaps, *terms;
} reranker_layers;

typedef struct {
    const fv_reranker *model;
    const fv_reranker_input *input;
    const fv_reranker_targets *targets;
    reranker_layers own, errors;
} reranker_pass;

static reranker_layers reranker_lay_out(const fv_reranker *model, const fv_reranker_input *input, float *scratch) {
    const size_t rows = input->words + 2 * FV_GAP_REACH, phrases = FV_PADDED(input->candidates.phrase_count);
    reranker_layers layers = {0};
    layers.vectors = scratch;
    layers.totals = layers.vectors + phrases * FV_PADDED(model->dim);
    layers.reached = layers.totals + phrases;
    layers.words = layers.reached + phrases;
    if (!model->hidden) return layers;
    layers.windows = layers.words + rows * model->word_dim;
    layers.gaps = layers.windows + rows * model->window.inputs;
    layers.terms = layers.gaps + rows * model->window.outputs;
    return layers;
}

/* The same masks fall on the words in the forward pass, and on their errors in the backward one. */
FV_INLINE void reranker_drop_words(const reranker_pass *pass, float *words) {
    const size_t width = pass->model->word_dim;
    for (size_t k = 0; pass->targets && k < pass->input->words + 2 * FV_GAP_REACH; k++, words += width)
        multiply_rows(words, words, dropout_mask(pass->targets->input_dropout, pass->targets->seed, 2 * k), width);
}

FV_INLINE void reranker_drop_gaps(const reranker_pass *pass, float *gaps) {
    const size_t width = pass->model->window.outputs;
    for (size_t k = 0; pass->targets && k <= pass->input->words; k++, gaps += width)
        multiply_rows(gaps, gaps, dropout_mask(pass->targets->dropout, pass->targets->seed, 2 * k + 1), width);
}

static void reranker_read_words(const reranker_pass *pass) {
    const fv_reranker *model = pass->model;
    const reranker_layers own = pass->own;
    const size_t rows = pass->input->words + 2 * FV_GAP_REACH, gaps = pass->input->words + 1, width = model->word_dim;
    affine_forward(&model->project, model->values, pass->input->pretrained, own.words, rows);
    for (size_t k = 0; k < rows * model->attributes; k++)
        add_row(own.words + k / model->attributes * width,
                model->values + model->embeddings + pass->input->ids[k] * width, width);
    reranker_drop_words(pass, own.words);
    if (!model->hidden) return;
    for (size_t gap = 0; gap < gaps; gap++)
        memcpy(own.windows + gap * model->window.inputs, own.words + gap * width, model->window.inputs * sizeof(float));
    affine_forward(&model->window, model->values, own.windows, own.gaps, gaps);
    activate(FV_RELU, own.gaps, gaps * model->window.outputs);
    reranker_drop_gaps(pass, own.gaps);
    affine_forward(&model->roles, model->values, own.gaps, own.terms, gaps);
}

static void reranker_words_backward(const reranker_pass *pass) {
    const fv_reranker *model = pass->model;
    const reranker_layers own = pass->own, errors = pass->errors;
    const size_t rows = pass->input->words + 2 * FV_GAP_REACH, gaps = pass->input->words + 1, width = model->word_dim;
    fv_gradient *const gradient = pass->targets->gradient;
    if (model->hidden) {
        add_affine_backward(&model->roles, model->values, gradient, own.gaps, errors.terms, errors.gaps, gaps);
        reranker_drop_gaps(pass, errors.gaps);
        for (size_t d = 0; d < gaps * model->window.outputs; d++) errors.gaps[d] = own.gaps[d] > 0 ? errors.gaps[d] : 0;
        add_affine_backward(&model->window, model->values, gradient, own.windows, errors.gaps, errors.windows, gaps);
        for (size_t gap = 0; gap < gaps; gap++)
            add_row(errors.words + gap * width, errors.windows + gap * model->window.inputs, model->window.inputs);
    }
    reranker_drop_words(pass, errors.words);
    if (model->project.inputs)
        add_affine_backward(&model->project, model->values, gradient, pass->input->pretrained, errors.words, NULL,
                            rows);
    for (size_t k = 0; k < rows * model->attributes; k++) {
        float *row = gradient_block(gradient, model->embeddings + pass->input->ids[k] * width, width);
        add_row(row, errors.words + k / model->attributes * width, width);
    }
}

/* Where a phrase that is not a tag finds its parameters and its gaps' terms. */
typedef struct {
    size_t block, v[2], u[2], length, terms[FV_GAP_ROLES];
    int roles;
} reranker_places;

FV_INLINE reranker_places reranker_locate(const fv_reranker *model, const fv_phrase *phrases, fv_phrase phrase) {
    const size_t width = FV_PADDED(model->dim), hidden = model->hidden, gap = FV_GAP_ROLES * hidden;
    const int binary = phrase.right != FV_NO_CHILD;
    const size_t right = binary ? phrases[phrase.right].category : model->categories;
    const size_t pair = model->pairs[phrases[phrase.left].category * ((size_t)model->categories + 1) + right];
    const size_t block = model->compose + pair * (2 * model->dim + 2) * width;
    return (reranker_places){
        block,
        {block + (2 * model->dim + 1) * width, model->category_v + phrase.category * width},
        {model->pair_u + pair * hidden, model->category_u + phrase.category * hidden},
        model->lengths + FV_MIN(phrase.stop - phrase.first - 1, FV_LENGTH_ROWS - 1) * hidden,
        {phrase.first * gap, phrase.stop * gap + hidden, phrases[phrase.left].stop * gap + 2 * hidden},
        2 + binary};
}

/* The hidden units from `d` on, before they are rectified. */
FV_INLINE vf reranker_surroundings(const reranker_pass *pass, const reranker_places *at, size_t d) {
    const float *terms = pass->own.terms + d;
    vf sum = vf_add(vf_load(pass->model->values + at->length + d), vf_load(terms + at->terms[0]));
    sum = vf_add(sum, vf_load(terms + at->terms[1]));
    return at->roles > 2 ? vf_add(sum, vf_load(terms + at->terms[2])) : sum;
}

static void reranker_forward(const reranker_pass *pass, size_t index) {
    const fv_reranker *model = pass->model;
    const fv_phrase *phrases = pass->input->candidates.phrases, phrase = phrases[index];
    const size_t dim = model->dim, width = FV_PADDED(dim);
    const float *values = model->values;
    float *const vector = pass->own.vectors + index * width, *const totals = pass->own.totals;
    totals[index] = 0;
    if (phrase.left == FV_NO_CHILD) {
        const float *word = pass->own.words + (phrase.first + FV_GAP_REACH) * model->word_dim;
        for (size_t d = 0; d < width; d += VF_LANES) vf_store(vector + d, vf_tanh(vf_load(word + d)));
        return;
    }
    const reranker_places at = reranker_locate(model, phrases, phrase);
    memcpy(vector, values + at.block + 2 * dim * width, width * sizeof *vector);
    for (int side = 0; side < at.roles - 1; side++) {
        const size_t child = side ? phrase.right : phrase.left;
        add_vector_product(vector, pass->own.vectors + child * width, values + at.block + side * dim * width, dim,
                           width);
        totals[index] += totals[child];
    }
    vf score = vf_set(0);
    for (size_t d = 0; d < width; d += VF_LANES) {
        vf_store(vector + d, vf_tanh(vf_load(vector + d)));
        score =
            vf_fma(vf_add(vf_load(values + at.v[0] + d), vf_load(values + at.v[1] + d)), vf_load(vector + d), score);
    }
    for (size_t d = 0; d < model->hidden; d += VF_LANES) {
        const vf u = vf_add(vf_load(values + at.u[0] + d), vf_load(values + at.u[1] + d));
        score = vf_fma(u, vf_max(vf_set(0), reranker_surroundings(pass, &at, d)), score);
    }
    totals[index] += vf_sum(score);
}

static void reranker_surroundings_backward(const reranker_pass *pass, const reranker_places *at, float sign) {
    const size_t hidden = pass->model->hidden;
    const float *values = pass->model->values;
    fv_gradient *const gradient = pass->targets->gradient;
    float units[FV_MAX_WIDTH], errors[FV_MAX_WIDTH];
    for (size_t d = 0; d < hidden; d += VF_LANES) {
        const vf sum = reranker_surroundings(pass, at, d);
        vf_store(units + d, vf_max(vf_set(0), sum));
        vf_store(errors + d, vf_if_negative(sum, vf_set(0),
                                            vf_add(vf_load(values + at->u[0] + d), vf_load(values + at->u[1] + d))));
    }
    for (int k = 0; k < 2; k++) add_scaled_row(gradient_block(gradient, at->u[k], hidden), units, sign, hidden);
    for (int k = 0; k < at->roles; k++) add_scaled_row(pass->errors.terms + at->terms[k], errors, sign, hidden);
    add_scaled_row(gradient_block(gradient, at->length, hidden), errors, sign, hidden);
}

static void reranker_backward(const reranker_pass *pass, size_t index) {
    const fv_reranker *model = pass->model;
    const fv_phrase *phrases = pass->input->candidates.phrases, phrase = phrases[index];
    const size_t dim = model->dim, width = FV_PADDED(dim);
    const float *vector = pass->own.vectors + index * width, sign = pass->errors.totals[index];
    float *const error = pass->errors.vectors + index * width, passed[FV_MAX_WIDTH];
    if (phrase.left == FV_NO_CHILD) {
        float *word = pass->errors.words + (phrase.first + FV_GAP_REACH) * model->word_dim;
        for (size_t d = 0; d < dim; d++) word[d] += error[d] * (1 - vector[d] * vector[d]);
        return;
    }
    const reranker_places at = reranker_locate(model, phrases, phrase);
    float *const block = gradient_block(pass->targets->gradient, at.block, (2 * dim + 2) * width);
    if (sign) {
        add_scaled_row(block + (2 * dim + 1) * width, vector, sign, width);
        add_scaled_row(gradient_block(pass->targets->gradient, at.v[1], width), vector, sign, width);
        for (int k = 0; k < 2; k++) add_scaled_row(error, model->values + at.v[k], sign, width);
        if (model->hidden) reranker_surroundings_backward(pass, &at, sign);
    }
    for (size_t d = 0; d < width; d += VF_LANES)
        vf_store(error + d, vf_tanh_back(vf_load(error + d), vf_load(vector + d)));
    add_row(block + 2 * dim * width, error, width);
    for (int side = 0; side < at.roles - 1; side++) {
        const size_t child = side ? phrase.right : phrase.left;
        add_product(block + side * dim * width, (strided){pass->own.vectors + child * width, 1, 0}, error, dim, 1,
                    width);
        matrix_dots(passed, 0, error, 1, model->values + at.block + side * dim * width, dim, width);
        for (size_t d = 0; d < dim; d++) pass->errors.vectors[child * width + d] += passed[d];
        pass->errors.totals[child] += sign, pass->errors.reached[child] = 1;
    }
}

static double reranker_run(const fv_reranker *model, const fv_reranker_input *input, const fv_reranker_targets *targets,
                           float *scratch, float *scores) {
    const fv_candidates *candidates = &input->candidates;
    const size_t half = fv_reranker_room(model, input) / 2;
    const reranker_pass pass = {
        model, input, targets, reranker_lay_out(model, input, scratch), reranker_lay_out(model, input, scratch + half)};
    reranker_read_words(&pass);
    for (size_t index = 0; index < candidates->phrase_count; index++) reranker_forward(&pass, index);
    for (size_t k = 0; k < candidates->count; k++)
        scores[k] = pass.own.totals[candidates->roots[k]] + model->grammar_weight * candidates->scores[k];
    if (!targets) return 0;

    const float *costs = targets->costs;
    size_t target = 0, winner = 0;
    for (size_t k = 1; k < candidates->count; k++) {
        if (costs[k] < costs[target] || (costs[k] == costs[target] && scores[k] > scores[target])) target = k;
        if (scores[k] + costs[k] > scores[winner] + costs[winner]) winner = k;
    }
    if (winner != target) {
        memset(scratch + half, 0, half * sizeof *scratch);
        pass.errors.totals[candidates->roots[winner]] += 1, pass.errors.totals[candidates->roots[target]] -= 1;
        for (size_t index = candidates->phrase_count; index--;) {
            if (pass.errors.reached[index] || pass.errors.totals[index]) reranker_backward(&pass, index);
        }
        reranker_words_backward(&pass);
    }
    return (scores[winner] + costs[winner]) - (scores[target] + costs[target]);
}
