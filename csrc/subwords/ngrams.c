#include "subwords/ngrams.h"

#define FNV_OFFSET 2166136261u
#define FNV_PRIME 16777619u

FV_INLINE int continues_character(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* FNV-1a, except that fastText extends each byte's sign. */
FV_INLINE uint32_t hash_byte(uint32_t hash, uint8_t byte) {
    return (hash ^ (byte < 0x80 ? byte : byte | 0xFFFFFF00u)) * FNV_PRIME;
}

size_t fv_ngram_buckets(const uint8_t *word, size_t length, fv_ngram_rule rule, uint32_t *found) {
    size_t end = 0, count = 0;
    for (size_t characters = 0; end < FV_MIN(length, 4 * (FV_MAX_SUBWORD_CHARACTERS + 2)); end++) {
        if (!continues_character(word[end]) && ++characters > FV_MAX_SUBWORD_CHARACTERS + 2) break;
    }
    for (size_t start = 0; start < end; start++) {
        if (continues_character(word[start])) continue;
        uint32_t hash = FNV_OFFSET;
        size_t stop = start;
        for (uint32_t n = 1; stop < end && n <= rule.max_n; n++) {
            do hash = hash_byte(hash, word[stop++]);
            while (stop < end && continues_character(word[stop]));
            const int is_bracket = n == 1 && (start == 0 || stop == length);
            if (n < rule.min_n || is_bracket) continue;
            if (found) found[count] = hash % rule.buckets;
            count++;
        }
    }
    return count;
}

void fv_sum_rows(const uint8_t *matrix, size_t dim, const int64_t *rows, size_t count, float scale, float *sum) {
    memset(sum, 0, dim * sizeof *sum);
    for (size_t k = 0; k < count; k++) {
        const uint8_t *row = matrix + (size_t)rows[k] * dim * sizeof(float);
        if (k + 2 < count) FV_PREFETCH(matrix + (size_t)rows[k + 2] * dim * sizeof(float));
        for (size_t d = 0; d < dim; d++) {
            float number;
            memcpy(&number, row + d * sizeof number, sizeof number);
            sum[d] += number;
        }
    }
    for (size_t d = 0; d < dim; d++) sum[d] *= scale;
}
