/* What word2vec's walks over a span of text share: subsampling, and the draws of radii and negatives. */
#include "word2vec/replica_kernel.h"

/* Targets are chosen this many positions before they are trained, which gives their rows time to arrive. */
#define AHEAD 3
/* Likewise for the alias table, in draws, and for each of the two look-ups that lead to a word's path. */
#define NOISE_AHEAD 32
#define PATH_AHEAD 4
#define REUSE_GAP 16

typedef struct {
    uint32_t *kept; /* the span after subsampling, with its margins, between line ends */
    size_t first, last; /* the span's own part of kept */
    fv_word2vec_targets plans[AHEAD + 1][2];
    float **contexts, **update_rows;
    float *context_scales;
    float *kept_scales; /* of the input row of each word in kept */
    float epochs;
    float *scratch; /* two rows for CBOW */
    float *discard; /* a row that takes the changes of frozen words */
    uint64_t noise_bits[NOISE_AHEAD];
    size_t noise_drawn;
    uint32_t *negatives; /* those of the last REUSE_GAP positions */
    size_t planned;
    fv_random random;
} walk;

FV_INLINE int survives(const fv_word2vec *model, const fv_span *span, size_t pos) {
    uint32_t word = span->ids[pos];
    return word == FV_LINE_END || (uint32_t)fv_random_at(span->seed, pos) <= model->keep[word];
}

/* Subsamples the span, and on each side enough of the line for a whole window. */
static void subsample(const fv_word2vec *model, const fv_span *span, walk *state) {
    uint32_t *kept = state->kept;
    const size_t window = model->window, reach = FV_WORD2VEC_REACH * window;
    size_t at = state->first = window + 1;
    for (size_t pos = span->start; at > 1 && pos > 0 && span->start - pos < reach; pos--) {
        if (survives(model, span, pos - 1)) kept[--at] = span->ids[pos - 1];
    }
    while (at > 0) kept[--at] = FV_LINE_END;

    at = state->first;
    for (size_t pos = span->start; pos < span->stop; pos++) {
        kept[at] = span->ids[pos];
        at += survives(model, span, pos);
    }
    state->last = at;
    for (size_t pos = span->stop; at < state->last + window && pos < FV_MIN(span->length, span->stop + reach); pos++) {
        if (survives(model, span, pos)) kept[at++] = span->ids[pos];
    }
    while (at <= state->last + window + AHEAD + 2 * PATH_AHEAD) kept[at++] = FV_LINE_END;
}

FV_INLINE uint32_t next_negative(const fv_word2vec *model, walk *state) {
    uint64_t *slot = state->noise_bits + state->noise_drawn++ % NOISE_AHEAD, bits = *slot;
    *slot = fv_random_next(&state->random);
    FV_PREFETCH(model->noise + fv_below(*slot, model->words));
    return fv_alias_draw(model->noise, model->words, bits);
}

FV_INLINE size_t next_radius(const fv_word2vec *model, walk *state) {
    return model->fixed_window ? model->window : 1 + fv_below(fv_random_next(&state->random), model->window);
}

FV_INLINE float *update_row_of(const fv_word2vec *model, const walk *state, uint32_t word) {
    return model->frozen && model->frozen[word] ? state->discard : replica_row(&model->inputs, word);
}

FV_INLINE void add_target(const fv_replica *replica, uint32_t row, fv_word2vec_targets *targets, size_t place) {
    targets->ids[place] = row;
    targets->rows[place] = replica_use(replica, row);
}

/* Apart from add_target, which only starts to fetch what this reads. */
FV_INLINE void scale_targets(const fv_replica *replica, const fv_word2vec_targets *targets, float epochs) {
    for (size_t k = 0; replica->rates && k < targets->count; k++)
        targets->scales[k] = replica_scale(replica, targets->ids[k], epochs);
}
