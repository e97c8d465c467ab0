#include "transitions/transitions.h"

static fv_subtree leaf(uint32_t word) { return (fv_subtree){.word = word, .sides = {{.edge = word}, {.edge = word}}}; }

fv_state fv_first_state(uint32_t length) { return (fv_state){.top = leaf(length), .front = leaf(0), .length = length}; }

fv_moves fv_legal_moves(fv_system system, const fv_state *state, fv_move_kind kind) {
    const int buffered = state->front.word < state->length;
    const uint32_t first = kind == FV_LEFT ? 1 : 1 + system.labels;
    if (kind == FV_SHIFT) return (fv_moves){0, buffered};
    if (kind == FV_LEFT && system.hybrid ? state->depth >= 1 && buffered : state->depth >= 2)
        return (fv_moves){first + 1, first + system.labels};
    return (fv_moves){first, first + (kind == FV_RIGHT_ARC && state->depth == 1 && !buffered)};
}

uint32_t fv_head_bits(fv_system system, const fv_state *state, fv_move_kind kind) {
    if (kind == FV_SHIFT) return 0;
    return (kind == FV_RIGHT_ARC ? state->top.below : system.hybrid ? &state->front : &state->top)->bits;
}

static void attach(fv_system system, fv_state *state, fv_subtree *head, int on_right, const fv_subtree *child) {
    const uint32_t label = fv_label_of(system, state->move);
    head->bits |= system.exclusions[label].bit;
    const fv_side old = head->sides[on_right];
    head->sides[on_right] =
        (fv_side){{child, old.children[0]}, {label, old.labels[0]}, old.count + 1, child->sides[on_right].edge};
    state->head = head->word, state->dependent = child->word;
    state->depth--;
}

void fv_make_move(fv_system system, const fv_state *state, uint32_t move, fv_state *next) {
    const fv_subtree *s0 = &state->top, *s1 = s0->below;
    *next = *state;
    next->previous = state, next->move = move;
    if (move == 0) {
        next->top = state->front, next->top.below = s0;
        next->front = leaf(state->front.word + 1);
        next->depth++;
    } else if (move > system.labels) {
        next->top = *s1;
        attach(system, next, &next->top, 1, s0);
    } else if (system.hybrid) {
        next->top = *s1;
        attach(system, next, &next->front, 0, s0);
    } else {
        next->top.below = s1->below;
        attach(system, next, &next->top, 0, s1);
    }
}
