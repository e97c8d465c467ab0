/* The walk over a text, which joins an encoder of lm.h to an output layer. */
#include "lm/batch_kernel.h"

#include "lm/encoder_kernel.h"
#include "lm/output_kernel.h"

/* Returns 0 once every stream has ended. */
static int next_positions(lm_batch *batch, size_t done) {
    const fv_lm_text *text = batch->text;
    size_t steps = 0;
    for (size_t k = 0; k < text->streams; k++) steps = FV_MAX(steps, text->bounds[k + 1] - text->bounds[k]);
    if (steps <= done) return 0;
    batch->rows = FV_MIN(steps - done, FV_LM_BATCH / text->streams) * text->streams;
    for (size_t row = 0; row < batch->rows; row++) {
        const uint32_t *bounds = text->bounds + row % text->streams;
        const size_t at = bounds[0] + done + row / text->streams;
        const int idle = at >= bounds[1] || (batch->model->output == FV_RANKING && text->ids[at] == FV_BOUNDARY);
        batch->at[row] = idle ? IDLE : (uint32_t)at;
    }
    return 1;
}

FV_INLINE void set_last_column(const lm_batch *batch, float *matrix, float value) {
    for (size_t row = 0; row < batch->rows; row++) matrix[row * batch->width + batch->model->code - 1] = value;
}

static double lm_run(const fv_lm *model, const fv_lm_text *text, const fv_lm_targets *targets,
                     float *scratch) {
    lm_batch batch = {.model = model, .text = text, .targets = targets};
    lm_lay_out(&batch, memset(scratch, 0, fv_lm_room(model, 0) * sizeof *scratch));
    double loss = 0;
    for (size_t done = 0; next_positions(&batch, done); done += batch.rows / text->streams) {
        find_slots(&batch);
        if (model->encoder == FV_WINDOW) window_forward(&batch);
        else if (model->encoder == FV_DIAGONAL) diagonal_forward(&batch);
        else recurrent_forward(&batch);
        if (model->codes > 1) document_forward(&batch);

        if (model->output == FV_RANKING) {
            loss += ranking_output(&batch, fv_random_at(targets->seed, done));
        } else {
            set_last_column(&batch, batch.codes[0], 1);
            loss += model->output == FV_CLASSES ? classes_output(&batch) : tree_output(&batch);
            set_last_column(&batch, batch.errors[0], 0);
        }
        for (size_t row = 0; text->codes && row < batch.rows; row++)
            memcpy(text->codes + batch.at[row] * (size_t)model->code, batch.codes[0] + row * batch.width,
                   model->code * sizeof(float));
        if (!targets) continue;

        if (model->encoder == FV_WINDOW) window_backward(&batch);
        else if (model->encoder == FV_DIAGONAL) diagonal_backward(&batch);
        else recurrent_backward_in_time(&batch);
        if (model->codes > 1) document_backward(&batch);
        sparse_adagrad_step(targets->gradient, targets->adagrad);
    }
    return loss;
}
