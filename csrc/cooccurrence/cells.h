/* Cells of a sparse matrix, and dealing them into shuffled piles. */
#ifndef FV_CELLS_H
#define FV_CELLS_H

#include "common.h"

/* Laid out like a record of Stanford GloVe's files. */
typedef struct {
    uint32_t row, column;
    double count;
} fv_cell;

/* stripes * stripes piles, each with one open page of `page_cells` cells. `stripes` is a power of two. */
typedef struct {
    fv_cell *pages;
    uint32_t *filled;
    uint32_t stripes, page_cells;
    int at_random; /* otherwise a pile is a tile: (row mod stripes) * stripes + column mod stripes */
    fv_random random;
    uint32_t first_stripe, own_stripes; /* cells in the rows of other stripes are left to other dealers */
} fv_piles;

/* Deals cells until they run out or a page is full, and returns how many. `last_pile` gets the last one's pile. */
size_t fv_deal(fv_piles *piles, const fv_cell *cells, size_t count, uint32_t *last_pile);

void fv_shuffle(fv_cell *cells, uint32_t count, uint64_t seed);

#endif
