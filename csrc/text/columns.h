/* From the lines of a table to its columns, with no object for each field. */
#ifndef FV_COLUMNS_H
#define FV_COLUMNS_H

#include "text/encode.h"

/* Writes the fields column by column, each with a NUL after it, and sets ends[c] to where column c stops. `text` ends
 * in a line feed, and `columns` is as long. Returns 0 unless every line has `width` plain fields: not empty, with no
 * space at either end, and with no quotation mark or control character. */
int fv_split_columns(const uint8_t *text, size_t length, uint8_t separator, size_t width, uint8_t *columns,
                     int64_t *ends);

/* These take `count` fields with NULs between them, and return 0 if the text has another number. A whole number is its
 * own hash, so that a file agrees with a DataFrame of it. */
int fv_hash_fields(const uint8_t *text, size_t length, uint64_t *hashes, size_t count);

/* Also returns 0 unless every field is 1 to 18 digits, which cannot overflow. */
int fv_parse_integers(const uint8_t *text, size_t length, int64_t *values, size_t count);

#endif
