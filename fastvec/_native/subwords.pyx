"""Character n-grams, the sums and the regression of their rows, and the dictionary of a fastText file."""

from libc.stdint cimport SIZE_MAX, int64_t, uint8_t, uint32_t

from fastvec._native.common cimport require

import numpy as np

MAX_CHARACTERS = FV_MAX_SUBWORD_CHARACTERS


def ngram_buckets(words, uint32_t min_n, uint32_t max_n, uint32_t buckets, without=None):
    require(buckets > 0, "there are no buckets")
    cdef fv_ngram_rule rule = fv_ngram_rule(min_n, max_n, buckets)
    cdef list marked = [b"" if each == without else b"<%b>" % each.encode("utf-8", "surrogateescape") for each in words]
    cdef int64_t[::1] starts = np.zeros(len(marked) + 1, np.int64)
    cdef bytes word
    cdef Py_ssize_t k
    for k, word in enumerate(marked):
        starts[k + 1] = starts[k] + fv_ngram_buckets(word, len(word), rule, NULL)
    cdef uint32_t[::1] found = np.empty(starts[len(marked)] + 1, np.uint32)
    for k, word in enumerate(marked):
        fv_ngram_buckets(word, len(word), rule, &found[starts[k]])
    return np.asarray(found)[: starts[len(marked)]], np.asarray(starts)


def hash_bytes(bytes ngram not None):
    return fv_hash_bytes(ngram, len(ngram))


def sum_rows(
    const uint8_t[:, ::1] matrix not None, const int64_t[::1] rows not None, const int64_t[::1] starts not None,
    const float[::1] scales not None,
):
    cdef size_t dim = matrix.shape[1] // sizeof(float)
    cdef Py_ssize_t k
    require(dim > 0 and dim * sizeof(float) == <size_t> matrix.shape[1], "a row must hold whole floats")
    require(starts.shape[0] == scales.shape[0] + 1, "each sum needs a start and a scale")
    require(starts[0] >= 0 and np.min(np.diff(starts), initial=0) >= 0, "the starts must not fall")
    require(starts[scales.shape[0]] <= rows.shape[0], "the starts pass the rows")
    require(not len(rows) or 0 <= np.min(rows) <= np.max(rows) < matrix.shape[0], "a row lies outside the matrix")
    sums = np.empty((scales.shape[0], dim), np.float32)
    cdef float[:, ::1] view = sums
    with nogil:
        for k in range(scales.shape[0]):
            fv_sum_rows(&matrix[0, 0], dim, &rows[starts[k]], starts[k + 1] - starts[k], scales[k], &view[k, 0])
    return sums


cdef class Regression:
    cdef fv_regression problem
    cdef size_t words
    cdef object borrowed

    def __init__(
        self, const float[:, ::1] vectors not None, const float[::1] ridges not None, float[:, ::1] ngrams not None,
        float[:, ::1] duals not None, const int64_t[::1] starts not None, const uint32_t[::1] rows not None,
        const float[::1] weights not None,
    ):
        self.words = vectors.shape[0]
        require(ngrams.shape[1] == duals.shape[1] == vectors.shape[1] > 0, "the dimensions differ")
        require(duals.shape[0] == ridges.shape[0] == starts.shape[0] - 1 == vectors.shape[0], "the words differ")
        require(starts[0] >= 0 and np.min(np.diff(starts), initial=0) >= 0, "the starts must not fall")
        require(starts[self.words] <= rows.shape[0] == weights.shape[0], "the starts pass the rows")
        require(not len(rows) or np.max(rows) < ngrams.shape[0], "a row lies outside the n-grams")
        self.borrowed = vectors, ridges, ngrams, duals, starts, rows, weights
        self.problem = fv_regression(
            vectors.shape[1], &vectors[0, 0], &ridges[0], &ngrams[0, 0], &duals[0, 0], &starts[0], &rows[0], &weights[0]
        )

    def steps(self, const uint32_t[::1] words not None):
        cdef float[::1] residual = np.empty(self.problem.dim, np.float32)
        require(not len(words) or np.max(words) < self.words, "a word lies outside the vocabulary")
        with nogil:
            fv_regression_steps(&self.problem, &words[0], words.shape[0], &residual[0])


def read_dictionary(const uint8_t[::1] content not None, size_t entries):
    cdef size_t used = fv_read_dictionary(&content[0], content.shape[0], entries, NULL)
    if used == SIZE_MAX:
        return None
    words = np.empty(used - entries * (FV_ENTRY_TAIL - 1), np.uint8)
    cdef uint8_t[::1] view = words
    fv_read_dictionary(&content[0], used, entries, &view[0])
    return words, used
