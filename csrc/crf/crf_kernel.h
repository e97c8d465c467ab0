/* The passes of the CRF in crf.h. Row t + 1 of a lattice is token t's, between rows for the two ends. */

#define CRF_PREFETCH_TOKENS 2
/* Keeps the odds of a path that had to take several unlikely steps from rounding to zero. */
#define CRF_LEAST_ODDS 1e-30f

typedef struct {
    float *scores, *forward, *backward, *windows, *odds, *reversed, *pairs;
} crf_lattice;

FV_INLINE crf_lattice crf_lay_out(const fv_crf *model, size_t tokens, float *scratch) {
    const size_t width = FV_PADDED(model->labels), rows = (tokens + 2) * width, square = width * width;
    float *const squares = scratch + 3 * rows;
    return (crf_lattice){
        .scores = scratch,
        .forward = scratch + rows,
        .backward = scratch + 2 * rows,
        .odds = squares,
        .reversed = squares + square,
        .pairs = squares + 2 * square,
        .windows = squares + 3 * square,
    };
}

/* A factor for each of a token's features. */
FV_INLINE const float *crf_mask(const fv_crf_targets *targets, size_t token) {
    return dropout_mask(targets->dropout, targets->seed, 2 * token);
}

static void crf_score_tokens(const fv_crf *model, const fv_crf_input *input, const fv_crf_targets *targets,
                             const crf_lattice *lattice) {
    const size_t width = FV_PADDED(model->labels), inputs = model->window.inputs, templates = model->templates;
    const size_t dim = inputs / (2 * FV_CRF_REACH + 1);
    for (size_t t = 0; inputs && t < input->tokens; t++) {
        float *const window = lattice->windows + t * inputs;
        for (size_t k = 0; k <= 2 * FV_CRF_REACH; k++) {
            const size_t word = t + k - FV_CRF_REACH;
            if (word >= input->tokens) memset(window + k * dim, 0, dim * sizeof *window);
            else memcpy(window + k * dim, model->vectors + input->words[word] * dim, dim * sizeof *window);
            if (!targets) continue;
            const float *mask = dropout_mask(targets->input_dropout, targets->seed + k, 2 * t + 1);
            multiply_rows(window + k * dim, window + k * dim, mask, dim);
        }
    }
    affine_forward(&model->window, model->values, lattice->windows, lattice->scores + width, input->tokens);
    const float *const rows = model->values + model->features;
    for (size_t t = 0; t < input->tokens; t++) {
        const uint32_t *ids = input->features + t * templates;
        const uint32_t *ahead = input->features + FV_MIN(t + CRF_PREFETCH_TOKENS, input->tokens - 1) * templates;
        const float *mask = targets ? crf_mask(targets, t) : NULL;
        for (size_t d = 0; d < width; d += VF_LANES) {
            float *const score = lattice->scores + (t + 1) * width + d;
            vf sum = vf_load(score);
            for (size_t k = 0; k < templates; k++) {
                prefetch_line(rows + ahead[k] * width, d);
                sum = vf_fma(vf_set(mask ? mask[k] : 1), vf_load(rows + ids[k] * width + d), sum);
            }
            vf_store(score, sum);
        }
    }
}

/* Turns scores into odds against the best of them, and returns that score. */
FV_INLINE float crf_odds(float *odds, const float *scores, const float *flags, size_t size) {
    const float top = top_score(scores, flags, size);
    for (size_t d = 0; d < size; d += VF_LANES)
        vf_store(odds + d,
                 vf_mul(vf_exp_negated(vf_abs(vf_sub(vf_set(top), vf_load(scores + d)))), vf_load(flags + d)));
    return top;
}

/* row = row * factors, scaled to a sum of 1. Returns the sum before that. */
FV_INLINE float crf_normalise(float *row, const float *factors, size_t width) {
    const float sum = FV_MAX(CRF_LEAST_ODDS, dot_rows(row, factors, width));
    for (size_t d = 0; d < width; d += VF_LANES) {
        const vf share = vf_mul(vf_mul(vf_load(row + d), vf_load(factors + d)), vf_set(1 / sum));
        /* Subnormal numbers are slow. */
        vf_store(row + d, vf_if_negative(vf_sub(share, vf_set(CRF_LEAST_ODDS)), vf_set(0), share));
    }
    return sum;
}

/* Turns the scores into odds, fills the forward rows, and returns the logarithm of the sum over all labellings. */
static double crf_forward(const fv_crf *model, size_t tokens, const crf_lattice *lattice) {
    const size_t labels = model->labels, width = FV_PADDED(labels);
    float flags[FV_MAX_WIDTH], *const end = lattice->scores + (tokens + 1) * width;
    for (size_t d = 0; d < width; d++) flags[d] = d < labels, end[d] = d == 0;
    const float *transitions = model->values + model->transitions;
    double total = (double)(tokens + 1) * crf_odds(lattice->odds, transitions, model->allowed, labels * width);
    memset(lattice->forward, 0, (tokens + 2) * width * sizeof(float));
    lattice->forward[0] = 1;
    for (size_t t = 1; t <= tokens + 1; t++) {
        float *const odds = lattice->scores + t * width, *const row = lattice->forward + t * width;
        if (t <= tokens) total += crf_odds(odds, odds, flags, width);
        add_vector_product(row, row - width, lattice->odds, labels, width);
        total += logf(crf_normalise(row, odds, width));
    }
    return total;
}

