/* The passes of the network in ntn.h.
 *
 * Training scores every fact against every candidate. For that, a slice is unpacked into a symmetric matrix of four
 * blocks V_st, where s and t are the head's side or the tail's. With x on side s and y on side t,
 *     z' V z + W z + b = own_s(x) + own_t(y) + 2 x' V_st y + b,  where own_s(x) = x' V_ss x + W_s x.
 * Only the third term needs both entities, and for all pairs it is one matrix product. */

static void entity_vector(const fv_ntn *model, const fv_entities *entities, uint32_t entity, float *mean) {
    const size_t width = FV_PADDED(model->dim);
    const int64_t *starts = entities->starts + entity;
    memset(mean, 0, width * sizeof *mean);
    for (int64_t k = starts[0]; k < starts[1]; k++)
        add_scaled_row(mean, model->values + model->words + entities->words[k] * width,
                       1 / (float)(starts[1] - starts[0]), width);
}

static void entity_backward(const fv_ntn *model, const fv_entities *entities, uint32_t entity, const float *error,
                            fv_gradient *gradient) {
    const size_t width = FV_PADDED(model->dim);
    const int64_t *starts = entities->starts + entity;
    for (int64_t k = starts[0]; k < starts[1]; k++)
        add_scaled_row(gradient_block(gradient, model->words + entities->words[k] * width, width), error,
                       1 / (float)(starts[1] - starts[0]), width);
}

FV_INLINE size_t slice_size(const fv_ntn *model) { return FV_PADDED(fv_tensor_features(2 * model->dim)); }

FV_INLINE size_t slice_offset(const fv_ntn *model, size_t relation, size_t slice) {
    return model->tensors + (relation * model->slices + slice) * slice_size(model);
}

static void ntn_score(const fv_ntn *model, const fv_entities *entities, const uint32_t *triples, size_t count,
                      float *scratch, float *scores) {
    const size_t dim = model->dim, relation = triples[1];
    float hidden[FV_TRIPLES_TOGETHER][FV_MAX_SLICES] = {{0}}, z[FV_MAX_WIDTH + FV_LINE_FLOATS] = {0};
    for (size_t k = 0; k < count; k++) {
        entity_vector(model, entities, triples[3 * k], z);
        entity_vector(model, entities, triples[3 * k + 2], z + dim);
        tensor_features(scratch + k * slice_size(model), z, 2 * dim);
    }
    matrix_dots(*hidden, FV_MAX_SLICES, scratch, count, model->values + slice_offset(model, relation, 0), model->slices,
                slice_size(model));
    for (size_t k = 0; k < count; k++) {
        tanh_rows(hidden[k], hidden[k], FV_MAX_SLICES);
        scores[k] = dot_rows(hidden[k], model->values + model->mixers + relation * FV_MAX_SLICES, FV_MAX_SLICES);
    }
}

/* One slice during a batch. A name that starts with d is the gradient of the one without it. */
typedef struct {
    float *blocks[2][2], *dblocks[2][2]; /* V_st; row `dim` of V_ss is W_s */
    float *products[2];                  /* x' V_ss for each candidate */
    float *own[2], *down[2];             /* own_s of each candidate */
    float *queries;                      /* 2 x' V_st for each fact */
    float *hidden;                       /* for each fact and candidate; later the error before tanh */
    float bias, dbias, mixer, dmixer;
} ntn_slice;

typedef struct {
    const fv_ntn_batch *batch;
    size_t dim, width, columns, slices; /* `width` and `columns` are the padded dim and count of candidates */
    float *vectors, *dvectors;          /* of the candidates */
    float *transposed, *scaled;         /* the same by column, and each times its error */
    float *given, *dgiven, *dqueries;   /* `given` is 2 x for each fact */
    ntn_slice slice[FV_MAX_SLICES];
} ntn_pass;

FV_INLINE float *ntn_rows(float **scratch, size_t rows, size_t width) {
    *scratch += rows * width;
    return *scratch - rows * width;
}

FV_INLINE float *ntn_zeros(float **scratch, size_t rows, size_t width) {
    return memset(ntn_rows(scratch, rows, width), 0, rows * width * sizeof **scratch);
}

static void lay_out_pass(ntn_pass *pass, float *scratch) {
    const size_t width = pass->width, columns = pass->columns, facts = pass->batch->facts;
    pass->vectors = ntn_rows(&scratch, columns, width);
    pass->dvectors = ntn_zeros(&scratch, columns, width);
    pass->transposed = ntn_zeros(&scratch, width, columns);
    pass->scaled = ntn_rows(&scratch, columns, width);
    pass->given = ntn_rows(&scratch, facts, width);
    pass->dgiven = ntn_rows(&scratch, facts, width);
    pass->dqueries = ntn_rows(&scratch, facts, width);
    for (ntn_slice *slice = pass->slice; slice < pass->slice + pass->slices; slice++) {
        for (size_t s = 0; s < 2; s++) {
            for (size_t t = 0; t < 2; t++) {
                slice->blocks[s][t] = ntn_zeros(&scratch, pass->dim + 1, width);
                slice->dblocks[s][t] = ntn_zeros(&scratch, pass->dim + 1, width);
            }
            slice->products[s] = ntn_rows(&scratch, columns, width);
            slice->own[s] = ntn_zeros(&scratch, 1, columns);
            slice->down[s] = ntn_zeros(&scratch, 1, columns);
        }
        slice->queries = ntn_rows(&scratch, facts, width);
        slice->hidden = ntn_rows(&scratch, facts, columns);
    }
}

