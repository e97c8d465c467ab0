#include "text/encode.h"

fv_status fv_split(const uint8_t *text, size_t length, fv_syntax syntax, fv_table *table, uint32_t *ids,
                   size_t *count) {
    size_t written = 0;
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(text, start, length, syntax.separators);
        size_t size = stop - start;
        if (size > FV_MAX_TOKEN_BYTES) return FV_TOO_LARGE;
        if (size > 0) {
            const uint64_t head = fv_head_within(text, start, size, length);
            fv_status status = fv_table_add(table, text + start, (uint32_t)size, head, 1, ids + written++);
            if (status != FV_OK) return status;
        }
        if (stop < length && fv_in_mask(syntax.line_ends, text[stop])) ids[written++] = FV_LINE_END;
    }
    *count = written;
    return FV_OK;
}

size_t fv_renumber(uint32_t *ids, size_t count, const uint32_t *targets, size_t target_count, uint32_t previous) {
    size_t written = 0;
    for (size_t pos = 0; pos < count; pos++) {
        uint32_t target = ids[pos] < target_count ? targets[ids[pos]] : FV_LINE_END;
        ids[written] = target;
        written += target != FV_DROP && (target != FV_LINE_END || previous != FV_LINE_END);
        previous = target == FV_DROP ? previous : target;
    }
    return written;
}
