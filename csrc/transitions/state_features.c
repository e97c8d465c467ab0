#include "transitions/state_features.h"

#define NO_WORD UINT32_MAX

typedef struct {
    uint32_t word, label_id;
    const fv_subtree *tree; /* NULL if only the word is known */
} found;

static const found NOTHING = {NO_WORD, FV_NULL_ID, NULL};

static found locate(fv_position position, const found *earlier, const fv_state *state) {
    if (position.step == FV_STACK) {
        const fv_subtree *tree = &state->top;
        for (int32_t k = 0; tree && k < position.from; k++) tree = tree->below;
        return tree ? (found){tree->word, FV_NULL_ID, tree} : NOTHING;
    }
    if (position.step == FV_BUFFER) {
        const uint32_t word = state->front.word + (uint32_t)position.from;
        return word < state->length ? (found){word, FV_NULL_ID, position.from ? NULL : &state->front} : NOTHING;
    }
    const fv_subtree *tree = earlier[position.from].tree;
    if (!tree) return NOTHING;
    const int on_right = position.step >= FV_RIGHTMOST, rank = position.step - (on_right ? FV_RIGHTMOST : FV_LEFTMOST);
    const fv_side *side = tree->sides + on_right;
    if (rank == FV_LEFT_EDGE - FV_LEFTMOST) return side->count ? (found){side->edge, FV_NULL_ID, NULL} : NOTHING;
    const fv_subtree *child = side->children[rank];
    return child ? (found){child->word, FV_FIRST_ID + side->labels[rank], child} : NOTHING;
}

static uint32_t bucket(uint32_t number) {
    return FV_FIRST_ID + FV_MIN(number, 6) + (number >= 8) + (number >= 11) + (number >= 15) + (number >= 22) +
           (number >= 32);
}

static uint32_t feature(found at, int32_t column, fv_sequence sentence, const fv_state *state) {
    if (column == FV_ARC_LABEL) return at.label_id;
    if (at.word >= state->length) return at.word == NO_WORD ? FV_NULL_ID : FV_ROOT_ID;
    if (column >= 0) return sentence.ids[at.word * sentence.columns + column];
    if (column == FV_DISTANCE) return bucket(state->front.word - at.word);
    return at.tree ? bucket(at.tree->sides[column == FV_RIGHT_COUNT].count) : FV_NULL_ID;
}

void fv_state_features(const fv_template *template, fv_sequence sentence, const fv_state *state, uint32_t *ids) {
    found words[FV_MAX_POSITIONS];
    for (size_t p = 0; p < template->position_count; p++) words[p] = locate(template->positions[p], words, state);
    for (size_t s = 0; s < template->slot_count; s++)
        ids[s] = feature(words[template->slots[s].position], template->slots[s].column, sentence, state);
}
