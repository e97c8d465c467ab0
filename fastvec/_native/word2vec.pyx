"""word2vec's sampling tables and training loop."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t

from fastvec._native.common cimport FV_LINE_FLOATS, all_ids_below, check, require
from fastvec._native.simd cimport kernels

import numpy as np

REACH = FV_WORD2VEC_REACH


cdef class AliasTable:
    cdef uint32_t[:, ::1] view
    cdef readonly object entries

    def __init__(self, const double[::1] weights not None):
        require(np.min(weights) >= 0 and 0 < np.sum(weights) < np.inf, "weights must be non-negative and finite")
        self.view = self.entries = np.empty((weights.shape[0], 2), np.uint32)
        check(fv_alias_build(&weights[0], weights.shape[0], <fv_alias *> &self.view[0, 0]))


cdef class HuffmanTree:
    cdef readonly object links, starts, nodes, codes

    def __init__(self, const int64_t[::1] counts not None):
        cdef uint32_t size = counts.shape[0]
        require(size >= 2 and counts[size - 1] >= 0 and (np.diff(counts) <= 0).all(), "needs two falling counts")
        cdef uint32_t[::1] links = np.zeros(2 * <size_t> size - 1, np.uint32)
        check(fv_huffman_build(&counts[0], size, &links[0]))
        self.find_paths(links)

    @staticmethod
    def of_links(const uint32_t[::1] links not None):
        cdef HuffmanTree tree = HuffmanTree.__new__(HuffmanTree)
        size, given = (links.shape[0] + 1) // 2, np.array(links)
        branches = np.sort(np.delete(given, size)) if size >= 2 else None
        require(np.array_equal(branches, np.arange(2 * size - 2)) and not given[size], "the links are no tree")
        require((given[size + 1:] // 2 < np.arange(1, size - 1)).all(), "a node of the tree precedes its parent")
        tree.find_paths(given)
        return tree

    cdef find_paths(self, const uint32_t[::1] links):
        cdef uint32_t size = (links.shape[0] + 1) // 2
        self.links = np.asarray(links)
        self.starts, self.codes = np.empty(size + 1, np.uint64), np.empty(size, np.uint64)
        cdef uint64_t[::1] starts = self.starts, codes = self.codes
        check(fv_huffman_starts(&links[0], size, &starts[0]))
        self.nodes = np.empty(starts[size], np.uint32)
        cdef uint32_t[::1] nodes = self.nodes
        fv_huffman_paths(&links[0], &starts[0], size, &nodes[0], &codes[0])


cdef int require_padded(float[:, ::1] matrix, size_t dim) except -1:
    return require(matrix.shape[1] % FV_LINE_FLOATS == 0 and 0 < dim <= <size_t> matrix.shape[1], "rows must be padded")


def start_rows(float[:, ::1] matrix not None, size_t dim, float bound, uint64_t seed, slice rows not None):
    cdef size_t first, stop
    first, stop, _ = rows.indices(matrix.shape[0])
    require_padded(matrix, dim)
    with nogil:
        fv_start_rows(&matrix[0, 0], matrix.shape[1], dim, first, stop, bound, seed)


cdef class Replica:
    cdef fv_replica replica
    cdef float[:, ::1] shared, copies
    cdef int32_t[::1] uses_left
    cdef const float[:, ::1] rates
    cdef uint32_t waiting

    def __init__(
        self, float[:, ::1] shared not None, float[:, ::1] copies not None, int32_t interval, float damping,
        const float[:, ::1] rates=None,
    ):
        cdef uint32_t hot = copies.shape[0] // 2
        require(hot <= shared.shape[0] and copies.shape[1] == shared.shape[1], "the copies do not fit the matrix")
        require(interval > 0, "the interval must be positive")
        self.shared, self.copies, self.uses_left = shared, copies, np.zeros(hot + 1, np.int32)
        self.replica = fv_replica(
            &shared[0, 0], &copies[0, 0], &copies[hot, 0], &self.uses_left[0], &self.waiting, shared.shape[1], hot,
            interval, damping, NULL,
        )
        if rates is not None:
            require(rates.shape[0] == shared.shape[0] and rates.shape[1] == 3, "the rates do not fit the matrix")
            self.rates = rates
            self.replica.rates = <const fv_row_rate *> &rates[0, 0]

    cdef fv_replica checked(self, size_t rows, size_t dim) except *:
        require(<size_t> self.shared.shape[0] == rows, "a matrix does not match the vocabulary")
        require_padded(self.shared, dim)
        return self.replica


cdef class Word2VecKernel:
    cdef const word2vec_kernels *kernels
    cdef fv_word2vec model
    cdef object borrowed

    def __init__(
        self, str isa, *, bint cbow, uint32_t dim, uint32_t window, const uint32_t[::1] keep not None,
        Replica inputs not None, uint32_t negative=0, AliasTable noise=None, Replica outputs=None,
        HuffmanTree tree=None, Replica nodes=None, bint fixed_window=False, const uint8_t[::1] frozen=None,
        uint32_t shared_contexts=0, uint32_t negative_uses=1, bint contrastive=False,
    ):
        cdef const uint64_t[::1] starts, codes
        cdef const uint32_t[::1] path_nodes
        cdef uint32_t words = keep.shape[0]
        require(window > 0 and (negative > 0 or tree is not None), "nothing to train")
        self.kernels = <const word2vec_kernels *> kernels(isa)
        self.borrowed = (keep, inputs, noise, outputs, tree, nodes, frozen)
        self.model.words, self.model.dim, self.model.window, self.model.negative = words, dim, window, negative
        self.model.cbow = cbow
        self.model.keep = &keep[0]
        self.model.inputs = inputs.checked(words, dim)
        self.model.fixed_window = fixed_window
        self.model.shared_contexts = shared_contexts if negative else 0
        self.model.contrastive, self.model.negative_uses = contrastive, negative_uses
        if frozen is not None:
            require(frozen.shape[0] == words, "the frozen words do not match the vocabulary")
            self.model.frozen = &frozen[0]
        if negative:
            require(noise is not None and outputs is not None and len(noise.entries) == words, "needs a noise table")
            self.model.noise, self.model.outputs = <fv_alias *> &noise.view[0, 0], outputs.checked(words, dim)
        if tree is not None:
            require(nodes is not None and len(tree.codes) == words, "the tree does not match the vocabulary")
            starts, codes, path_nodes = tree.starts, tree.codes, tree.nodes
            self.model.path_starts, self.model.path_codes, self.model.path_nodes = &starts[0], &codes[0], &path_nodes[0]
            self.model.nodes = nodes.checked(words - 1, dim)

    def train(
        self, const uint32_t[::1] ids not None, size_t start, size_t stop, uint64_t seed, float first_rate,
        float last_rate, float epochs=0,
    ):
        cdef fv_span span = fv_span(&ids[0], ids.shape[0], start, stop, seed, first_rate, last_rate, epochs)
        cdef fv_loss_stats stats = fv_loss_stats(0, 0)
        require(start <= stop <= span.length, "the span lies outside the corpus")
        cdef size_t reach = FV_WORD2VEC_REACH * self.model.window
        cdef size_t first = start - min(start, reach), last = min(stop + reach, span.length)
        require(all_ids_below(span.ids + first, last - first, self.model.words), "an id lies outside the vocabulary")
        with nogil:
            status = self.kernels.word2vec_train(&self.model, &span, &stats)
        check(status)
        return stats.loss, stats.predictions

    def flush(self):
        with nogil:
            self.kernels.replica_flush(&self.model.inputs)
            self.kernels.replica_flush(&self.model.outputs)
            self.kernels.replica_flush(&self.model.nodes)


cdef uintptr_t[::1] row_addresses(float[:, ::1] matrix, rows, size_t dim):
    require_padded(matrix, dim)
    require(0 <= min(rows) and max(rows) < matrix.shape[0], "a row lies outside the matrix")
    return np.array([<uintptr_t> &matrix[<size_t> row, 0] for row in rows], np.uintp)


def step(
    str isa, bint cbow, float[:, ::1] inputs not None, float[:, ::1] outputs not None, size_t dim, contexts, targets,
    uint64_t labels, float rate, context_scales=1, target_scales=1,
):
    cdef uintptr_t[::1] context_rows = row_addresses(inputs, contexts, dim)
    cdef uintptr_t[::1] target_rows = row_addresses(outputs, targets, dim)
    cdef float **rows = <float **> &target_rows[0]
    cdef float **own = <float **> &context_rows[0]
    cdef float[::1] scales = np.full(len(contexts), context_scales, np.float32)
    cdef float[::1] others = np.full(len(targets), target_scales, np.float32)
    cdef fv_word2vec_inputs given = fv_word2vec_inputs(own, own, &scales[0], len(contexts))
    cdef fv_word2vec_targets listed = fv_word2vec_targets(rows, len(targets), labels, rows, NULL, &others[0])
    cdef float[::1] scratch = np.empty(2 * inputs.shape[1], np.float32)
    cdef const word2vec_kernels *table = <const word2vec_kernels *> kernels(isa)
    return table.word2vec_step(cbow, &given, &listed, dim, rate, &scratch[0])
