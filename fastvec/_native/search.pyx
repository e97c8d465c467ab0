"""Picking the best rows out of blocks of scores."""

from libc.stdint cimport uint32_t

from fastvec._native.common cimport require

import numpy as np

SCORED = np.dtype([("score", np.float32), ("row", np.uint32)])


def keep_best(const float[:, ::1] scores not None, uint32_t first, fv_scored[:, ::1] heaps not None):
    require(heaps.shape[0] == scores.shape[0] and heaps.shape[1] > 0, "each query needs a heap")
    cdef Py_ssize_t k
    with nogil:
        for k in range(scores.shape[0]):
            fv_keep_best(&scores[k, 0], scores.shape[1], first, &heaps[k, 0], heaps.shape[1])


def answer(
    const float[:, ::1] scores not None, uint32_t first, const uint32_t[::1] groups not None,
    const uint32_t[:, ::1] questions not None, const uint32_t[::1] word_groups not None, bint multiplicative,
    fv_scored[::1] best not None,
):
    require(scores.shape[0] == len(word_groups) and scores.shape[1] == len(groups), "the groups do not fit the scores")
    require(questions.shape[0] == len(best) and questions.shape[1] == 3, "each question needs three words and a best")
    require(np.max(questions, initial=0) < scores.shape[0], "no such word")
    cdef fv_question question
    cdef Py_ssize_t k, place
    with nogil:
        for k in range(questions.shape[0]):
            question.a, question.b = &scores[questions[k, 0], 0], &scores[questions[k, 1], 0]
            question.c = &scores[questions[k, 2], 0]
            for place in range(3):
                question.groups[place] = word_groups[questions[k, place]]
            fv_answer(question, multiplicative, &groups[0], scores.shape[1], first, &best[k])
