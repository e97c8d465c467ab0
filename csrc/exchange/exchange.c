#include "exchange/exchange.h"

/* The upper half of a float, rounded to nearest. */
FV_INLINE uint16_t narrow(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)((bits + 0x8000) >> 16);
}

FV_INLINE float widen(uint16_t half) {
    const uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void fv_take_changes(fv_replicated matrix, size_t first, size_t step, size_t stop, fv_changes *found) {
    /* A step moves all of a row, so its first cache line tells whether it was touched. */
    const size_t telling = FV_MIN(matrix.dim, FV_LINE_FLOATS) * sizeof(float);
    found->count = 0;
    for (size_t row = first; row < stop; row += step) {
        const float *live = matrix.live + row * matrix.stride, *base = matrix.base + row * matrix.stride;
        if (!memcmp(live, base, telling)) continue;
        uint16_t *change = found->changes + found->count * matrix.dim;
        for (size_t d = 0; d < matrix.dim; d++) change[d] = narrow(live[d] - base[d]);
        found->rows[found->count++] = (uint32_t)row;
    }
}

void fv_sum_changes(fv_changes *parts, size_t part_count, size_t dim, fv_summed_changes *summed) {
    for (summed->count = 0;; summed->count++) {
        uint64_t row = UINT64_MAX;
        for (size_t k = 0; k < part_count; k++) {
            if (parts[k].count) row = FV_MIN(row, *parts[k].rows);
        }
        if (row == UINT64_MAX) return;
        float *const sum = memset(summed->sums + summed->count * dim, 0, dim * sizeof *sum);
        summed->rows[summed->count] = (uint32_t)row, summed->replicas[summed->count] = 0;
        for (fv_changes *part = parts; part < parts + part_count; part++) {
            if (!part->count || *part->rows != row) continue;
            for (size_t d = 0; d < dim; d++) sum[d] += widen(part->changes[d]);
            summed->replicas[summed->count]++;
            *part = (fv_changes){part->rows + 1, part->changes + dim, part->count - 1};
        }
    }
}

void fv_narrow(const float *values, size_t count, uint16_t *halves) {
    for (size_t k = 0; k < count; k++) halves[k] = narrow(values[k]);
}

void fv_apply_changes(fv_replicated matrix, fv_changes merged) {
    for (size_t k = 0; k < merged.count; k++) {
        float *live = matrix.live + merged.rows[k] * matrix.stride,
              *base = matrix.base + merged.rows[k] * matrix.stride;
        const uint16_t *change = merged.changes + k * matrix.dim;
        for (size_t d = 0; d < matrix.dim; d++) live[d] = base[d] += widen(change[d]);
    }
}
