/* Reading the rows of vector files. */
#ifndef FV_ROWS_H
#define FV_ROWS_H

#include "common.h"

typedef struct {
    size_t at;    /* the next byte */
    size_t rows;  /* read so far */
    size_t lines; /* passed so far, blank ones too */
    size_t *keys; /* for each row, where its key starts and stops */
    float *numbers;
} fv_row_reader;

/* Reads lines of a key and `dim` plain decimal numbers, up to `most` rows in all. It stops before any other line,
 * which is the caller's to read or to explain. The text ends in a line feed. */
void fv_read_text_rows(fv_row_reader *reader, const uint8_t *text, size_t length, size_t dim, size_t most);

/* Reads whole rows of a key, a space and `dim` floats. A line feed may stand before a key. */
void fv_read_binary_rows(fv_row_reader *reader, const uint8_t *bytes, size_t length, size_t dim, size_t most);

#endif
