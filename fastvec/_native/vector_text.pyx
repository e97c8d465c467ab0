"""The rows of vector files, to and from text."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t

from fastvec._native.common cimport require

import numpy as np


def read_rows(const uint8_t[::1] content not None, bint binary, float[:, ::1] numbers not None):
    cdef size_t row, length = content.shape[0], most = numbers.shape[0], dim = numbers.shape[1]
    require(dim > 0 and (binary or not length or content[length - 1] == ord("\n")), "a text must end its last line")
    cdef size_t[::1] bounds = np.empty(2 * most, np.uintp)
    cdef fv_row_reader reader = fv_row_reader(0, 0, 0, &bounds[0], &numbers[0, 0])
    with nogil:
        if binary:
            fv_read_binary_rows(&reader, &content[0], length, dim, most)
        else:
            fv_read_text_rows(&reader, &content[0], length, dim, most)
    cdef const char *start = <const char *> &content[0]
    keys = []
    for row in range(0, 2 * reader.rows, 2):
        keys.append(PyUnicode_DecodeUTF8(start + bounds[row], bounds[row + 1] - bounds[row], "surrogateescape"))
    return keys, reader.at, reader.lines


def format_rows(const float[:, ::1] rows not None, bint exact):
    require(np.isfinite(rows).all(), "only finite numbers can be written")
    cdef size_t row, count = rows.shape[0]
    cdef uint8_t[::1] room = np.empty(count * rows.shape[1] * FV_NUMBER_BYTES + 1, np.uint8)
    cdef size_t[::1] ends = np.zeros(count + 1, np.uintp)
    cdef char *text = <char *> &room[0]
    with nogil:
        for row in range(count):
            ends[row + 1] = ends[row] + fv_format_floats(&rows[row, 0], rows.shape[1], exact, text + ends[row])
    return [text[ends[row]:ends[row + 1]] for row in range(count)]
