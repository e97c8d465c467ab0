/* The one update behind every word2vec mode: logistic regression of each input row x_i on each output row o_j.
 *
 *   loss = sum_ij softplus(x_i . o_j) - label_j * x_i . o_j
 *   e_ij = rate * (label_j - sigmoid(x_i . o_j))
 *   x_i += a_i sum_j e_ij o_j        o_j += b_j sum_i e_ij x_i
 *
 * The scales a and b give each row its own rate. A pair may have a weight, which multiplies its loss and its e_ij.
 *
 * These are three tiny matrix products. They run on blocks of rows, one SGD step a block, so that each row is
 * loaded once for many multiply-adds. Block sizes are the same on every instruction set. */

/* Six outputs fill 16 registers, and are the centre word with the usual five negatives. */
#define BLOCK_OUTPUTS 6
/* The default window in one block. More inputs would make an output's step too large at high rates. */
#define BLOCK_INPUTS 10

/* Vectors that hold the scores of two inputs. */
#define PAIR_VECTORS ((2 * BLOCK_OUTPUTS + VF_LANES - 1) / VF_LANES)

/* The m x n scores of `m` <= 2 inputs and `n` outputs, row by row in consecutive lanes. */
FV_INLINE void logistic_scores(float *const *inputs, const int m, float *const *outputs, const int n, size_t width,
                               vf *scores) {
    vf dots[2 * BLOCK_OUTPUTS];
    FV_UNROLL for (int k = 0; k < m * n; k++) dots[k] = vf_set(0);
    for (size_t d = 0; d < width; d += VF_LANES) {
        vf x[2];
        FV_UNROLL for (int i = 0; i < m; i++) x[i] = vf_load(inputs[i] + d);
        FV_UNROLL for (int j = 0; j < n; j++) {
            vf o = vf_load(outputs[j] + d);
            if (m > 1) VF_PIN(o);
            FV_UNROLL for (int i = 0; i < m; i++) dots[i * n + j] = vf_fma(x[i], o, dots[i * n + j]);
        }
    }
    FV_UNROLL for (int k = 0; k < m * n; k += VF_LANES)
        scores[k / VF_LANES] = vf_totals(dots + k, FV_MIN(m * n - k, VF_LANES));
}

/* Writes e for those scores, and up to VF_LANES floats past it. `weights` is laid out alike, or NULL for all ones.
 * Returns the loss, spread over the lanes. */
FV_INLINE vf logistic_errors(const vf *scores, const int m, const int n, uint32_t labels, const float *weights, vf rate,
                             float *errors) {
    const uint32_t own_labels = labels & ((1u << n) - 1), live_lanes = (1u << m * n) - 1;
    const vf one = vf_set(1);
    vf loss = vf_set(0);
    FV_UNROLL for (int k = 0; k < m * n; k += VF_LANES) {
        vf score = scores[k / VF_LANES], label = vf_from_bits((own_labels | own_labels << n) >> k);
        vf size = vf_abs(score), tail = vf_exp_negated(size);
        vf sigmoid = vf_div(vf_if_negative(score, tail, one), vf_add(one, tail));
        vf live = vf_from_bits(live_lanes >> k), weight = weights ? vf_mul(live, vf_load(weights + k)) : live;
        vf_store(errors + k, vf_mul(weights ? vf_mul(rate, weight) : rate, vf_sub(label, sigmoid)));
        /* max(score, 0) is spelled (score + |score|) / 2, which lets a NaN or an infinity reach the loss. */
        vf lost = vf_fma(size, vf_set(0.5f), vf_fma(score, vf_sub(vf_set(0.5f), label), vf_log1p_unit(tail)));
        loss = vf_fma(lost, weight, loss);
    }
    return loss;
}

