/* The encoders of lm.h, forward and backward. */

/* The words before a position, the nearest first, and then those after it. Past the line they are FV_BOUNDARY. */
static void find_slots(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const uint32_t *ids = batch->text->ids;
    uint32_t *slot = batch->slots;
    for (size_t row = 0; row < batch->rows; row++) {
        const uint32_t at = batch->at[row];
        for (uint32_t k = 0, place = at - (at != IDLE); k < model->before; k++, place -= ids[place] != FV_BOUNDARY)
            *slot++ = ids[place];
        for (uint32_t k = 0, place = at; k < model->after; k++) *slot++ = ids[place += ids[place] != FV_BOUNDARY];
        prefetch_floats(embedding_of(model, slot[-(ptrdiff_t)(model->after ? 1 : model->before)]), model->dim);
    }
}

static void window_forward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t slots = model->before + model->after, stride = FV_PADDED(model->encode[0].inputs);
    for (size_t k = 0; k < batch->rows * slots; k++) {
        float *const place = batch->inputs[0] + k / slots * stride + k % slots * model->dim;
        memcpy(place, embedding_of(model, batch->slots[k]), model->dim * sizeof *place);
    }
    affine_forward(model->encode, model->values, batch->inputs[0], batch->codes[0], batch->rows);
    if (model->output != FV_RANKING) tanh_rows(batch->codes[0], batch->codes[0], batch->rows * batch->width);
}

static void window_backward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t slots = model->before + model->after, stride = FV_PADDED(model->encode[0].inputs);
    float *const errors = batch->errors[0];
    if (model->output != FV_RANKING) tanh_rows_backward(errors, errors, batch->codes[0], batch->rows * batch->width);
    add_affine_backward(model->encode, model->values, batch->targets->gradient, batch->inputs[0], errors,
                        batch->input_errors[0], batch->rows);
    for (size_t k = 0; k < batch->rows * slots; k++) {
        const float *error = batch->input_errors[0] + k / slots * stride + k % slots * model->dim;
        add_floats(embedding_gradient(batch, batch->slots[k]), error, model->dim);
    }
}

static void diagonal_forward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t width = FV_PADDED(model->dim);
    for (size_t row = 0; row < batch->rows; row++) {
        const uint32_t *slots = batch->slots + row * model->before;
        for (size_t d = 0; d < width; d += VF_LANES) {
            const float *weights = model->values + model->distances + d;
            vf sum = vf_set(0);
            for (size_t k = 0; k < model->before; k++)
                sum = vf_fma(vf_load(weights + k * width), vf_load(embedding_of(model, slots[k]) + d), sum);
            vf_store(batch->codes[0] + row * batch->width + d, sum);
        }
    }
}

static void diagonal_backward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t width = FV_PADDED(model->dim);
    float *const distances = gradient_block(batch->targets->gradient, model->distances, model->before * width);
    for (size_t row = 0; row < batch->rows; row++) {
        const float *errors = batch->errors[0] + row * batch->width;
        for (size_t k = 0; k < model->before; k++) {
            const uint32_t id = batch->slots[row * model->before + k];
            const float *embedding = embedding_of(model, id), *weights = model->values + model->distances + k * width;
            float *const word = embedding_gradient(batch, id), *const distance = distances + k * width;
            for (size_t d = 0; d < width; d += VF_LANES) {
                vf_store(word + d, vf_fma(vf_load(errors + d), vf_load(weights + d), vf_load(word + d)));
                vf_store(distance + d, vf_fma(vf_load(errors + d), vf_load(embedding + d), vf_load(distance + d)));
            }
        }
    }
}

/* A row's input is the state before it, whose closing 1 carries the bias. */
static void recurrent_forward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t streams = batch->text->streams, width = batch->width, size = streams * width;
    for (size_t first = 0; first < batch->rows; first += streams) {
        float *const before = batch->inputs[0] + first * width, *const states = batch->codes[0] + first * width;
        memcpy(before, first ? states - size : batch->carried, size * sizeof *before);
        for (size_t k = 0; k < streams; k++) {
            if (batch->slots[first + k] == FV_BOUNDARY) memset(before + k * width, 0, width * sizeof *before);
            before[k * width + model->dim] = 1;
        }
        affine_forward(model->encode, model->values, before, states, streams);
        for (size_t k = 0; k < streams; k++)
            add_row(states + k * width, embedding_of(model, batch->slots[first + k]), FV_PADDED(model->dim));
        tanh_rows(states, states, size);
    }
    memcpy(batch->carried, batch->codes[0] + batch->rows * width - size, size * sizeof(float));
}

