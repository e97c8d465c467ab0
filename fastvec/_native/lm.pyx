"""Training and running the models that tell a word from its context."""

from libc.stdint cimport uint32_t, uint64_t

from fastvec._native.adagrad cimport Scratch, SparseAdaGrad, fv_adagrad, layer_of, place_of
from fastvec._native.common cimport address, floats, ids_below, require
from fastvec._native.layers cimport FV_MAX_WIDTH
from fastvec._native.simd cimport kernels
from fastvec._native.word2vec cimport fv_alias

import numpy as np

from fastvec._native.word2vec import AliasTable, HuffmanTree

BOUNDARY, MAX_CONTEXT = FV_BOUNDARY, FV_MAX_CONTEXT
_ENCODERS = {"window": FV_WINDOW, "diagonal": FV_DIAGONAL, "recurrent": FV_RECURRENT}


cdef class LMKernel:
    cdef const lm_kernels *kernels
    cdef fv_lm model
    cdef size_t largest_class
    cdef list borrowed

    def __init__(
        self, str isa, parameters, str encoder, uint32_t before, uint32_t after, *, class_starts=None, tree=None,
        noise=None, uint32_t negative=0, idf=None,
    ):
        cdef fv_lm *model = &self.model
        self.kernels = <const lm_kernels *> kernels(isa)
        self.borrowed = [parameters.flat]
        model.values = floats(parameters.flat, 0)
        model.encoder = _ENCODERS[encoder]
        model.ids, model.dim = parameters.shapes["embeddings"]
        model.embeddings = place_of(parameters, "embeddings", model.ids, model.dim)
        model.before, model.after = before, after
        model.codes = 1 if idf is None else 2
        model.code = parameters.shapes["encode"][1] if model.encoder == FV_WINDOW else model.dim + 1
        require(0 < model.dim <= FV_MAX_WIDTH and 0 < model.code <= FV_MAX_WIDTH, "a layer is too narrow or too wide")
        require(0 < before <= FV_MAX_CONTEXT >= after and (before == 1 or encoder != "recurrent"), "a wrong window")
        fits = encoder == "window" if noise is not None else not after and idf is None
        require(fits, "these parts do not go together")
        if model.encoder == FV_DIAGONAL:
            model.distances = place_of(parameters, "distances", before, model.dim)
        else:
            inputs = (before + after) * model.dim if model.encoder == FV_WINDOW else model.code
            model.encode[0] = layer_of(parameters, "encode", inputs, model.code)
        if class_starts is not None:
            self.set_classes(parameters, np.array(class_starts, np.uint32))
        elif tree is not None:
            self.set_tree(parameters, tree)
        else:
            self.set_ranking(parameters, noise, negative, idf)

    cdef int set_classes(self, parameters, starts) except -1:
        cdef fv_lm *model = &self.model
        sizes = np.diff(starts.astype(np.int64))
        require(starts[0] == 0 and sizes.sum() == model.ids and sizes.min() > 0, "the classes do not fit the words")
        classes = np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)
        model.output = FV_CLASSES
        model.outputs = place_of(parameters, "outputs", model.ids, model.code)
        model.classify = layer_of(parameters, "classify", model.code, len(sizes))
        self.largest_class = sizes.max()
        model.class_starts, model.classes = <uint32_t *> address(starts), <uint32_t *> address(classes)
        self.borrowed += starts, classes
        return 0

    cdef int set_tree(self, parameters, tree) except -1:
        cdef fv_lm *model = &self.model
        require(isinstance(tree, HuffmanTree) and len(tree.codes) == model.ids, "the tree does not fit the words")
        model.output = FV_TREE
        model.outputs = place_of(parameters, "outputs", model.ids - 1, model.code)
        model.path_starts, model.path_codes = <uint64_t *> address(tree.starts), <uint64_t *> address(tree.codes)
        model.path_nodes = <uint32_t *> address(tree.nodes)
        self.borrowed.append(tree)
        return 0

    cdef int set_ranking(self, parameters, noise, uint32_t negative, idf) except -1:
        cdef fv_lm *model = &self.model
        require(isinstance(noise, AliasTable) and len(noise.entries) == model.ids and negative, "needs a noise table")
        model.output = FV_RANKING
        model.noise, model.negative = <fv_alias *> address(noise.entries), negative
        for k, prefix in enumerate(["", "document."][:model.codes]):
            model.centre[k] = layer_of(parameters, f"{prefix}centre", model.dim, model.code)
            model.u[k] = place_of(parameters, f"{prefix}u", 1, model.code)
        if idf is not None:
            model.idf = floats(idf, model.ids)
            model.encode[1] = layer_of(parameters, "document.encode", model.dim, model.code)
        self.borrowed += noise, idf
        return 0

    cdef fv_lm_text text_of(self, ids, bounds) except *:
        cdef size_t streams = len(bounds) - 1
        require(0 < streams <= FV_LM_BATCH, "too few or too many streams")
        require(bounds[0] > 0 and (bounds[1:] >= bounds[:streams]).all(), "wrong streams")
        require(ids[0] == ids[len(ids) - 1] == FV_BOUNDARY, "the text must lie between boundaries")
        return fv_lm_text(
            ids_below(ids, (len(ids),), self.model.ids), ids_below(bounds, (len(bounds),), len(ids) + 1), streams,
            NULL, NULL,
        )

    def score(self, ids, bounds, bint with_codes=False):
        require(self.model.output != FV_RANKING, "a ranking gives no probabilities")
        cdef fv_lm_text text = self.text_of(ids, bounds)
        cdef Scratch scratch = Scratch()
        cdef float *memory = scratch.of_size(fv_lm_room(&self.model, self.largest_class))
        logs = np.zeros(len(ids), np.float32)
        codes = np.zeros((len(ids) if with_codes else 0, self.model.code), np.float32)
        text.logs, text.codes = floats(logs, 0), floats(codes, 0) if with_codes else NULL
        with nogil:
            self.kernels.lm_run(&self.model, &text, NULL, memory)
        return logs[1:], codes[1:]

    def learn(self, ids, bounds, SparseAdaGrad descent not None, float pace, float word_rate, uint64_t seed):
        descent.require_of(self.model.values)
        cdef fv_lm_text text = self.text_of(ids, bounds)
        cdef float *memory = descent.of_size(fv_lm_room(&self.model, self.largest_class))
        cdef fv_adagrad adagrad = descent.adagrad
        adagrad.rate *= pace
        cdef fv_lm_targets targets = fv_lm_targets(&descent.sparse, &adagrad, adagrad.rate * word_rate, seed)
        with nogil:
            loss = self.kernels.lm_run(&self.model, &text, &targets, memory)
        return loss
