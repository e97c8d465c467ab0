/* A sentence's best parses as binarised trees, which share their common parts. */
#ifndef FV_CANDIDATES_H
#define FV_CANDIDATES_H

#include "common.h"

#define FV_NO_CHILD UINT32_MAX

/* A node over the words from `first` up to `stop`. A tag has no child, and a unary node only a left one. */
typedef struct {
    uint32_t left, right, category;
    uint16_t first, stop;
} fv_phrase;

/* Children come before their parents. `scores` are the trees' log-probabilities, less a constant, best first. */
typedef struct {
    fv_phrase *phrases;
    uint32_t *roots;
    float *scores;
    uint32_t phrase_count, count;
} fv_candidates;

/* How phrases turn into the brackets that are scored. */
typedef struct {
    const int64_t *label_starts; /* category c has labels[label_starts[c]] up to labels[label_starts[c + 1]] */
    const uint32_t *labels;
    const uint32_t *places; /* for each gap between words, the words before it that are not punctuation */
    const uint32_t *gold;   /* (first place, stop place, label) in rising order */
    uint32_t gold_count;
} fv_bracketing;

/* For each candidate, `counts` gets the number of its brackets, and of those that match one of the gold ones. */
fv_status fv_match_brackets(const fv_candidates *candidates, const fv_bracketing *bracketing, uint32_t *counts);

#endif
