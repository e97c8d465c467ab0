/* Skip-gram with negative sampling on short lines, a whole line at a time.
 *
 * A step costs about the same whatever its number of contexts, and in a short line a position has few. So all the
 * line's words are the inputs of one series of blocks. Its outputs are first the same words, with weight 1 where the
 * input lies in that word's window, and then negatives that the whole line shares. An input with p pairs meets each of
 * the n negatives with weight p * negative / n, so the expected step is the usual one. n is such that a negative
 * serves about as many pairs as it does in a long line. */

#define SHORT_LINE 8
/* Negatives are drawn this many before they are trained, which gives their rows time to arrive. */
#define QUEUED (3 * BLOCK_OUTPUTS)

typedef struct {
    uint32_t words[QUEUED];
    float *rows[QUEUED];
    size_t next;
} negative_queue;

typedef struct {
    const uint32_t *words;
    size_t count;
    float *inputs[SHORT_LINE], *update_rows[SHORT_LINE];
    float scales[SHORT_LINE];
    float paired[SHORT_LINE][SHORT_LINE]; /* [centre][input]: 1 or 0 */
    float pairs[SHORT_LINE];              /* of each input */
} short_line;

/* A word that comes k times would take k * k steps at once, which diverges. Such lines are common in random walks and
 * in logs, and go position by position. */
FV_INLINE int repeats_words(const uint32_t *words, size_t count) {
    int equal_pairs = 0;
    for (size_t i = 1; i < count; i++) {
        for (size_t j = 0; j < i; j++) equal_pairs += words[i] == words[j];
    }
    return equal_pairs > 2;
}

/* Moves the short lines that lie wholly within the span from `kept` to `lines`, and returns their length. */
static size_t set_short_lines_aside(const fv_word2vec *model, walk *state, uint32_t *lines) {
    const size_t longest = FV_MIN(SHORT_LINE, model->window + 3), margin = model->window + AHEAD + 2 * PATH_AHEAD + 1;
    uint32_t *kept = state->kept;
    size_t length = 0, stays = state->first, start = stays;
    int whole = kept[start - 1] == FV_LINE_END;
    for (size_t pos = start; pos < state->last; pos++) {
        if (kept[pos] != FV_LINE_END) continue;
        const size_t size = pos + 1 - start;
        if (!whole || size > longest + 1 || repeats_words(kept + start, size - 1)) {
            memmove(kept + stays, kept + start, size * sizeof *kept);
            stays += size;
        } else if (size > 2) {
            memcpy(lines + length, kept + start, (SHORT_LINE + 1) * sizeof *kept); /* a fixed size is no call */
            length += size;
        }
        start = pos + 1;
        whole = 1;
    }
    memmove(kept + stays, kept + start, (state->last - start + margin) * sizeof *kept);
    state->last -= start - stays;
    return length;
}

FV_INLINE float *enqueue_negative(const fv_word2vec *model, walk *state, negative_queue *queue) {
    const size_t slot = queue->next;
    queue->next = slot + 1 < QUEUED ? slot + 1 : 0;
    queue->words[slot] = next_negative(model, state);
    return queue->rows[slot] = replica_use(&model->outputs, queue->words[slot]);
}

/* Draws the windows, and returns the number of pairs. */
FV_INLINE size_t pair_words(const fv_word2vec *model, walk *state, short_line *line) {
    size_t total = 0;
    float pairs[SHORT_LINE] = {0};
    for (int centre = 0; centre < (int)line->count; centre++) {
        const int radius = (int)next_radius(model, state);
        for (int i = 0; i < SHORT_LINE; i++) {
            line->paired[centre][i] = (float)((i != centre) & (abs(i - centre) <= radius));
            pairs[i] += line->paired[centre][i];
        }
        total += (size_t)(FV_MIN(radius, centre) + FV_MIN(radius, (int)line->count - 1 - centre));
        line->inputs[centre] = replica_use(&model->inputs, line->words[centre]);
        line->update_rows[centre] = update_row_of(model, state, line->words[centre]);
        line->scales[centre] = replica_scale(&model->inputs, line->words[centre], state->epochs);
    }
    memcpy(line->pairs, pairs, sizeof pairs);
    return total;
}

