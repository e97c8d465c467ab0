/* What the encoders and the output layers of lm.h share. */

#define IDLE 0 /* the position of a row that has no word to predict */

/* Row step * streams + k belongs to stream k. Every matrix has padded rows, and one for its errors. */
typedef struct {
    const fv_lm *model;
    const fv_lm_text *text;
    const fv_lm_targets *targets;
    size_t rows, width;
    uint32_t at[FV_LM_BATCH];
    uint32_t *slots; /* the ids of each row's context */
    float *inputs[2], *input_errors[2], *codes[2], *errors[2];
    float *carried;                                       /* each stream's last recurrent state */
    float *centres, *centre_errors, *terms[2], *term_errors[2]; /* for the true words, and then the drawn ones */
    float *class_scores, *word_scores;
} lm_batch;

static void lm_lay_out(lm_batch *batch, float *scratch) {
    const fv_lm *model = batch->model;
    const size_t width = batch->width = FV_PADDED(model->code);
#define TAKE(matrix, size) batch->matrix = scratch, scratch += FV_LM_BATCH * (size)
#define TAKE_BOTH(matrix, errors, size) TAKE(matrix, size), TAKE(errors, size)
    for (uint32_t k = 0; k < model->codes; k++) {
        TAKE_BOTH(inputs[k], input_errors[k], fv_lm_inputs(model));
        TAKE_BOTH(codes[k], errors[k], width);
        TAKE_BOTH(terms[k], term_errors[k], 2 * width);
    }
    TAKE_BOTH(centres, centre_errors, 2 * FV_PADDED(model->dim));
    TAKE(carried, width);
    TAKE(class_scores, FV_PADDED(model->classify.outputs));
#undef TAKE_BOTH
#undef TAKE
    batch->slots = (uint32_t *)scratch;
    batch->word_scores = scratch + FV_LM_BATCH * 2 * FV_MAX_CONTEXT;
}

FV_INLINE const float *embedding_of(const fv_lm *model, uint32_t id) {
    return model->values + model->embeddings + id * FV_PADDED(model->dim);
}

FV_INLINE float *embedding_gradient(const lm_batch *batch, uint32_t id) {
    const size_t width = FV_PADDED(batch->model->dim);
    return gradient_block(batch->targets->gradient, batch->model->embeddings + id * width, width);
}

/* Without touching the padding. */
FV_INLINE void add_floats(float *restrict sum, const float *restrict row, size_t count) {
    for (size_t d = 0; d < count; d++) sum[d] += row[d];
}
