"""Training and running the networks over trees."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastvec._native.adagrad cimport fv_adagrad
from fastvec._native.common cimport address, floats, fv_random_at, require
from fastvec._native.layers cimport FV_MAX_WIDTH, FV_NOWHERE, FV_PADDED, dropout_of, fv_affine
from fastvec._native.simd cimport kernels

import numpy as np

CLASSES, NO_NODE = FV_TREE_CLASSES, FV_NO_NODE
_COMPOSERS = {
    "rnn": FV_RNN, "rntn": FV_RNTN, "mvrnn": FV_MV_RNN, "conv": FV_CONV, "binary-lstm": FV_BINARY_LSTM,
    "child-sum-lstm": FV_CHILD_SUM_LSTM, "mean": FV_MEAN,
}


cdef class Forest:
    cdef fv_forest forest
    cdef readonly object starts, parents
    cdef object heights
    cdef bint binary

    def __init__(self, starts, parents, bint binary):
        self.starts, self.parents, self.binary = np.array(starts, np.int64), np.array(parents, np.uint32), binary
        self.starts.flags.writeable = self.parents.flags.writeable = False
        cdef size_t k, trees = len(self.starts) - 1, nodes = len(self.parents)
        require(self.starts[0] == 0 and self.starts[trees] == nodes < 2**31, "wrong starts")
        require((np.diff(self.starts) > 0).all(), "a tree is empty")
        self.heights = np.zeros(nodes, np.uint32)
        self.forest.starts, self.forest.parents = <int64_t *> address(self.starts), <uint32_t *> address(self.parents)
        self.forest.heights = <uint32_t *> address(self.heights)
        cdef uint32_t[::1] waiting = np.zeros(nodes + 1, np.uint32)
        cdef bint whole = True
        with nogil:
            for k in range(trees):
                whole &= fv_measure_tree(&self.forest, k, binary, &waiting[0])
        require(whole, "the parents do not make trees of this kind")

    def __len__(self):
        return len(self.starts) - 1


cdef class TreeKernel:
    cdef const trees_kernels *kernels
    cdef fv_tree_model model
    cdef object values, embeddings, offsets

    def __init__(
        self, str isa, str composer, values, offsets, size_t layers_size, embeddings, uint32_t word_dim, uint32_t dim,
        uint32_t hidden,
    ):
        cdef fv_tree_model *model = &self.model
        cdef size_t width = FV_PADDED(dim), words = len(embeddings)
        require(0 < dim <= FV_MAX_WIDTH // 2 and 0 < word_dim <= FV_MAX_WIDTH >= hidden, "impossible sizes")
        require(embeddings.shape[1] == FV_PADDED(word_dim) and layers_size == FV_PADDED(layers_size), "not padded")
        self.kernels = <const trees_kernels *> kernels(isa)
        self.values, self.embeddings, self.offsets = values, embeddings, offsets
        model.values, model.embeddings = floats(values, layers_size), floats(embeddings, 0)
        model.composer = _COMPOSERS[composer]
        model.layers_size = layers_size
        model.dim, model.word_dim = dim, word_dim
        model.table = self.place("table.words", embeddings.size) if "table.words" in offsets else FV_NOWHERE

        if model.composer == FV_CONV:
            self.set_layer(&model.from_word, "from_word", word_dim, 3 * width)
        elif model.composer == FV_BINARY_LSTM:
            self.set_layer(&model.from_word, "from_word", word_dim, 2 * width)
            self.set_layer(&model.from_children, "from_children", 2 * dim, 5 * width)
        elif model.composer == FV_CHILD_SUM_LSTM:
            self.set_layer(&model.from_word, "from_word", word_dim, 3 * width)
            self.set_layer(&model.from_children, "from_children", dim, 2 * width)
            self.set_layer(&model.from_child, "from_child", dim, dim)
        else:
            require(word_dim == dim, "the words must have the size of the states")
        if model.composer <= FV_MV_RNN:
            model.compose = self.place("compose", dim * FV_PADDED(fv_compose_features(model)))
        if model.composer == FV_MV_RNN:
            model.mixers = self.place("mixers", 2 * dim * width)
            model.matrices = self.place("table.matrices", words * dim * width)
        if hidden:
            self.set_layer(&model.compare, "compare", 2 * dim, hidden)
        self.set_layer(&model.classify, "classify", hidden or dim, FV_TREE_CLASSES)

    cdef size_t place(self, name, size_t size) except? 0:
        floats(self.values, self.offsets[name] + size)
        return self.offsets[name]

    cdef int set_layer(self, fv_affine *layer, name, uint32_t inputs, uint32_t outputs) except -1:
        layer.weights, layer.inputs, layer.outputs = self.place(name, inputs * FV_PADDED(outputs)), inputs, outputs
        layer.bias = self.place(f"{name}.bias", FV_PADDED(outputs)) if f"{name}.bias" in self.offsets else FV_NOWHERE
        return 0


cdef class TreePredictor:
    cdef TreeKernel model
    cdef fv_tree_work work
    cdef fv_batch batch
    cdef size_t room
    cdef object zeros, memory

    def __init__(self, TreeKernel model not None, zeros):
        self.model, self.zeros = model, zeros

    cdef int prepare(self, Forest forest, const uint32_t[::1] words, order, size_t batch) except -1:
        """Checks the input, and makes room for its largest batch."""
        cdef const fv_tree_model *model = &self.model.model
        trees = np.asarray(order)
        require(forest.binary or model.composer > FV_BINARY_LSTM, "this composer needs binary trees")
        require(batch and len(trees) and trees.max() < len(forest), "no such trees")
        require(not model.compare.outputs or not (batch % 2 or len(trees) % 2), "the trees must come in pairs")
        require(len(words) == len(forest.parents), "each node needs a word")
        cdef const uint32_t[::1] chosen = trees
        cdef const int64_t *starts = forest.forest.starts
        cdef uint32_t known = len(self.model.embeddings)
        cdef size_t k, rows = 0, most = 0
        cdef int64_t node
        cdef bint fits = True
        with nogil:
            for k in range(<size_t> chosen.shape[0]):
                rows = (rows if k % batch else 0) + starts[chosen[k] + 1] - starts[chosen[k]]
                most = max(most, rows)
                for node in range(starts[chosen[k]], starts[chosen[k] + 1]):
                    fits &= words[node] < known
        require(fits and most < 2**31, "a word is outside the table, or a batch is too large")
        if most > self.room:
            self.make_room(most + most // 4)
        return 0

    cdef int make_room(self, size_t rows) except -1:
        cdef fv_tree_work counted
        self.room, self.memory = 0, None
        matrices = self.zeros(fv_lay_out_work(&self.model.model, rows, NULL, &counted))
        lists = np.zeros((7, rows + 2), np.uint32)
        cdef uint32_t[:, ::1] view = lists
        fv_lay_out_work(&self.model.model, rows, floats(matrices, 0), &self.work)
        self.batch.levels, self.batch.nodes, self.batch.places = &view[0, 0], &view[1, 0], &view[2, 0]
        self.batch.parents, self.batch.roots = &view[3, 0], &view[4, 0]
        self.batch.lefts, self.batch.rights = &view[5, 0], &view[6, 0]
        self.room, self.memory = rows, (matrices, lists)
        return 0

    def predict(
        self, Forest forest not None, const uint32_t[::1] words not None, const uint32_t[::1] order not None,
        size_t batch,
    ):
        self.prepare(forest, words, order, batch)
        cdef const fv_tree_model *model = &self.model.model
        trees = np.asarray(order)
        answers = len(trees) // 2 if model.compare.outputs else (forest.starts[trees + 1] - forest.starts[trees]).sum()
        found = np.empty((answers, FV_TREE_CLASSES), np.float32), np.empty((len(trees), model.dim), np.float32)
        cdef float[:, ::1] probabilities = found[0], roots = found[1]
        cdef size_t k, row, done = 0, written = 0, count = order.shape[0]
        with nogil:
            while done < count:
                fv_plan_batch(&forest.forest, &order[done], min(batch, count - done), &self.batch)
                self.model.kernels.tree_predict(model, &self.work, &self.batch, &words[0])
                for k in range(self.batch.trees // 2 if model.compare.outputs else self.batch.rows):
                    row = k if model.compare.outputs else self.batch.places[k]
                    memcpy(&probabilities[written, 0], self.work.scores + row * FV_PADDED(FV_TREE_CLASSES),
                           FV_TREE_CLASSES * sizeof(float))
                    written += 1
                for k in range(self.batch.trees):
                    row = self.batch.roots[k]
                    memcpy(&roots[done, 0], self.work.states + row * FV_PADDED(model.dim), model.dim * sizeof(float))
                    done += 1
        return found


cdef class TreeLearner(TreePredictor):
    cdef fv_adagrad adagrad[2]
    cdef object borrowed
    cdef readonly object gradient

    def __init__(self, TreeKernel model not None, zeros, sums, layers, tables, factors, input_factors):
        cdef size_t k, size = model.values.size
        require(model.model.composer != FV_MEAN or model.model.table == FV_NOWHERE, "the mean's words must be frozen")
        TreePredictor.__init__(self, model, zeros)
        self.gradient = zeros(size)
        moved = np.zeros(len(model.embeddings), np.uint8)
        self.borrowed = sums, factors, input_factors, moved
        self.work.gradient, self.work.moved = floats(self.gradient, size), <uint8_t *> address(moved)
        self.work.dropout, self.work.input_dropout = dropout_of(factors), dropout_of(input_factors)
        for k, (rate, clip, l2) in enumerate((layers, tables)):
            self.adagrad[k] = fv_adagrad(floats(model.values, size), floats(sums, size), rate, clip, l2)

    def train(
        self, Forest forest not None, const uint32_t[::1] words not None, const float[::1] targets not None,
        const float[::1] weights not None, const uint32_t[::1] order not None, size_t batch, uint64_t seed,
        bint update=True,
    ):
        self.prepare(forest, words, order, batch)
        cdef size_t k, done = 0, count = order.shape[0]
        require(len(targets) == len(weights) == len(words), "each node needs a target and a weight")
        require(update or count <= batch, "a gradient is that of one batch")
        cdef fv_tree_data data = fv_tree_data(&words[0], &targets[0], &weights[0])
        cdef const int64_t *starts = forest.forest.starts
        cdef int64_t node
        cdef bint fits = True
        cdef double loss = 0
        with nogil:
            for k in range(count):
                for node in range(starts[order[k]], starts[order[k] + 1]):
                    fits &= 0 <= targets[node] <= FV_TREE_CLASSES - 1
            while fits and done < count:
                fv_plan_batch(&forest.forest, &order[done], min(batch, count - done), &self.batch)
                loss += self.model.kernels.tree_train(
                    &self.model.model, &self.work, &self.batch, &data, &self.adagrad[0] if update else NULL,
                    fv_random_at(seed, done),
                )
                done += self.batch.trees
        require(fits, "a target is out of range")
        return loss
