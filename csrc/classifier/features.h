/* From a line of text to weighted rows: its words, word n-grams and character n-grams. */
#ifndef FV_FEATURES_H
#define FV_FEATURES_H

#include "subwords/ngrams.h"
#include "text/table.h"

#define FV_NO_ROW UINT32_MAX
#define FV_BATCH_LINES 32

typedef struct {
    uint32_t row;
    float weight;
} fv_feature;

/* As in fastText, a word of the dictionary is its own row, a line feed is the word </s>, and the weights make a mean.
 *
 * With `tfidf` every word is hashed too, a row comes once, and its weight is sqrt(count) * idf. The character n-grams
 * are scaled to length 1, and so are the words with their n-grams. The dictionary then holds only the words that have a
 * pretrained vector. Each of n such words has the weight 1 / sqrt(n). While there are `vectors`, the first rows stand
 * for the dimensions of their weighted sum, and not for the words. */
typedef struct {
    const fv_table *dictionary; /* the words, and then any labels */
    uint32_t words;
    const uint8_t *label_prefix;
    size_t prefix_length;
    fv_ngram_rule ngrams;
    uint32_t word_ngrams;
    int tfidf, split_marks;
    uint32_t first_bucket;       /* Bucket b is row first_bucket + b, */
    const uint32_t *bucket_rows; /* or with these first_bucket + bucket_rows[b], unless that is FV_NO_ROW. */
    const float *idf;            /* for each row, or NULL for ones */
    const float *vectors;
    size_t vector_dim;
} fv_featurizer;

typedef struct {
    uint32_t *items;
    size_t count, capacity;
} fv_list;

/* A recent word. The rows of its character n-grams are `count` of the batch's `remembered`, from `start`. */
typedef struct {
    uint64_t head, tail; /* its bytes */
    uint32_t id, hash, start;
    uint16_t size, count;
} fv_recent_word;

/* Line k has features[starts[k], starts[k + 1]). All zeros is an empty batch. It serves only one featurizer. */
typedef struct {
    fv_feature *features;
    size_t capacity, lines, starts[FV_BATCH_LINES + 1];
    fv_list rows, hashes, known, slots, remembered;
    fv_recent_word *recent; /* Hashing a word's n-grams and finding their rows would take most of the time. */
} fv_feature_batch;

void fv_feature_batch_free(fv_feature_batch *batch);

/* Fills the batch with some first lines, at least one. Line k is text[spans[2k], spans[2k + 1]). */
fv_status fv_featurize(const fv_featurizer *rule, const uint8_t *text, const int64_t *spans, size_t lines,
                       fv_feature_batch *batch);

/* Moves the tokens that start with the prefix to `labels`, and the others to `words`. Both keep the line feeds, and
 * need room for length + 1 bytes. `sizes` gets their bytes. */
void fv_split_labels(const uint8_t *text, size_t length, const uint8_t *prefix, size_t prefix_length, uint8_t *words,
                     uint8_t *labels, size_t sizes[2]);

#endif
