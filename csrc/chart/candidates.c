#include "chart/candidates.h"

/* Takes the first equal gold bracket that this candidate has not yet taken. */
static int match(const fv_bracketing *bracketing, const uint32_t *bracket, uint32_t *takers, uint32_t candidate) {
    uint32_t low = 0;
    for (uint32_t high = bracketing->gold_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (bracketing->gold[3 * middle] < bracket[0]) low = middle + 1;
        else high = middle;
    }
    for (; low < bracketing->gold_count && bracketing->gold[3 * low] == bracket[0]; low++) {
        if (takers[low] != candidate && !memcmp(bracketing->gold + 3 * low, bracket, 3 * sizeof *bracket)) {
            takers[low] = candidate;
            return 1;
        }
    }
    return 0;
}

fv_status fv_match_brackets(const fv_candidates *candidates, const fv_bracketing *bracketing, uint32_t *counts) {
    uint32_t *const takers = calloc((size_t)bracketing->gold_count + candidates->phrase_count + 1, sizeof *takers);
    if (!takers) return FV_NO_MEMORY;
    uint32_t *const waiting = takers + bracketing->gold_count;
    for (uint32_t k = 0; k < candidates->count; k++, counts += 2) {
        counts[0] = counts[1] = 0;
        waiting[0] = candidates->roots[k];
        for (size_t depth = 1; depth;) {
            const fv_phrase phrase = candidates->phrases[waiting[--depth]];
            if (phrase.left != FV_NO_CHILD) waiting[depth++] = phrase.left;
            if (phrase.right != FV_NO_CHILD) waiting[depth++] = phrase.right;
            uint32_t bracket[] = {bracketing->places[phrase.first], bracketing->places[phrase.stop], 0};
            if (bracket[0] == bracket[1]) continue;
            const int64_t *starts = bracketing->label_starts + phrase.category;
            for (int64_t own = starts[0]; own < starts[1]; own++) {
                bracket[2] = bracketing->labels[own];
                counts[0]++;
                counts[1] += (uint32_t)match(bracketing, bracket, takers, k + 1);
            }
        }
    }
    free(takers);
    return FV_OK;
}
