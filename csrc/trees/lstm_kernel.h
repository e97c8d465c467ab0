/* The Tree-LSTMs of trees.h. The gates are kept after activation, and the backward pass turns them into their errors.
 * In the padding, the candidate u and so the cell and the state are zero. */

#define GATE(gates, number) ((gates) + (number) * width + d)

enum { LEAF_CELL, LEAF_OUTPUT, LEAF_GATES };
enum { INPUT, CANDIDATE, OUTPUT, FORGET_LEFT, FORGET_RIGHT, BINARY_GATES };

/* A leaf has c = W x + b and h = o tanh(c). An inner node has c = i u + f_left c_left + f_right c_right. */
static void binary_lstm_forward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim);
    affine_forward(&model->from_word, model->values, work->words, work->word_gates, batch->levels[1]);
    for (size_t row = 0; row < batch->levels[1]; row++) {
        float *gates = work->word_gates + row * LEAF_GATES * width;
        for (size_t d = 0; d < width; d += VF_LANES) {
            const vf cell = vf_load(GATE(gates, LEAF_CELL)), output = vf_sigmoid(vf_load(GATE(gates, LEAF_OUTPUT)));
            vf_store(GATE(gates, LEAF_OUTPUT), output);
            vf_store(work->memories + row * width + d, cell);
            vf_store(work->states + row * width + d, vf_mul(output, vf_tanh(cell)));
        }
    }
    for (size_t height = 1; height < batch->level_count; height++) {
        const size_t first = batch->levels[height], stop = batch->levels[height + 1];
        for (size_t row = first; row < stop; row++) join_children(model, work, batch, row);
        affine_forward(&model->from_children, model->values, work->joined + first * fv_joined_width(model),
                       work->children_gates + first * BINARY_GATES * width, stop - first);
        for (size_t row = first; row < stop; row++) {
            float *gates = work->children_gates + row * BINARY_GATES * width;
            for (size_t d = 0; d < width; d += VF_LANES) {
                vf gate[BINARY_GATES];
                FV_UNROLL for (int k = 0; k < BINARY_GATES; k++) {
                    gate[k] = k == CANDIDATE ? vf_tanh(vf_load(GATE(gates, k))) : vf_sigmoid(vf_load(GATE(gates, k)));
                    vf_store(GATE(gates, k), gate[k]);
                }
                vf cell = vf_mul(gate[INPUT], gate[CANDIDATE]);
                cell = vf_fma(gate[FORGET_LEFT], vf_load(work->memories + batch->lefts[row] * width + d), cell);
                cell = vf_fma(gate[FORGET_RIGHT], vf_load(work->memories + batch->rights[row] * width + d), cell);
                vf_store(work->memories + row * width + d, cell);
                vf_store(work->states + row * width + d, vf_mul(gate[OUTPUT], vf_tanh(cell)));
            }
        }
    }
}

/* Goes back through h = o tanh(c) at float `at` of the rows, and returns the cell's whole error. */
FV_INLINE vf output_backward(const fv_tree_work *work, size_t at, float *output_gate) {
    const vf error = vf_load(work->errors + at), output = vf_load(output_gate);
    const vf squashed = vf_tanh(vf_load(work->memories + at));
    vf_store(output_gate, vf_sigmoid_back(vf_mul(error, squashed), output));
    return vf_add(vf_load(work->memory_errors + at), vf_tanh_back(vf_mul(error, output), squashed));
}

FV_INLINE void input_backward(vf cell_error, float *input_gate, float *candidate_gate) {
    const vf input = vf_load(input_gate), candidate = vf_load(candidate_gate);
    vf_store(input_gate, vf_sigmoid_back(vf_mul(cell_error, candidate), input));
    vf_store(candidate_gate, vf_tanh_back(vf_mul(cell_error, input), candidate));
}

