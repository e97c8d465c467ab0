#include "cooccurrence/cooccurrence.h"

/* Occurrences between a window's prefetch and its use. */
#define AHEAD 12

/* A dense row, and three levels of marks that lead to its non-zero columns in order. */
typedef struct {
    double *sums;
    uint64_t *column_bits;
    uint8_t *marks_64, *marks_4096; /* bytes, since setting a shared bit would chain every addition to the last */
    size_t groups;                  /* of 4096 columns */
} dense_row;

static fv_status open_row(dense_row *row, uint32_t columns) {
    size_t groups = columns / 4096 + 1;
    row->sums = calloc(groups, 4096 * sizeof(double) + 64 * sizeof(uint64_t) + 64 + 1);
    if (!row->sums) return FV_NO_MEMORY;
    row->column_bits = (uint64_t *)(row->sums + groups * 4096);
    row->marks_64 = (uint8_t *)(row->column_bits + groups * 64);
    row->marks_4096 = row->marks_64 + groups * 64;
    row->groups = groups;
    return FV_OK;
}

FV_INLINE void add(dense_row row, uint32_t column, double count) {
    row.sums[column] += count;
    row.column_bits[column / 64] |= (uint64_t)1 << column % 64;
    row.marks_64[column / 64] = row.marks_4096[column / 4096] = 1;
}

/* Writes the row's cells before `columns`, and leaves the row zero again. */
static fv_cell *drain(dense_row row, uint32_t number, uint32_t columns, fv_cell *cells) {
    for (size_t group = 0; group < row.groups; group++) {
        if (!row.marks_4096[group]) continue;
        row.marks_4096[group] = 0;
        uint64_t marked = 0;
        for (int k = 0; k < 8; k++) {
            uint64_t bytes;
            memcpy(&bytes, row.marks_64 + group * 64 + k * 8, 8);
            marked |= (bytes * 0x0102040810204080u) >> 56 << k * 8; /* gathers the low bits of eight bytes */
        }
        memset(row.marks_64 + group * 64, 0, 64);
        for (; marked; marked &= marked - 1) {
            size_t block = group * 64 + FV_TRAILING_ZEROS(marked);
            for (uint64_t bits = row.column_bits[block]; bits; bits &= bits - 1) {
                uint32_t column = (uint32_t)(block * 64 + FV_TRAILING_ZEROS(bits));
                if (column < columns) *cells++ = (fv_cell){number, column, row.sums[column]};
                row.sums[column] = 0;
            }
            row.column_bits[block] = 0;
        }
    }
    return cells;
}

void fv_index_segment(const fv_segment *segment, uint32_t start, uint32_t stop) {
    const uint32_t *ids = segment->ids;
    uint32_t *starts = segment->starts, *positions = segment->positions;
    /* Counted two places late and filled one place late, the offsets end up where they belong. */
    for (uint32_t pos = start; pos < stop; pos++) {
        if (ids[pos] != FV_LINE_END) starts[ids[pos] + 2]++;
    }
    for (uint32_t word = 0; word < segment->words; word++) starts[word + 2] += starts[word + 1];
    for (uint32_t pos = start; pos < stop; pos++) {
        if (ids[pos] != FV_LINE_END) positions[starts[ids[pos] + 1]++] = pos;
    }
}

fv_status fv_count_rows(const fv_segment *segment, const fv_window *window, uint32_t first, uint32_t last,
                        fv_cell *cells, size_t *count) {
    dense_row row;
    if (open_row(&row, segment->words) != FV_OK) return FV_NO_MEMORY;
    const uint32_t *ids = segment->ids, *positions = segment->positions;
    const uint32_t left = window->left, right = window->right, end = segment->length - 1, all = segment->starts[last];
    const double *weights = window->weights;
    fv_cell *next = cells;
    for (uint32_t word = first; word < last; word++) {
        const uint32_t start = segment->starts[word], stop = segment->starts[word + 1];
        for (uint32_t at = start; at < stop; at++) {
            uint32_t later = positions[FV_MIN(at + AHEAD, all - 1)], pos = positions[at];
            FV_PREFETCH(ids + later - FV_MIN(left, later));
            FV_PREFETCH(ids + later);
            FV_PREFETCH(ids + FV_MIN(later + right, end));
            for (uint32_t d = 1, reach = FV_MIN(left, pos); d <= reach && ids[pos - d] != FV_LINE_END; d++)
                add(row, ids[pos - d], weights[d - 1]);
            for (uint32_t d = 1, reach = FV_MIN(right, end - pos); d <= reach && ids[pos + d] != FV_LINE_END; d++)
                add(row, ids[pos + d], weights[d - 1]);
        }
        if (start < stop) next = drain(row, word, window->columns, next);
    }
    free(row.sums);
    *count = (size_t)(next - cells);
    return FV_OK;
}

fv_status fv_merge_runs(const fv_cell *runs, uint64_t *cursors, const uint64_t *stops, size_t run_count,
                        uint32_t columns, fv_cell *cells, size_t *count) {
    dense_row row;
    if (open_row(&row, columns) != FV_OK) return FV_NO_MEMORY;
    fv_cell *next = cells;
    for (;;) {
        uint32_t number = UINT32_MAX;
        for (size_t run = 0; run < run_count; run++) {
            if (cursors[run] < stops[run]) number = FV_MIN(number, runs[cursors[run]].row);
        }
        if (number == UINT32_MAX) break;
        for (size_t run = 0; run < run_count; run++) {
            uint64_t at = cursors[run], stop = stops[run];
            for (; at < stop && runs[at].row == number; at++) add(row, runs[at].column, runs[at].count);
            cursors[run] = at;
        }
        next = drain(row, number, columns, next);
    }
    free(row.sums);
    *count = (size_t)(next - cells);
    return FV_OK;
}
