/* A word's character n-grams, hashed into buckets as fastText does, and the means of their rows. */
#ifndef FV_NGRAMS_H
#define FV_NGRAMS_H

#include "common.h"

/* The n-grams of a longer word are those that lie within this many characters of its start. */
#define FV_MAX_SUBWORD_CHARACTERS 1000
#define FV_MAX_SUBWORD_BYTES (4 * (FV_MAX_SUBWORD_CHARACTERS + 2))

typedef struct {
    uint32_t min_n, max_n, buckets;
} fv_ngram_rule;

#define FV_FNV_OFFSET 2166136261u
#define FV_FNV_PRIME 16777619u

FV_INLINE int fv_continues_character(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* FNV-1a, except that fastText extends each byte's sign. */
FV_INLINE uint32_t fv_hash_byte(uint32_t hash, uint8_t byte) {
    return (hash ^ (byte < 0x80 ? byte : byte | 0xFFFFFF00u)) * FV_FNV_PRIME;
}

FV_INLINE uint32_t fv_hash_bytes(const uint8_t *bytes, size_t length) {
    uint32_t hash = FV_FNV_OFFSET;
    for (size_t k = 0; k < length; k++) hash = fv_hash_byte(hash, bytes[k]);
    return hash;
}

/* number % divisor without a division, by Lemire's method: the fraction of the quotient, times the divisor. */
FV_INLINE uint32_t fv_remainder(uint32_t number, uint32_t divisor, uint64_t inverse) {
    const uint64_t fraction = inverse * number;
    return (uint32_t)(((fraction >> 32) * divisor + ((fraction & UINT32_MAX) * divisor >> 32)) >> 32);
}

/* `word` is UTF-8, or any bytes, between < and >. Writes the bucket of each n-gram, unless `found` is NULL, and
 * returns their number. */
FV_INLINE size_t fv_ngram_buckets(const uint8_t *word, size_t length, fv_ngram_rule rule, uint32_t *found) {
    const uint64_t inverse = UINT64_MAX / rule.buckets + 1;
    size_t end = length <= FV_MAX_SUBWORD_CHARACTERS ? length : 0, count = 0;
    for (size_t characters = 0; end < FV_MIN(length, FV_MAX_SUBWORD_BYTES); end++) {
        if (!fv_continues_character(word[end]) && ++characters > FV_MAX_SUBWORD_CHARACTERS + 2) break;
    }
    for (size_t start = 0; start < end; start++) {
        if (fv_continues_character(word[start])) continue;
        uint32_t hash = FV_FNV_OFFSET;
        size_t stop = start;
        for (uint32_t n = 1; stop < end && n <= rule.max_n; n++) {
            do hash = fv_hash_byte(hash, word[stop++]);
            while (stop < end && fv_continues_character(word[stop]));
            const int is_bracket = n == 1 && (start == 0 || stop == length);
            if (n < rule.min_n || is_bracket) continue;
            if (found) found[count] = fv_remainder(hash, rule.buckets, inverse);
            count++;
        }
    }
    return count;
}

/* The sum of some rows of `dim` floats, times `scale`. The matrix may be unaligned, as that of a mapped file is. */
void fv_sum_rows(const uint8_t *matrix, size_t dim, const int64_t *rows, size_t count, float scale, float *sum);

#endif
