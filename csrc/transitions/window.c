#include "transitions/window.h"

static void features_at(fv_sequence sequence, size_t pos, const fv_window_slot *slots, size_t count, uint32_t *ids) {
    for (size_t s = 0; s < count; s++) {
        size_t other = pos + (size_t)slots[s].offset; /* before the start, it wraps round to a huge number */
        ids[s] = other < sequence.length ? sequence.ids[other * sequence.columns + slots[s].column] : FV_NULL_ID;
    }
}

void fv_window_features(fv_sequence sequence, const fv_window_slot *slots, size_t slot_count, uint32_t *features) {
    for (size_t pos = 0; pos < sequence.length; pos++)
        features_at(sequence, pos, slots, slot_count, features + pos * slot_count);
}

void fv_label(const fv_scorer *scorer, fv_sequence sequence, const fv_window_slot *slots, size_t answer,
              float *scores) {
    const uint32_t classes = fv_classes(scorer->network);
    uint32_t ids[FV_MAX_WIDTH];
    float padded[FV_MAX_WIDTH];
    for (size_t pos = 0; pos < sequence.length; pos++) {
        features_at(sequence, pos, slots, scorer->network->slot_count, ids);
        scorer->score(scorer, ids, padded);
        uint32_t best = 0;
        for (uint32_t k = 1; k < classes; k++) best = padded[k] > padded[best] ? k : best;
        sequence.ids[pos * sequence.columns + answer] = FV_FIRST_ID + best;
        memcpy(scores + pos * classes, padded, classes * sizeof *scores);
    }
}
