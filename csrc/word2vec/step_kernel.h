/* The skip-gram and CBOW updates at one position. */
#include "word2vec/logistic_kernel.h"

/* At most `most` of the inputs, from `first` on. */
FV_INLINE fv_word2vec_inputs some_inputs(const fv_word2vec_inputs *inputs, size_t first, size_t most) {
    return (fv_word2vec_inputs){inputs->rows + first, inputs->update_rows + first, inputs->scales + first,
                                FV_MIN(inputs->count - first, most)};
}

/* Each context word predicts the centre. All of them share the position's targets. */
FV_OUTLINE vf skipgram_step(const fv_word2vec_inputs *contexts, const fv_word2vec_targets *lists, int list_count,
                            size_t width, float rate) {
    vf loss = vf_set(0);
    for (size_t i = 0; i < contexts->count; i += BLOCK_INPUTS) {
        const fv_word2vec_inputs block = some_inputs(contexts, i, BLOCK_INPUTS);
        for (int list = 0; list < list_count; list++)
            loss = vf_add(loss, logistic_step(block, lists + list, width, vf_set(rate)));
    }
    return loss;
}

/* Visits a row in strips of up to seven vectors, each with a constant size so that it stays in registers. */
#define FOR_EACH_STRIP(width, visit)                          \
    for (size_t d = 0; d < (width); d += 7 * VF_LANES) {      \
        switch (((width) - d) / VF_LANES) {                   \
        case 1: visit(d, 1); break;                           \
        case 2: visit(d, 2); break;                           \
        case 3: visit(d, 3); break;                           \
        case 4: visit(d, 4); break;                           \
        case 5: visit(d, 5); break;                           \
        case 6: visit(d, 6); break;                           \
        default: visit(d, 7);                                 \
        }                                                     \
    }

FV_INLINE void average_rows(float *const *rows, size_t count, float *mean, float *change, size_t d, const int columns) {
    vf sums[7], share = vf_set(1.0f / (float)count);
    FV_UNROLL for (int c = 0; c < columns; c++) sums[c] = vf_set(0);
    for (size_t i = 0; i < count; i++) {
        FV_UNROLL for (int c = 0; c < columns; c++) sums[c] = vf_add(sums[c], vf_load(rows[i] + d + c * VF_LANES));
    }
    FV_UNROLL for (int c = 0; c < columns; c++) {
        vf_store(mean + d + c * VF_LANES, vf_mul(sums[c], share));
        vf_store(change + d + c * VF_LANES, vf_set(0));
    }
}

FV_INLINE void add_to_rows(const fv_word2vec_inputs inputs, const float *change, size_t d, const int columns) {
    vf held[7];
    FV_UNROLL for (int c = 0; c < columns; c++) held[c] = vf_load(change + d + c * VF_LANES);
    for (size_t i = 0; i < inputs.count; i++) {
        float *row = inputs.update_rows[i] + d;
        const vf scale = vf_set(inputs.scales[i]);
        FV_UNROLL for (int c = 0; c < columns; c++)
            vf_store(row + c * VF_LANES, vf_fma(scale, held[c], vf_load(row + c * VF_LANES)));
    }
}

/* Blocks of targets that are scored before any is updated. Three hold nearly every path. */
#define PATH_BLOCKS 3

FV_INLINE void update_in_turn(const float *mean, float *change, float *const *rows, float *const *upcoming,
                              const float *errors, const float *scales, size_t count, size_t d, const int columns) {
    vf x[7], moved[7];
    FV_UNROLL for (int c = 0; c < columns; c++) {
        x[c] = vf_load(mean + d + c * VF_LANES);
        moved[c] = vf_load(change + d + c * VF_LANES);
    }
    for (size_t j = 0; j < count; j++) {
        float *row = rows[j] + d;
        const float *later = upcoming[j];
        const vf error = vf_set(errors[j]), scaled = vf_set(errors[j] * scales[j]);
        FV_UNROLL for (int c = 0; c < columns; c++) {
            vf o = vf_load(row + c * VF_LANES);
            VF_PIN(o);
            moved[c] = vf_fma(error, o, moved[c]);
            vf_store(row + c * VF_LANES, vf_fma(scaled, x[c], o));
            prefetch_write_line(later, d + c * VF_LANES);
        }
    }
    FV_UNROLL for (int c = 0; c < columns; c++) vf_store(change + d + c * VF_LANES, moved[c]);
}

