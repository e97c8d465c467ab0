/* Training the network of feedforward.h on batches. */
#include "feedforward/score_kernel.h"

/* Lists the slot's distinct ids, and returns how many there are. */
static size_t find_distinct(const fv_feedforward *network, const fv_learner *learner, fv_examples batch, size_t slot) {
    uint32_t *distinct = learner->distinct + slot * learner->batch, *places = learner->places + slot * learner->batch;
    uint32_t *seen = learner->seen, found = 0;
    for (size_t k = 0; k < batch.count; k++) {
        uint32_t id = batch.ids[(size_t)batch.order[k] * network->slot_count + slot], known = seen[id];
        distinct[found] = id; /* with no branch, since it could not be predicted */
        found += !known;
        places[k] = (seen[id] = known ? known : found) - 1;
    }
    for (uint32_t k = 0; k < found; k++) seen[distinct[k]] = 0;
    return learner->distinct_counts[slot] = found;
}

/* Examples that share an id in a slot also share its dropout mask. */
static void embed_forward(const fv_feedforward *network, const fv_learner *learner, fv_examples batch, uint64_t seed) {
    const size_t width = FV_PADDED(network->layers[0].outputs);
    float *embedded = learner->embedded;
    fill_with_bias(learner->outputs[0], network->values + network->layers[0].bias, batch.count, width);
    for (size_t s = 0; s < network->slot_count; s++) {
        const fv_slot *slot = network->slots + s;
        const size_t count = find_distinct(network, learner, batch, s), first = s * learner->batch;
        const size_t stride = FV_PADDED(slot->block.inputs);
        for (size_t k = 0; k < count; k++)
            multiply_rows(embedded + k * stride, slot->embeddings + learner->distinct[first + k] * stride,
                          dropout_mask(learner->input_dropout, seed, first + k), stride);
        affine_forward(&slot->block, network->values, embedded, learner->terms, count);
        for (size_t k = 0; k < batch.count; k++)
            add_row(learner->outputs[0] + k * width, learner->terms + learner->places[first + k] * width, width);
        embedded += count * stride;
    }
}

static void embed_backward(const fv_feedforward *network, const fv_learner *learner, fv_examples batch, uint64_t seed) {
    const size_t width = FV_PADDED(network->layers[0].outputs);
    const float *embedded = learner->embedded;
    bias_backward(network->layers, learner->gradient, learner->errors[0], batch.count);
    for (size_t s = 0; s < network->slot_count; s++) {
        const fv_slot *slot = network->slots + s;
        const size_t count = learner->distinct_counts[s], first = s * learner->batch;
        const size_t stride = FV_PADDED(slot->block.inputs);
        float *errors = slot->table == FV_NOWHERE ? NULL : learner->input_errors;
        memset(learner->terms, 0, count * width * sizeof(float));
        for (size_t k = 0; k < batch.count; k++)
            add_row(learner->terms + learner->places[first + k] * width, learner->errors[0] + k * width, width);
        if (errors && stride > slot->block.inputs) memset(errors, 0, count * stride * sizeof(float));
        affine_backward(&slot->block, network->values, learner->gradient, embedded, learner->terms, errors, count);
        for (size_t k = 0; errors && k < count; k++) {
            float *error = errors + k * stride;
            multiply_rows(error, error, dropout_mask(learner->input_dropout, seed, first + k), stride);
            add_row(learner->gradient + slot->table + learner->distinct[first + k] * stride, error, stride);
        }
        embedded += count * stride;
    }
}

static double feedforward_gradient(const fv_feedforward *network, const fv_learner *learner, fv_examples batch,
                                   uint64_t seed) {
    const size_t last = network->layer_count - 1, classes = fv_classes(network);
    embed_forward(network, learner, batch, seed);
    for (size_t l = 0; l < last; l++) {
        const size_t width = FV_PADDED(network->layers[l].outputs);
        for (size_t k = 0; k < batch.count; k++)
            activate_for_training(network->activation, learner->outputs[l] + k * width,
                                  dropout_mask(learner->dropout, ~seed, l * batch.count + k),
                                  learner->slopes[l] + k * width, width);
        float *next = l + 1 == last ? learner->errors[last] : learner->outputs[l + 1];
        affine_forward(network->layers + l + 1, network->values, learner->outputs[l], next, batch.count);
    }
    double loss = 0;
    for (size_t k = 0; k < batch.count; k++)
        loss += softmax_loss(learner->errors[last] + k * FV_PADDED(classes), batch.marks + batch.order[k] * classes,
                             classes, 1.0f / (float)batch.count);
    for (size_t l = last; l > 0; l--) {
        float *errors = learner->errors[l - 1];
        affine_backward(network->layers + l, network->values, learner->gradient, learner->outputs[l - 1],
                        learner->errors[l], errors, batch.count);
        multiply_rows(errors, errors, learner->slopes[l - 1], batch.count * FV_PADDED(network->layers[l].inputs));
    }
    embed_backward(network, learner, batch, seed);
    return loss;
}

/* Embeddings have no L2, so a row that several slots share moves once: after that its gradient is zero. */
static void feedforward_update(const fv_feedforward *network, const fv_learner *learner, const fv_adagrad *adagrad) {
    adagrad_step(adagrad, learner->gradient, 0, network->layers_size, adagrad->l2);
    for (size_t s = 0; s < network->slot_count; s++) {
        const fv_slot *slot = network->slots + s;
        const size_t stride = FV_PADDED(slot->block.inputs);
        for (size_t k = 0; slot->table != FV_NOWHERE && k < learner->distinct_counts[s]; k++) {
            size_t row = slot->table + learner->distinct[s * learner->batch + k] * stride;
            adagrad_step(adagrad, learner->gradient, row, stride, 0);
            memset(learner->gradient + row, 0, stride * sizeof(float));
        }
    }
}

static double feedforward_train(const fv_feedforward *network, const fv_learner *learner, const fv_adagrad *adagrad,
                                const fv_examples *examples, uint64_t seed) {
    double loss = 0;
    for (size_t done = 0; done < examples->count; done += learner->batch) {
        size_t count = FV_MIN(examples->count - done, learner->batch);
        fv_examples batch = {examples->ids, examples->marks, examples->order + done, count};
        loss += feedforward_gradient(network, learner, batch, fv_random_at(seed, done));
        if (adagrad) feedforward_update(network, learner, adagrad);
    }
    return loss;
}
