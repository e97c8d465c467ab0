/* The passes of the network in ntn.h. */

FV_INLINE const float *entity_mask(const fv_ntn_targets *targets, size_t side) {
    return dropout_mask(targets->dropout, targets->seed, side);
}

static void join_entities(const fv_ntn *model, const fv_entities *entities, const uint32_t *triple,
                          const fv_ntn_targets *targets, float *z) {
    const size_t width = FV_PADDED(model->dim);
    for (size_t side = 0; side < 2; side++) {
        const int64_t *starts = entities->starts + triple[2 * side];
        float mean[FV_MAX_WIDTH];
        memset(mean, 0, width * sizeof *mean);
        for (int64_t k = starts[0]; k < starts[1]; k++)
            add_scaled_row(mean, model->values + model->words + entities->words[k] * width,
                           1 / (float)(starts[1] - starts[0]), width);
        if (targets) multiply_rows(mean, mean, entity_mask(targets, side), width);
        memcpy(z + side * model->dim, mean, model->dim * sizeof *z);
    }
}

static void split_to_words(const fv_ntn *model, const fv_entities *entities, const uint32_t *triple,
                           const fv_ntn_targets *targets, const float *dz) {
    const size_t width = FV_PADDED(model->dim);
    for (size_t side = 0; side < 2; side++) {
        const int64_t *starts = entities->starts + triple[2 * side];
        const float *mask = entity_mask(targets, side), share = 1 / (float)(starts[1] - starts[0]);
        for (int64_t k = starts[0]; k < starts[1]; k++) {
            float *restrict const word =
                gradient_block(targets->gradient, model->words + entities->words[k] * width, width);
            for (size_t d = 0; d < model->dim; d++) word[d] += share * mask[d] * dz[side * model->dim + d];
        }
    }
}

static double ntn_run(const fv_ntn *model, const fv_entities *entities, const uint32_t *triples, size_t count,
                      const fv_ntn_targets *targets, float *scratch, float *scores) {
    const size_t size = 2 * model->dim, slices = model->slices, stride = FV_PADDED(fv_tensor_features(size));
    const size_t tensor = model->tensors + triples[1] * slices * stride,
                 mixer = model->mixers + triples[1] * FV_MAX_SLICES;
    float *const features = scratch, *const joined = scratch + (FV_TRIPLES_TOGETHER + 1) * stride;
    float hidden[FV_TRIPLES_TOGETHER][FV_MAX_SLICES] = {{0}};
    for (size_t k = 0; k < count; k++) {
        join_entities(model, entities, triples + 3 * k, targets, joined + k * FV_PADDED(size));
        tensor_features(features + k * stride, joined + k * FV_PADDED(size), size);
    }
    matrix_dots(*hidden, FV_MAX_SLICES, features, count, model->values + tensor, slices, stride);
    for (size_t k = 0; k < count; k++) {
        tanh_rows(hidden[k], hidden[k], FV_MAX_SLICES);
        scores[k] = dot_rows(hidden[k], model->values + mixer, FV_MAX_SLICES);
    }
    if (!targets) return 0;

    double loss = 0;
    float beaten = 0;
    for (size_t k = count; k--;) {
        const float share = 1 / (float)(count - 1), excess = 1 - scores[0] + scores[k], slope = k ? share : -beaten;
        if (k ? excess <= 0 : !beaten) continue;
        if (k) loss += share * excess, beaten += share;
        float errors[FV_MAX_SLICES] = {0}, *const own = features + k * stride,
              *const dz = joined + FV_TRIPLES_TOGETHER * FV_PADDED(size);
        add_scaled_row(gradient_block(targets->gradient, mixer, FV_MAX_SLICES), hidden[k], slope, FV_MAX_SLICES);
        add_scaled_row(errors, model->values + mixer, slope, FV_MAX_SLICES);
        tanh_rows_backward(errors, errors, hidden[k], FV_MAX_SLICES);
        add_product(gradient_block(targets->gradient, tensor, slices * stride), (strided){errors, 1, 0}, own, slices, 1,
                    stride);
        matrix_product(own, (strided){errors, 0, 1}, model->values + tensor, 1, slices, stride);
        memcpy(dz, own + fv_pair_products(size), size * sizeof *dz);
        pair_products_backward(dz, own, joined + k * FV_PADDED(size), size);
        split_to_words(model, entities, triples + 3 * k, targets, dz);
    }
    return loss;
}
