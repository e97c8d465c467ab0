#include "text/phrases.h"

size_t fv_join_phrases(fv_joiner *joiner, const uint8_t *text, size_t length, uint8_t *output) {
    fv_joiner state = *joiner;
    uint8_t *end = output + state.open;
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(text, start, length, state.syntax.separators);
        const size_t size = stop - start, both = state.open + 1 + size;
        if (size > 0) {
            uint8_t *gap = end, *pair = end - state.open;
            *gap = 0;
            end += state.in_line || state.indent;
            memcpy(end, text + start, size);
            end += size;
            const int joined = state.open && fv_table_find(state.pairs, pair, (uint32_t)both, fv_token_head(pair, both));
            if (state.in_line || state.indent) *gap = joined ? '_' : state.space;
            state.open = joined ? 0 : size;
            state.in_line = 1;
        }
        if (stop < length && fv_in_mask(state.syntax.line_ends, text[stop])) {
            *end++ = state.line_end;
            state.open = 0, state.in_line = 0;
        }
    }
    *joiner = state;
    return (size_t)(end - output);
}
