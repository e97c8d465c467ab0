from libc.stdint cimport uint8_t, uint32_t

from fastvec._native.common cimport fv_random, fv_status
from fastvec._native.feedforward cimport fv_scorer

cdef extern from "transitions/parser.h" nogil:
    enum:
        FV_MAX_POSITIONS, FV_COUNT_IDS, FV_MAX_BEAM
        FV_STACK, FV_BUFFER, FV_LEFTMOST, FV_SECOND_LEFTMOST, FV_LEFT_EDGE
        FV_RIGHTMOST, FV_SECOND_RIGHTMOST, FV_RIGHT_EDGE
        FV_ARC_LABEL, FV_LEFT_COUNT, FV_RIGHT_COUNT, FV_DISTANCE

    ctypedef struct fv_sequence:
        uint32_t *ids
        size_t length, columns

    ctypedef struct fv_window_slot:
        pass

    ctypedef struct fv_position:
        pass

    ctypedef struct fv_state_slot:
        pass

    ctypedef struct fv_exclusion:
        pass

    ctypedef struct fv_system:
        uint32_t labels
        int hybrid
        const fv_exclusion *exclusions

    ctypedef struct fv_template:
        fv_system system
        const fv_position *positions
        const fv_state_slot *slots
        size_t position_count, slot_count

    void fv_window_features(fv_sequence, const fv_window_slot *, size_t, uint32_t *)
    void fv_label(const fv_scorer *, fv_sequence, const fv_window_slot *, size_t, float *)
    fv_status fv_parse(const fv_template *, const fv_scorer *, fv_sequence, uint32_t, uint32_t *, uint32_t *)
    fv_status fv_collect_examples(
        const fv_template *, const fv_scorer *, float, fv_random *, fv_sequence, const uint32_t *, const uint32_t *,
        uint32_t *, uint8_t *,
    )
