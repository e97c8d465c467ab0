/* Which moves are right, given a projective gold tree. */
#ifndef FV_ORACLE_H
#define FV_ORACLE_H

#include "transitions/transitions.h"

/* A word's running counts, which make every cost a constant-time sum. */
typedef struct {
    uint32_t buffered, stacked; /* its gold dependents there */
    int on_stack;
} fv_oracle_word;

typedef struct {
    const uint32_t *heads, *labels;
    fv_oracle_word *words; /* one more than the sentence has, for ROOT */
} fv_oracle;

void fv_start_oracle(fv_oracle oracle, uint32_t length);

/* To be called with each state after the first, in order. */
void fv_advance_oracle(fv_oracle oracle, const fv_state *state);

/* Writes an fv_mark for each move. For arc-hybrid the right moves are those that lose the fewest gold arcs, from any
 * state. For arc-standard there is one, and the state must lie on the gold path. */
void fv_mark_moves(fv_system system, fv_oracle oracle, const fv_state *state, uint8_t *marks);

#endif
