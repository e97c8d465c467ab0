#include "trees/forest.h"

int fv_measure_tree(const fv_forest *forest, size_t tree, int binary, uint32_t *waiting) {
    const uint32_t first = (uint32_t)forest->starts[tree], stop = (uint32_t)forest->starts[tree + 1];
    uint32_t roots = 0, finished = 0;
    for (uint32_t node = first; node < stop; node++) {
        const uint32_t parent = forest->parents[node];
        forest->heights[node] = 0;
        if (parent == FV_NO_NODE) roots++;
        else if (parent < first || parent >= stop) return 0;
        else waiting[parent]++;
    }
    for (uint32_t node = first; binary && node < stop; node++)
        if (waiting[node] != 0 && waiting[node] != 2) return 0;
    /* A node is finished by its last child, so the nodes of a cycle never are. */
    for (uint32_t start = first; start < stop; start++) {
        for (uint32_t node = start, parent; waiting[node] == 0; node = parent) {
            waiting[node] = FV_NO_NODE;
            finished++;
            if ((parent = forest->parents[node]) == FV_NO_NODE) break;
            forest->heights[parent] = FV_MAX(forest->heights[parent], forest->heights[node] + 1);
            waiting[parent]--;
        }
    }
    return roots == 1 && finished == stop - first;
}

/* Leaves the start of height h in levels[h + 1], which placing the rows then moves on to that height's end. */
static void count_levels(const fv_forest *forest, const uint32_t *trees, fv_batch *batch) {
    batch->rows = batch->level_count = 0;
    for (size_t k = 0; k < batch->trees; k++) batch->rows += forest->starts[trees[k] + 1] - forest->starts[trees[k]];
    memset(batch->levels, 0, (batch->rows + 2) * sizeof *batch->levels);
    for (size_t k = 0; k < batch->trees; k++) {
        for (int64_t node = forest->starts[trees[k]]; node < forest->starts[trees[k] + 1]; node++) {
            batch->levels[forest->heights[node] + 2]++;
            batch->level_count = FV_MAX(batch->level_count, forest->heights[node] + 1);
        }
    }
    for (size_t height = 1; height < batch->level_count; height++) batch->levels[height + 1] += batch->levels[height];
}

void fv_plan_batch(const fv_forest *forest, const uint32_t *trees, size_t count, fv_batch *batch) {
    batch->trees = count;
    count_levels(forest, trees, batch);
    uint32_t *places = batch->places;
    for (size_t k = 0; k < count; k++) {
        const uint32_t first = (uint32_t)forest->starts[trees[k]],
                       size = (uint32_t)forest->starts[trees[k] + 1] - first;
        for (uint32_t node = 0; node < size; node++) {
            const uint32_t row = places[node] = batch->levels[forest->heights[first + node] + 1]++;
            batch->nodes[row] = first + node;
            batch->lefts[row] = batch->rights[row] = batch->parents[row] = FV_NO_NODE;
        }
        for (uint32_t node = 0; node < size; node++) {
            const uint32_t row = places[node], parent = forest->parents[first + node];
            if (parent == FV_NO_NODE) {
                batch->roots[k] = row;
                continue;
            }
            const uint32_t above = batch->parents[row] = places[parent - first];
            batch->lefts[above] = batch->lefts[above] == FV_NO_NODE ? row : batch->lefts[above];
            batch->rights[above] = row;
        }
        places += size;
    }
}
