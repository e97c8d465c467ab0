"""Training and running the syntactically untied recursive network."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from fastvec._native.adagrad cimport Scratch, SparseAdaGrad, layer_of, place_of
from fastvec._native.chart cimport Candidates
from fastvec._native.common cimport FV_LINE_FLOATS, floats, ids_below, require
from fastvec._native.layers cimport FV_MAX_WIDTH, FV_PADDED
from fastvec._native.simd cimport kernels

import numpy as np

GAP_REACH, GAP_ROLES, LENGTH_ROWS = FV_GAP_REACH, FV_GAP_ROLES, FV_LENGTH_ROWS


cdef class RerankerKernel:
    cdef const reranker_kernels *kernels
    cdef fv_reranker model
    cdef size_t rows
    cdef object borrowed

    def __init__(self, str isa, parameters, pairs, size_t attributes, float grammar_weight):
        cdef fv_reranker *model = &self.model
        shapes, categories = parameters.shapes, len(pairs)
        (self.rows, word_dim), (blocks, dim) = shapes["embeddings"], shapes["compose"]
        hidden, gap = shapes.get("lengths", (0, 0))[1], shapes.get("window", (0, 0))[1]
        require(0 < dim <= word_dim and max(word_dim, hidden, gap) <= FV_MAX_WIDTH, "a layer is too narrow or too wide")
        require(not (word_dim | hidden | gap) % FV_LINE_FLOATS, "a layer does not fill its cache lines")
        blocks //= 2 * dim + 2
        model.values = floats(parameters.flat, 0)
        model.grammar_weight = grammar_weight
        model.dim, model.word_dim, model.hidden, model.attributes = dim, word_dim, hidden, attributes
        model.categories, model.pairs = categories, ids_below(pairs, (categories, categories + 1), blocks)
        model.embeddings = place_of(parameters, "embeddings", self.rows, word_dim)
        model.compose = place_of(parameters, "compose", blocks * (2 * dim + 2), dim)
        model.category_v = place_of(parameters, "category_v", categories, dim)
        model.project = layer_of(parameters, "project", shapes.get("project", [0])[0], word_dim)
        if hidden:
            model.pair_u = place_of(parameters, "pair_u", blocks, hidden)
            model.category_u = place_of(parameters, "category_u", categories, hidden)
            model.lengths = place_of(parameters, "lengths", FV_LENGTH_ROWS, hidden)
            model.window = layer_of(parameters, "window", 2 * FV_GAP_REACH * word_dim, gap)
            model.roles = layer_of(parameters, "roles", gap, FV_GAP_ROLES * hidden)
        self.kernels = <const reranker_kernels *> kernels(isa)
        self.borrowed = parameters.flat, pairs

    cdef fv_reranker_input input_of(self, Candidates candidates, ids, pretrained) except *:
        cdef size_t rows = candidates.words + 2 * FV_GAP_REACH
        require(candidates.categories <= self.model.categories, "a category lies outside the network")
        return fv_reranker_input(
            ids_below(ids, (rows, self.model.attributes), self.rows),
            floats(pretrained, rows * FV_PADDED(self.model.project.inputs)), candidates.words, candidates.own,
        )

    def score(self, Candidates candidates not None, ids, pretrained, Scratch scratch not None):
        cdef fv_reranker_input given = self.input_of(candidates, ids, pretrained)
        cdef float *memory = scratch.of_size(fv_reranker_room(&self.model, &given))
        cdef float[::1] scores = np.empty(candidates.own.count, np.float32)
        cdef float[:, ::1] vectors = np.empty((candidates.own.phrase_count, self.model.dim), np.float32)
        cdef size_t k, dim = self.model.dim
        with nogil:
            self.kernels.reranker_run(&self.model, &given, NULL, memory, &scores[0])
            for k in range(given.candidates.phrase_count):
                memcpy(&vectors[k, 0], memory + k * FV_PADDED(dim), dim * sizeof(float))
        return np.asarray(scores), np.asarray(vectors)

    def learn(
        self, Candidates candidates not None, ids, pretrained, costs, SparseAdaGrad descent not None, uint64_t seed
    ):
        descent.require_of(self.model.values)
        cdef fv_reranker_input given = self.input_of(candidates, ids, pretrained)
        cdef fv_reranker_targets targets = fv_reranker_targets(
            floats(costs, candidates.own.count), descent.dropout, descent.input_dropout, seed, &descent.sparse
        )
        cdef size_t room = fv_reranker_room(&self.model, &given)
        cdef float *memory = descent.of_size(room + candidates.own.count)
        with nogil:
            loss = self.kernels.reranker_run(&self.model, &given, &targets, memory, memory + room)
        return loss
