from libc.stdint cimport int64_t, uint16_t, uint32_t

from fastvec._native.common cimport fv_status

cdef extern from "chart/candidates.h" nogil:
    const uint32_t FV_NO_CHILD

    ctypedef struct fv_phrase:
        uint32_t left, right, category
        uint16_t first, stop

    ctypedef struct fv_candidates:
        fv_phrase *phrases
        uint32_t *roots
        float *scores
        uint32_t phrase_count, count

cdef extern from "chart/kbest.h" nogil:
    enum:
        FV_MAX_CHART_WORDS, FV_PHRASES_PER_WORD

    ctypedef struct fv_rule:
        pass

    ctypedef struct fv_partners:
        pass

    ctypedef struct fv_grammar:
        uint32_t states, tags, wholes
        const uint32_t *tag_states
        const fv_partners *partners
        const uint32_t *slots
        const fv_rule *rules
        const uint32_t *categories
        const float *roots
        const float *before
        const float *after

    ctypedef struct fv_chart_input:
        const float *tag_scores
        const uint32_t *classes
        uint32_t words, beam
        float margin

    ctypedef struct fv_chart:
        pass

    ctypedef struct fv_bracketing:
        const int64_t *label_starts
        const uint32_t *labels
        const uint32_t *places
        const uint32_t *gold
        uint32_t gold_count

    fv_status fv_fill_chart(fv_chart *, const fv_grammar *, const fv_chart_input *)
    void fv_free_chart(fv_chart *)
    fv_status fv_best_trees(const fv_chart *, uint32_t, fv_candidates *)
    fv_status fv_match_brackets(const fv_candidates *, const fv_bracketing *, uint32_t *)


cdef class Candidates:
    cdef fv_candidates own
    cdef readonly uint32_t words, categories
    cdef readonly object phrases, roots, scores
