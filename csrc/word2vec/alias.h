/* Walker's alias method: constant-time draws from a table with one entry per word. */
#ifndef FV_ALIAS_H
#define FV_ALIAS_H

#include "common.h"

typedef struct {
    uint32_t threshold; /* the bucket gives its own index with probability threshold / 2^32 */
    uint32_t alias;
} fv_alias;

/* Weights are finite, non-negative and not all zero. */
fv_status fv_alias_build(const double *weights, uint32_t size, fv_alias *table);

FV_INLINE uint32_t fv_alias_draw(const fv_alias *table, uint32_t size, uint64_t bits) {
    uint32_t bucket = fv_below(bits, size);
    /* An index, not a branch, which would be mispredicted and hold up the next draw's cache miss. */
    const uint32_t choices[2] = {table[bucket].alias, bucket};
    return choices[(uint32_t)bits < table[bucket].threshold];
}

#endif