/* Sets the error of the child's cell at float `at`. */
FV_INLINE void forget_backward(const fv_tree_work *work, size_t at, vf cell_error, float *forget_gate) {
    const vf forget = vf_load(forget_gate);
    vf_store(work->memory_errors + at, vf_mul(cell_error, forget));
    vf_store(forget_gate, vf_sigmoid_back(vf_mul(cell_error, vf_load(work->memories + at)), forget));
}

static void binary_lstm_backward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim), joined_width = fv_joined_width(model), leaves = batch->levels[1];
    for (size_t k = 0; k < batch->trees; k++)
        memset(work->memory_errors + batch->roots[k] * width, 0, width * sizeof(float));
    for (size_t height = batch->level_count - 1; height > 0; height--) {
        const size_t first = batch->levels[height], stop = batch->levels[height + 1];
        for (size_t row = first; row < stop; row++) {
            float *gates = work->children_gates + row * BINARY_GATES * width;
            for (size_t d = 0; d < width; d += VF_LANES) {
                const vf cell_error = output_backward(work, row * width + d, GATE(gates, OUTPUT));
                input_backward(cell_error, GATE(gates, INPUT), GATE(gates, CANDIDATE));
                forget_backward(work, batch->lefts[row] * width + d, cell_error, GATE(gates, FORGET_LEFT));
                forget_backward(work, batch->rights[row] * width + d, cell_error, GATE(gates, FORGET_RIGHT));
            }
        }
        affine_input_errors(&model->from_children, model->values, work->children_gates + first * BINARY_GATES * width,
                            work->joined_errors + first * joined_width, stop - first);
        for (size_t row = first; row < stop; row++) split_errors(model, work, batch, row);
    }
    for (size_t row = 0; row < leaves; row++) {
        float *gates = work->word_gates + row * LEAF_GATES * width;
        for (size_t d = 0; d < width; d += VF_LANES)
            vf_store(GATE(gates, LEAF_CELL), output_backward(work, row * width + d, GATE(gates, LEAF_OUTPUT)));
    }
    affine_backward(&model->from_children, model->values, work->gradient, work->joined + leaves * joined_width,
                    work->children_gates + leaves * BINARY_GATES * width, NULL, batch->rows - leaves);
    affine_backward(&model->from_word, model->values, work->gradient, work->words, work->word_gates,
                    model->table == FV_NOWHERE ? NULL : work->word_errors, leaves);
}

/* The sum of the children feeds the first two gates, and the word all three. As in the published code for relatedness,
 * there is no output gate. */
enum { FORGET = CANDIDATE + 1, SUM_GATES = FORGET, WORD_GATES };

/* A finished node adds itself to its parent: h to the sum of states, and f c to the cell, with a gate f of its own. */
static void child_sum_forward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim);
    affine_forward(&model->from_word, model->values, work->words, work->word_gates, batch->rows);
    memset(work->joined, 0, batch->rows * width * sizeof(float));
    memset(work->memories, 0, batch->rows * width * sizeof(float));
    memset(work->children_gates, 0, batch->levels[1] * SUM_GATES * width * sizeof(float));
    for (size_t height = 0; height < batch->level_count; height++) {
        const size_t first = batch->levels[height], stop = batch->levels[height + 1];
        if (height)
            affine_forward(&model->from_children, model->values, work->joined + first * width,
                           work->children_gates + first * SUM_GATES * width, stop - first);
        for (size_t row = first; row < stop; row++) {
            float *gates = work->children_gates + row * SUM_GATES * width;
            add_row(gates, work->word_gates + row * WORD_GATES * width, SUM_GATES * width);
            for (size_t d = 0; d < width; d += VF_LANES) {
                const vf input = vf_sigmoid(vf_load(GATE(gates, INPUT)));
                const vf candidate = vf_tanh(vf_load(GATE(gates, CANDIDATE)));
                const vf cell = vf_fma(input, candidate, vf_load(work->memories + row * width + d));
                vf_store(GATE(gates, INPUT), input);
                vf_store(GATE(gates, CANDIDATE), candidate);
                vf_store(work->memories + row * width + d, cell);
                vf_store(work->states + row * width + d, vf_tanh(cell));
            }
        }
        affine_forward(&model->from_child, model->values, work->states + first * width,
                       work->child_gates + first * width, stop - first);
        for (size_t row = first; row < stop; row++) {
            const size_t parent = batch->parents[row];
            if (parent == FV_NO_NODE) continue;
            const float *gates = work->word_gates + parent * WORD_GATES * width;
            float *own_gate = work->child_gates + row * width, *cell = work->memories + parent * width;
            add_row(work->joined + parent * width, work->states + row * width, width);
            for (size_t d = 0; d < width; d += VF_LANES) {
                const vf forget = vf_sigmoid(vf_add(vf_load(own_gate + d), vf_load(GATE(gates, FORGET))));
                vf_store(own_gate + d, forget);
                vf_store(cell + d, vf_fma(forget, vf_load(work->memories + row * width + d), vf_load(cell + d)));
            }
        }
    }
}

