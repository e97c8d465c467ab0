"""Training and scoring the feed-forward network."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr

from fastvec._native.adagrad cimport fv_adagrad
from fastvec._native.common cimport address, floats, require
from fastvec._native.layers cimport (
    FV_CUBE, FV_MAX_WIDTH, FV_NOWHERE, FV_PADDED, FV_RELU, FV_RIGHT, dropout_of, fv_affine,
)
from fastvec._native.simd cimport kernels

import numpy as np

MAX_WIDTH, UNKNOWN_ID, FIRST_ID, RIGHT = FV_MAX_WIDTH, FV_UNKNOWN_ID, FV_FIRST_ID, FV_RIGHT


cdef int set_affine(fv_affine *layer, values, weights, bias, inputs, outputs) except -1:
    require(inputs > 0 and 0 < outputs <= FV_MAX_WIDTH, "a layer is too narrow or too wide")
    floats(values, weights + inputs * FV_PADDED(outputs))
    floats(values, (bias or 0) + FV_PADDED(outputs))
    layer.weights, layer.bias = weights, FV_NOWHERE if bias is None else bias
    layer.inputs, layer.outputs = inputs, outputs
    return 0


cdef class FeedForwardKernel:
    def __init__(self, str isa, values, layers, size_t layers_size, slots, str activation):
        require(2 <= len(layers) <= FV_MAX_LAYERS and layers[0][1] is not None, "impossible layers")
        require(0 < len(slots) < FV_MAX_WIDTH and layers_size == FV_PADDED(layers_size), "impossible slots")
        memory = np.zeros(len(slots) * sizeof(fv_slot), np.uint8)
        cdef fv_slot *filled = <fv_slot *> address(memory)
        self.kernels = <const feedforward_kernels *> kernels(isa)
        self.values = values
        self.borrowed = memory, list(slots)
        self.network.values, self.network.layers_size = floats(values, layers_size), layers_size
        self.network.slots, self.network.slot_count, self.network.layer_count = filled, len(slots), len(layers)
        self.network.activation = {"relu": FV_RELU, "cube": FV_CUBE}[activation]

        cdef size_t index
        inputs = sum([dim for _, _, dim in slots])
        for index, (weights, bias, outputs) in enumerate(layers):
            set_affine(&self.network.layers[index], values, weights, bias, inputs, outputs)
            inputs = outputs
        self.classes = inputs
        self.table_rows = np.array([len(table) for table, _, _ in slots])

        weights, _, outputs = layers[0]
        for index, (table, offset, dim) in enumerate(slots):
            require(dim <= FV_MAX_WIDTH and table.shape[1] == FV_PADDED(dim), "a table is too wide, or not padded")
            floats(values, 0 if offset is None else offset + table.size)
            set_affine(&filled[index].block, values, weights, None, dim, outputs)
            filled[index].embeddings, filled[index].rows = floats(table, 0), len(table)
            filled[index].table = FV_NOWHERE if offset is None else offset
            weights += dim * FV_PADDED(outputs)

    def fill_terms(self, size_t slot, terms):
        require(slot < self.network.slot_count and len(terms) <= self.table_rows[slot], "no such rows")
        cdef const fv_slot *chosen = self.network.slots + slot
        cdef size_t count = len(terms)
        cdef float *target = floats(terms, count * FV_PADDED(chosen.block.outputs))
        with nogil:
            self.kernels.affine_forward(&chosen.block, self.network.values, chosen.embeddings, target, count)


cdef int check_examples(FeedForwardKernel network, const fv_examples *examples, size_t stored) except -1:
    cdef size_t k, s, row, slots = network.network.slot_count
    cdef bint fits = True
    with nogil:
        for k in range(examples.count):
            row = examples.order[k]
            if row >= stored:
                fits = False
                break
            for s in range(slots):
                fits &= examples.ids[row * slots + s] < network.network.slots[s].rows
            if examples.marks != NULL:
                fits &= memchr(examples.marks + row * network.classes, FV_RIGHT, network.classes) != NULL
    return require(fits, "an example has an id outside its table, or no right class")


cdef class FeedForwardLearner:
    cdef FeedForwardKernel network
    cdef fv_learner learner
    cdef fv_adagrad adagrad
    cdef object zeros, borrowed
    cdef readonly object gradient

    def __init__(
        self, FeedForwardKernel network not None, zeros, size_t batch, sums, float rate, float clip, float l2, factors,
        input_factors,
    ):
        cdef size_t k, slots = network.network.slot_count, size = network.values.size
        require(0 < batch < 2**24, "impossible batch")
        self.network, self.zeros = network, zeros
        self.borrowed = [sums, factors, input_factors]
        self.adagrad = fv_adagrad(floats(network.values, size), floats(sums, size), rate, clip, l2)
        strides = [FV_PADDED(network.network.slots[k].block.inputs) for k in range(slots)]
        widths = [FV_PADDED(network.network.layers[k].outputs) for k in range(network.network.layer_count)]

        self.gradient = zeros(size)
        self.learner.batch, self.learner.gradient = batch, floats(self.gradient, size)
        for k, width in enumerate(widths):
            self.learner.outputs[k], self.learner.slopes[k] = self.new(batch * width), self.new(batch * width)
            self.learner.errors[k] = self.new(batch * width)
        self.learner.distinct = <uint32_t *> self.new(slots * batch)
        self.learner.places = <uint32_t *> self.new(slots * batch)
        self.learner.distinct_counts = <uint32_t *> self.new(slots)
        self.learner.seen = <uint32_t *> self.new(network.table_rows.max())
        self.learner.embedded = self.new(batch * sum(strides))
        self.learner.terms, self.learner.input_errors = self.new(batch * widths[0]), self.new(batch * max(strides))
        self.learner.dropout, self.learner.input_dropout = dropout_of(factors), dropout_of(input_factors)

    cdef float *new(self, size_t size) except? NULL:
        array = self.zeros(size)
        self.borrowed.append(array)
        return floats(array, size)

    def train(
        self, const uint32_t[:, ::1] ids not None, const uint8_t[:, ::1] marks not None,
        const uint32_t[::1] order not None, uint64_t seed, bint update=True,
    ):
        cdef FeedForwardKernel network = self.network
        require(ids.shape[1] == network.network.slot_count and marks.shape[1] == network.classes, "wrong columns")
        require(update or <size_t> order.shape[0] <= self.learner.batch, "a gradient is that of one batch")
        cdef fv_examples examples = fv_examples(&ids[0, 0], &marks[0, 0], &order[0], order.shape[0])
        check_examples(network, &examples, min(ids.shape[0], marks.shape[0]))
        with nogil:
            loss = network.kernels.feedforward_train(
                &network.network, &self.learner, &self.adagrad if update else NULL, &examples, seed
            )
        return loss


cdef class Scorer:
    def __init__(self, FeedForwardKernel network not None, start, terms):
        cdef size_t width = FV_PADDED(network.network.layers[0].outputs)
        require(len(terms) == network.network.slot_count, "each slot needs its terms")
        memory = np.zeros(len(terms) * sizeof(fv_precomputed), np.uint8)
        cdef fv_precomputed *filled = <fv_precomputed *> address(memory)
        for index, rows in enumerate(terms):
            filled[index] = fv_precomputed(floats(rows, len(rows) * width), len(rows))
        self.network = network
        self.borrowed = memory, start, list(terms)
        self.scorer = fv_scorer(&network.network, floats(start, width), filled, network.kernels.feedforward_score)

    def score(self, const uint32_t[:, ::1] ids not None):
        require(ids.shape[1] == self.network.network.slot_count, "wrong columns")
        cdef uint32_t[::1] order = np.arange(ids.shape[0], dtype=np.uint32)
        cdef fv_examples examples = fv_examples(&ids[0, 0], NULL, &order[0], ids.shape[0])
        check_examples(self.network, &examples, ids.shape[0])
        scores = np.empty((ids.shape[0], FV_PADDED(self.network.classes)), np.float32)
        cdef float[:, ::1] view = scores
        cdef Py_ssize_t k
        with nogil:
            for k in range(ids.shape[0]):
                self.scorer.score(&self.scorer, &ids[k, 0], &view[k, 0])
        return scores[:, : self.network.classes]
