/* Runs one kernel without Python, for targets that only an emulator can run here.
 * Reads arrays from stdin, each after its size in bytes, and writes them all back after the call.
 * The first array holds the call's numbers as doubles, and receives the loss. */
#include <stdio.h>

#include "simd/dispatch.h"

static void *arrays[16];
static uint64_t sizes[16];

static float **rows_of(int matrix, int ids, size_t stride) {
    float **rows = malloc(sizes[ids] / 4 * sizeof *rows);
    for (size_t k = 0; k < sizes[ids] / 4; k++) rows[k] = (float *)arrays[matrix] + ((uint32_t *)arrays[ids])[k] * stride;
    return rows;
}

/* Numbers: cbow, dim, stride, labels, rate. Arrays: inputs, outputs, contexts, targets. */
static double word2vec_step(const fv_kernels *kernels, const double *number) {
    size_t stride = (size_t)number[2];
    float **rows = rows_of(2, 4, stride);
    fv_targets targets = {rows, sizes[4] / 4, (uint64_t)number[3], rows};
    return kernels->word2vec_step((int)number[0], rows_of(1, 3, stride), sizes[3] / 4, &targets, (size_t)number[1],
                                  (float)number[4], malloc(2 * stride * sizeof(float)));
}

static fv_replica replica_of(int matrix, size_t stride, uint32_t hot) {
    return (fv_replica){arrays[matrix], calloc(hot * stride, 4), calloc(hot * stride, 4), calloc(hot + 1, 4), stride, hot, 3, 1};
}

/* Numbers: cbow, dim, stride, window, negative, hot rows, rate.
 * Arrays: inputs, outputs, nodes, ids, keep, noise, path starts, codes and nodes. */
static double word2vec_train(const fv_kernels *kernels, const double *number) {
    size_t stride = (size_t)number[2], length = sizes[4] / 4;
    uint32_t hot = (uint32_t)number[5];
    fv_word2vec model = {(uint32_t)(sizes[5] / 4), (uint32_t)number[1], (uint32_t)number[3], (uint32_t)number[4],
                         (int)number[0], arrays[5], arrays[6], arrays[7], arrays[8], arrays[9],
                         replica_of(1, stride, hot), replica_of(2, stride, hot), replica_of(3, stride, hot)};
    fv_span span = {arrays[4], length, 0, length, 1, (float)number[6], (float)number[6]};
    fv_tally tally = {0, 0};
    if (kernels->word2vec_train(&model, &span, &tally) != FV_OK) exit(1);
    kernels->replica_flush(&model.inputs);
    kernels->replica_flush(&model.outputs);
    kernels->replica_flush(&model.nodes);
    return tally.loss;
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
static double network(const fv_kernels *kernels, const double *number) {
    enum { SLOTS = 4, ROOM = 1 << 16 };
    float *values = arrays[1], *sums = zeros(sizes[1] / 4);
    const int32_t *tables = arrays[3];
    uint32_t hidden = (uint32_t)number[1], classes = (uint32_t)number[2], *order = (uint32_t *)zeros(ROOM);
    fv_slot slots[SLOTS];
    for (size_t s = 0, weights = (size_t)number[8]; s < SLOTS; weights += slots[s++].block.inputs * FV_PADDED(hidden)) {
        const float *table = tables[2 * s] < 0 ? arrays[2] : values + tables[2 * s];
        slots[s] = (fv_slot){table, (size_t)tables[2 * s], 0, {weights, FV_NOWHERE, tables[2 * s + 1], hidden}};
    }
    fv_network model = {values, slots, SLOTS, 2,
                        {{(size_t)number[8], (size_t)number[9], 0, hidden}, {(size_t)number[10], FV_NOWHERE, hidden, classes}},
                        (size_t)number[11], number[0] ? FV_CUBE : FV_RELU};
    fv_examples examples = {arrays[4], arrays[5], order, sizes[5] / classes};
    fv_scorer scorer = {&model, values + model.layers[0].bias, (fv_precomputed[SLOTS]){{0}}, kernels->network_score};
    for (uint32_t k = 0; k < examples.count; k++) {
        scorer.score(&scorer, examples.ids + k * SLOTS, (float *)arrays[8] + k * FV_PADDED(classes));
        order[k] = k;
    }
    for (size_t k = 0; k < sizes[1] / 4; k++) sums[k] = (float)number[7];
    fv_learner learner = {(size_t)number[3], zeros(ROOM), {zeros(ROOM)}, {zeros(ROOM)}, {zeros(ROOM), zeros(ROOM)},
                          calloc(ROOM, 4), calloc(ROOM, 4), calloc(ROOM, 4), calloc(ROOM, 4),
                          zeros(ROOM), zeros(ROOM), zeros(ROOM), {arrays[6], 1}, {arrays[7], 1}};
    fv_adagrad adagrad = {values, sums, (float)number[4], (float)number[5], (float)number[6]};
    return kernels->network_train(&model, &learner, &adagrad, &examples, 1);
}

int main(int argc, char **argv) {
    const fv_kernels *kernels = fv_usable_kernels(0);
    if (argc != 3 || strcmp(argv[1], kernels->name)) return 2;
    int count = 0;
    for (; count < 16 && fread(sizes + count, 8, 1, stdin) == 1; count++) {
        arrays[count] = malloc(sizes[count]);
        if (fread(arrays[count], 1, sizes[count], stdin) != sizes[count]) return 2;
    }
    double *numbers = arrays[0];
    if (!strcmp(argv[2], "word2vec_step")) numbers[0] = word2vec_step(kernels, numbers);
    else if (!strcmp(argv[2], "word2vec_train")) numbers[0] = word2vec_train(kernels, numbers);
    else if (!strcmp(argv[2], "glove_train")) numbers[0] = glove_train(kernels, numbers);
    else if (!strcmp(argv[2], "network")) numbers[0] = network(kernels, numbers);
    else return 2;
    for (int k = 0; k < count; k++) fwrite(arrays[k], 1, sizes[k], stdout);
    return 0;
}
