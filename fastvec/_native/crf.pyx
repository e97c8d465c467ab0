"""Training and decoding the linear-chain CRF."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastvec._native.adagrad cimport Scratch, SparseAdaGrad, layer_of, place_of
from fastvec._native.common cimport FV_LINE_FLOATS, floats, fv_random_at, ids_below, require
from fastvec._native.layers cimport FV_MAX_WIDTH, FV_PADDED
from fastvec._native.simd cimport kernels

import numpy as np

CHAIN_REACH, NO_FEATURE = FV_CRF_REACH, FV_NO_FEATURE


cdef class CRFTokens:
    cdef const uint32_t *features
    cdef const uint32_t *words
    cdef const uint32_t *labels
    cdef const int64_t[::1] starts
    cdef size_t count, longest
    cdef CRFKernel kernel
    cdef object borrowed

    def __init__(self, CRFKernel chain not None, starts, features, words, labels=None):
        starts = np.array(starts, np.int64)
        lengths = np.diff(starts)
        self.count = len(features)
        require(starts[0] == 0 and lengths.sum() == self.count and lengths.min(initial=0) >= 0, "wrong starts")
        self.kernel = chain
        self.starts, self.longest = starts, lengths.max(initial=0)
        self.features = ids_below(features, (self.count, chain.model.templates), chain.feature_rows)
        self.words = ids_below(words, (self.count,), chain.vector_rows or 1)
        if labels is not None:
            self.labels = ids_below(labels, (self.count,), chain.model.labels)
        self.borrowed = features, words, labels

    cdef fv_crf_input sentence(self, size_t k) noexcept nogil:
        cdef size_t start = self.starts[k]
        return fv_crf_input(
            self.features + start * self.kernel.model.templates, self.words + start, self.starts[k + 1] - start
        )


cdef class CRFKernel:
    cdef const crf_kernels *kernels
    cdef fv_crf model
    cdef size_t feature_rows, vector_rows
    cdef object borrowed

    def __init__(self, str isa, parameters, size_t templates, allowed, vectors):
        self.feature_rows, labels = parameters.shapes["features"]
        self.vector_rows, width = vectors.shape
        require(0 < labels and max(labels, templates, width) <= FV_MAX_WIDTH, "a layer is too narrow or too wide")
        require(width % FV_LINE_FLOATS == 0 and (self.vector_rows or not width), "the vectors must be padded")
        self.model.values = floats(parameters.flat, 0)
        self.model.labels, self.model.templates = labels, templates
        self.model.features = place_of(parameters, "features", self.feature_rows, labels)
        self.model.transitions = place_of(parameters, "transitions", labels, labels)
        self.model.allowed, self.model.vectors = floats(allowed, labels * FV_PADDED(labels)), floats(vectors, 0)
        self.model.window = layer_of(parameters, "window", (2 * FV_CRF_REACH + 1) * width, labels)
        self.kernels = <const crf_kernels *> kernels(isa)
        self.borrowed = parameters.flat, allowed, vectors

    cdef int require_own(self, CRFTokens tokens) except -1:
        cdef CRFKernel other = tokens.kernel
        fits = other.feature_rows <= self.feature_rows and other.vector_rows <= self.vector_rows
        return require(
            fits and other.model.templates == self.model.templates and other.model.labels == self.model.labels,
            "these tokens were checked for another model",
        )

    def decode(self, CRFTokens tokens not None):
        self.require_own(tokens)
        cdef Scratch scratch = Scratch()
        cdef float *memory = scratch.of_size(fv_crf_room(&self.model, tokens.longest))
        cdef uint32_t[::1] labels = np.empty(tokens.count + 1, np.uint32)
        cdef fv_crf_input given
        cdef Py_ssize_t k
        with nogil:
            for k in range(tokens.starts.shape[0] - 1):
                given = tokens.sentence(k)
                self.kernels.crf_decode(&self.model, &given, memory, &labels[tokens.starts[k]])
        return np.asarray(labels)[:tokens.count]

    def learn(
        self, CRFTokens tokens not None, order, SparseAdaGrad descent not None, size_t batch, float margin,
        float negligible, uint64_t seed,
    ):
        self.require_own(tokens)
        descent.require_of(self.model.values)
        require(tokens.labels != NULL and batch > 0, "there are no labels, or no batches")
        cdef size_t k, count = len(order)
        cdef const uint32_t *chosen = ids_below(order, (count,), tokens.starts.shape[0] - 1)
        cdef float *memory = descent.of_size(fv_crf_room(&self.model, tokens.longest))
        cdef fv_crf_targets targets = fv_crf_targets(
            NULL, margin, negligible, descent.dropout, descent.input_dropout, 0, &descent.sparse
        )
        cdef fv_crf_input given
        cdef double loss = 0
        with nogil:
            for k in range(count):
                given = tokens.sentence(chosen[k])
                targets.labels, targets.seed = tokens.labels + tokens.starts[chosen[k]], fv_random_at(seed, k)
                loss += self.kernels.crf_learn(&self.model, &given, &targets, memory)
                if (k + 1) % batch == 0:
                    descent.take_step()
        return loss
