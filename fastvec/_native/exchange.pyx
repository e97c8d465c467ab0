"""The changes that replicas of a weight matrix send each other."""

from libc.stdint cimport uint16_t, uint32_t

from fastvec._native.common cimport address, floats, require

import numpy as np


cdef fv_changes view_of(changes, size_t dim) except *:
    rows, values = changes
    fits = rows.dtype == np.uint32 and values.dtype == np.uint16 and values.shape == (*rows.shape, dim)
    require(fits and rows.ndim == 1, "the changes do not fit the matrix")
    return fv_changes(<uint32_t *> address(rows), <uint16_t *> address(values), len(rows))


cdef class Replicated:
    cdef fv_replicated matrix
    cdef float[:, ::1] live, base

    def __init__(self, float[:, ::1] live not None, size_t dim):
        require(0 < dim <= <size_t> live.shape[1], "the rows are too short")
        self.live, self.base = live, np.array(live)
        self.matrix = fv_replicated(&live[0, 0], &self.base[0, 0], live.shape[1], dim)

    def take(self, size_t first, size_t step, size_t stop):
        require(step > 0 and stop <= <size_t> self.live.shape[0], "the rows lie outside the matrix")
        room = len(range(first, stop, step))
        rows, values = np.empty(room, np.uint32), np.empty((room, self.matrix.dim), np.uint16)
        cdef fv_changes found = view_of((rows, values), self.matrix.dim)
        with nogil:
            fv_take_changes(self.matrix, first, step, stop, &found)
        return rows[:found.count], values[:found.count]

    def apply(self, changes):
        cdef fv_changes merged = view_of(changes, self.matrix.dim)
        require(changes[0].max(initial=0) < self.live.shape[0], "a row lies outside the matrix")
        with nogil:
            fv_apply_changes(self.matrix, merged)


def sum_changes(parts):
    cdef size_t count = len(parts), dim = parts[0][1].shape[1], k
    views = np.empty(count * sizeof(fv_changes), np.uint8)
    cdef fv_changes *listed = <fv_changes *> address(views)
    for k in range(count):
        listed[k] = view_of(parts[k], dim)
        require((np.diff(parts[k][0].astype(np.int64)) > 0).all(), "the rows must rise")
    highest = max([int(part[0].max(initial=0)) for part in parts])
    room = min(sum([len(part[0]) for part in parts]), highest + 1)
    rows, replicas, sums = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty((room, dim), np.float32)
    cdef fv_summed_changes summed = fv_summed_changes(
        <uint32_t *> address(rows), <uint32_t *> address(replicas), floats(sums, 0), 0
    )
    with nogil:
        fv_sum_changes(listed, count, dim, &summed)
    return rows[:summed.count], replicas[:summed.count], sums[:summed.count]


def narrowed(values):
    halves = np.empty(values.shape, np.uint16)
    fv_narrow(floats(values, 0), values.size, <uint16_t *> address(halves))
    return halves
