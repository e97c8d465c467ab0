/* Joining the pairs of words that make phrases, greedily from the left. */
#ifndef FV_PHRASES_H
#define FV_PHRASES_H

#include "text/encode.h"

/* Most pairs of a text are no phrase, and one bit of `marks` tells so far sooner than the table can. */
typedef struct {
    const fv_table *pairs; /* each is two words with a NUL between them */
    const uint8_t *marks;
    uint32_t mark_count;
    fv_separators separators;
    uint8_t space, line_end; /* what is written for them */
    int indent;              /* a space also stands before the first word of a line */
    int in_line;
    size_t open; /* the length of the last word written, if the next one may join it */
} fv_joiner;

/* A word's sign is its first bytes and its length. */
FV_INLINE uint64_t fv_word_sign(uint64_t head, size_t length) { return head + length; }

FV_INLINE uint32_t fv_pair_mark(uint64_t first_sign, uint64_t second_sign, uint32_t mark_count) {
    return fv_below((first_sign * 0xBF58476D1CE4E5B9u + second_sign) * 0x9E3779B97F4A7C15u, mark_count);
}

/* Writes the text's words after the `open` bytes that `output` starts with, and returns the new length of `output`.
 * The text ends between tokens. `output` has room for two bytes for each of its bytes, and 32 more. */
size_t fv_join_phrases(fv_joiner *joiner, const uint8_t *text, size_t length, uint8_t *output);

#endif