static void recurrent_backward_in_time(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const size_t streams = batch->text->streams, width = batch->width, size = streams * width;
    for (size_t first = batch->rows; first;) {
        first -= streams;
        float *const errors = batch->errors[0] + first * width;
        tanh_rows_backward(errors, errors, batch->codes[0] + first * width, size);
        if (first) affine_input_errors(model->encode, model->values, errors, batch->input_errors[0], streams);
        for (size_t k = 0; k < streams; k++) {
            add_row(embedding_gradient(batch, batch->slots[first + k]), errors + k * width, FV_PADDED(model->dim));
            if (first && batch->slots[first + k] != FV_BOUNDARY)
                add_floats(errors - size + k * width, batch->input_errors[0] + k * width, model->dim);
        }
    }
    add_affine_backward(model->encode, model->values, batch->targets->gradient, batch->inputs[0], batch->errors[0],
                        NULL, batch->rows);
}

/* The rows from `first` up to `stop` are neighbours in one line, whose words are ids[low] up to ids[high]. */
typedef struct {
    size_t first, stop, low, high;
    float weight;
} document;

/* Returns 0 if no row after the last document has a word. */
static int next_document(const lm_batch *batch, document *own) {
    const uint32_t *ids = batch->text->ids, *at = batch->at;
    for (own->first = own->stop; own->first < batch->rows && at[own->first] == IDLE;) own->first++;
    if (own->first == batch->rows) return 0;
    for (own->stop = own->first + 1; own->stop < batch->rows && at[own->stop] == at[own->stop - 1] + 1;) own->stop++;
    own->low = at[own->first], own->high = at[own->stop - 1] + 1, own->weight = 0;
    for (int k = 0; k < FV_DOCUMENT_REACH; k++)
        own->low -= ids[own->low - 1] != FV_BOUNDARY, own->high += ids[own->high] != FV_BOUNDARY;
    for (size_t place = own->low; place < own->high; place++) own->weight += batch->model->idf[ids[place]];
    return 1;
}

/* One over the weight of the line's other words. */
FV_INLINE float document_scale(const document *own, float idf) {
    return own->high - own->low > 1 ? 1 / FV_MAX(own->weight - idf, 1e-3f) : 0;
}

static void document_forward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const uint32_t *ids = batch->text->ids;
    const size_t width = FV_PADDED(model->dim);
    memset(batch->inputs[1], 0, batch->rows * width * sizeof(float));
    for (document own = {0}; next_document(batch, &own);) {
        float sum[FV_MAX_WIDTH];
        memset(sum, 0, width * sizeof *sum);
        for (size_t place = own.low; place < own.high; place++)
            add_scaled_row(sum, embedding_of(model, ids[place]), model->idf[ids[place]], width);
        for (size_t row = own.first; row < own.stop; row++) {
            const uint32_t id = ids[batch->at[row]];
            const float scale = document_scale(&own, model->idf[id]);
            add_scaled_row(batch->inputs[1] + row * width, sum, scale, width);
            add_scaled_row(batch->inputs[1] + row * width, embedding_of(model, id), -scale * model->idf[id], width);
        }
    }
    affine_forward(model->encode + 1, model->values, batch->inputs[1], batch->codes[1], batch->rows);
}

static void document_backward(const lm_batch *batch) {
    const fv_lm *model = batch->model;
    const uint32_t *ids = batch->text->ids;
    const size_t width = FV_PADDED(model->dim);
    add_affine_backward(model->encode + 1, model->values, batch->targets->gradient, batch->inputs[1], batch->errors[1],
                        batch->input_errors[1], batch->rows);
    for (document own = {0}; next_document(batch, &own);) {
        float sum[FV_MAX_WIDTH];
        memset(sum, 0, width * sizeof *sum);
        for (size_t row = own.first; row < own.stop; row++) {
            const uint32_t id = ids[batch->at[row]];
            const float scale = document_scale(&own, model->idf[id]), *errors = batch->input_errors[1] + row * width;
            add_scaled_row(sum, errors, scale, width);
            add_scaled_row(embedding_gradient(batch, id), errors, -scale * model->idf[id], width);
        }
        for (size_t place = own.low; place < own.high; place++)
            add_scaled_row(embedding_gradient(batch, ids[place]), sum, model->idf[ids[place]], width);
    }
}
