/* The syntactically untied recursive network, which scores a sentence's candidate parses.
 *
 * A word's x is the sum of its attributes' embeddings and of its projected pretrained vector, and its phrase's vector
 * is tanh of the start of x. Two children of the categories B and C make p = tanh(W_BC [b; c; 1]), and a lone child
 * makes tanh(W_B [b; 1]). A phrase of category A scores (v_BC + v_A) . p, and a tag nothing.
 *
 * With hidden units, phrases also see their surroundings. The x of the words around a gap go through a rectified layer,
 * and then a plain one, which gives a term for each of the gap's three roles: at a phrase's start, between its
 * children, and at its end. h is the rectified sum of a phrase's terms and of a row for its length, and adds (u_BC +
 * u_A) . h.
 *
 * A tree scores the sum over its phrases, plus a multiple of its log-probability. */
#ifndef FV_RERANKER_H
#define FV_RERANKER_H

#include "adagrad/adagrad.h"
#include "chart/candidates.h"

#define FV_GAP_REACH 2 /* words on each side */
#define FV_GAP_ROLES 3
#define FV_LENGTH_ROWS 40

/* Those of type size_t are offsets. A pair of categories has a block of W's 2 dim + 1 rows and v, and a row of u. */
typedef struct {
    const float *values;
    uint32_t dim, word_dim, hidden, attributes, categories;
    const uint32_t *pairs; /* categories x (categories + 1), with the last column for a lone child */
    size_t embeddings, compose, category_v, pair_u, category_u, lengths;
    fv_affine project, window, roles; /* the first has no inputs if there are no pretrained vectors */
    float grammar_weight;
} fv_reranker;

/* The words have FV_GAP_REACH more rows on each side. */
typedef struct {
    const uint32_t *ids;
    const float *pretrained;
    uint32_t words;
    fv_candidates candidates;
} fv_reranker_input;

typedef struct {
    const float *costs; /* of each candidate. The one with the least is the target */
    fv_dropout dropout, input_dropout;
    uint64_t seed;
    fv_gradient *gradient;
} fv_reranker_targets;

/* The floats of scratch space that a sentence needs. It starts with each phrase's vector, in padded rows. */
FV_INLINE size_t fv_reranker_room(const fv_reranker *model, const fv_reranker_input *input) {
    const size_t rows = input->words + 2 * FV_GAP_REACH, phrases = FV_PADDED(input->candidates.phrase_count);
    const size_t gap = model->hidden ? model->window.inputs + model->window.outputs + model->roles.outputs : 0;
    return 2 * (phrases * (FV_PADDED(model->dim) + 2) + rows * (model->word_dim + gap));
}

/* Sets each candidate's score. With targets, it also adds the gradient of the max-margin loss, and returns that. */
typedef double fv_reranker_run_fn(const fv_reranker *model, const fv_reranker_input *input,
                                  const fv_reranker_targets *targets, float *scratch, float *scores);

#endif
