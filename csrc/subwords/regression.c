#include "subwords/regression.h"

static void add_scaled(float *restrict target, float scale, const float *restrict source, size_t dim) {
    for (size_t d = 0; d < dim; d++) target[d] += scale * source[d];
}

FV_INLINE void prefetch_row(const float *row, size_t dim) {
    for (size_t d = 0; d < dim; d += FV_LINE_FLOATS) FV_PREFETCH(row + d);
}

static void prefetch_word(const fv_regression *problem, uint32_t word) {
    const size_t dim = problem->dim;
    prefetch_row(problem->vectors + word * dim, dim);
    prefetch_row(problem->duals + word * dim, dim);
    for (int64_t at = problem->starts[word]; at < problem->starts[word + 1]; at++)
        prefetch_row(problem->ngrams + problem->rows[at] * dim, dim);
}

void fv_regression_steps(const fv_regression *problem, const uint32_t *words, size_t count, float *residual) {
    const size_t dim = problem->dim;
    for (size_t k = 0; k < count; k++) {
        const uint32_t word = words[k];
        const int64_t first = problem->starts[word], stop = problem->starts[word + 1];
        float *dual = problem->duals + word * dim, curvature = problem->ridges[word];
        memcpy(residual, problem->vectors + word * dim, dim * sizeof *residual);
        add_scaled(residual, -problem->ridges[word], dual, dim);
        for (int64_t at = first; at < stop; at++) {
            add_scaled(residual, -problem->weights[at], problem->ngrams + problem->rows[at] * dim, dim);
            curvature += problem->weights[at];
        }
        if (k + 1 < count) prefetch_word(problem, words[k + 1]);
        add_scaled(dual, 1 / curvature, residual, dim);
        for (int64_t at = first; at < stop; at++)
            add_scaled(problem->ngrams + problem->rows[at] * dim, 1 / curvature, residual, dim);
    }
}
