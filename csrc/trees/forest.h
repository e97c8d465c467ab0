/* Trees that lie end to end, and batches of them laid out so that nodes of equal height make one matrix. */
#ifndef FV_FOREST_H
#define FV_FOREST_H

#include "common.h"

#define FV_NO_NODE UINT32_MAX

/* Tree k has the nodes from starts[k] up to starts[k + 1], in any order. A leaf has height 0. */
typedef struct {
    const int64_t *starts;
    const uint32_t *parents; /* FV_NO_NODE for a root */
    uint32_t *heights;
} fv_forest;

/* The nodes of some trees as rows, by rising height. Each array has room for all rows, and `levels` for two more. */
typedef struct {
    size_t trees, rows, level_count;
    uint32_t *levels;         /* height h has the rows from levels[h] up to levels[h + 1] */
    uint32_t *nodes;          /* each row's place in the forest */
    uint32_t *places;         /* the row of each node, tree after tree */
    uint32_t *parents, *roots;
    uint32_t *lefts, *rights; /* the rows of a node's first and last child */
} fv_batch;

/* Fills in the heights. Returns 0 unless the nodes make one tree, in which, if `binary`, each has two children or none.
 * `waiting` is zeros, one for each node of the forest. */
int fv_measure_tree(const fv_forest *forest, size_t tree, int binary, uint32_t *waiting);

void fv_plan_batch(const fv_forest *forest, const uint32_t *trees, size_t count, fv_batch *batch);

#endif
