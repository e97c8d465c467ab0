#include "text/phrases.h"

/* Joins the open word before the gap and the word after it, if they make a phrase. */
FV_INLINE int join(const fv_joiner *joiner, uint8_t *gap, size_t size) {
    const uint8_t *pair = gap - joiner->open;
    const size_t length = joiner->open + 1 + size;
    *gap = 0;
    const int found = fv_table_find(joiner->pairs, pair, (uint32_t)length, fv_token_head(pair, length)) != NULL;
    *gap = found ? '_' : joiner->space;
    return found;
}

size_t fv_join_phrases(fv_joiner *joiner, const uint8_t *text, size_t length, uint8_t *output) {
    fv_joiner state = *joiner;
    uint8_t *end = output + state.open;
    uint64_t open_sign = fv_word_sign(fv_token_head(output, state.open), state.open);
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(text, start, length, state.separators.all);
        const size_t size = stop - start;
        if (size > 0) {
            uint8_t *gap = end;
            *gap = state.space;
            end += state.in_line | state.indent;
            if (size <= 16 && start + 16 <= length) memcpy(end, text + start, 16); /* a fixed size needs no call */
            else memcpy(end, text + start, size);
            end += size;
            const uint64_t sign = fv_word_sign(fv_head_within(text, start, size, length), size);
            const uint32_t mark = fv_pair_mark(open_sign, sign, state.mark_count);
            const int joined = state.open && state.marks[mark / 8] >> mark % 8 & 1 && join(&state, gap, size);
            state.open = joined ? 0 : size, state.in_line = 1, open_sign = sign;
        }
        if (stop < length && fv_in_mask(state.separators.line_ends, text[stop])) {
            *end++ = state.line_end;
            state.open = 0, state.in_line = 0;
        }
    }
    *joiner = state;
    return (size_t)(end - output);
}