/* As elsewhere, a negative does not count for a centre that is the same word. */
FV_INLINE void weigh_negative(const short_line *line, uint32_t word, float share, float *weights) {
    for (int i = 0; i < SHORT_LINE; i++) weights[i] = share * line->pairs[i];
    for (size_t centre = 0; centre < line->count; centre++) {
        if (line->words[centre] != word) continue;
        for (int i = 0; i < SHORT_LINE; i++) weights[i] -= share * line->paired[centre][i];
    }
}

FV_OUTLINE vf short_line_step(const fv_word2vec *model, walk *state, negative_queue *queue, short_line *line,
                              size_t width, float rate, fv_loss_stats *stats) {
    const size_t count = line->count, pairs = pair_words(model, state, line);
    const size_t wanted = pairs * model->negative / FV_MIN(model->window + 1, SHORT_LINE);
    const size_t blocks = FV_MAX((count + wanted + 1) / BLOCK_OUTPUTS, (count + 2) / BLOCK_OUTPUTS + 1);
    const float share = (float)model->negative / (float)(blocks * BLOCK_OUTPUTS - count);
    const fv_word2vec_inputs inputs = {line->inputs, line->update_rows, line->scales, count};
    stats->predictions += pairs;
    for (size_t i = 0; i < count; i++) replica_shrink(&model->inputs, line->words[i], rate * line->scales[i], width);

    vf loss = vf_set(0);
    float weights[SHORT_LINE * BLOCK_OUTPUTS + VF_LANES] = {0};
    for (size_t first = 0; first < blocks * BLOCK_OUTPUTS; first += BLOCK_OUTPUTS) {
        float *outputs[BLOCK_OUTPUTS], *upcoming[BLOCK_OUTPUTS], scales[BLOCK_OUTPUTS], own[SHORT_LINE];
        for (size_t j = 0; j < BLOCK_OUTPUTS; j++) {
            const float *column = own;
            const uint32_t word = first + j < count ? line->words[first + j] : queue->words[queue->next];
            scales[j] = replica_scale(&model->outputs, word, state->epochs);
            if (first + j < count) {
                upcoming[j] = outputs[j] = replica_use(&model->outputs, word);
                replica_shrink(&model->outputs, word, rate * scales[j], width);
                column = line->paired[first + j];
            } else {
                weigh_negative(line, word, share, own);
                outputs[j] = queue->rows[queue->next];
                upcoming[j] = enqueue_negative(model, state, queue);
            }
            FV_UNROLL for (int i = 0; i < SHORT_LINE; i++) weights[i * BLOCK_OUTPUTS + j] = column[i];
        }
        const uint32_t labels = first < count ? (1u << (count - first)) - 1 : 0;
        loss = vf_add(loss, logistic_block(inputs, outputs, scales, BLOCK_OUTPUTS, upcoming, labels, weights, width,
                                           vf_set(rate)));
    }
    return loss;
}

/* Trains the span's short lines, and leaves the others in `kept`. `lines` has as much room as that. */
static void train_short_lines(const fv_word2vec *model, const fv_span *span, walk *state, uint32_t *lines,
                              fv_loss_stats *stats) {
    /* With a window of one, a short line's positions have nearly all their contexts. */
    if (model->cbow || model->path_nodes || model->contrastive || model->window == 1) return;
    if (model->shared_contexts && model->shared_contexts < FV_MIN(model->window + 1, SHORT_LINE)) return;
    const size_t length = set_short_lines_aside(model, state, lines), width = vf_width(model->dim);
    negative_queue queue = {.next = 0};
    for (size_t k = 0; length && k < QUEUED; k++) enqueue_negative(model, state, &queue);

    for (size_t start = 0, fetched = 0; start < length;) {
        short_line line;
        line.words = lines + start;
        for (line.count = 2; line.words[line.count] != FV_LINE_END;) line.count++;
        const float rate = span->first_rate + (span->last_rate - span->first_rate) * (float)start / (float)length;
        start += line.count + 1;
        for (; fetched < FV_MIN(start + SHORT_LINE, length); fetched++) {
            const uint32_t word = lines[fetched] == FV_LINE_END ? 0 : lines[fetched];
            prefetch_write_floats(replica_row(&model->inputs, word), width);
            prefetch_write_floats(replica_row(&model->outputs, word), width);
        }
        stats->loss += vf_sum(short_line_step(model, state, &queue, &line, width, rate, stats));
    }
}
