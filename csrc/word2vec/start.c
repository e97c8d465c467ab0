#include "word2vec/start.h"

void fv_start_rows(float *matrix, size_t stride, size_t dim, size_t first, size_t stop, float bound, uint64_t seed) {
    enum { DRAWS = 16, NUMBERS = 4 * DRAWS }; /* A draw gives four numbers of 16 bits. */
    const float scale = bound / 32768;
    for (size_t row = first; row < stop; row++) {
        fv_random random = {fv_random_at(seed, row), 0};
        for (size_t d = 0; d < dim; d += NUMBERS) {
            int16_t numbers[NUMBERS];
            for (int k = 0; k < DRAWS; k++) {
                const uint64_t bits = fv_random_next(&random);
                memcpy(numbers + 4 * k, &bits, sizeof bits);
            }
            float *weights = matrix + row * stride + d;
            for (size_t k = 0; k < FV_MIN(dim - d, NUMBERS); k++) weights[k] = ((float)numbers[k] + 0.5f) * scale;
        }
    }
}
