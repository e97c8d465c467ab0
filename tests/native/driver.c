/* Runs one kernel without Python, for targets that only an emulator can run here.
 * Reads arrays from stdin, each after its size in bytes, and writes them all back after the call.
 * The first array holds the call's numbers as doubles, and receives the loss. */
#include <stdio.h>

#include "simd/dispatch.h"

static void *arrays[16];
static uint64_t sizes[16];

static float **rows_of(int matrix, int ids, size_t stride) {
    float **rows = malloc(sizes[ids] / 4 * sizeof *rows);
    for (size_t k = 0; k < sizes[ids] / 4; k++)
        rows[k] = (float *)arrays[matrix] + ((uint32_t *)arrays[ids])[k] * stride;
    return rows;
}

/* Numbers: cbow, dim, stride, labels, rate. Arrays: inputs, outputs, contexts, targets, and the scales of those. */
static double word2vec_step(const fv_kernels *kernels, const double *number) {
    size_t stride = (size_t)number[2];
    float **rows = rows_of(2, 4, stride), **contexts = rows_of(1, 3, stride);
    fv_word2vec_inputs inputs = {contexts, contexts, arrays[5], sizes[3] / 4};
    fv_word2vec_targets targets = {rows, sizes[4] / 4, (uint64_t)number[3], rows, NULL, arrays[6]};
    return kernels->word2vec_step((int)number[0], &inputs, &targets, (size_t)number[1], (float)number[4],
                                  malloc(2 * stride * sizeof(float)));
}

static fv_replica replica_of(int matrix, size_t stride, uint32_t hot) {
    return (fv_replica){arrays[matrix], calloc(hot * stride, 4), calloc(hot * stride, 4), calloc(hot + 1, 4),
                        calloc(1, 4), stride, hot, 3, 1, NULL};
}

/* Numbers: cbow, dim, stride, window, negative, hot rows, rate.
 * Arrays: inputs, outputs, nodes, ids, keep, noise, path starts, codes and nodes. */
static double word2vec_train(const fv_kernels *kernels, const double *number) {
    size_t stride = (size_t)number[2], length = sizes[4] / 4;
    uint32_t hot = (uint32_t)number[5];
    fv_word2vec model = {(uint32_t)(sizes[5] / 4), (uint32_t)number[1], (uint32_t)number[3], (uint32_t)number[4],
                         (int)number[0], arrays[5], arrays[6], arrays[7], arrays[8], arrays[9],
                         replica_of(1, stride, hot), replica_of(2, stride, hot), replica_of(3, stride, hot), 0, 0, 1,
                         NULL, 0};
    fv_span span = {arrays[4], length, 0, length, 1, (float)number[6], (float)number[6], 0};
    fv_loss_stats stats = {0, 0};
    if (kernels->word2vec_train(&model, &span, &stats) != FV_OK) exit(1);
    kernels->replica_flush(&model.inputs);
    kernels->replica_flush(&model.outputs);
    kernels->replica_flush(&model.nodes);
    return stats.loss;
}

/* Numbers: dim, stride, rate, clip. Arrays: rows, biases, cells. */
static double glove_train(const fv_kernels *kernels, const double *number) {
    fv_glove model = {arrays[1], arrays[2], (size_t)number[0], (size_t)number[1], (float)number[2], (float)number[3]};
    return kernels->glove_train(&model, arrays[3], sizes[3] / sizeof(fv_glove_cell));
}

static float *zeros(size_t count) { return calloc(count, sizeof(float)); }

/* Scores the examples with one hidden layer, and then trains on them.
 * Numbers: cube, hidden, classes, batch, rate, clip, l2, epsilon, offsets of weights0, bias0, weights1 and the tables.
 * Arrays: values, the fixed table, each slot's (offset or -1, dim), ids, marks, two dropout masks, scores. */
