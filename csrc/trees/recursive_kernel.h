/* The RNN, the RNTN and MV-RNN of trees.h. */

FV_INLINE void join_children(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch, size_t row) {
    const size_t dim = model->dim, width = FV_PADDED(dim);
    float *z = work->joined + row * FV_PADDED(2 * dim);
    memcpy(z, work->states + batch->lefts[row] * width, dim * sizeof *z);
    memcpy(z + dim, work->states + batch->rights[row] * width, dim * sizeof *z);
}

FV_INLINE void split_errors(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch, size_t row) {
    const size_t dim = model->dim, width = FV_PADDED(dim);
    const float *dz = work->joined_errors + row * FV_PADDED(2 * dim);
    float *left = work->errors + batch->lefts[row] * width, *right = work->errors + batch->rights[row] * width;
    for (size_t d = 0; d < dim; d++) left[d] += dz[d];
    for (size_t d = 0; d < dim; d++) right[d] += dz[dim + d];
}

/* MV-RNN: each child's state goes through its sibling's matrix, and the two matrices are mixed. */
static void join_with_matrices(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                               size_t row) {
    const size_t dim = model->dim, width = FV_PADDED(dim), size = dim * width;
    const size_t children[] = {batch->lefts[row], batch->rights[row]};
    for (size_t side = 0; side < 2; side++) {
        const float *own = work->memories + children[side] * size, *other = work->memories + children[!side] * size;
        matrix_dots(work->joined + row * FV_PADDED(2 * dim) + side * dim, 0, work->states + children[side] * width, 1,
                    other, dim, width);
        const strided mixer = {model->values + model->mixers + side * size, width, 1};
        product_of(work->memories + row * size, mixer, own, dim, dim, width, (int)side);
    }
}

static void split_with_matrices(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch,
                                size_t row) {
    const size_t dim = model->dim, width = FV_PADDED(dim), size = dim * width;
    const size_t children[] = {batch->lefts[row], batch->rights[row]};
    const float *dz = work->joined_errors + row * FV_PADDED(2 * dim), *mixed_error = work->memory_errors + row * size;
    float *dots = work->memory_errors + (batch->rows - 1) * size; /* a root has no such error, so its room is free */
    for (size_t side = 0; side < 2; side++) {
        const size_t own = children[side], other = children[!side], mixer = model->mixers + side * size;
        float *own_error = work->memory_errors + own * size;
        add_product(work->errors + own * width, (strided){dz + side * dim, 0, 1}, work->memories + other * size, 1, dim,
                    width);
        matrix_product(own_error, (strided){dz + !side * dim, 1, 0}, work->states + other * width, dim, 1, width);
        if (batch->parents[row] == FV_NO_NODE) continue;
        add_product(own_error, (strided){model->values + mixer, 1, width}, mixed_error, dim, dim, width);
        matrix_dots(dots, width, mixed_error, dim, work->memories + own * size, dim, width);
        add_row(work->gradient + mixer, dots, size);
    }
}

/* Fills work->features from the joined children of `count` rows. */
static void compose_features(const fv_tree_model *model, const fv_tree_work *work, size_t first, size_t count) {
    const size_t size = 2 * model->dim, used = fv_compose_features(model), products = used - size - 1;
    for (size_t k = 0; k < count; k++) {
        const float *z = work->joined + (first + k) * FV_PADDED(size);
        float *features = work->features + k * FV_PADDED(used);
        if (products) pair_products(features, z, size);
        for (size_t d = 0; d < size; d += VF_LANES) vf_store(features + products + d, vf_load(z + d));
        for (size_t d = used; d < FV_PADDED(used); d += VF_LANES) vf_store(features + d, vf_set(0));
        features[used - 1] = 1;
    }
}

static void recursive_forward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim), feature_width = FV_PADDED(fv_compose_features(model));
    tanh_rows(work->states, work->words, batch->levels[1] * width);
    for (size_t height = 1; height < batch->level_count; height++) {
        for (size_t first = batch->levels[height], count; first < batch->levels[height + 1]; first += count) {
            count = FV_MIN(batch->levels[height + 1] - first, FV_TENSOR_ROWS);
            for (size_t row = first; row < first + count; row++) {
                if (model->composer == FV_MV_RNN) join_with_matrices(model, work, batch, row);
                else join_children(model, work, batch, row);
            }
            compose_features(model, work, first, count);
            float *states = work->states + first * width;
            matrix_dots(states, width, work->features, count, model->values + model->compose, model->dim,
                        feature_width);
            tanh_rows(states, states, count * width);
        }
    }
}

static void recursive_backward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t dim = model->dim, width = FV_PADDED(dim), used = fv_compose_features(model);
    const size_t products = used - 2 * dim - 1, feature_width = FV_PADDED(used), leaves = batch->levels[1];
    if (model->composer == FV_MV_RNN) memset(work->gradient + model->mixers, 0, 2 * dim * width * sizeof(float));
    for (size_t height = batch->level_count - 1; height > 0; height--) {
        for (size_t first = batch->levels[height], count; first < batch->levels[height + 1]; first += count) {
            count = FV_MIN(batch->levels[height + 1] - first, FV_TENSOR_ROWS);
            float *errors = work->errors + first * width;
            tanh_rows_backward(errors, errors, work->states + first * width, count * width);
            matrix_product(work->features, (strided){errors, width, 1}, model->values + model->compose, count, dim,
                           feature_width);
            for (size_t row = first; row < first + count; row++) {
                const float *feature_errors = work->features + (row - first) * feature_width;
                float *dz = work->joined_errors + row * FV_PADDED(2 * dim);
                for (size_t d = 0; d < 2 * dim; d += VF_LANES) vf_store(dz + d, vf_load(feature_errors + products + d));
                if (products)
                    pair_products_backward(dz, feature_errors, work->joined + row * FV_PADDED(2 * dim), 2 * dim);
                if (model->composer == FV_MV_RNN) split_with_matrices(model, work, batch, row);
                else split_errors(model, work, batch, row);
            }
        }
    }
    tanh_rows_backward(work->word_errors, work->errors, work->states, leaves * width);

    /* The features are made again: keeping those of a whole batch would overflow the cache. */
    memset(work->gradient + model->compose, 0, dim * feature_width * sizeof(float));
    for (size_t first = leaves, count; first < batch->rows; first += count) {
        compose_features(model, work, first, count = FV_MIN(batch->rows - first, FV_TENSOR_ROWS));
        add_product(work->gradient + model->compose, (strided){work->errors + first * width, 1, width}, work->features,
                    dim, count, feature_width);
    }
}
