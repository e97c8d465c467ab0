#include "word2vec/alias.h"

fv_status fv_alias_build(const double *weights, uint32_t size, fv_alias *table) {
    double *share = malloc(size * sizeof *share);
    /* Two stacks in one array: buckets under their fair share grow from the front, the others from the back. */
    uint32_t *stacks = malloc(size * sizeof *stacks);
    if (!share || !stacks) {
        free(share);
        free(stacks);
        return FV_NO_MEMORY;
    }
    double total = 0;
    for (uint32_t word = 0; word < size; word++) total += weights[word];

    uint32_t light = 0, heavy = size;
    for (uint32_t word = 0; word < size; word++) {
        share[word] = weights[word] * size / total;
        table[word] = (fv_alias){UINT32_MAX, word};
        stacks[share[word] < 1 ? light++ : --heavy] = word;
    }
    while (light > 0 && heavy < size) {
        uint32_t taker = stacks[--light], giver = stacks[heavy];
        table[taker] = (fv_alias){(uint32_t)(FV_MAX(share[taker], 0) * UINT32_MAX), giver};
        share[giver] -= 1 - share[taker];
        if (share[giver] < 1) stacks[light++] = stacks[heavy++];
    }
    free(share);
    free(stacks);
    return FV_OK;
}
