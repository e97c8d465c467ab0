"""GloVe's training loop."""

from libc.stdint cimport uint32_t, uintptr_t

from fastvec._native.common cimport FV_LINE_FLOATS, require
from fastvec._native.cooccurrence cimport fv_cell
from fastvec._native.simd cimport kernels

import numpy as np


cdef uint32_t highest_id(const fv_cell *cells, size_t count) noexcept nogil:
    cdef uint32_t highest = 0
    cdef size_t k
    for k in range(count):
        highest = max(highest, cells[k].row, cells[k].column)
    return highest


def prepare(
    fv_cell[::1] cells not None, const uint32_t[::1] slots not None, uint32_t context_offset, double x_max, double alpha
):
    cdef double weight = 0
    with nogil:
        highest = highest_id(&cells[0], cells.shape[0])
    require(highest < slots.shape[0], "an id lies outside the vocabulary")
    with nogil:
        cost = fv_glove_prepare(&cells[0], cells.shape[0], &slots[0], context_offset, x_max, alpha, &weight)
    return cost, weight


cdef class GloVeKernel:
    cdef const glove_kernels *kernels
    cdef fv_glove model
    cdef float[:, ::1] rows, biases

    def __init__(
        self, str isa, float[:, ::1] rows not None, float[:, ::1] biases not None, size_t dim, float rate, float clip
    ):
        cdef size_t stride = rows.shape[1] // 2
        require(rows.shape[1] % (2 * FV_LINE_FLOATS) == 0 and 0 < dim <= stride, "rows must be padded")
        require(biases.shape[0] == rows.shape[0] and biases.shape[1] == 2, "each row needs a bias and its sum")
        self.kernels = <const glove_kernels *> kernels(isa)
        self.rows, self.biases = rows, biases
        self.model = fv_glove(&rows[0, 0], &biases[0, 0], dim, stride, rate, clip)

    def train(self, *pages):
        cdef const fv_cell[::1] cells
        cdef uintptr_t[:, ::1] spans = np.empty((len(pages), 2), np.uintp)
        cdef size_t k, rows = self.rows.shape[0]
        cdef double cost = 0
        for k, cells in enumerate(pages):
            spans[k, 0], spans[k, 1] = <uintptr_t> &cells[0], cells.shape[0]
        with nogil:
            for k in range(<size_t> spans.shape[0]):
                if highest_id(<const fv_cell *> spans[k, 0], spans[k, 1]) >= rows:
                    raise ValueError("a cell lies outside the parameters")
                cost += self.kernels.glove_train(&self.model, <const fv_glove_cell *> spans[k, 0], spans[k, 1])
        return cost
