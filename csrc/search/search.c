#include "search/search.h"

/* Nearly every stretch holds nothing better, and a compiler can check that a vector at a time. */
#define STRETCH 64

FV_INLINE int worse(fv_scored a, fv_scored b) { return a.score < b.score || (a.score == b.score && a.row > b.row); }

static void replace_worst(fv_scored *heap, size_t size, fv_scored entry) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && worse(heap[child + 1], heap[child]);
        if (!worse(heap[child], entry)) break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

void fv_keep_best(const float *scores, size_t count, uint32_t first, fv_scored *heap, size_t size) {
    for (size_t start = 0; start < count; start += STRETCH) {
        const size_t stop = FV_MIN(start + STRETCH, count);
        const float bar = heap[0].score;
        int better = 0;
        for (size_t k = start; k < stop; k++) better |= -(scores[k] > bar);
        for (size_t k = start; better && k < stop; k++)
            if (scores[k] > heap[0].score) replace_worst(heap, size, (fv_scored){scores[k], first + (uint32_t)k});
    }
}

FV_INLINE float answer_score(fv_question question, int multiplicative, size_t k) {
    if (multiplicative) return question.b[k] * question.c[k] / (question.a[k] + 1e-6f);
    return question.b[k] - question.a[k] + question.c[k];
}

FV_INLINE void answer(fv_question question, int multiplicative, const uint32_t *groups, size_t count, uint32_t first,
                      fv_scored *best) {
    const float bar = best->score;
    int better = 0;
    for (size_t k = 0; k < count; k++) better |= -(answer_score(question, multiplicative, k) > bar);
    for (size_t k = 0; better && k < count; k++) {
        const float score = answer_score(question, multiplicative, k);
        if (score <= best->score) continue;
        if (groups[k] != question.groups[0] && groups[k] != question.groups[1] && groups[k] != question.groups[2])
            *best = (fv_scored){score, first + (uint32_t)k};
    }
}

void fv_answer(fv_question question, int multiplicative, const uint32_t *groups, size_t count, uint32_t first,
               fv_scored *best) {
    if (multiplicative) answer(question, 1, groups, count, first, best);
    else answer(question, 0, groups, count, first, best);
}