/* Leaves each label's probability in the scores, and the expected number of each transition in `pairs`. */
static void crf_backward(const fv_crf *model, size_t tokens, const crf_lattice *lattice) {
    const size_t labels = model->labels, width = FV_PADDED(labels);
    for (size_t i = 0; i < labels; i++) {
        for (size_t j = 0; j < width; j++)
            lattice->reversed[i * width + j] = j < labels ? lattice->odds[j * width + i] : 0;
    }
    /* A backward row includes its token's odds. Once it has been used, it is scaled to suit the forward row before. */
    memset(lattice->backward, 0, (tokens + 2) * width * sizeof(float));
    lattice->backward[(tokens + 1) * width] = 1;
    for (size_t t = tokens + 1; t--;) {
        float *const row = lattice->backward + t * width, *const scores = lattice->scores + t * width;
        float odds[FV_MAX_WIDTH];
        add_vector_product(row, row + width, lattice->reversed, labels, width);
        memcpy(odds, scores, width * sizeof *odds);
        memcpy(scores, lattice->forward + t * width, width * sizeof *scores);
        const float scale = 1 / crf_normalise(scores, row, width);
        for (size_t d = 0; d < width; d += VF_LANES)
            vf_store(row + width + d, vf_mul(vf_load(row + width + d), vf_set(scale)));
        if (t) crf_normalise(row, odds, width);
    }
    matrix_product(lattice->pairs, (strided){lattice->forward, 1, width}, lattice->backward + width, labels, tokens + 1,
                   width);
    multiply_rows(lattice->pairs, lattice->pairs, lattice->odds, labels * width);
}

static double crf_learn(const fv_crf *model, const fv_crf_input *input, const fv_crf_targets *targets,
                        float *scratch) {
    const size_t width = FV_PADDED(model->labels), tokens = input->tokens;
    const crf_lattice lattice = crf_lay_out(model, tokens, scratch);
    float *const scores = lattice.scores + width;
    float *const transitions = gradient_block(targets->gradient, model->transitions, model->labels * width);
    crf_score_tokens(model, input, targets, &lattice);
    double loss = 0;
    for (size_t t = 0, before = 0; t <= tokens; t++) {
        const size_t label = t < tokens ? targets->labels[t] : 0;
        loss -= model->values[model->transitions + before * width + label] +
                (t < tokens ? scores[t * width + label] : 0);
        transitions[before * width + label] -= 1, before = label;
        if (label) scores[t * width] += targets->margin;
    }
    loss += crf_forward(model, tokens, &lattice);
    crf_backward(model, tokens, &lattice);
    add_row(transitions, lattice.pairs, model->labels * width);
    for (size_t t = 0; t < tokens; t++) {
        float *const error = scores + t * width;
        const float *mask = crf_mask(targets, t);
        error[targets->labels[t]] -= 1;
        if (fabsf(error[targets->labels[t]]) < targets->negligible) continue;
        for (size_t k = 0; k < model->templates; k++) {
            const size_t id = input->features[t * model->templates + k];
            if (id == FV_NO_FEATURE || !mask[k]) continue;
            add_scaled_row(gradient_block(targets->gradient, model->features + id * width, width), error, mask[k],
                           width);
        }
    }
    if (model->window.inputs)
        add_affine_backward(&model->window, model->values, targets->gradient, lattice.windows, scores, NULL, tokens);
    return loss;
}

static void crf_decode(const fv_crf *model, const fv_crf_input *input, float *scratch, uint32_t *labels) {
    const size_t count = model->labels, width = FV_PADDED(count), tokens = input->tokens;
    const crf_lattice lattice = crf_lay_out(model, tokens, scratch);
    float *const steps = lattice.odds, *const best = lattice.scores;
    for (size_t k = 0; k < count * width; k++)
        steps[k] = model->allowed[k] ? model->values[model->transitions + k] : -INFINITY;
    crf_score_tokens(model, input, NULL, &lattice);
    for (size_t d = 0; d < width; d++) best[d] = d ? -INFINITY : 0;
    for (size_t t = 1; t <= tokens; t++) {
        const float *before = best + (t - 1) * width;
        for (size_t d = 0; d < width; d += VF_LANES) {
            vf top = vf_set(-INFINITY);
            /* Less the score of label 0, which can always be reached, so that a long sentence loses no precision. */
            for (size_t i = 0; i < count; i++)
                top = vf_max(top, vf_add(vf_set(before[i] - before[0]), vf_load(steps + i * width + d)));
            vf_store(best + t * width + d, vf_add(top, vf_load(best + t * width + d)));
        }
    }
    for (size_t t = tokens, after = 0; t; t--) {
        size_t label = 0;
        for (size_t i = 1; i < count; i++) {
            if (best[t * width + i] + steps[i * width + after] > best[t * width + label] + steps[label * width + after])
                label = i;
        }
        labels[t - 1] = (uint32_t)(after = label);
    }
}