/* What a node owes to its parent's sum of states, cell and forget gate. */
FV_INLINE void take_parent_errors(const fv_tree_work *work, size_t row, size_t parent, size_t width) {
    float *own_gate = work->child_gates + row * width;
    if (parent == FV_NO_NODE) {
        memset(own_gate, 0, width * sizeof(float));
        memset(work->memory_errors + row * width, 0, width * sizeof(float));
        return;
    }
    add_row(work->errors + row * width, work->joined_errors + parent * width, width);
    for (size_t d = 0; d < width; d += VF_LANES)
        forget_backward(work, row * width + d, vf_load(work->memory_errors + parent * width + d), own_gate + d);
    add_row(work->word_gates + (parent * WORD_GATES + FORGET) * width, own_gate, width);
}

static void child_sum_backward(const fv_tree_model *model, const fv_tree_work *work, const fv_batch *batch) {
    const size_t width = FV_PADDED(model->dim), leaves = batch->levels[1];
    for (size_t height = batch->level_count; height-- > 0;) {
        const size_t first = batch->levels[height], count = batch->levels[height + 1] - first;
        float *spare = work->joined_errors + first * width; /* until it gets its own values below */
        for (size_t row = first; row < first + count; row++) take_parent_errors(work, row, batch->parents[row], width);
        affine_input_errors(&model->from_child, model->values, work->child_gates + first * width, spare, count);
        add_row(work->errors + first * width, spare, count * width);
        for (size_t row = first; row < first + count; row++) {
            float *gates = work->children_gates + row * SUM_GATES * width;
            float *word_gates = work->word_gates + row * WORD_GATES * width;
            for (size_t d = 0, at = row * width; d < width; d += VF_LANES, at += VF_LANES) {
                const vf through_state = vf_tanh_back(vf_load(work->errors + at), vf_load(work->states + at));
                const vf cell_error = vf_add(vf_load(work->memory_errors + at), through_state);
                vf_store(work->memory_errors + at, cell_error);
                input_backward(cell_error, GATE(gates, INPUT), GATE(gates, CANDIDATE));
                vf_store(GATE(word_gates, FORGET), vf_set(0));
            }
            memcpy(word_gates, gates, SUM_GATES * width * sizeof *gates);
        }
        if (height)
            affine_input_errors(&model->from_children, model->values, work->children_gates + first * SUM_GATES * width,
                                work->joined_errors + first * width, count);
    }
    affine_backward(&model->from_child, model->values, work->gradient, work->states, work->child_gates, NULL,
                    batch->rows);
    affine_backward(&model->from_children, model->values, work->gradient, work->joined + leaves * width,
                    work->children_gates + leaves * SUM_GATES * width, NULL, batch->rows - leaves);
    affine_backward(&model->from_word, model->values, work->gradient, work->words, work->word_gates,
                    model->table == FV_NOWHERE ? NULL : work->word_errors, batch->rows);
}

#undef GATE
