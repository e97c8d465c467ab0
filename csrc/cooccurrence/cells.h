/* Cells of a sparse matrix, and partitioning them into buckets that are shuffled one at a time. */
#ifndef FV_CELLS_H
#define FV_CELLS_H

#include "common.h"

/* Laid out like a record of Stanford GloVe's files. */
typedef struct {
    uint32_t row, column;
    double count;
} fv_cell;

/* stripes * stripes buckets, each with one open page of `page_cells` cells. `stripes` is a power of two. */
typedef struct {
    fv_cell *pages;
    uint32_t *filled;
    uint32_t stripes, page_cells;
    int at_random; /* otherwise a bucket is a tile: (row mod stripes) * stripes + column mod stripes */
    fv_random random;
    uint32_t first_stripe, own_stripes; /* cells in the rows of other stripes are left to other workers */
} fv_buckets;

/* Partitions cells until they run out or a page is full, and returns how many it took.
 * `last_bucket` gets the bucket of the last one. */
size_t fv_partition(fv_buckets *buckets, const fv_cell *cells, size_t count, uint32_t *last_bucket);

void fv_shuffle(fv_cell *cells, uint32_t count, uint64_t seed);

#endif