static double feedforward(const fv_kernels *kernels, const double *number) {
    enum { SLOTS = 4, ROOM = 1 << 16 };
    float *values = arrays[1], *sums = zeros(sizes[1] / 4);
    const int32_t *tables = arrays[3];
    uint32_t hidden = (uint32_t)number[1], classes = (uint32_t)number[2], *order = (uint32_t *)zeros(ROOM);
    fv_slot slots[SLOTS];
    for (size_t s = 0, weights = (size_t)number[8]; s < SLOTS; weights += slots[s++].block.inputs * FV_PADDED(hidden)) {
        const float *table = tables[2 * s] < 0 ? arrays[2] : values + tables[2 * s];
        slots[s] = (fv_slot){table, (size_t)tables[2 * s], 0, {weights, FV_NOWHERE, tables[2 * s + 1], hidden}};
    }
    fv_feedforward model = {
        values,
        slots,
        SLOTS,
        2,
        {{(size_t)number[8], (size_t)number[9], 0, hidden}, {(size_t)number[10], FV_NOWHERE, hidden, classes}},
        (size_t)number[11],
        number[0] ? FV_CUBE : FV_RELU};
    fv_examples examples = {arrays[4], arrays[5], order, sizes[5] / classes};
    fv_scorer scorer = {&model, values + model.layers[0].bias, (fv_precomputed[SLOTS]){{0}},
                        kernels->feedforward_score};
    for (uint32_t k = 0; k < examples.count; k++) {
        scorer.score(&scorer, examples.ids + k * SLOTS, (float *)arrays[8] + k * FV_PADDED(classes));
        order[k] = k;
    }
    for (size_t k = 0; k < sizes[1] / 4; k++) sums[k] = (float)number[7];
    fv_learner learner = {(size_t)number[3], zeros(ROOM), {zeros(ROOM)}, {zeros(ROOM)}, {zeros(ROOM), zeros(ROOM)},
                          calloc(ROOM, 4), calloc(ROOM, 4), calloc(ROOM, 4), calloc(ROOM, 4),
                          zeros(ROOM), zeros(ROOM), zeros(ROOM), {arrays[6], 1}, {arrays[7], 1}};
    fv_adagrad adagrad = {values, sums, (float)number[4], (float)number[5], (float)number[6]};
    return kernels->feedforward_train(&model, &learner, &adagrad, &examples, 1);
}

static fv_affine layer_at(int number, size_t inputs, size_t outputs) {
    const size_t *offsets = (size_t *)arrays[3] + 4 + 2 * number;
    return (fv_affine){offsets[0], offsets[1], (uint32_t)inputs, offsets[0] == FV_NOWHERE ? 0 : (uint32_t)outputs};
}

/* Predicts the trees as one batch, and then trains on them.
 * Numbers: composer, dim, word dim, hidden, epsilon; rate, clip and l2 for the layers, and for the tables.
 * Arrays: values, the fixed table, offsets, starts, parents, words, targets, weights, two masks, probabilities. */
static double trees(const fv_kernels *kernels, const double *number) {
    enum { ROOM = 256 };
    static uint32_t lists[10][ROOM];
    float *values = arrays[1], *sums = zeros(sizes[1] / 4);
    const size_t *offsets = arrays[3], dim = (size_t)number[1], width = FV_PADDED(dim), count = sizes[4] / 8 - 1;
    const size_t word_dim = (size_t)number[2], hidden = (size_t)number[3], binary = number[0] <= FV_BINARY_LSTM;
    const int frozen = offsets[0] == FV_NOWHERE;
    fv_tree_model model = {values, frozen ? arrays[2] : values + offsets[0], (fv_composer)number[0], dim, word_dim,
                           offsets[0], frozen ? sizes[1] / 4 : offsets[0], offsets[1], offsets[2], offsets[3],
                           layer_at(0, word_dim, (number[0] == FV_BINARY_LSTM ? 2 : 3) * width),
                           layer_at(1, binary ? 2 * dim : dim, (binary ? 5 : 2) * width), layer_at(2, dim, dim),
                           layer_at(3, 2 * dim, hidden), layer_at(4, hidden ? hidden : dim, FV_TREE_CLASSES)};
    fv_forest forest = {arrays[4], arrays[5], lists[0]};
    for (uint32_t k = 0; k < count; k++) fv_measure_tree(&forest, lists[1][k] = k, (int)binary, lists[2]);
    fv_batch batch = {0, 0, 0, lists[3], lists[4], lists[5], lists[6], lists[7], lists[8], lists[9]};
    fv_plan_batch(&forest, lists[1], count, &batch);
    fv_tree_work work = {.gradient = zeros(sizes[1] / 4), .moved = calloc(ROOM, 1), .dropout = {arrays[9], 1},
                         .input_dropout = {arrays[10], 1}};
    fv_lay_out_work(&model, ROOM, zeros(fv_lay_out_work(&model, ROOM, NULL, &work)), &work);

    kernels->tree_predict(&model, &work, &batch, arrays[6]);
    for (size_t k = 0; k < sizes[11] / 4 / FV_TREE_CLASSES; k++)
        memcpy((float *)arrays[11] + k * FV_TREE_CLASSES,
               work.scores + (hidden ? k : batch.places[k]) * FV_PADDED(FV_TREE_CLASSES), FV_TREE_CLASSES * 4);
    for (size_t k = 0; k < sizes[1] / 4; k++) sums[k] = (float)number[4];
    fv_adagrad adagrad[] = {{values, sums, number[5], number[6], number[7]},
                            {values, sums, number[8], number[9], number[10]}};
    return kernels->tree_train(&model, &work, &batch, &(fv_tree_data){arrays[6], arrays[7], arrays[8]}, adagrad, 1);
}

