/* From text to ids: the one splitter, and the renumbering of its output. */
#ifndef FV_ENCODE_H
#define FV_ENCODE_H

#include "text/table.h"

#define FV_MAX_TOKEN_BYTES (1 << 20)

/* In a renumbering, the target of a token that is left out. */
#define FV_DROP (FV_LINE_END - 1)

/* Bit b of a mask stands for the byte b; only bytes up to the space can separate. */
typedef struct {
    uint64_t separators;
    uint64_t line_ends; /* the separators that also end a line */
} fv_syntax;

/* Splits the text, counts its tokens in `table` and writes their ids, with FV_LINE_END for each line end.
 * `ids` has room for `length` of them. FV_TOO_LARGE means a token over FV_MAX_TOKEN_BYTES. */
fv_status fv_split(const uint8_t *text, size_t length, fv_syntax syntax, fv_table *table, uint32_t *ids, size_t *count);

/* Replaces each id by targets[id] in place, and returns the new count. Ids outside `targets` are line ends.
 * Tokens sent to FV_DROP and empty lines leave no trace; `previous` is the id that stands before this run. */
size_t fv_renumber(uint32_t *ids, size_t count, const uint32_t *targets, size_t target_count, uint32_t previous);

#endif
