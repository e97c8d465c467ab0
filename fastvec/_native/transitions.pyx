"""Window labelling and transition-based parsing, over sequences that lie end to end."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from fastvec._native.common cimport FV_OK, check, fv_random, fv_status, require
from fastvec._native.feedforward cimport FV_FIRST_ID, Scorer, fv_scorer

import numpy as np

BUCKETS, MAX_BEAM = FV_COUNT_IDS, FV_MAX_BEAM
STEPS = {
    "s": FV_STACK, "b": FV_BUFFER, "left1": FV_LEFTMOST, "left2": FV_SECOND_LEFTMOST, "first": FV_LEFT_EDGE,
    "right1": FV_RIGHTMOST, "right2": FV_SECOND_RIGHTMOST, "last": FV_RIGHT_EDGE,
}
STATE_COLUMNS = {"label": FV_ARC_LABEL, "lefts": FV_LEFT_COUNT, "rights": FV_RIGHT_COUNT, "distance": FV_DISTANCE}


cdef inline fv_sequence sequence_at(uint32_t[:, ::1] ids, const int64_t[::1] starts, size_t k) noexcept nogil:
    return fv_sequence(&ids[starts[k], 0], starts[k + 1] - starts[k], ids.shape[1])


cdef int check_sequences(ids, starts, slots, int lowest_column) except -1:
    bounds, columns = np.asarray(starts), np.asarray(slots)[:, 1]
    require(len(bounds) and bounds[0] == 0 and bounds[len(bounds) - 1] == len(ids) < 2**30, "wrong starts")
    require((np.diff(bounds) >= 0).all(), "wrong starts")
    require(slots.shape[1] == 2, "wrong slots")
    return require(lowest_column <= columns.min() <= columns.max() < ids.shape[1], "no such column")


cdef highest_ids(const uint32_t[:, ::1] ids):
    highest = np.full(ids.shape[1], FV_FIRST_ID - 1, np.uint32)
    cdef uint32_t[::1] view = highest
    cdef Py_ssize_t k, column
    with nogil:
        for k in range(ids.shape[0]):
            for column in range(ids.shape[1]):
                view[column] = max(view[column], ids[k, column])
    return highest


cdef int check_tables(Scorer scorer, highest, slots) except -1:
    rows = scorer.network.table_rows
    require(len(rows) == len(slots), "wrong slots")
    return require((highest[np.asarray(slots)[:, 1]] < rows).all(), "an id is outside its table")


def window_features(
    uint32_t[:, ::1] ids not None, const int64_t[::1] starts not None, const int32_t[:, ::1] slots not None
):
    check_sequences(ids, starts, slots, 0)
    features = np.empty((ids.shape[0], slots.shape[0]), np.uint32)
    cdef uint32_t[:, ::1] view = features
    cdef Py_ssize_t k
    with nogil:
        for k in range(starts.shape[0] - 1):
            fv_window_features(
                sequence_at(ids, starts, k), <const fv_window_slot *> &slots[0, 0], slots.shape[0], &view[starts[k], 0]
            )
    return features


def label(
    Scorer scorer not None, uint32_t[:, ::1] ids not None, const int64_t[::1] starts not None,
    const int32_t[:, ::1] slots not None, size_t answer,
):
    check_sequences(ids, starts, slots, 0)
    highest = highest_ids(ids)
    require(answer < <size_t> ids.shape[1], "no such column")
    highest[answer] = max(highest[answer], FV_FIRST_ID + scorer.network.classes - 1)
    check_tables(scorer, highest, slots)
    scores = np.empty((ids.shape[0], scorer.network.classes), np.float32)
    cdef float[:, ::1] view = scores
    cdef Py_ssize_t k
    with nogil:
        for k in range(starts.shape[0] - 1):
            fv_label(
                &scorer.scorer, sequence_at(ids, starts, k), <const fv_window_slot *> &slots[0, 0], answer,
                &view[starts[k], 0],
            )
    return scores


cdef class Transitions:
    cdef fv_template template
    cdef object positions, slots, exclusions

    def __init__(self, bint hybrid, exclusions, positions, slots):
        self.exclusions = np.array(exclusions, np.uint32)
        cdef const uint32_t[:, ::1] masks = self.exclusions
        cdef Py_ssize_t labels = masks.shape[0]
        require(masks.shape[1] == 2, "a label has two masks")
        self.positions, self.slots = np.array(positions, np.int32), np.array(slots, np.int32)
        cdef const int32_t[:, ::1] places = self.positions, taken = self.slots
        require(2 <= labels < 2**16 and len(places) <= FV_MAX_POSITIONS and places.shape[1] == 2, "impossible template")
        for index, (step, origin) in enumerate(positions):
            reach = FV_MAX_POSITIONS if step in (FV_STACK, FV_BUFFER) else index
            require(step in STEPS.values() and 0 <= origin < reach, "no such position")
        require(all([0 <= position < len(places) for position, _ in slots]), "no such position")
        self.template = fv_template(
            fv_system(labels, hybrid, <const fv_exclusion *> &masks[0, 0]), <const fv_position *> &places[0, 0],
            <const fv_state_slot *> &taken[0, 0], len(places), len(taken),
        )

    cdef int check(self, Scorer scorer, ids, starts) except -1:
        cdef uint32_t labels = self.template.system.labels
        check_sequences(ids, starts, self.slots, FV_DISTANCE)
        if scorer is None:
            return 0
        require(scorer.network.classes == 2 * labels + 1, "the scorer does not fit the labels")
        # The state's own columns have negative numbers, and so index from the end.
        own = np.array([FV_COUNT_IDS] * (FV_ARC_LABEL - FV_DISTANCE) + [labels]) + FV_FIRST_ID - 1
        return check_tables(scorer, np.append(highest_ids(ids), own), self.slots)

    def parse(
        self, Scorer scorer not None, uint32_t[:, ::1] ids not None, const int64_t[::1] starts not None, uint32_t beam
    ):
        self.check(scorer, ids, starts)
        require(1 <= beam <= FV_MAX_BEAM, "impossible beam")
        arcs = np.empty((2, ids.shape[0]), np.uint32)
        cdef uint32_t[:, ::1] view = arcs
        cdef fv_status status = FV_OK
        cdef Py_ssize_t k
        with nogil:
            for k in range(starts.shape[0] - 1):
                if status == FV_OK:
                    status = fv_parse(
                        &self.template, &scorer.scorer, sequence_at(ids, starts, k), beam, &view[0, starts[k]],
                        &view[1, starts[k]],
                    )
        check(status)
        return arcs

    def examples(
        self, uint32_t[:, ::1] ids not None, const int64_t[::1] starts not None, const uint32_t[:, ::1] arcs not None,
        Scorer scorer=None, float temperature=0, uint64_t seed=0,
    ):
        self.check(scorer, ids, starts)
        (heads, labels), lengths = np.asarray(arcs), np.diff(starts)
        roots = np.repeat(lengths, lengths)
        require(len(heads) == len(ids) and (heads <= roots).all(), "a head is out of range")
        require(((labels == 0) == (heads == roots)).all(), "label 0 must be the root's alone")
        require((labels < self.template.system.labels).all(), "a label is out of range")
        features = np.empty((2 * ids.shape[0], self.template.slot_count), np.uint32)
        marks = np.empty((2 * ids.shape[0], 2 * self.template.system.labels + 1), np.uint8)
        cdef uint32_t[:, ::1] feature_view = features
        cdef uint8_t[:, ::1] mark_view = marks
        cdef const fv_scorer *policy = NULL if scorer is None else &scorer.scorer
        cdef fv_random random = fv_random(seed, 0)
        cdef fv_status status = FV_OK
        cdef Py_ssize_t k
        with nogil:
            for k in range(starts.shape[0] - 1):
                if status == FV_OK:
                    status = fv_collect_examples(
                        &self.template, policy, temperature, &random, sequence_at(ids, starts, k), &arcs[0, starts[k]],
                        &arcs[1, starts[k]], &feature_view[2 * starts[k], 0], &mark_view[2 * starts[k], 0],
                    )
        check(status)
        return features, marks