/* logistic_step for one input. The scores of several blocks come first, so that their sigmoids can overlap. A short
 * block repeats its last row, which costs less than a branch on its size. */
FV_INLINE vf one_input_step(float *mean, float *change, const fv_word2vec_targets *targets, size_t width, vf rate) {
    enum { GROUP = PATH_BLOCKS * BLOCK_OUTPUTS };
    vf loss = vf_set(0);
    uint64_t labels = targets->labels;
    for (size_t first = 0; first < targets->count; first += GROUP, labels >>= GROUP) {
        const size_t count = FV_MIN(targets->count - first, GROUP);
        float *const *rows = targets->rows + first;
        vf scores[PATH_BLOCKS][PAIR_VECTORS];
        float errors[GROUP + VF_LANES], live[PATH_BLOCKS][PAIR_VECTORS * VF_LANES];
        for (size_t j = 0; j < count; j += BLOCK_OUTPUTS) {
            float *block[BLOCK_OUTPUTS];
            FV_UNROLL for (int k = 0; k < BLOCK_OUTPUTS; k++) block[k] = rows[FV_MIN(j + k, count - 1)];
            logistic_scores(&mean, 1, block, BLOCK_OUTPUTS, width, scores[j / BLOCK_OUTPUTS]);
            FV_UNROLL for (int k = 0; k < BLOCK_OUTPUTS; k += VF_LANES)
                vf_store(live[j / BLOCK_OUTPUTS] + k, vf_from_bits(((1u << count) - 1) >> (j + k)));
        }
        for (size_t j = 0; j < count; j += BLOCK_OUTPUTS) {
            loss = vf_add(loss, logistic_errors(scores[j / BLOCK_OUTPUTS], 1, BLOCK_OUTPUTS, (uint32_t)(labels >> j),
                                                live[j / BLOCK_OUTPUTS], rate, errors + j));
        }
#define UPDATE(d, columns) \
    update_in_turn(mean, change, rows, targets->upcoming + first, errors, targets->scales + first, count, d, columns)
        FOR_EACH_STRIP(width, UPDATE)
    }
    return loss;
}

/* The mean of the context predicts the centre. As in word2vec.c and gensim, each context word receives the mean's
 * whole change, which is `count` times its true gradient. */
FV_OUTLINE vf cbow_step(const fv_word2vec_inputs *contexts, const fv_word2vec_targets *lists, int list_count,
                        size_t width, float rate, float *scratch) {
    float *mean = scratch, *change = scratch + width;
#define AVERAGE(d, columns) average_rows(contexts->rows, contexts->count, mean, change, d, columns)
    FOR_EACH_STRIP(width, AVERAGE)
    vf loss = vf_set(0);
    for (int list = 0; list < list_count; list++)
        loss = vf_add(loss, one_input_step(mean, change, lists + list, width, vf_set(rate)));
#define SPREAD(d, columns) add_to_rows(*contexts, change, d, columns)
    FOR_EACH_STRIP(width, SPREAD)
    return loss;
}

static double word2vec_step(int cbow, const fv_word2vec_inputs *contexts, const fv_word2vec_targets *targets,
                            size_t dim, float rate, float *scratch) {
    return vf_sum(cbow ? cbow_step(contexts, targets, 1, vf_width(dim), rate, scratch)
                       : skipgram_step(contexts, targets, 1, vf_width(dim), rate));
}
