/* The walk over a span of text, which chooses the contexts and targets of each word2vec step. */
#include "word2vec/walk_kernel.h"
#include "word2vec/step_kernel.h"

#include "word2vec/short_line_kernel.h"

/* The word itself with label 1, and negatives with label 0. Only NCE keeps a draw that equals the word.
 *
 * Fetching a negative's row costs more than training it. So a draw serves `negative_uses` positions, REUSE_GAP apart:
 * near enough for the row to be in cache, and far enough for them to share no context. */
FV_INLINE void plan_negatives(const fv_word2vec *model, walk *state, uint32_t word, fv_word2vec_targets *targets) {
    const uint32_t uses = state->planned < REUSE_GAP ? 1 : model->negative_uses;
    uint32_t *const earlier = state->negatives + state->planned++ % REUSE_GAP * model->negative;
    size_t count = 0;
    add_target(&model->outputs, word, targets, count++);
    for (uint32_t k = 0, used = 0, passed_on = 0; k < model->negative; k++, used = used + 1 < uses ? used + 1 : 0) {
        const uint32_t drawn = used ? passed_on : next_negative(model, state);
        passed_on = earlier[k];
        earlier[k] = drawn;
        if (drawn != word || model->contrastive) add_target(&model->outputs, drawn, targets, count++);
    }
    targets->count = count;
    targets->labels = 1;
}

/* The inner nodes above the word, labelled with the branches that lead to it. */
FV_INLINE void plan_path(const fv_word2vec *model, uint32_t word, fv_word2vec_targets *targets) {
    const uint32_t *nodes = model->path_nodes + model->path_starts[word];
    size_t count = model->path_starts[word + 1] - model->path_starts[word];
    for (size_t k = 0; k < count; k++) add_target(&model->nodes, nodes[k], targets, k);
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
    if (entering != FV_LINE_END) prefetch_write_floats(replica_use(&model->inputs, entering), width);
    if (word == FV_LINE_END || pos >= state->last) return;
    fv_word2vec_targets *lists = state->plans[pos % (AHEAD + 1)];
    if (model->negative) plan_negatives(model, state, word, lists++);
    if (model->path_nodes) {
        plan_path(model, word, lists);
        prefetch_paths(model, state->kept + pos);
    }
}

/* Sets the rates of the rows that the step at `pos` is the first to use. */
FV_INLINE void scale_rows(const fv_word2vec *model, walk *state, size_t pos) {
    const uint32_t entering = state->kept[pos + model->window];
    if (entering != FV_LINE_END)
        state->kept_scales[pos + model->window] = replica_scale(&model->inputs, entering, state->epochs);
    const fv_word2vec_targets *lists = state->plans[pos % (AHEAD + 1)];
    if (model->negative) scale_targets(&model->outputs, lists++, state->epochs);
    if (model->path_nodes) scale_targets(&model->nodes, lists, state->epochs);
}

/* Skip-gram with new negatives for each group of contexts. Only the first group's rows were prefetched. */
FV_OUTLINE vf skipgram_by_group(const fv_word2vec *model, walk *state, uint32_t word,
                                const fv_word2vec_inputs *contexts, fv_word2vec_targets *lists, int list_count,
                                size_t width, float rate) {
    vf loss = vf_set(0);
    for (size_t i = 0; i < contexts->count; i += model->shared_contexts) {
        if (i) {
            plan_negatives(model, state, word, lists);
            scale_targets(&model->outputs, lists, state->epochs);
        }
        const fv_word2vec_inputs group = some_inputs(contexts, i, model->shared_contexts);
        loss = vf_add(loss, skipgram_step(&group, lists, list_count, width, rate));
    }
    return loss;
}

