#include "cooccurrence/cells.h"

size_t fv_deal(fv_piles *piles, const fv_cell *cells, size_t count, uint32_t *last_pile) {
    fv_piles own = *piles; /* a copy, which the stores below cannot alias */
    size_t dealt = 0;
    uint32_t pile = 0;
    while (dealt < count) {
        fv_cell cell = cells[dealt++];
        if ((cell.row & (own.stripes - 1)) - own.first_stripe >= own.own_stripes) continue;
        pile = own.at_random ? fv_below(fv_random_next(&own.random), own.stripes * own.stripes)
                             : (cell.row & (own.stripes - 1)) * own.stripes + (cell.column & (own.stripes - 1));
        own.pages[(size_t)pile * own.page_cells + own.filled[pile]] = cell;
        if (++own.filled[pile] == own.page_cells) break;
    }
    piles->random = own.random;
    *last_pile = pile;
    return dealt;
}

void fv_shuffle(fv_cell *cells, uint32_t count, uint64_t seed) {
    for (uint32_t left = count; left > 1; left--) {
        uint32_t chosen = fv_below(fv_random_at(seed, left), left);
        fv_cell last = cells[left - 1];
        cells[left - 1] = cells[chosen];
        cells[chosen] = last;
    }
}
