from libc.stdint cimport uint8_t

cdef extern from "vector_text/numbers.h" nogil:
    const size_t FV_NUMBER_BYTES
    size_t fv_format_floats(const float *, size_t, int, char *)

cdef extern from "vector_text/rows.h" nogil:
    ctypedef struct fv_row_reader:
        size_t at, rows, lines
        size_t *keys
        float *numbers

    void fv_read_text_rows(fv_row_reader *, const uint8_t *, size_t, size_t, size_t)
    void fv_read_binary_rows(fv_row_reader *, const uint8_t *, size_t, size_t, size_t)
