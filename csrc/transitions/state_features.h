/* The features of a parser state. Which ones is data, which the model file stores. */
#ifndef FV_STATE_FEATURES_H
#define FV_STATE_FEATURES_H

#include "transitions/transitions.h"
#include "transitions/window.h"

#define FV_MAX_POSITIONS 64
#define FV_COUNT_IDS 12 /* ids after FV_FIRST_ID that counts and distances take */

/* From a word to its outermost or next child, or to the farthest word of its subtree. */
typedef enum {
    FV_STACK,
    FV_BUFFER,
    FV_LEFTMOST,
    FV_SECOND_LEFTMOST,
    FV_LEFT_EDGE,
    FV_RIGHTMOST,
    FV_SECOND_RIGHTMOST,
    FV_RIGHT_EDGE
} fv_step;

/* The word this far into the stack or buffer; for the other steps, `from` is an earlier position. */
typedef struct {
    int32_t step, from;
} fv_position;

/* What a slot can take, besides a column of the word's ids. The distance is to b0. */
enum { FV_ARC_LABEL = -1, FV_LEFT_COUNT = -2, FV_RIGHT_COUNT = -3, FV_DISTANCE = -4 };

typedef struct {
    int32_t position, column;
} fv_state_slot;

typedef struct {
    fv_system system;
    const fv_position *positions;
    const fv_state_slot *slots;
    size_t position_count, slot_count;
} fv_template;

void fv_state_features(const fv_template *template, fv_sequence sentence, const fv_state *state, uint32_t *ids);

#endif
