/* The random weights that training starts from. */
#ifndef FV_START_H
#define FV_START_H

#include "common.h"

/* Sets the first `dim` floats of the rows from `first` up to `stop` uniformly within `bound`. A row's numbers follow
 * from the seed and its own number, so threads can share out the rows in any way. */
void fv_start_rows(float *matrix, size_t stride, size_t dim, size_t first, size_t stop, float bound, uint64_t seed);

#endif
