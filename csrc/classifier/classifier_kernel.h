/* The classifier's training step. With the errors e_l = target_l - probability_l, the gradient of the likelihood is
 *
 *   for outputs[l]: e_l h,   for inputs[row_k]: weight_k sum_l e_l outputs[l] */
#include "classifier/scores_kernel.h"

#include "classifier/predict_kernel.h"

/* An output row whose error is smaller is left alone, as most are when there are many. */
#define LEAST_ERROR 1e-4f

FV_INLINE void scatter_strip(const fv_replica *matrix, const fv_feature *features, size_t count, const float *change,
                             size_t d, const int columns) {
    vf held[7];
    FV_UNROLL for (int c = 0; c < columns; c++) held[c] = vf_load(change + d + c * VF_LANES);
    for (size_t k = 0; k < count; k++) {
        float *row = replica_row(matrix, features[k].row) + d;
        const vf weight = vf_set(features[k].weight);
        FV_UNROLL for (int c = 0; c < columns; c++)
            vf_store(row + c * VF_LANES, vf_fma(weight, held[c], vf_load(row + c * VF_LANES)));
    }
}

/* matrix[row_k] += rate weight_k gradient, or with AdaGrad that over the root of the row's summed squares. */
FV_OUTLINE void step_rows(fv_replica matrix, float *sums, fv_feature *features, size_t count, const float *gradient,
                          size_t width, float rate) {
    vf squares = vf_set(0);
    for (size_t d = 0; sums && d < width; d += VF_LANES)
        squares = vf_fma(vf_load(gradient + d), vf_load(gradient + d), squares);
    const float square = vf_sum(squares);
    for (size_t k = 0; k < count; k++) {
        const float weight = features[k].weight;
        features[k].weight *= sums ? rate / sqrtf(sums[features[k].row] += weight * weight * square) : rate;
    }
#define SCATTER(d, columns) scatter_strip(&matrix, features, count, gradient, d, columns)
    FOR_EACH_STRIP(width, SCATTER)
}

/* Leaves every label's error in the scores. A softmax aims at equal shares for the right labels. */
static float all_errors(const fv_classifier *model, const uint32_t *right, size_t count, float *scores) {
    const float target = model->loss == FV_SOFTMAX ? 1 / (float)count : 1;
    float loss = 0;
    for (size_t k = 0; k < count; k++) loss -= target * scores[right[k]];
    loss += (model->loss == FV_SOFTMAX ? label_softmax : label_sigmoids)(scores, model->labels);
    for (size_t l = 0; l < model->labels; l += VF_LANES) vf_store(scores + l, vf_sub(vf_set(0), vf_load(scores + l)));
    for (size_t l = model->labels; l < vf_width(model->labels); l++) scores[l] = 0;
    for (size_t k = 0; k < count; k++) scores[right[k]] += target;
    return loss;
}

/* The path to a label, or the label and its negatives, with the answer of each as its weight. */
static size_t some_targets(const fv_classifier *model, fv_classifier_training *training, uint32_t label,
                           fv_feature *targets) {
    size_t count = 0;
    if (model->loss == FV_HIERARCHICAL) {
        for (uint32_t node = label; node != 2 * model->labels - 2; node = model->labels + model->parents[node] / 2)
            targets[count++] = (fv_feature){model->parents[node] / 2, (float)(model->parents[node] & 1)};
        return count;
    }
    targets[count++] = (fv_feature){label, 1};
    for (uint32_t draws = 0; count <= training->negative && draws < 64 * training->negative; draws++) {
        const uint32_t drawn = fv_alias_draw(training->noise, model->labels, fv_random_next(&training->random));
        if (drawn != label) targets[count++] = (fv_feature){drawn, 0};
    }
    return count;
}

/* Trains the outputs, and returns the gradient for the hidden vector. */
static const float *train_outputs(const fv_classifier *model, fv_classifier_training *training, const uint32_t *right,
                                  size_t right_count, const fv_classifier_scratch *scratch) {
    const size_t width = vf_width(model->dim), stride = FV_PADDED(model->dim);
    const float *outputs = training->outputs.hot ? training->outputs.local : model->outputs;
    float *hidden = scratch->rows, *gradient = hidden + stride;
    fv_feature *targets = scratch->targets;
    size_t count = 0;
    if (model->loss == FV_SOFTMAX || model->loss == FV_ONE_VS_ALL) {
        score_labels(model, outputs, hidden, scratch->scores);
        training->loss += all_errors(model, right, right_count, scratch->scores);
        if (!outputs) return scratch->scores;
        for (uint32_t label = 0; label < model->labels; label++) {
            targets[count] = (fv_feature){label, scratch->scores[label]};
            count += fabsf(scratch->scores[label]) > LEAST_ERROR;
        }
    } else {
        const uint32_t label = right[fv_below(fv_random_next(&training->random), (uint32_t)right_count)];
        count = some_targets(model, training, label, targets);
        for (size_t k = 0; k < count; k++) {
            targets[k].weight -= label_sigmoid(vf_sum(output_products(model, outputs, targets[k].row, hidden)));
            training->loss -= logf(1.000001f - fabsf(targets[k].weight));
        }
    }
    gather_rows(training->outputs, targets, count, gradient, width);
    step_rows(training->outputs, training->output_sums, targets, count, hidden, width, training->rate);
    return gradient;
}

/* Inverted dropout. Returns how many features are left. */
static size_t drop_features(fv_feature *features, size_t count, float dropout, fv_random *random) {
    const uint64_t dropped = (uint64_t)(dropout * 256);
    const float scale = 256 / (float)(256 - dropped);
    size_t kept = 0;
    uint64_t bits = 0;
    for (size_t k = 0; k < count; k++, bits >>= 8) {
        if (k % 8 == 0) bits = fv_random_next(random);
        features[kept] = (fv_feature){features[k].row, features[k].weight * scale};
        kept += (bits & 255) >= dropped;
    }
    return kept;
}

static void classifier_train(const fv_classifier *model, fv_feature_batch *batch, fv_classifier_training *training,
                             const fv_classifier_scratch *scratch) {
    const size_t width = vf_width(model->dim);
    for (size_t line = 0; line < batch->lines; line++, training->spans += 2) {
        fv_feature *features = batch->features + batch->starts[line];
        size_t count = batch->starts[line + 1] - batch->starts[line];
        const size_t upcoming = line + 1 < batch->lines ? batch->starts[line + 2] - batch->starts[line + 1] : 0;
        for (size_t k = 0; k < FV_MIN(upcoming, 32); k++)
            prefetch_write_floats(replica_row(&training->inputs, features[count + k].row), width);
        if (training->dropout) count = drop_features(features, count, training->dropout, &training->random);
        const size_t right_count = (size_t)(training->spans[1] - training->spans[0]);
        if (!right_count && model->loss != FV_ONE_VS_ALL) continue;
        gather_rows(training->inputs, features, count, scratch->rows, width);
        const uint32_t *right = training->labels + training->spans[0];
        const float *gradient = train_outputs(model, training, right, right_count, scratch);
        step_rows(training->inputs, training->input_sums, features, count, gradient, width, training->rate);
    }
    for (uint32_t row = 0; row < training->inputs.hot; row++) replica_merge(&training->inputs, row);
    for (uint32_t row = 0; row < training->outputs.hot; row++) replica_merge(&training->outputs, row);
}
