"""Training and running the Neural Tensor Network."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastvec._native.adagrad cimport Scratch, SparseAdaGrad, place_of
from fastvec._native.common cimport address, floats, fv_random_at, ids_below, require
from fastvec._native.layers cimport FV_MAX_WIDTH, fv_tensor_features
from fastvec._native.simd cimport kernels

import numpy as np

MAX_SLICES, MAX_CORRUPTIONS = FV_MAX_SLICES, FV_TRIPLES_TOGETHER - 1


def tensor_features(size_t dim):
    return fv_tensor_features(2 * dim)


cdef class NTNKernel:
    cdef const ntn_kernels *kernels
    cdef fv_ntn model
    cdef size_t words, relations
    cdef object borrowed

    def __init__(self, str isa, parameters):
        (self.words, dim), (self.relations, slices) = parameters.shapes["words"], parameters.shapes["mixers"]
        require(0 < dim <= FV_MAX_WIDTH // 2 and 0 < slices <= FV_MAX_SLICES, "impossible sizes")
        self.model = fv_ntn(
            floats(parameters.flat, 0), dim, slices, place_of(parameters, "words", self.words, dim),
            place_of(parameters, "tensors", self.relations * slices, tensor_features(dim)),
            place_of(parameters, "mixers", self.relations, slices),
        )
        self.kernels = <const ntn_kernels *> kernels(isa)
        self.borrowed = parameters.flat

    cdef fv_entities entities_of(self, starts, words, triples) except *:
        require(starts.dtype == np.int64 and starts[0] == 0 and starts.max() == len(words), "wrong starts")
        require((np.diff(starts) > 0).all(), "an entity has no word")
        highest = triples.reshape(-1, 3).max(axis=0, initial=0)
        entities = len(starts) - 1
        require((highest < [entities, self.relations, entities]).all(), "an id lies outside its table")
        return fv_entities(<int64_t *> address(starts), ids_below(words, (len(words),), self.words))

    def score(self, starts, words, const uint32_t[:, ::1] triples not None):
        require(triples.shape[1] == 3, "a triple has three ids")
        cdef fv_entities entities = self.entities_of(starts, words, np.asarray(triples))
        cdef Scratch scratch = Scratch()
        cdef float *memory = scratch.of_size(fv_ntn_room(&self.model))
        cdef float[::1] scores = np.empty(triples.shape[0], np.float32)
        cdef Py_ssize_t first = 0, stop
        with nogil:
            for stop in range(1, triples.shape[0] + 1):
                if stop == min(first + FV_TRIPLES_TOGETHER, triples.shape[0]) or triples[stop, 1] != triples[first, 1]:
                    self.kernels.ntn_run(
                        &self.model, &entities, &triples[first, 0], stop - first, NULL, memory, &scores[first]
                    )
                    first = stop
        return np.asarray(scores)

    def learn(
        self, starts, words, const uint32_t[:, :, ::1] groups not None, SparseAdaGrad descent not None, size_t batch,
        uint64_t seed,
    ):
        descent.require_of(self.model.values)
        require(groups.shape[2] == 3 and 1 < groups.shape[1] <= FV_TRIPLES_TOGETHER and batch, "impossible groups")
        cdef fv_entities entities = self.entities_of(starts, words, np.asarray(groups))
        cdef fv_ntn_targets targets = fv_ntn_targets(descent.dropout, 0, &descent.sparse)
        cdef float *memory = descent.of_size(fv_ntn_room(&self.model))
        cdef float scores[FV_TRIPLES_TOGETHER]
        cdef double loss = 0
        cdef size_t k
        with nogil:
            for k in range(<size_t> groups.shape[0]):
                targets.seed = fv_random_at(seed, k)
                loss += self.kernels.ntn_run(
                    &self.model, &entities, &groups[k, 0, 0], groups.shape[1], &targets, memory, scores
                )
                if (k + 1) % batch == 0:
                    descent.take_step()
        return loss