/* Element (i, j) of the matrix that the four blocks make up. */
FV_INLINE float *block_element(const ntn_pass *pass, float *blocks[2][2], size_t i, size_t j) {
    const size_t s = i >= pass->dim, t = j >= pass->dim;
    return blocks[s][t] + (i - s * pass->dim) * pass->width + j - t * pass->dim;
}

static void unpack_slice(const ntn_pass *pass, ntn_slice *slice, const float *weights) {
    const size_t dim = pass->dim, size = 2 * dim;
    for (size_t r = 0; r <= dim; r++) {
        for (size_t j = 0, i = r; j < size; j++, weights++, i = i + 1 < size ? i + 1 : 0) {
            *block_element(pass, slice->blocks, i, j) += *weights / 2;
            *block_element(pass, slice->blocks, j, i) += *weights / 2;
        }
    }
    for (size_t s = 0; s < 2; s++) memcpy(slice->blocks[s][s] + dim * pass->width, weights + s * dim, dim * sizeof *weights);
    slice->bias = weights[size];
}

static void unpack_slice_backward(const ntn_pass *pass, ntn_slice *slice, float *gradient) {
    const size_t dim = pass->dim, size = 2 * dim;
    for (size_t r = 0; r <= dim; r++)
        for (size_t j = 0, i = r; j < size; j++, i = i + 1 < size ? i + 1 : 0)
            *gradient++ += (*block_element(pass, slice->dblocks, i, j) + *block_element(pass, slice->dblocks, j, i)) / 2;
    for (size_t s = 0; s < 2; s++)
        for (size_t d = 0; d < dim; d++) *gradient++ += slice->dblocks[s][s][dim * pass->width + d];
    *gradient += slice->dbias;
}

static void own_terms(const ntn_pass *pass, ntn_slice *slice, size_t s) {
    const size_t width = pass->width, count = pass->batch->candidates;
    const float *const linear = slice->blocks[s][s] + pass->dim * width;
    matrix_product(slice->products[s], (strided){pass->vectors, width, 1}, slice->blocks[s][s], count, pass->dim, width);
    for (size_t k = 0; k < count; k++) {
        const float *const x = pass->vectors + k * width;
        slice->own[s][k] = dot_rows(x, slice->products[s] + k * width, width) + dot_rows(x, linear, width);
    }
}

static void own_terms_backward(const ntn_pass *pass, ntn_slice *slice, size_t s) {
    const size_t width = pass->width, count = pass->batch->candidates, linear = pass->dim * width;
    memset(pass->scaled, 0, count * width * sizeof *pass->scaled);
    for (size_t k = 0; k < count; k++) {
        const float error = slice->down[s][k];
        add_scaled_row(pass->dvectors + k * width, slice->products[s] + k * width, 2 * error, width);
        add_scaled_row(pass->dvectors + k * width, slice->blocks[s][s] + linear, error, width);
        add_scaled_row(pass->scaled + k * width, pass->vectors + k * width, error, width);
        add_row(slice->dblocks[s][s] + linear, pass->scaled + k * width, width);
    }
    add_product(slice->dblocks[s][s], (strided){pass->vectors, 1, width}, pass->scaled, pass->dim, count, width);
}

/* The loss of one fact whose side s is given. Its rows of `hidden` come as 2 x' V_st y, and leave as their errors. */
static double ntn_question(ntn_pass *pass, size_t fact, size_t s, uint8_t *marks) {
    const fv_ntn_batch *const batch = pass->batch;
    const size_t columns = pass->columns, t = 1 - s, given = batch->pairs[2 * fact + s];
    float scores[FV_MAX_WIDTH];
    memset(scores + columns - FV_LINE_FLOATS, 0, FV_LINE_FLOATS * sizeof *scores);
    memcpy(scores, batch->corrections, batch->candidates * sizeof *scores);
    for (ntn_slice *slice = pass->slice; slice < pass->slice + pass->slices; slice++) {
        float *const hidden = slice->hidden + fact * columns;
        const vf rest = vf_set(slice->own[s][given] + slice->bias), mixer = vf_set(slice->mixer);
        for (size_t d = 0; d < columns; d += VF_LANES) {
            const vf y = vf_tanh(vf_add(vf_add(vf_load(hidden + d), vf_load(slice->own[t] + d)), rest));
            vf_store(hidden + d, y);
            vf_store(scores + d, vf_fma(mixer, y, vf_load(scores + d)));
        }
    }
    const size_t answer = batch->pairs[2 * fact + t];
    marks[given] = FV_ILLEGAL;
    marks[answer] = FV_RIGHT;
    const double loss = softmax_loss(scores, marks, batch->candidates, 1);
    marks[given] = marks[answer] = FV_LEGAL;
    for (ntn_slice *slice = pass->slice; slice < pass->slice + pass->slices; slice++) {
        float *const hidden = slice->hidden + fact * columns;
        const vf mixer = vf_set(slice->mixer);
        vf errors = vf_set(0);
        slice->dmixer += dot_rows(scores, hidden, columns);
        for (size_t d = 0; d < columns; d += VF_LANES) {
            const vf error = vf_tanh_back(vf_mul(mixer, vf_load(scores + d)), vf_load(hidden + d));
            vf_store(hidden + d, error);
            errors = vf_add(errors, error);
        }
        add_row(slice->down[t], hidden, columns);
        slice->down[s][given] += vf_sum(errors);
        slice->dbias += vf_sum(errors);
    }
    return loss;
}

