#include "transitions/oracle.h"

#include "layers/layers.h"

void fv_start_oracle(fv_oracle oracle, uint32_t length) {
    memset(oracle.words, 0, (length + 1) * sizeof *oracle.words);
    for (uint32_t word = 0; word < length; word++) oracle.words[oracle.heads[word]].buffered++;
}

void fv_advance_oracle(fv_oracle oracle, const fv_state *state) {
    const int shifted = state->move == 0;
    const uint32_t word = shifted ? state->top.word : state->dependent;
    fv_oracle_word *head = oracle.words + oracle.heads[word];
    oracle.words[word].on_stack = shifted;
    head->buffered -= shifted;
    head->stacked += shifted ? 1 : -1;
}

/* The gold arcs that a legal move puts out of reach (Goldberg and Nivre, 2013). ROOT can take only the word at the
 * bottom of the stack. */
static uint32_t hybrid_cost(fv_oracle oracle, const fv_state *state, fv_move_kind kind) {
    const uint32_t s0 = state->top.word, b0 = state->front.word, root = state->length;
    if (kind == FV_SHIFT) {
        const uint32_t head = oracle.heads[b0];
        return oracle.words[b0].stacked + (head == root ? state->depth > 0 : oracle.words[head].on_stack && head != s0);
    }
    const uint32_t head = oracle.heads[s0], s1 = state->top.below->word;
    const int reachable = head == s1 || (head >= b0 && head != root);
    return oracle.words[s0].buffered + (reachable && head != (kind == FV_LEFT ? b0 : s1));
}

static fv_move_kind standard_move(fv_oracle oracle, const fv_state *state) {
    if (state->depth == 0) return FV_SHIFT;
    const uint32_t s0 = state->top.word, s1 = state->top.below->word;
    if (state->depth >= 2 && oracle.heads[s1] == s0) return FV_LEFT;
    return oracle.heads[s0] == s1 && !oracle.words[s0].buffered ? FV_RIGHT_ARC : FV_SHIFT;
}

void fv_mark_moves(fv_system system, fv_oracle oracle, const fv_state *state, uint8_t *marks) {
    fv_moves legal[FV_MOVE_KINDS];
    uint32_t costs[FV_MOVE_KINDS], least = UINT32_MAX;
    for (fv_move_kind kind = 0; kind < FV_MOVE_KINDS; kind++) {
        legal[kind] = fv_legal_moves(system, state, kind);
        if (legal[kind].first == legal[kind].stop) costs[kind] = UINT32_MAX;
        else costs[kind] = system.hybrid ? hybrid_cost(oracle, state, kind) : kind != standard_move(oracle, state);
        least = FV_MIN(least, costs[kind]);
    }
    memset(marks, FV_ILLEGAL, 2 * system.labels + 1);
    for (fv_move_kind kind = 0; kind < FV_MOVE_KINDS; kind++) {
        fv_moves moves = legal[kind];
        memset(marks + moves.first, FV_LEGAL, moves.stop - moves.first);
        if (costs[kind] != least) continue;
        /* A gold arc must have its gold label. On any other arc, no label is better than another. */
        fv_state next;
        fv_make_move(system, state, moves.first, &next);
        if (kind != FV_SHIFT && oracle.heads[next.dependent] == next.head) {
            moves.first += oracle.labels[next.dependent] - fv_label_of(system, moves.first);
            moves.stop = moves.first + 1;
        }
        memset(marks + moves.first, FV_RIGHT, moves.stop - moves.first);
    }
}
