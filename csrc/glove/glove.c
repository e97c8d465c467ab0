#include "glove/glove.h"

double fv_glove_prepare(fv_cell *cells, size_t count, const uint32_t *slots, uint32_t context_offset, double x_max,
                        double alpha, double *total_weight) {
    const double log_x_max = log(x_max);
    double cost = 0, weights = 0;
    for (size_t k = 0; k < count; k++) {
        fv_cell cell = cells[k];
        double log_count = cell.count > 0 ? log(cell.count) : 0;
        /* min(1, (count / x_max)^alpha). A zero count is no observation. */
        float weight = cell.count > 0 ? expf((float)(alpha * fmin(log_count - log_x_max, 0))) : 0;
        fv_glove_cell ready = {slots[cell.row], slots[cell.column] + context_offset, (float)log_count, weight};
        memcpy(cells + k, &ready, sizeof ready);
        cost += 0.5 * weight * log_count * log_count;
        weights += weight;
    }
    *total_weight += weights;
    return cost;
}
