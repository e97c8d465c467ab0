/* A text's most likely labels. */

/* The best so far, with the worst on top. It is a bottom-up heap, which orders equal labels as fastText's does. */
typedef struct {
    fv_feature *items;
    size_t count, most;
} label_heap;

FV_INLINE void sift_up(fv_feature *items, size_t hole, fv_feature item) {
    for (; hole && items[(hole - 1) / 2].weight > item.weight; hole = (hole - 1) / 2)
        items[hole] = items[(hole - 1) / 2];
    items[hole] = item;
}

/* Leaves the worst just past the heap's new end. */
static void remove_worst(label_heap *heap) {
    fv_feature *items = heap->items;
    const size_t count = --heap->count;
    const fv_feature last = items[count];
    items[count] = items[0];
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && !(items[child + 1].weight > items[child].weight);
        items[hole] = items[child];
        hole = child;
    }
    if (count) sift_up(items, hole, last);
}

FV_INLINE int is_outranked(const label_heap *heap, float probability) {
    return heap->count == heap->most && probability < heap->items[0].weight;
}

FV_INLINE void offer(label_heap *heap, uint32_t label, float probability) {
    if (is_outranked(heap, probability)) return;
    sift_up(heap->items, heap->count++, (fv_feature){label, probability});
    if (heap->count > heap->most) remove_worst(heap);
}

/* fastText's sigmoid has 32 steps to a unit, and is 0 or 1 beyond 8. */
FV_INLINE float stepped_sigmoid(float score) {
    return fabsf(score) > 8 ? (float)(score > 0) : label_sigmoid(floorf((score + 8) * 32) / 32 - 8);
}

/* Depth first, so that a good leaf soon rules out most branches. */
static void search_tree(const fv_classifier *model, const float *hidden, float added, float threshold, label_heap *heap,
                        fv_feature *stack) {
    size_t waiting = 0;
    stack[waiting++] = (fv_feature){2 * model->labels - 2, 1};
    while (waiting) {
        const fv_feature node = stack[--waiting];
        if (node.weight < threshold + added || is_outranked(heap, node.weight)) continue;
        if (node.row < model->labels) {
            offer(heap, node.row, node.weight);
            continue;
        }
        const size_t inner = node.row - model->labels;
        const float right = label_sigmoid(vf_sum(output_products(model, model->outputs, inner, hidden)));
        const fv_feature branches[2] = {{model->children[2 * inner], node.weight * (1 - right + added)},
                                        {model->children[2 * inner + 1], node.weight * (right + added)}};
        stack[waiting++] = branches[right <= 0.5f];
        stack[waiting++] = branches[right > 0.5f];
    }
}

static void hidden_of(const fv_classifier *model, const fv_feature *features, size_t count, float *hidden) {
    const size_t whole = FV_MIN(vf_width(model->dim), model->stride / VF_LANES * VF_LANES);
    gather_rows((fv_replica){.shared = (void *)model->inputs, .stride = model->stride}, features, count, hidden, whole);
    for (size_t d = whole; d < model->dim; d++) hidden[d] = 0;
    for (size_t k = 0; whole < model->dim && k < count; k++) {
        for (size_t d = whole; d < model->dim; d++) {
            float number;
            memcpy(&number, model->inputs + (features[k].row * model->stride + d) * sizeof number, sizeof number);
            hidden[d] += features[k].weight * number;
        }
    }
}

static void classifier_predict(const fv_classifier *model, const fv_feature_batch *batch, size_t topn, float threshold,
                               fv_feature *best, const fv_classifier_scratch *scratch) {
    const float added = model->as_fasttext ? 1e-5f : 0;
    float *hidden = scratch->rows, *scores = scratch->scores;
    for (size_t line = 0; line < batch->lines; line++, best += topn) {
        const size_t count = batch->starts[line + 1] - batch->starts[line];
        label_heap heap = {best, 0, topn};
        hidden_of(model, batch->features + batch->starts[line], count, hidden);
        if (model->loss == FV_HIERARCHICAL) {
            search_tree(model, hidden, added, threshold, &heap, scratch->targets);
        } else {
            score_labels(model, model->outputs, hidden, scores);
            if (model->loss == FV_SOFTMAX) label_softmax(scores, model->labels);
            const int is_stepped = model->loss != FV_SOFTMAX && model->as_fasttext;
            if (model->loss != FV_SOFTMAX && !is_stepped) label_sigmoids(scores, model->labels);
            for (uint32_t label = 0; label < model->labels; label++) {
                const float probability = is_stepped ? stepped_sigmoid(scores[label]) : scores[label];
                if (!(probability < threshold)) offer(&heap, label, probability + added);
            }
        }
        const size_t found = count || !model->as_fasttext ? heap.count : 0;
        while (heap.count) remove_worst(&heap);
        for (size_t k = found; k < topn; k++) best[k] = (fv_feature){FV_NO_ROW, 0};
    }
}