/* Applies the errors to `columns` vectors of every row, from float `d` on. */
FV_INLINE void logistic_update(const fv_word2vec_inputs inputs, float *const *outputs, const float *scales, const int n,
                               const float *errors, float *const *upcoming, size_t d, const int columns) {
    vf o[BLOCK_OUTPUTS][2], change[BLOCK_OUTPUTS][2];
    FV_UNROLL for (int j = 0; j < n; j++) {
        FV_UNROLL for (int c = 0; c < columns; c++) {
            o[j][c] = vf_load(outputs[j] + d + c * VF_LANES);
            change[j][c] = vf_set(0);
            prefetch_write_line(upcoming[j], d + c * VF_LANES);
        }
    }
    for (size_t i = 0; i < inputs.count; i++) {
        float *input = inputs.rows[i] + d, *update_row = inputs.update_rows[i] + d;
        vf x[2], moved[2];
        FV_UNROLL for (int c = 0; c < columns; c++) x[c] = vf_load(input + c * VF_LANES);
        FV_UNROLL for (int j = 0; j < n; j++) {
            vf error = vf_set(errors[i * n + j]);
            FV_UNROLL for (int c = 0; c < columns; c++) {
                moved[c] = j ? vf_fma(error, o[j][c], moved[c]) : vf_mul(error, o[j][c]);
                change[j][c] = vf_fma(error, x[c], change[j][c]);
            }
        }
        FV_UNROLL for (int c = 0; c < columns; c++) {
            float *target = update_row + c * VF_LANES;
            vf_store(target, vf_fma(vf_set(inputs.scales[i]), moved[c], vf_load(target)));
        }
    }
    /* Load again, so that a row drawn twice keeps both changes. */
    FV_UNROLL for (int j = 0; j < n; j++) {
        FV_UNROLL for (int c = 0; c < columns; c++) {
            float *output = outputs[j] + d + c * VF_LANES;
            vf_store(output, vf_fma(vf_set(scales[j]), change[j][c], vf_load(output)));
        }
    }
}

FV_INLINE vf logistic_block(const fv_word2vec_inputs given, float *const *rows, const float *scales, const int n,
                            float *const *upcoming, uint32_t labels, const float *weights, size_t width, vf rate) {
    float *const *inputs = given.rows;
    const size_t m = given.count;
    float *outputs[BLOCK_OUTPUTS]; /* a copy that no vector store can alias, so it stays in registers */
    FV_UNROLL for (int j = 0; j < n; j++) outputs[j] = rows[j];

    /* All scores first: the sigmoids are long chains, which overlap only when they stand together. */
    vf scores[BLOCK_INPUTS / 2][PAIR_VECTORS], loss = vf_set(0);
    float errors[BLOCK_INPUTS * BLOCK_OUTPUTS + VF_LANES];
    const size_t pairs = m / 2;
    for (size_t p = 0; p < pairs; p++) logistic_scores(inputs + 2 * p, 2, outputs, n, width, scores[p]);
    if (m % 2) logistic_scores(inputs + m - 1, 1, outputs, n, width, scores[pairs]);
#define ERRORS(p, count) \
    logistic_errors(scores[p], count, n, labels, weights ? weights + 2 * p * n : NULL, rate, errors + 2 * p * n)
    for (size_t p = 0; p < pairs; p++) loss = vf_add(loss, ERRORS(p, 2));
    if (m % 2) loss = vf_add(loss, ERRORS(pairs, 1));
#undef ERRORS

    size_t d = 0;
    for (; VF_REGISTERS >= 32 && d + 2 * VF_LANES <= width; d += 2 * VF_LANES)
        logistic_update(given, outputs, scales, n, errors, upcoming, d, 2);
    for (; d < width; d += VF_LANES) logistic_update(given, outputs, scales, n, errors, upcoming, d, 1);
    return loss;
}

/* Trains up to BLOCK_INPUTS inputs against all the targets. Returns the loss, spread over the lanes. */
FV_INLINE vf logistic_step(const fv_word2vec_inputs inputs, const fv_word2vec_targets *targets, size_t width, vf rate) {
    vf loss = vf_set(0);
    uint64_t labels = targets->labels;
    for (size_t j = 0; j < targets->count; j += BLOCK_OUTPUTS, labels >>= BLOCK_OUTPUTS) {
#define BLOCK(n) \
    loss = vf_add(loss, logistic_block(inputs, targets->rows + j, targets->scales + j, n, targets->upcoming + j, \
                                       (uint32_t)labels, NULL, width, rate))
        switch (targets->count - j) {
        case 1: BLOCK(1); break;
        case 2: BLOCK(2); break;
        case 3: BLOCK(3); break;
        case 4: BLOCK(4); break;
        case 5: BLOCK(5); break;
        default: BLOCK(BLOCK_OUTPUTS);
        }
#undef BLOCK
    }
    return loss;
}
