/* From a text's features to its labels' scores. */

FV_INLINE void gather_strip(const fv_replica *matrix, const fv_feature *features, size_t count, float *sum, size_t d,
                            const int columns) {
    vf sums[7];
    FV_UNROLL for (int c = 0; c < columns; c++) sums[c] = vf_set(0);
    for (size_t k = 0; k < count; k++) {
        const float *row = replica_row(matrix, features[k].row) + d;
        const vf weight = vf_set(features[k].weight);
        FV_UNROLL for (int c = 0; c < columns; c++) sums[c] = vf_fma(weight, vf_load(row + c * VF_LANES), sums[c]);
    }
    FV_UNROLL for (int c = 0; c < columns; c++) vf_store(sum + d + c * VF_LANES, sums[c]);
}

/* sum = sum_k weight_k matrix[row_k], over whole vectors */
FV_OUTLINE void gather_rows(fv_replica matrix, const fv_feature *features, size_t count, float *sum, size_t width) {
#define GATHER(d, columns) gather_strip(&matrix, features, count, sum, d, columns)
    FOR_EACH_STRIP(width, GATHER)
}

FV_INLINE vf output_products(const fv_classifier *model, const float *outputs, size_t row, const float *hidden) {
    const float *output = outputs + row * FV_PADDED(model->dim);
    vf sum = vf_set(0);
    for (size_t d = 0; d < model->dim; d += VF_LANES) sum = vf_fma(vf_load(output + d), vf_load(hidden + d), sum);
    return sum;
}

/* The scores past the last label are very low. */
static void score_labels(const fv_classifier *model, const float *outputs, const float *hidden, float *scores) {
    for (size_t first = 0; first < model->labels; first += VF_LANES) {
        vf parts[VF_LANES];
        for (size_t k = 0; outputs && k < VF_LANES; k++)
            parts[k] = first + k < model->labels ? output_products(model, outputs, first + k, hidden) : vf_set(0);
        const vf found = outputs ? vf_totals(parts, VF_LANES) : vf_load(hidden + first);
        vf_store(scores + first, vf_add(found, vf_load(model->bias + first)));
    }
    for (size_t label = model->labels; label < vf_width(model->labels); label++) scores[label] = -1e30f;
}

/* Turns scores into probabilities in place, and returns log(sum e^score). */
static float label_softmax(float *scores, size_t labels) {
    vf tops = vf_load(scores), sum = vf_set(0);
    for (size_t l = 0; l < labels; l += VF_LANES) tops = vf_max(tops, vf_load(scores + l));
    const float top = vf_top(tops);
    for (size_t l = 0; l < labels; l += VF_LANES) {
        const vf power = vf_exp_negated(vf_sub(vf_set(top), vf_load(scores + l)));
        vf_store(scores + l, power);
        sum = vf_add(sum, power);
    }
    const float total = vf_sum(sum);
    for (size_t l = 0; l < labels; l += VF_LANES) vf_store(scores + l, vf_mul(vf_load(scores + l), vf_set(1 / total)));
    return top + logf(total);
}

/* The same for independent labels. Returns sum log(1 + e^score). */
static float label_sigmoids(float *scores, size_t labels) {
    const vf zero = vf_set(0), one = vf_set(1);
    vf sum = zero;
    for (size_t l = 0; l < labels; l += VF_LANES) {
        const vf score = vf_load(scores + l), power = vf_exp_negated(vf_abs(score));
        vf_store(scores + l, vf_div(vf_if_negative(score, power, one), vf_add(one, power)));
        sum = vf_add(sum, vf_add(vf_max(score, zero), vf_log1p_unit(power)));
    }
    return vf_sum(sum);
}

FV_INLINE float label_sigmoid(float score) { return 1 / (1 + expf(-score)); }
