/* Skip-gram and CBOW with negative sampling, hierarchical softmax or both. */
#ifndef FV_WORD2VEC_H
#define FV_WORD2VEC_H

#include "word2vec/alias.h"
#include "word2vec/huffman.h"

/* A row's own learning rate is the span's rate / sqrt(start + per_epoch * epochs). That is AdaGrad with the sum of
 * squares that the row's count predicts, so no thread writes a counter. Whenever its word is the centre, the row also
 * shrinks by the share rate * weight_decay. */
typedef struct {
    float start, per_epoch, weight_decay;
} fv_row_rate;

/* One thread's view of a weight matrix.
 *
 * All threads read and write `shared` without locks (Hogwild). That race is deliberate, and the only one: a lost
 * update is a little noise. But the first rows belong to frequent words, and their cache lines would bounce between
 * cores. So a thread trains its own copy of the first `hot` rows, and adds its change to the shared row after every
 * `interval` uses. */
typedef struct {
    float *shared;
    float *local;       /* hot rows: the copy that is trained */
    float *base;        /* hot rows: the copy as it was at its last merge */
    int32_t *uses_left; /* hot + 1 counters, zero at first; the last absorbs the uses of all other rows */
    uint32_t *waiting;  /* one more than the row whose merge is next, or 0 */
    size_t stride;
    uint32_t hot;
    int32_t interval;
    float damping; /* 0 to 1: how much of a change is dropped if other threads have already made it */
    const fv_row_rate *rates; /* for each row, or NULL if all have the span's rate */
} fv_replica;

typedef struct {
    uint32_t words, dim, window, negative;
    int cbow;
    const uint32_t *keep; /* subsampling keeps a word with probability (keep + 1) / 2^32 */
    const fv_alias *noise;
    const uint64_t *path_starts, *path_codes; /* NULL without hierarchical softmax */
    const uint32_t *path_nodes;
    fv_replica inputs, outputs, nodes;
    int fixed_window;         /* every position uses the whole window */
    uint32_t shared_contexts; /* in skip-gram, the most contexts that one set of negatives serves; 0 is all */
    uint32_t negative_uses;   /* the positions that one draw serves; 0 means 1 */
    const uint8_t *frozen;    /* NULL, or for each word whether its input row must stay as it is */
    /* Noise-contrastive estimation. The last number of each input row is held at 1, so that of an output row is its
     * word's bias less log(negative x its chance as noise). */
    int contrastive;
} fv_word2vec;

/* A window looks at most this many times its size past the ends of a span for words that subsampling keeps. */
#define FV_WORD2VEC_REACH 32

/* A piece of work: centres come from ids[start, stop), and their contexts from all of ids[0, length). */
typedef struct {
    const uint32_t *ids;
    size_t length, start, stop;
    uint64_t seed;               /* one per epoch */
    float first_rate, last_rate; /* the rate moves linearly between them */
    float epochs;                /* those done by the end of the span, for fv_row_rate */
} fv_span;

typedef struct {
    double loss;
    uint64_t predictions;
} fv_loss_stats;

/* Input rows. The change of each, times its scale, goes to its update row, which is its own unless it is frozen. */
typedef struct {
    float *const *rows, *const *update_rows;
    const float *scales;
    size_t count;
} fv_word2vec_inputs;

/* Output rows and what each should answer: bit k of `labels` is the label of rows[k], and 0 from k = 64 on. */
typedef struct {
    float **rows;
    size_t count;
    uint64_t labels;
    float **upcoming; /* `count` rows of a later position, to prefetch in the shadow of the arithmetic */
    uint32_t *ids;    /* of the rows */
    float *scales;    /* of their changes */
} fv_word2vec_targets;

typedef fv_status fv_word2vec_train_fn(const fv_word2vec *model, const fv_span *span, fv_loss_stats *stats);

/* The update at one position, as training applies it. `scratch` holds two rows. Returns the loss. */
typedef double fv_word2vec_step_fn(int cbow, const fv_word2vec_inputs *contexts, const fv_word2vec_targets *targets,
                                   size_t dim, float rate, float *scratch);

/* Hands all pending changes to the shared matrix. */
typedef void fv_replica_flush_fn(const fv_replica *replica);

#endif
