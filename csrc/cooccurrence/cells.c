#include "cooccurrence/cells.h"

size_t fv_partition(fv_buckets *buckets, const fv_cell *cells, size_t count, uint32_t *last_bucket) {
    fv_buckets own = *buckets; /* a copy, which the stores below cannot alias */
    size_t done = 0;
    uint32_t bucket = 0;
    while (done < count) {
        fv_cell cell = cells[done++];
        if ((cell.row & (own.stripes - 1)) - own.first_stripe >= own.own_stripes) continue;
        bucket = own.at_random ? fv_below(fv_random_next(&own.random), own.stripes * own.stripes)
                             : (cell.row & (own.stripes - 1)) * own.stripes + (cell.column & (own.stripes - 1));
        own.pages[(size_t)bucket * own.page_cells + own.filled[bucket]] = cell;
        if (++own.filled[bucket] == own.page_cells) break;
    }
    buckets->random = own.random;
    *last_bucket = bucket;
    return done;
}

void fv_shuffle(fv_cell *cells, uint32_t count, uint64_t seed) {
    for (uint32_t left = count; left > 1; left--) {
        uint32_t chosen = fv_below(fv_random_at(seed, left), left);
        fv_cell last = cells[left - 1];
        cells[left - 1] = cells[chosen];
        cells[chosen] = last;
    }
}
