/* Picking the best rows out of blocks of scores, which matrix products have made. */
#ifndef FV_SEARCH_H
#define FV_SEARCH_H

#include "common.h"

/* Of equal scores, the earlier row is the better. */
typedef struct {
    float score;
    uint32_t row;
} fv_scored;

/* `heap` holds the best `size` rows so far, with the worst first. `scores` are those of the rows from `first` on. */
void fv_keep_best(const float *scores, size_t count, uint32_t first, fv_scored *heap, size_t size);

/* "a is to b as c is to what?": each word's scores with the rows from `first` on, and its group. */
typedef struct {
    const float *a, *b, *c;
    uint32_t groups[3];
} fv_question;

/* Improves `best` with a row whose group is not one of the question's. An answer scores b - a + c or, if
 * `multiplicative`, b c / (a + 1e-6). */
void fv_answer(fv_question question, int multiplicative, const uint32_t *groups, size_t count, uint32_t first,
               fv_scored *best);

#endif
