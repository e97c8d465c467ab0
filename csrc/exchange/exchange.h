/* What the replicas of a weight matrix send each other: the changes of their rows, as bfloat16.
 *
 * A replica trains `live`, and keeps in `base` the rows as all replicas last agreed on them. */
#ifndef FV_EXCHANGE_H
#define FV_EXCHANGE_H

#include "common.h"

typedef struct {
    float *live, *base;
    size_t stride, dim;
} fv_replicated;

/* changes[k * dim ...] belongs to rows[k], and the rows rise. */
typedef struct {
    uint32_t *rows;
    uint16_t *changes;
    size_t count;
} fv_changes;

/* Lists those of the rows first, first + step, ... below stop that have changed. `found` has room for them all. */
void fv_take_changes(fv_replicated matrix, size_t first, size_t step, size_t stop, fv_changes *found);

/* The sum of the replicas' changes of each row, and how many made one. */
typedef struct {
    uint32_t *rows, *replicas;
    float *sums;
    size_t count;
} fv_summed_changes;

/* Uses up `parts`. `summed` has room for every row. */
void fv_sum_changes(fv_changes *parts, size_t part_count, size_t dim, fv_summed_changes *summed);

void fv_narrow(const float *values, size_t count, uint16_t *halves);

/* Adds the changes to `base`, and sets those rows of `live` to it. */
void fv_apply_changes(fv_replicated matrix, fv_changes merged);

#endif
