/* Joining the pairs of words that make phrases, greedily from the left. */
#ifndef FV_PHRASES_H
#define FV_PHRASES_H

#include "text/encode.h"

typedef struct {
    const fv_table *pairs; /* each is two words with a NUL between them */
    fv_syntax syntax;
    uint8_t space, line_end; /* what is written for them */
    int indent;              /* a space also stands before the first word of a line */
    int in_line;
    size_t open; /* the length of the last word written, if the next one may join it */
} fv_joiner;

/* Writes the text's words after the `open` bytes that `output` starts with, and returns the new length of `output`.
 * The text ends between tokens. `output` has room for two bytes for each of its bytes, and two more. */
size_t fv_join_phrases(fv_joiner *joiner, const uint8_t *text, size_t length, uint8_t *output);

#endif
