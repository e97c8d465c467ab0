#include "text/encode.h"

fv_status fv_split(const uint8_t *text, size_t length, fv_separators separators, fv_table *table, uint32_t *ids,
                   size_t *count) {
    size_t written = 0;
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(text, start, length, separators.all);
        size_t size = stop - start;
        if (size > FV_MAX_TOKEN_BYTES) return FV_TOO_LARGE;
        if (size > 0) {
            const uint64_t head = fv_head_within(text, start, size, length);
            fv_status status = fv_table_add(table, text + start, (uint32_t)size, head, 1, ids + written++);
            if (status != FV_OK) return status;
        }
        if (stop < length && fv_in_mask(separators.line_ends, text[stop])) ids[written++] = FV_LINE_END;
    }
    *count = written;
    return FV_OK;
}

fv_status fv_split_integers(const int64_t *values, size_t count, const int64_t *ends, size_t end_count, fv_table *table,
                            uint32_t *ids) {
    for (size_t line = 0, pos = 0; line <= end_count; line++) {
        for (size_t stop = line < end_count ? FV_MIN((size_t)ends[line], count) : count; pos < stop; pos++) {
            const uint64_t bits = (uint64_t)values[pos] ^ (uint64_t)1 << 63;
            uint8_t token[8];
            FV_UNROLL for (int k = 0; k < 8; k++) token[k] = (uint8_t)(bits >> (56 - 8 * k));
            fv_status status = fv_table_add(table, token, 8, fv_token_head(token, 8), 1, ids++);
            if (status != FV_OK) return status;
        }
        if (line < end_count) *ids++ = FV_LINE_END;
    }
    return FV_OK;
}

size_t fv_renumber(uint32_t *ids, size_t count, const uint32_t *targets, size_t target_count) {
    size_t written = 0;
    uint32_t previous = 0;
    for (size_t pos = 0; pos < count; pos++) {
        uint32_t target = ids[pos] < target_count ? targets[ids[pos]] : FV_LINE_END;
        ids[written] = target;
        written += target != FV_DROP && (target != FV_LINE_END || previous != FV_LINE_END);
        previous = target == FV_DROP ? previous : target;
    }
    return written;
}
