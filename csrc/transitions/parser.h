/* Parsing a sentence, and walking through one to collect training examples. */
#ifndef FV_PARSER_H
#define FV_PARSER_H

#include "transitions/state_features.h"

#define FV_MAX_BEAM 64

/* Writes each word's head and label. A beam of 1 is greedy. */
fv_status fv_parse(const fv_template *template, const fv_scorer *scorer, fv_sequence sentence, uint32_t beam,
                   uint32_t *heads, uint32_t *labels);

/* Writes the features and marks of the 2n states on a path through a sentence with this projective gold tree.
 * Without a scorer the path is the gold one. With one, and arc-hybrid, each move is drawn from the scorer's
 * softmax at `temperature`, so that the model also learns to go on well after its own mistakes. */
fv_status fv_collect_examples(const fv_template *template, const fv_scorer *scorer, float temperature,
                              fv_random *random, fv_sequence sentence, const uint32_t *heads, const uint32_t *labels,
                              uint32_t *features, uint8_t *marks);

#endif
