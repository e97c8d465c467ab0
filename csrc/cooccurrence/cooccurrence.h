/* Co-occurrence counting, one matrix row at a time.
 *
 * An index lists where each word occurs. The windows around one word are summed in a dense array that stays in
 * cache, and come out in column order, so there is no hashing and no sorting. Rows are independent, which is how
 * threads share the work. */
#ifndef FV_COOCCURRENCE_H
#define FV_COOCCURRENCE_H

#include "cooccurrence/cells.h"

/* Part of an encoded corpus. Word w occurs at positions[starts[w], starts[w + 1]). */
typedef struct {
    const uint32_t *ids;
    uint32_t length, words;
    uint32_t *starts, *positions;
} fv_segment;

typedef struct {
    uint32_t left, right;  /* how far it reaches on each side */
    const double *weights; /* of the distances from 1 on */
    uint32_t columns;      /* contexts with this id or a later one are left out */
} fv_window;

/* Indexes ids[start, stop); the ids around them serve only as context. `starts` holds words + 2 zeros at first. */
void fv_index_segment(const fv_segment *segment, uint32_t start, uint32_t stop);

/* Writes the non-zero cells of the rows [first, last), sorted. */
fv_status fv_count_rows(const fv_segment *segment, const fv_window *window, uint32_t first, uint32_t last,
                        fv_cell *cells, size_t *count);

/* Sums runs of cells that are each sorted by row into one sorted run. Run k is runs[cursors[k], stops[k]). */
fv_status fv_merge_runs(const fv_cell *runs, uint64_t *cursors, const uint64_t *stops, size_t run_count,
                        uint32_t columns, fv_cell *cells, size_t *count);

#endif