/* The models below are made up here, and the test compares their results with those of the baseline kernels.
 * Arrays: random values, their AdaGrad sums, random bits, and the outputs. Numbers: the loss, then a variant. */
enum { DIM = 19, WIDE = 32, ROWS = 9, TOKENS = 7 };

/* Hands out the next rows of the values, and zeroes their padding. */
static size_t place(size_t rows, size_t dim) {
    static size_t used;
    const size_t start = used;
    for (; rows--; used += FV_PADDED(dim)) memset((float *)arrays[1] + used + dim, 0, (FV_PADDED(dim) - dim) * 4);
    return start;
}

static fv_affine new_layer(uint32_t inputs, uint32_t outputs) {
    const size_t weights = place(inputs, outputs);
    return (fv_affine){weights, place(1, outputs), inputs, outputs};
}

static uint32_t *ids_below(uint32_t limit) {
    uint32_t *ids = malloc(sizes[3]);
    for (size_t k = 0; k < sizes[3] / 4; k++) ids[k] = ((uint32_t *)arrays[3])[k] % limit;
    return ids;
}

static float *filled(float value) {
    float *numbers = zeros(FV_MAX_WIDTH);
    for (size_t k = 0; k < FV_MAX_WIDTH; k++) numbers[k] = value;
    return numbers;
}

static fv_gradient sparse;
static fv_adagrad adagrad;
static fv_dropout dropout;

static double crf(const fv_kernels *kernels, const double *number) {
    const uint32_t labels = (uint32_t)number[1];
    float *allowed = filled(0);
    for (size_t k = 0; k < labels * labels; k++) allowed[k / labels * FV_PADDED(labels) + k % labels] = 1;
    fv_crf model = {arrays[1], labels, 3, place(ROWS, labels), place(labels, labels), allowed,
                    (float *)arrays[1] + place(ROWS, DIM), new_layer((2 * FV_CRF_REACH + 1) * WIDE, labels)};
    fv_crf_input input = {ids_below(ROWS), ids_below(ROWS), TOKENS};
    uint32_t best[TOKENS];
    float *scratch = zeros(fv_crf_room(&model, TOKENS));
    kernels->crf_decode(&model, &input, scratch, best);
    for (size_t k = 0; k < TOKENS; k++) ((float *)arrays[4])[k] = (float)best[k];
    fv_crf_targets targets = {ids_below(labels), 0.5f, 0, dropout, dropout, 1, &sparse};
    return kernels->crf_learn(&model, &input, &targets, scratch);
}

static double reranker(const fv_kernels *kernels, const double *number) {
    const uint32_t hidden = (uint32_t)number[1], none = FV_NO_CHILD;
    fv_phrase phrases[] = {{none, none, 0, 0, 1}, {none, none, 1, 1, 2}, {none, none, 0, 2, 3}, {0, 1, 2, 0, 2},
                           {3, 2, 1, 0, 3},       {1, 2, 2, 1, 3},       {0, 5, 1, 0, 3},       {6, none, 2, 0, 3}};
    fv_reranker model = {arrays[1], DIM, WIDE, hidden, 2, 3, ids_below(2), place(ROWS, WIDE),
                         place(2 * (2 * DIM + 2), DIM), place(3, DIM), place(2, hidden), place(3, hidden),
                         place(FV_LENGTH_ROWS, hidden), new_layer(DIM, WIDE), new_layer(2 * FV_GAP_REACH * WIDE, WIDE),
                         new_layer(WIDE, FV_GAP_ROLES * hidden), 0.2f};
    fv_reranker_input input = {ids_below(ROWS), (float *)arrays[1] + place(ROWS, DIM), 3,
                               {phrases, (uint32_t[]){4, 7}, (float[]){0, -1}, 8, 2}};
    fv_reranker_targets targets = {(float[]){9, 0}, dropout, dropout, 1, &sparse};
    return kernels->reranker_run(&model, &input, &targets, zeros(fv_reranker_room(&model, &input)), arrays[4]);
}

