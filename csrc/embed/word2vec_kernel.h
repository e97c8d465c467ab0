/* The walk over a span of text, which chooses the contexts and targets of each word2vec step. */
#include "embed/replica_kernel.h"
#include "embed/word2vec_step_kernel.h"

/* Targets are chosen this many positions before they are trained, which gives their rows time to arrive. */
#define AHEAD 3
/* Likewise for the alias table, in draws, and for each of the two look-ups that lead to a word's path. */
#define NOISE_AHEAD 32
#define PATH_AHEAD 4

typedef struct {
    uint32_t *kept; /* the span after subsampling, with its margins, between line ends */
    size_t first, last; /* the span's own part of kept */
    fv_targets plans[AHEAD + 1][2];
    float **contexts;
    float *scratch;
    uint64_t noise_bits[NOISE_AHEAD];
    size_t noise_drawn;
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

/* The word itself with label 1, and negatives with label 0. A draw equal to the word is skipped. */
FV_INLINE void plan_negatives(const fv_word2vec *model, walk *state, uint32_t word, fv_targets *targets) {
    float **rows = targets->rows;
    size_t count = 0;
    rows[count++] = replica_use(&model->outputs, word);
    for (uint32_t k = 0; k < model->negative; k++) {
        uint32_t drawn = next_negative(model, state);
        if (drawn != word) rows[count++] = replica_use(&model->outputs, drawn);
    }
    targets->count = count;
    targets->labels = 1;
}

/* The inner nodes above the word, labelled with the branches that lead to it. */
FV_INLINE void plan_path(const fv_word2vec *model, uint32_t word, fv_targets *targets) {
    const uint32_t *nodes = model->path_nodes + model->path_starts[word];
    size_t count = model->path_starts[word + 1] - model->path_starts[word];
    float **rows = targets->rows;
    for (size_t k = 0; k < count; k++) rows[k] = replica_use(&model->nodes, nodes[k]);
    targets->count = count;
    targets->labels = model->path_codes[word];
}

FV_INLINE void prefetch_paths(const fv_word2vec *model, const uint32_t *words) {
    uint32_t far = words[2 * PATH_AHEAD], near = words[PATH_AHEAD];
    if (far == FV_LINE_END || near == FV_LINE_END) return;
    FV_PREFETCH(model->path_starts + far);
    FV_PREFETCH(model->path_codes + far);
    FV_PREFETCH(model->path_nodes + model->path_starts[near]);
    FV_PREFETCH(model->path_nodes + model->path_starts[near + 1] - 1);
}

FV_INLINE void plan(const fv_word2vec *model, walk *state, size_t pos, size_t width) {
    uint32_t word = state->kept[pos], entering = state->kept[pos + model->window];
    if (entering != FV_LINE_END) prefetch_floats(replica_use(&model->inputs, entering), width);
    if (word == FV_LINE_END || pos >= state->last) return;
    fv_targets *lists = state->plans[pos % (AHEAD + 1)];
    if (model->negative) plan_negatives(model, state, word, lists++);
    if (model->path_nodes) {
        plan_path(model, word, lists);
        prefetch_paths(model, state->kept + pos);
    }
}

static void train_kept(const fv_word2vec *model, const fv_span *span, walk *state, fv_tally *tally) {
    const uint32_t *kept = state->kept;
    const size_t width = vf_width(model->dim), first = state->first, last = state->last;
    const int list_count = (model->negative > 0) + (model->path_nodes != NULL);
    const float rate_step = (span->last_rate - span->first_rate) / (float)FV_MAX(last - first, 1);

    for (size_t pos = 0; pos < first + model->window; pos++) {
        if (kept[pos] != FV_LINE_END) replica_use(&model->inputs, kept[pos]);
    }
    for (size_t pos = first; pos < first + AHEAD; pos++) plan(model, state, pos, width);

    size_t line_start = first, line_stop = 0;
    while (kept[line_start - 1] != FV_LINE_END) line_start--;
    vf loss = vf_set(0);
    for (size_t pos = first; pos < last; pos++) {
        plan(model, state, pos + AHEAD, width);
        if (pos % 64 == 0) { /* a float sum must stay short to stay exact */
            tally->loss += vf_sum(loss);
            loss = vf_set(0);
        }
        if (kept[pos] == FV_LINE_END) {
            line_start = pos + 1;
            continue;
        }
        while (line_stop <= pos || kept[line_stop] != FV_LINE_END) line_stop++;

        size_t radius = 1 + fv_below(fv_random_next(&state->random), model->window);
        size_t left = FV_MIN(radius, pos - line_start), count = left + FV_MIN(radius, line_stop - pos - 1);
        if (count == 0) continue;
        for (size_t i = 0; i < count; i++)
            state->contexts[i] = replica_row(&model->inputs, kept[pos - left + i + (i >= left)]);

        const fv_targets *lists = state->plans[pos % (AHEAD + 1)];
        float rate = span->first_rate + rate_step * (float)(pos - first);
        loss =
            vf_add(loss, model->cbow ? cbow_step(state->contexts, count, lists, list_count, width, rate, state->scratch)
                                     : skipgram_step(state->contexts, count, lists, list_count, width, rate));
        tally->predictions += model->cbow ? 1 : count;
    }
    tally->loss += vf_sum(loss);
}

static fv_status word2vec_train(const fv_word2vec *model, const fv_span *span, fv_tally *tally) {
    const size_t window = model->window, list_size = FV_MAX(model->negative + 1, FV_MAX_PATH);
    uint32_t *kept = malloc((span->stop - span->start + 2 * window + AHEAD + 2 * PATH_AHEAD + 2) * sizeof *kept);
    float **pointers = malloc((2 * window + 2 * (AHEAD + 1) * list_size) * sizeof *pointers);
    char *scratch = malloc(2 * vf_width(model->dim) * sizeof(float) + FV_CACHE_LINE);
    fv_status status = kept && pointers && scratch ? FV_OK : FV_NO_MEMORY;
    if (status == FV_OK) {
        walk state = {
            .kept = kept,
            .contexts = pointers,
            .scratch = (float *)(scratch + -(uintptr_t)scratch % FV_CACHE_LINE),
            .random = {fv_random_at(~span->seed, span->start), 0},
        };
        float **lists = pointers + 2 * window;
        for (size_t k = 0; k < 2 * (AHEAD + 1) * list_size; k++) lists[k] = state.scratch;
        for (size_t k = 0; k < 2 * (AHEAD + 1); k++) {
            state.plans[k / 2][k % 2].rows = lists + k * list_size;
            state.plans[k / 2][k % 2].upcoming = lists + (k + 2 * AHEAD) % (2 * (AHEAD + 1)) * list_size;
        }
        for (size_t k = 0; k < NOISE_AHEAD; k++) state.noise_bits[k] = fv_random_next(&state.random);
        subsample(model, span, &state);
        train_kept(model, span, &state, tally);
    }
    free(kept);
    free(pointers);
    free(scratch);
    return status;
}
