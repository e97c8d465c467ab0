"""What the models with sparse gradients share: finding their parameters, scratch space, and AdaGrad."""

from libc.stdint cimport uint8_t

from fastvec._native.common cimport FV_LINE_FLOATS, address, floats, require
from fastvec._native.layers cimport FV_NOWHERE, FV_PADDED, dropout_of, fv_affine
from fastvec._native.simd cimport kernels

import numpy as np


cdef size_t place_of(parameters, str name, size_t rows, size_t dim) except? 0:
    require(parameters.shapes[name] == (rows, dim), f"{name} does not fit the model")
    floats(parameters.flat, parameters.offsets[name] + rows * FV_PADDED(dim))
    return parameters.offsets[name]


cdef fv_affine layer_of(parameters, str name, size_t inputs, size_t outputs) except *:
    cdef size_t bias = FV_NOWHERE
    if f"{name}.bias" in parameters.shapes:
        bias = place_of(parameters, f"{name}.bias", 1, outputs)
    return fv_affine(place_of(parameters, name, inputs, outputs) if inputs else 0, bias, inputs, outputs)


cdef class Scratch:
    cdef float *of_size(self, size_t size) except NULL:
        if self.memory is None or <size_t> len(self.memory) < size + FV_LINE_FLOATS:
            self.memory = np.zeros(size + size // 2 + FV_LINE_FLOATS, np.float32)
        return <float *> (FV_PADDED(<size_t> address(self.memory) // sizeof(float)) * sizeof(float))


cdef class SparseAdaGrad(Scratch):
    def __init__(self, str isa, values, sums, gradient, float rate, float clip, float l2, dropout, input_dropout):
        cdef size_t size = values.size, lines = size // FV_LINE_FLOATS + 1
        marks, blocks = np.zeros(lines, np.uint8), np.empty(2 * lines, np.uintp)
        self.kernels = <const adagrad_kernels *> kernels(isa)
        self.gradient = gradient
        self.sparse = fv_gradient(floats(gradient, size), <uint8_t *> address(marks), <size_t *> address(blocks), 0)
        self.adagrad = fv_adagrad(floats(values, size), floats(sums, size), rate, clip, l2)
        self.dropout, self.input_dropout = dropout_of(dropout), dropout_of(input_dropout)
        self.borrowed = values, sums, marks, blocks, dropout, input_dropout

    cdef int require_of(self, const float *values) except -1:
        return require(values == self.adagrad.values, "this optimiser belongs to other parameters")

    cdef void take_step(self) noexcept nogil:
        self.kernels.sparse_adagrad_step(&self.sparse, &self.adagrad)

    def step(self):
        with nogil:
            self.take_step()