static double ntn(const fv_kernels *kernels, const double *number) {
    const uint32_t slices = (uint32_t)number[1], triples[] = {0, 0, 1, 0, 0, 2, 2, 0, 1, 1, 0, 1};
    fv_ntn model = {arrays[1], DIM, slices, place(ROWS, DIM), place(slices, fv_tensor_features(2 * DIM)),
                    place(1, slices)};
    fv_entities entities = {(int64_t[]){0, 1, 3, 6}, ids_below(ROWS)};
    fv_ntn_batch batch = {0, 2, 3, (uint32_t[]){0, 1, 2, 1}, (uint32_t[]){2, 0, 1}, (float[]){0, 1, 0.5f}};
    fv_ntn_targets targets = {dropout, 1, &sparse, &sparse};
    kernels->ntn_score(&model, &entities, triples, 4, zeros(fv_ntn_score_room(&model)), arrays[4]);
    return kernels->ntn_learn(&model, &entities, &batch, &targets, zeros(fv_ntn_learn_room(&model, 2, 3)));
}

/* Numbers: the loss, encoder and output. */
static double lm(const fv_kernels *kernels, const double *number) {
    const fv_encoder encoder = (fv_encoder)number[1];
    const uint32_t ranking = number[2] == FV_RANKING, before = encoder == FV_RECURRENT ? 1 : 2, code = DIM + 1;
    uint32_t links[2 * ROWS], nodes[ROWS * ROWS];
    uint64_t starts[ROWS + 1], codes[ROWS];
    fv_alias noise[ROWS];
    fv_huffman_build((int64_t[ROWS]){9, 8, 7, 6, 5, 4, 3, 2, 1}, ROWS, links);
    fv_huffman_starts(links, ROWS, starts);
    fv_huffman_paths(links, starts, ROWS, nodes, codes);
    fv_alias_build((double[ROWS]){0, 8, 7, 6, 5, 4, 3, 2, 1}, ROWS, noise);
    fv_lm model = {
        .values = arrays[1], .encoder = encoder, .output = (fv_output)number[2], .ids = ROWS, .dim = DIM,
        .before = before, .after = ranking, .code = code, .codes = 1 + ranking, .idf = filled(1),
        .embeddings = place(ROWS, DIM), .distances = place(before, DIM), .outputs = place(ROWS, code),
        .encode = {new_layer(encoder == FV_WINDOW ? (before + ranking) * DIM : code, code), new_layer(DIM, code)},
        .classify = new_layer(code, 2), .class_starts = (uint32_t[]){0, 6, ROWS},
        .classes = (uint32_t[ROWS]){[6] = 1, 1, 1}, .path_starts = starts, .path_codes = codes, .path_nodes = nodes,
        .centre = {new_layer(DIM, code), new_layer(DIM, code)}, .u = {place(1, code), place(1, code)},
        .noise = noise, .negative = 3};
    fv_lm_text text = {(uint32_t[]){0, 5, 8, 1, 5, 0, 7, 2, 3, 0}, (uint32_t[]){1, 6, 10}, 2, arrays[4], NULL};
    fv_lm_targets targets = {&sparse, &adagrad, adagrad.rate, 1};
    return kernels->lm_run(&model, &text, &targets, zeros(fv_lm_room(&model, ROWS)));
}

/* Runs a layer alone, as the parser does for its tables. Its loss is the outputs' sum of squares. */
static double affine(const fv_kernels *kernels) {
    const fv_affine layer = new_layer(DIM, 5);
    float *outputs = zeros(TOKENS * FV_PADDED(5));
    double squares = 0;
    kernels->affine_forward(&layer, arrays[1], (float *)arrays[1] + place(TOKENS, DIM), outputs, TOKENS);
    for (size_t k = 0; k < TOKENS * FV_PADDED(5); k++) squares += outputs[k] * outputs[k];
    memcpy(arrays[4], outputs + (TOKENS - 1) * FV_PADDED(5), sizes[4]);
    return squares;
}