static void train_kept(const fv_word2vec *model, const fv_span *span, walk *state, fv_loss_stats *stats) {
    const uint32_t *kept = state->kept;
    float **const contexts = state->contexts, **const update_rows = state->update_rows;
    const size_t width = vf_width(model->dim), first = state->first, last = state->last;
    const int list_count = (model->negative > 0) + (model->path_nodes != NULL);
    const float rate_step = (span->last_rate - span->first_rate) / (float)FV_MAX(last - first, 1);

    for (size_t pos = 0; pos < first + model->window; pos++) {
        if (kept[pos] == FV_LINE_END) continue;
        replica_use(&model->inputs, kept[pos]);
        state->kept_scales[pos] = replica_scale(&model->inputs, kept[pos], state->epochs);
    }
    for (size_t pos = first; pos < first + AHEAD; pos++) plan(model, state, pos, width);
    scale_rows(model, state, first);

    size_t line_start = first, line_stop = 0;
    while (kept[line_start - 1] != FV_LINE_END) line_start--;
    vf loss = vf_set(0);
    for (size_t pos = first; pos < last; pos++) {
        plan(model, state, pos + AHEAD, width);
        scale_rows(model, state, pos + 1); /* so that the roots are taken in the shadow of this step */
        if (pos % 64 == 0) { /* a float sum must stay short to stay exact */
            stats->loss += vf_sum(loss);
            loss = vf_set(0);
        }
        if (kept[pos] == FV_LINE_END) {
            line_start = pos + 1;
            continue;
        }
        while (line_stop <= pos || kept[line_stop] != FV_LINE_END) line_stop++;

        size_t radius = next_radius(model, state);
        size_t left = FV_MIN(radius, pos - line_start), count = left + FV_MIN(radius, line_stop - pos - 1);
        if (count == 0) continue;
        for (size_t i = 0; i < count; i++) {
            const size_t at = pos - left + i + (i >= left);
            contexts[i] = replica_row(&model->inputs, kept[at]);
            state->context_scales[i] = state->kept_scales[at];
        }
        for (size_t i = 0; model->frozen && i < count; i++)
            update_rows[i] = update_row_of(model, state, kept[pos - left + i + (i >= left)]);

        fv_word2vec_targets *lists = state->plans[pos % (AHEAD + 1)];
        float rate = span->first_rate + rate_step * (float)(pos - first);
        const fv_word2vec_inputs inputs = {contexts, update_rows, state->context_scales, count};
        replica_shrink(&model->inputs, kept[pos], rate * state->kept_scales[pos], width);
        if (model->negative) replica_shrink(&model->outputs, kept[pos], rate * lists->scales[0], width);
        if (model->cbow)
            loss = vf_add(loss, cbow_step(&inputs, lists, list_count, width, rate, state->scratch));
        else if (model->shared_contexts && model->shared_contexts < count)
            loss = vf_add(loss, skipgram_by_group(model, state, kept[pos], &inputs, lists, list_count, width, rate));
        else
            loss = vf_add(loss, skipgram_step(&inputs, lists, list_count, width, rate));
        for (size_t i = 0; model->contrastive && i < count; i++) contexts[i][model->dim - 1] = 1;
        stats->predictions += model->cbow ? 1 : count;
    }
    stats->loss += vf_sum(loss);
}

static fv_status word2vec_train(const fv_word2vec *model, const fv_span *span, fv_loss_stats *stats) {
    const size_t window = model->window, list_size = FV_MAX(model->negative + 1, FV_MAX_PATH);
    const size_t width = vf_width(model->dim),
                 room = span->stop - span->start + 2 * window + AHEAD + 2 * PATH_AHEAD + 2;
    const size_t planned = 2 * (AHEAD + 1) * list_size;
    uint32_t *kept = calloc(2 * room + planned + REUSE_GAP * model->negative, sizeof *kept);
    float **pointers = malloc((4 * window + planned) * sizeof *pointers);
    float *scales = malloc((planned + 2 * window + room) * sizeof *scales);
    char *scratch = calloc(3 * width * sizeof(float) + FV_CACHE_LINE, 1);
    fv_status status = kept && pointers && scales && scratch ? FV_OK : FV_NO_MEMORY;
    if (status == FV_OK) {
        walk state = {
            .kept = kept,
            .negatives = kept + 2 * room + planned,
            .context_scales = scales + planned,
            .kept_scales = scales + planned + 2 * window,
            .epochs = span->epochs,
            .contexts = pointers,
            .update_rows = model->frozen ? pointers + 2 * window : pointers,
            .scratch = (float *)(scratch + -(uintptr_t)scratch % FV_CACHE_LINE),
            .random = {fv_random_at(~span->seed, span->start), 0},
        };
        state.discard = state.scratch + 2 * width;
        float **lists = pointers + 4 * window;
        for (size_t k = 0; k < planned; k++) {
            lists[k] = state.scratch;
            scales[k] = 1;
        }
        for (size_t k = 0; k < 2 * (AHEAD + 1); k++) {
            state.plans[k / 2][k % 2].rows = lists + k * list_size;
            state.plans[k / 2][k % 2].ids = kept + 2 * room + k * list_size;
            state.plans[k / 2][k % 2].scales = scales + k * list_size;
            state.plans[k / 2][k % 2].upcoming = lists + (k + 2 * AHEAD) % (2 * (AHEAD + 1)) * list_size;
        }
        for (size_t k = 0; k < NOISE_AHEAD; k++) state.noise_bits[k] = fv_random_next(&state.random);
        subsample(model, span, &state);
        train_short_lines(model, span, &state, kept + room, stats);
        train_kept(model, span, &state, stats);
    }
    free(kept);
    free(pointers);
    free(scales);
    free(scratch);
    return status;
}
