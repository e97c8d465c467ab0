/* Labelling each item of a sequence from the items around it. */
#ifndef FV_WINDOW_H
#define FV_WINDOW_H

#include "feedforward/feedforward.h"

/* A row of ids for each item: its word, its suffix, its tag and so on. */
typedef struct {
    uint32_t *ids;
    size_t length, columns;
} fv_sequence;

/* A slot takes this column of the item this far away. Beyond the sequence's ends it is NULL. */
typedef struct {
    int32_t offset, column;
} fv_window_slot;

/* Writes each item's features. */
void fv_window_features(fv_sequence sequence, const fv_window_slot *slots, size_t slot_count, uint32_t *features);

/* Writes each item's scores, from left to right. The best class goes into the column `answer` as an id, where the
 * features of later items can see it. */
void fv_label(const fv_scorer *scorer, fv_sequence sequence, const fv_window_slot *slots, size_t answer, float *scores);

#endif