/* Trains on four lines, and then gives each its best two labels. Numbers: the loss, and fastText's number for its kind. */
static double classifier(const fv_kernels *kernels, const double *number) {
    enum { LABELS = 5, LINES = 4, FEATURES = 5 * LINES };
    float *values = arrays[1], *sums = arrays[2], *inputs = values + place(ROWS, DIM);
    float *outputs = values + place(LABELS, DIM);
    const fv_classifier model = {(uint8_t *)inputs, WIDE, DIM, outputs, values + place(1, LABELS), LABELS,
                                 (fv_label_loss)number[1], (uint32_t[]){4, 3, 5, 2, 6, 1, 7, 0},
                                 (uint32_t[]){7, 5, 3, 1, 0, 2, 4, 6}, 0};
    const fv_classifier_scratch scratch = {zeros(2 * WIDE), zeros(WIDE), calloc(2 * LABELS, sizeof(fv_feature))};
    const uint32_t *rows = ids_below(ROWS);
    fv_feature features[FEATURES], used[FEATURES], best[2 * LINES + 1];
    for (size_t k = 0; k < FEATURES; k++) used[k] = features[k] = (fv_feature){rows[k], 0.5f};
    fv_feature_batch batch = {.features = used, .lines = LINES, .starts = {0, 1, 5, 12, FEATURES}};
    fv_alias noise[LABELS];
    fv_alias_build((double[LABELS]){5, 4, 3, 2, 1}, LABELS, noise);
    fv_classifier_training training = {
        .labels = (uint32_t[]){0, 4, 2, 1, 3}, .spans = (int64_t[]){0, 1, 1, 2, 2, 4, 4, 5}, .rate = 0.5f,
        .dropout = 0.1f, .input_sums = sums, .output_sums = sums + ROWS, .noise = noise, .negative = 2,
        .inputs = {.shared = inputs, .stride = WIDE}, .outputs = {.shared = outputs, .stride = WIDE}};
    kernels->classifier_train(&model, &batch, &training, &scratch);
    batch.features = features;
    kernels->classifier_predict(&model, &batch, 2, 0, best, &scratch);
    for (size_t k = 0; k < 2 * LINES; k++) {
        ((float *)arrays[4])[2 * k] = (float)best[k].row;
        ((float *)arrays[4])[2 * k + 1] = best[k].weight;
    }
    return training.loss;
}

typedef double call_fn(const fv_kernels *kernels, const double *number);

static double with_step(call_fn *learn, const fv_kernels *kernels, const double *number) {
    sparse = (fv_gradient){zeros(sizes[1] / 4), calloc(sizes[1], 1), malloc(sizes[1]), 0};
    adagrad = (fv_adagrad){arrays[1], arrays[2], 0.5f, 100, 0.01f};
    dropout = (fv_dropout){filled(1.25f), 1};
    const double loss = learn(kernels, number);
    kernels->sparse_adagrad_step(&sparse, &adagrad);
    return loss;
}

static double call(const char *name, const fv_kernels *kernels, const double *number) {
    if (!strcmp(name, "word2vec_step")) return word2vec_step(kernels, number);
    if (!strcmp(name, "word2vec_train")) return word2vec_train(kernels, number);
    if (!strcmp(name, "glove_train")) return glove_train(kernels, number);
    if (!strcmp(name, "feedforward")) return feedforward(kernels, number);
    if (!strcmp(name, "trees")) return trees(kernels, number);
    if (!strcmp(name, "affine")) return affine(kernels);
    if (!strcmp(name, "classifier")) return classifier(kernels, number);
    if (!strcmp(name, "crf")) return with_step(crf, kernels, number);
    if (!strcmp(name, "reranker")) return with_step(reranker, kernels, number);
    if (!strcmp(name, "ntn")) return with_step(ntn, kernels, number);
    if (!strcmp(name, "lm")) return with_step(lm, kernels, number);
    exit(2);
}

/* Arguments: the instruction set, and the call. */
int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const fv_kernels *kernels = strcmp(argv[1], "baseline") ? fv_usable_kernels(0) : &fv_kernels_baseline;
    if (strcmp(argv[1], kernels->name)) return 2;
    int count = 0;
    for (; count < 16 && fread(sizes + count, 8, 1, stdin) == 1; count++) {
        arrays[count] = malloc(sizes[count]);
        if (fread(arrays[count], 1, sizes[count], stdin) != sizes[count]) return 2;
    }
    double *numbers = arrays[0];
    numbers[0] = call(argv[2], kernels, numbers);
    for (int k = 0; k < count; k++) fwrite(arrays[k], 1, sizes[k], stdout);
    return 0;
}
