/* A word's character n-grams, hashed into buckets as fastText does, and the means of their rows. */
#ifndef FV_NGRAMS_H
#define FV_NGRAMS_H

#include "common.h"

/* The n-grams of a longer word are those that lie within this many characters of its start. */
#define FV_MAX_SUBWORD_CHARACTERS 1000

typedef struct {
    uint32_t min_n, max_n, buckets;
} fv_ngram_rule;

/* `word` is UTF-8, or any bytes, between < and >. Writes the bucket of each n-gram, unless `found` is NULL, and
 * returns their number. */
size_t fv_ngram_buckets(const uint8_t *word, size_t length, fv_ngram_rule rule, uint32_t *found);

/* The sum of some rows of `dim` floats, times `scale`. The matrix may be unaligned, as that of a mapped file is. */
void fv_sum_rows(const uint8_t *matrix, size_t dim, const int64_t *rows, size_t count, float scale, float *sum);

#endif
