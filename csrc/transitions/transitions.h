/* Two transition systems for projective trees with one root. s0 is the top of the stack, b0 the front of the buffer.
 *
 *   SHIFT   pushes b0.
 *   LEFT    arc-standard: s1 becomes a dependent of s0.    arc-hybrid: s0 becomes a dependent of b0.
 *   RIGHT   s0 becomes a dependent of s1, or of ROOT if it is the last word left.
 *
 * Words count from 0, and ROOT is word n. A parse takes 2n moves. Label 0 goes on the arc from ROOT alone. */
#ifndef FV_TRANSITIONS_H
#define FV_TRANSITIONS_H

#include "common.h"

typedef enum { FV_SHIFT, FV_LEFT, FV_RIGHT_ARC, FV_MOVE_KINDS } fv_move_kind;

/* A head cannot take an arc whose label `excludes` the `bit` of an arc that it has. */
typedef struct {
    uint32_t bit, excludes;
} fv_exclusion;

/* Move 0 is SHIFT. Then come LEFT and RIGHT with each label. */
typedef struct {
    uint32_t labels;
    int hybrid;
    const fv_exclusion *exclusions; /* of each label */
} fv_system;

typedef struct fv_subtree fv_subtree;

typedef struct {
    const fv_subtree *children[2]; /* the outermost, then the next */
    uint32_t labels[2];
    uint32_t count, edge; /* of children; the subtree's farthest word */
} fv_side;

struct fv_subtree {
    uint32_t word, bits;     /* the bits of its arcs' labels */
    const fv_subtree *below; /* on the stack */
    fv_side sides[2];        /* left, right */
};

/* States never change, and point into earlier ones. So a move takes constant time, in a beam too. */
typedef struct fv_state {
    fv_subtree top, front; /* s0, or ROOT if the stack is empty; b0, or ROOT if the buffer is empty */
    uint32_t depth, length;
    uint32_t move, head, dependent; /* how it was reached; the last two only if that made an arc */
    const struct fv_state *previous;
    float score;
} fv_state;

/* Moves from `first` up to `stop`. */
typedef struct {
    uint32_t first, stop;
} fv_moves;

fv_state fv_first_state(uint32_t length);
fv_moves fv_legal_moves(fv_system system, const fv_state *state, fv_move_kind kind);
/* The bits of the arcs that the head of such a move has. */
uint32_t fv_head_bits(fv_system system, const fv_state *state, fv_move_kind kind);
void fv_make_move(fv_system system, const fv_state *state, uint32_t move, fv_state *next);

FV_INLINE uint32_t fv_label_of(fv_system system, uint32_t move) { return (move - 1) % system.labels; }

#endif
