/* From text to ids: the one splitter, and the renumbering of its output. */
#ifndef FV_ENCODE_H
#define FV_ENCODE_H

#include "text/table.h"

#define FV_MAX_TOKEN_BYTES (1 << 20)

/* In a renumbering, the target of a token that is left out. */
#define FV_DROP (FV_LINE_END - 1)

/* Bit b of a mask stands for the byte b; only bytes up to the space can separate. */
typedef struct {
    uint64_t all;
    uint64_t line_ends; /* the separators that also end a line */
} fv_separators;

FV_INLINE int fv_in_mask(uint64_t mask, uint8_t byte) { return byte <= ' ' && (mask >> byte & 1); }

/* Looks at eight little-endian bytes at once, since a loop over bytes mispredicts the end of every token. */
FV_INLINE size_t fv_token_stop(const uint8_t *text, size_t at, size_t length, uint64_t separators) {
    while (at + 8 <= length) {
        uint64_t bytes = fv_token_head(text + at, 8);
        uint64_t up_to_space = (bytes - FV_EACH_BYTE * (' ' + 1)) & ~bytes & FV_EACH_BYTE * 0x80;
        if (!up_to_space) {
            at += 8;
            continue;
        }
        at += FV_TRAILING_ZEROS(up_to_space) / 8;
        if (separators >> text[at] & 1) return at;
        at++;
    }
    while (at < length && !fv_in_mask(separators, text[at])) at++;
    return at;
}

/* The head of a token that is not empty, in one load unless the text ends too soon. */
FV_INLINE uint64_t fv_head_within(const uint8_t *text, size_t start, size_t size, size_t length) {
    if (start + 8 > length) return fv_token_head(text + start, size);
    return fv_token_head(text + start, 8) & UINT64_MAX >> 8 * (8 - FV_MIN(size, 8));
}

/* Splits the text, counts its tokens in `table` and writes their ids, with FV_LINE_END for each line end.
 * `ids` has room for `length` of them. FV_TOO_LARGE means a token over FV_MAX_TOKEN_BYTES. */
fv_status fv_split(const uint8_t *text, size_t length, fv_separators separators, fv_table *table, uint32_t *ids,
                   size_t *count);

/* The same for integers, of which the first ends[k] make up the first k + 1 lines. `ids` has room for both counts.
 * An integer's token is eight bytes that sort as the integers do: big-endian, with the sign bit flipped. */
fv_status fv_split_integers(const int64_t *values, size_t count, const int64_t *ends, size_t end_count, fv_table *table,
                            uint32_t *ids);

/* Replaces each id by targets[id] in place, and returns the new count. Ids outside `targets` are line ends.
 * Tokens sent to FV_DROP and empty lines leave no trace, but a run's first line end stays. */
size_t fv_renumber(uint32_t *ids, size_t count, const uint32_t *targets, size_t target_count);

#endif
