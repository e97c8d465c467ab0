/* Scoring one example with the network of feedforward.h. Every layer is a weighted sum of rows. */

FV_INLINE void add_slots(const fv_scorer *scorer, const uint32_t *ids, float *sum, const float **rows, float *weights) {
    const fv_feedforward *network = scorer->network;
    const size_t width = FV_PADDED(network->layers[0].outputs);
    size_t count = 0;
    for (size_t s = 0; s < network->slot_count; s++) {
        const fv_precomputed table = scorer->precomputed[s];
        const uint32_t id = ids[s];
        if (id < table.count) {
            rows[count] = table.terms + id * width, weights[count] = 1;
            count += id != FV_NULL_ID;
            continue;
        }
        const fv_slot *slot = network->slots + s;
        const float *embedding = slot->embeddings + id * FV_PADDED(slot->block.inputs);
        if (table.count) rows[count] = table.terms, weights[count++] = 1;
        blend_rows(sum, rows, weights, count, width, 1);
        for (size_t d = 0; d < slot->block.inputs; d++) rows[d] = network->values + slot->block.weights + d * width;
        blend_rows(sum, rows, embedding, slot->block.inputs, width, 1);
        count = 0;
    }
    blend_rows(sum, rows, weights, count, width, 1);
}

static void feedforward_score(const fv_scorer *scorer, const uint32_t *ids, float *scores) {
    const fv_feedforward *network = scorer->network;
    const float *rows[FV_MAX_WIDTH];
    _Alignas(FV_CACHE_LINE) float weights[FV_MAX_WIDTH], sum[FV_MAX_WIDTH];
    size_t width = FV_PADDED(network->layers[0].outputs);
    memcpy(sum, scorer->start, width * sizeof *sum);
    add_slots(scorer, ids, sum, rows, weights);
    for (const fv_affine *layer = network->layers + 1; layer < network->layers + network->layer_count; layer++) {
        activate(network->activation, sum, width);
        width = FV_PADDED(layer->outputs);
        const float *row = network->values + layer->weights;
        size_t count = 0;
        for (size_t d = 0, inputs = layer->inputs; d < inputs; d++, row += width) {
            uint32_t bits;
            memcpy(&bits, sum + d, sizeof bits);
            rows[count] = row, weights[count] = sum[d];
            count += bits << 1 != 0; /* most rectified units are zero */
        }
        if (layer->bias == FV_NOWHERE) memset(sum, 0, width * sizeof *sum);
        else memcpy(sum, network->values + layer->bias, width * sizeof *sum);
        blend_rows(sum, rows, weights, count, width, 0);
    }
    memcpy(scores, sum, width * sizeof *sum);
}
