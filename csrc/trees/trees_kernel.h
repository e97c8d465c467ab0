/* A whole pass over a batch of trees: words, composer, head and update. */
#include "trees/recursive_kernel.h"
#include "trees/lstm_kernel.h"
#include "trees/conv_kernel.h"
#include "trees/head_kernel.h"

FV_INLINE size_t rows_with_words(const fv_tree_model *model, const fv_batch *batch) {
    return model->composer <= FV_BINARY_LSTM ? batch->levels[1] : batch->rows;
}

static void look_up_words(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                          const uint32_t *words) {
    const size_t width = FV_PADDED(model->word_dim), size = fv_memory_width(model);
    for (size_t row = 0; row < rows_with_words(model, batch); row++) {
        const size_t word = words[batch->nodes[row]];
        memcpy(work->words + row * width, model->embeddings + word * width, width * sizeof(float));
        if (model->composer != FV_MV_RNN) continue;
        float *matrix =
            memcpy(work->memories + row * size, model->values + model->matrices + word * size, size * sizeof(float));
        for (size_t d = 0; d < model->dim; d++) matrix[d * width + d] += 1;
    }
}

/* Only the roots get their mean. A node's memory holds the size of its subtree. */
static void mean_forward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim);
    float *sizes = work->memories;
    memcpy(work->states, work->words, batch->rows * width * sizeof(float));
    for (size_t row = 0; row < batch->rows; row++) sizes[row] = 1;
    for (size_t row = 0; row < batch->rows; row++) {
        const size_t parent = batch->parents[row];
        float *state = work->states + row * width;
        if (parent == FV_NO_NODE) {
            for (size_t d = 0; d < width; d++) state[d] /= sizes[row];
        } else {
            add_row(work->states + parent * width, state, width);
            sizes[parent] += sizes[row];
        }
    }
}

static void compose_forward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    if (model->composer <= FV_MV_RNN) recursive_forward(model, work, batch);
    else if (model->composer == FV_CONV) conv_forward(model, work, batch);
    else if (model->composer == FV_BINARY_LSTM) binary_lstm_forward(model, work, batch);
    else if (model->composer == FV_CHILD_SUM_LSTM) child_sum_forward(model, work, batch);
    else mean_forward(model, work, batch);
}

/* The mean has nothing to train, since its words are frozen. */
static void compose_backward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    if (model->composer <= FV_MV_RNN) recursive_backward(model, work, batch);
    else if (model->composer == FV_CONV) conv_backward(model, work, batch);
    else if (model->composer == FV_BINARY_LSTM) binary_lstm_backward(model, work, batch);
    else if (model->composer == FV_CHILD_SUM_LSTM) child_sum_backward(model, work, batch);
}

static void tree_predict(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                         const uint32_t *words) {
    look_up_words(model, work, batch, words);
    compose_forward(model, work, batch);
    head_predict(model, work, batch);
}

/* Gathers each row's error in its word's entry of a table. Each entry then moves once, and its gradient is cleared. */
static void train_table(const fv_tree_work *work, const fv_batch *batch, size_t count, const uint32_t *words,
                        const float *errors, size_t table, size_t size, const fv_adagrad *adagrad) {
    for (size_t row = 0; row < count; row++) {
        const size_t word = words[batch->nodes[row]];
        add_row(work->gradient + table + word * size, errors + row * size, size);
        work->moved[word] = 0;
    }
    for (size_t row = 0; adagrad && row < count; row++) {
        const size_t word = words[batch->nodes[row]], entry = table + word * size;
        if (work->moved[word]) continue;
        work->moved[word] = 1;
        adagrad_step(adagrad, work->gradient, entry, size, adagrad->l2);
        memset(work->gradient + entry, 0, size * sizeof(float));
    }
}

static double tree_train(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                         const fv_tree_data *data, const fv_adagrad *adagrad, uint64_t seed) {
    const size_t count = rows_with_words(model, batch), width = FV_PADDED(model->word_dim);
    look_up_words(model, work, batch, data->words);
    drop_out(work->words, work->words, count, width, work->input_dropout, ~seed);
    compose_forward(model, work, batch);
    const double loss = (model->compare.outputs ? pair_head_train : node_head_train)(model, work, batch, data, seed);
    compose_backward(model, work, batch);

    if (adagrad) adagrad_step(adagrad, work->gradient, 0, model->layers_size, adagrad->l2);
    const fv_adagrad *for_tables = adagrad ? adagrad + 1 : NULL;
    if (model->table != FV_NOWHERE) {
        drop_out(work->word_errors, work->word_errors, count, width, work->input_dropout, ~seed);
        train_table(work, batch, count, data->words, work->word_errors, model->table, width, for_tables);
    }
    if (model->composer == FV_MV_RNN) {
        const size_t size = fv_memory_width(model);
        for (size_t k = 0; k < batch->trees; k++) /* a one-word tree never uses its matrix */
            memset(work->memory_errors + batch->roots[k] * size, 0, size * sizeof(float));
        train_table(work, batch, count, data->words, work->memory_errors, model->matrices, size, for_tables);
    }
    return loss;
}