/* The loss of all the facts when their side s is given. */
static double ntn_questions(ntn_pass *pass, size_t s) {
    const fv_ntn_batch *const batch = pass->batch;
    const size_t dim = pass->dim, width = pass->width, columns = pass->columns, facts = batch->facts, t = 1 - s;
    memset(pass->given, 0, facts * width * sizeof *pass->given);
    memset(pass->dgiven, 0, facts * width * sizeof *pass->dgiven);
    for (size_t k = 0; k < facts; k++)
        add_scaled_row(pass->given + k * width, pass->vectors + batch->pairs[2 * k + s] * width, 2, width);
    for (ntn_slice *slice = pass->slice; slice < pass->slice + pass->slices; slice++) {
        matrix_product(slice->queries, (strided){pass->given, width, 1}, slice->blocks[s][t], facts, dim, width);
        matrix_product(slice->hidden, (strided){slice->queries, width, 1}, pass->transposed, facts, dim, columns);
    }

    double loss = 0;
    uint8_t marks[FV_MAX_WIDTH];
    memset(marks, FV_LEGAL, batch->candidates);
    for (size_t k = 0; k < facts; k++) loss += ntn_question(pass, k, s, marks);

    for (ntn_slice *slice = pass->slice; slice < pass->slice + pass->slices; slice++) {
        const float *const errors = slice->hidden;
        add_product(pass->dvectors, (strided){errors, 1, columns}, slice->queries, batch->candidates, facts, width);
        matrix_product(pass->dqueries, (strided){errors, columns, 1}, pass->vectors, facts, batch->candidates, width);
        add_product(slice->dblocks[s][t], (strided){pass->given, 1, width}, pass->dqueries, dim, facts, width);
        add_product(pass->dgiven, (strided){pass->dqueries, width, 1}, slice->blocks[t][s], facts, dim, width);
    }
    for (size_t k = 0; k < facts; k++)
        add_scaled_row(pass->dvectors + batch->pairs[2 * k + s] * width, pass->dgiven + k * width, 2, width);
    return loss;
}

static double ntn_learn(const fv_ntn *model, const fv_entities *entities, const fv_ntn_batch *batch,
                        const fv_ntn_targets *targets, float *scratch) {
    const size_t width = FV_PADDED(model->dim), mixers = model->mixers + (size_t)batch->relation * FV_MAX_SLICES;
    ntn_pass pass = {.batch = batch, .dim = model->dim, .width = width, .columns = FV_PADDED(batch->candidates),
                     .slices = model->slices};
    lay_out_pass(&pass, scratch);
    for (size_t k = 0; k < batch->candidates; k++) {
        float *const x = pass.vectors + k * width;
        entity_vector(model, entities, batch->entities[k], x);
        multiply_rows(x, x, dropout_mask(targets->dropout, targets->seed, k), width);
        for (size_t d = 0; d < pass.dim; d++) pass.transposed[d * pass.columns + k] = x[d];
    }
    for (size_t k = 0; k < pass.slices; k++) {
        pass.slice[k].mixer = model->values[mixers + k];
        unpack_slice(&pass, pass.slice + k, model->values + slice_offset(model, batch->relation, k));
        for (size_t s = 0; s < 2; s++) own_terms(&pass, pass.slice + k, s);
    }

    double loss = 0;
    for (size_t s = 0; s < 2; s++) loss += ntn_questions(&pass, s);

    for (size_t k = 0; k < pass.slices; k++) {
        const size_t offset = slice_offset(model, batch->relation, k);
        for (size_t s = 0; s < 2; s++) own_terms_backward(&pass, pass.slice + k, s);
        unpack_slice_backward(&pass, pass.slice + k, gradient_block(targets->relations, offset, slice_size(model)));
        gradient_block(targets->relations, mixers, FV_MAX_SLICES)[k] += pass.slice[k].dmixer;
    }
    for (size_t k = 0; k < batch->candidates; k++) {
        float *const error = pass.dvectors + k * width;
        multiply_rows(error, error, dropout_mask(targets->dropout, targets->seed, k), width);
        entity_backward(model, entities, batch->entities[k], error, targets->words);
    }
    return loss;
}
