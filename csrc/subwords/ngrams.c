#include "subwords/ngrams.h"

void fv_sum_rows(const uint8_t *matrix, size_t dim, const int64_t *rows, size_t count, float scale, float *sum) {
    memset(sum, 0, dim * sizeof *sum);
    for (size_t k = 0; k < count; k++) {
        const uint8_t *row = matrix + (size_t)rows[k] * dim * sizeof(float);
        if (k + 2 < count) FV_PREFETCH(matrix + (size_t)rows[k + 2] * dim * sizeof(float));
        for (size_t d = 0; d < dim; d++) {
            float number;
            memcpy(&number, row + d * sizeof number, sizeof number);
            sum[d] += number;
        }
    }
    for (size_t d = 0; d < dim; d++) sum[d] *= scale;
}
