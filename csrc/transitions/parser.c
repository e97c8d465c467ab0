#include "transitions/parser.h"

#include "transitions/oracle.h"

/* The score of a move that is taken only if the parse could not go on otherwise. */
#define EXCLUDED -1e30f

typedef struct {
    const fv_state *from;
    uint32_t move;
    float score;
} candidate;

/* The best legal move of each kind, so that one arc under several labels does not fill a beam. Returns how many. */
static size_t best_moves(fv_system system, const fv_state *state, const float *scores, candidate *best) {
    size_t count = 0;
    for (fv_move_kind kind = 0; kind < FV_MOVE_KINDS; kind++) {
        const fv_moves legal = fv_legal_moves(system, state, kind);
        if (legal.first == legal.stop) continue;
        const uint32_t bits = fv_head_bits(system, state, kind);
        candidate top = {state, legal.first, EXCLUDED};
        for (uint32_t move = legal.first; move < legal.stop; move++) {
            if (scores[move] > top.score && !(bits && bits & system.exclusions[fv_label_of(system, move)].excludes))
                top.move = move, top.score = scores[move];
        }
        best[count++] = top;
    }
    return count;
}

/* Turns the candidates' scores into the log probabilities of their whole paths. */
static void add_history(fv_system system, const float *scores, candidate *best, size_t count) {
    const fv_state *state = best->from;
    float top = best->score, odds = 0;
    for (size_t k = 1; k < count; k++) top = FV_MAX(top, best[k].score);
    for (fv_move_kind kind = 0; kind < FV_MOVE_KINDS; kind++) {
        const fv_moves legal = fv_legal_moves(system, state, kind);
        for (uint32_t move = legal.first; move < legal.stop; move++)
            odds += scores[move] > top - 10 ? expf(scores[move] - top) : 0;
    }
    for (size_t k = 0; k < count; k++) best[k].score += state->score - top - logf(odds);
}

/* Inserts into a list that is sorted by falling score, and returns its new length. */
static size_t keep_best(candidate *kept, size_t count, size_t most, candidate offered) {
    size_t place = count;
    for (; place > 0 && offered.score > kept[place - 1].score; place--) {
        if (place < most) kept[place] = kept[place - 1];
    }
    if (place < most) kept[place] = offered;
    return FV_MIN(count + 1, most);
}

fv_status fv_parse(const fv_template *template, const fv_scorer *scorer, fv_sequence sentence, uint32_t beam,
                   uint32_t *heads, uint32_t *labels) {
    const fv_system system = template->system;
    fv_state *states = malloc((2 * sentence.length * beam + 1) * sizeof *states), *current = states;
    if (!states) return FV_NO_MEMORY;
    *current = fv_first_state((uint32_t)sentence.length);
    uint32_t ids[FV_MAX_WIDTH];
    float scores[FV_MAX_WIDTH];
    for (size_t step = 0, alive = 1; step < 2 * sentence.length; step++) {
        candidate kept[FV_MAX_BEAM], offers[FV_MOVE_KINDS];
        size_t kept_count = 0;
        for (const fv_state *state = current; state < current + alive; state++) {
            /* With an empty stack the only move is SHIFT, whatever the scores. */
            if (state->depth) {
                fv_state_features(template, sentence, state, ids);
                scorer->score(scorer, ids, scores);
            } else {
                scores[0] = 0;
            }
            size_t count = best_moves(system, state, scores, offers);
            if (beam > 1) add_history(system, scores, offers, count);
            for (size_t k = 0; k < count; k++) kept_count = keep_best(kept, kept_count, beam, offers[k]);
        }
        current += alive;
        alive = kept_count;
        for (size_t k = 0; k < alive; k++) {
            fv_make_move(system, kept[k].from, kept[k].move, current + k);
            current[k].score = kept[k].score - kept[0].score; /* stays precise however long the sentence */
        }
    }
    for (const fv_state *state = current; state->previous; state = state->previous) {
        if (state->move)
            heads[state->dependent] = state->head, labels[state->dependent] = fv_label_of(system, state->move);
    }
    free(states);
    return FV_OK;
}

/* By the Gumbel-max trick. */
static uint32_t draw_move(fv_system system, const fv_state *state, const float *scores, float temperature,
                          fv_random *random) {
    candidate offers[FV_MOVE_KINDS], drawn = {0};
    for (size_t k = 0, count = best_moves(system, state, scores, offers); k < count; k++) {
        float uniform = ((float)(fv_random_next(random) >> 41) + 0.5f) / (1 << 23);
        offers[k].score -= temperature * logf(-logf(uniform));
        keep_best(&drawn, k > 0, 1, offers[k]);
    }
    return drawn.move;
}

fv_status fv_collect_examples(const fv_template *template, const fv_scorer *scorer, float temperature,
                              fv_random *random, fv_sequence sentence, const uint32_t *heads, const uint32_t *labels,
                              uint32_t *features, uint8_t *marks) {
    const fv_system system = template->system;
    const size_t steps = 2 * sentence.length, moves = 2 * system.labels + 1;
    fv_state *states = malloc((steps + 1) * sizeof *states + (sentence.length + 1) * sizeof(fv_oracle_word));
    if (!states) return FV_NO_MEMORY;
    const fv_oracle oracle = {heads, labels, (fv_oracle_word *)(states + steps + 1)};
    fv_start_oracle(oracle, (uint32_t)sentence.length);
    *states = fv_first_state((uint32_t)sentence.length);
    float scores[FV_MAX_WIDTH];
    for (fv_state *state = states; state < states + steps; state++, features += template->slot_count, marks += moves) {
        fv_state_features(template, sentence, state, features);
        fv_mark_moves(system, oracle, state, marks);
        uint32_t move = (uint32_t)moves - 1;
        if (scorer && system.hybrid) {
            scorer->score(scorer, features, scores);
            move = draw_move(system, state, scores, temperature, random);
        } else {
            while (marks[move] != FV_RIGHT) move--; /* an arc as early as it can be made */
        }
        fv_make_move(system, state, move, state + 1);
        fv_advance_oracle(oracle, state + 1);
    }
    free(states);
    return FV_OK;
}
