"""Training and running the Neural Tensor Network."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastvec._native.adagrad cimport Scratch, SparseAdaGrad, place_of
from fastvec._native.common cimport address, floats, fv_random_at, ids_below, require
from fastvec._native.layers cimport FV_MAX_WIDTH, fv_tensor_features
from fastvec._native.simd cimport kernels

import numpy as np

MAX_SLICES = FV_MAX_SLICES
MAX_CANDIDATES = FV_MAX_WIDTH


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

    cdef fv_entities entities_of(self, starts, words) except *:
        require(starts.dtype == np.int64 and starts[0] == 0 and starts.max() == len(words), "wrong starts")
        require((np.diff(starts) > 0).all(), "an entity has no word")
        return fv_entities(<int64_t *> address(starts), ids_below(words, (len(words),), self.words))

    def score(self, starts, words, const uint32_t[:, ::1] triples not None):
        require(triples.shape[1] == 3, "a triple has three ids")
        cdef fv_entities entities = self.entities_of(starts, words)
        highest = np.asarray(triples).max(axis=0, initial=0)
        require((highest < [len(starts) - 1, self.relations, len(starts) - 1]).all(), "an id lies outside its table")
        cdef Scratch scratch = Scratch()
        cdef float *memory = scratch.of_size(fv_ntn_score_room(&self.model))
        cdef float[::1] scores = np.empty(triples.shape[0], np.float32)
        cdef Py_ssize_t first = 0, stop
        with nogil:
            for stop in range(1, triples.shape[0] + 1):
                if stop == min(first + FV_TRIPLES_TOGETHER, triples.shape[0]) or triples[stop, 1] != triples[first, 1]:
                    self.kernels.ntn_score(
                        &self.model, &entities, &triples[first, 0], stop - first, memory, &scores[first]
                    )
                    first = stop
        return np.asarray(scores)

    def learn(
        self, starts, words, batches, SparseAdaGrad word_descent not None, SparseAdaGrad relation_descent not None,
        size_t step_facts, uint64_t seed,
    ):
        word_descent.require_of(self.model.values)
        relation_descent.require_of(self.model.values)
        cdef fv_entities entities = self.entities_of(starts, words)
        cdef const int64_t[::1] fact_starts = batches.fact_starts, candidate_starts = batches.candidate_starts
        cdef Py_ssize_t count = len(batches.relations), k
        facts, candidates = np.diff(fact_starts), np.diff(candidate_starts)
        require(0 < count == len(facts) == len(candidates) and fact_starts[0] == candidate_starts[0] == 0, "wrong starts")
        require(facts.min() > 0 and 0 < candidates.min() <= candidates.max() <= FV_MAX_WIDTH, "impossible batches")
        cdef const uint32_t *relations = ids_below(batches.relations, (count,), self.relations)
        cdef const uint32_t *pairs = ids_below(batches.pairs, (fact_starts[count], 2), FV_MAX_WIDTH)
        require((batches.pairs < np.repeat(candidates, facts)[:, None]).all(), "an id lies outside its table")
        cdef const uint32_t *ids = ids_below(batches.candidates, (candidate_starts[count],), len(starts) - 1)
        cdef const float *corrections = floats(batches.corrections, candidate_starts[count])
        cdef float *memory = word_descent.of_size(fv_ntn_learn_room(&self.model, facts.max(), candidates.max()))
        cdef fv_ntn_targets targets = fv_ntn_targets(
            word_descent.dropout, 0, &word_descent.sparse, &relation_descent.sparse
        )
        cdef fv_ntn_batch batch
        cdef int64_t stepped = 0
        cdef double loss = 0
        with nogil:
            for k in range(count):
                batch.relation = relations[k]
                batch.facts = fact_starts[k + 1] - fact_starts[k]
                batch.candidates = candidate_starts[k + 1] - candidate_starts[k]
                batch.pairs = pairs + 2 * fact_starts[k]
                batch.entities = ids + candidate_starts[k]
                batch.corrections = corrections + candidate_starts[k]
                targets.seed = fv_random_at(seed, k)
                loss += self.kernels.ntn_learn(&self.model, &entities, &batch, &targets, memory)
                if <size_t> (fact_starts[k + 1] - stepped) >= step_facts:
                    word_descent.take_step()
                    relation_descent.take_step()
                    stepped = fact_starts[k + 1]
        return loss
