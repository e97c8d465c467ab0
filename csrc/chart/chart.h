/* CKY over a binarised PCFG in log space, with a beam in each cell. */
#ifndef FV_CHART_H
#define FV_CHART_H

#include "common.h"

#define FV_MAX_CHART_WORDS 400

typedef struct {
    uint32_t parent;
    float score;
} fv_rule;

/* A state's rules are in slots: `slot` has its unary ones, and slot + 1 + k those with lowest + k to its right. */
typedef struct {
    uint32_t slot, lowest, count;
} fv_partners;

/* The states from `wholes` on are the parts that binarisation made, which are never a right child. The parent of a
 * unary rule has no other kind of rule, and is never the child of one, since a whole chain is one rule. */
typedef struct {
    uint32_t states, tags, wholes;
    const uint32_t *tag_states;
    const fv_partners *partners;
    const uint32_t *slots; /* where each one's rules start */
    const fv_rule *rules;
    const uint32_t *categories; /* each state without its annotation */
    const float *roots;         /* each state's log-probability at the root */
    /* For each class of word, a row of states: their sum guesses the outside score of a state between two words. */
    const float *before, *after;
} fv_grammar;

typedef struct {
    const float *tag_scores; /* a row for each word */
    const uint32_t *classes; /* of the words, with one for each end around them */
    uint32_t words;
    /* A cell keeps its best `beam` states, by inside and guessed outside score, if they are within `margin`. */
    uint32_t beam;
    float margin;
} fv_chart_input;

typedef struct {
    uint32_t state;
    float inside;
} fv_item;

/* The items from `start` up to `stop`, of which those before `parts` can be a right child. */
typedef struct {
    uint32_t start, parts, stop;
} fv_cell_items;

typedef struct {
    const fv_grammar *grammar;
    uint32_t words, item_count;
    fv_cell_items *cells;
    fv_item *items;
} fv_chart;

FV_INLINE fv_cell_items *fv_chart_cell(const fv_chart *chart, uint32_t first, uint32_t stop) {
    return chart->cells + stop * (stop - 1) / 2 + first;
}

/* The slot of two neighbouring states, or NULL if no rule joins them. */
FV_INLINE const uint32_t *fv_binary_slot(const fv_grammar *grammar, fv_partners left, uint32_t right) {
    return right - left.lowest < left.count ? grammar->slots + left.slot + 1 + (right - left.lowest) : NULL;
}

/* The chart must be freed whatever the status. */
fv_status fv_fill_chart(fv_chart *chart, const fv_grammar *grammar, const fv_chart_input *input);
void fv_free_chart(fv_chart *chart);

#endif
