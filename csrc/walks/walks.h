/* Random walks over a graph, with node2vec's bias. */
#ifndef FV_WALKS_H
#define FV_WALKS_H

#include "common.h"

/* A step from v, which was reached from t, goes to x in proportion to the edge's weight, times 1 / p if x is t, 1 if t
 * has an edge to x, and 1 / q otherwise. It is drawn by rejection, so no table is kept for any pair of edges. */
typedef struct {
    const int64_t *starts;      /* Node v has the edges from starts[v] up to starts[v + 1]. */
    const uint32_t *neighbours; /* rising within each node */
    const double *totals;       /* the running sum of each node's weights, or NULL if all are equal */
    double p, q;
} fv_graph;

/* Turns each node's weights into their running sum. */
void fv_sum_weights(const int64_t *starts, size_t nodes, double *weights);

/* Walks from each of the `firsts`, for `length` nodes or to a dead end. Walk k ends before nodes[ends[k]]. */
void fv_walk(const fv_graph *graph, const int64_t *firsts, size_t count, size_t length, uint64_t seed, int64_t *nodes,
             int64_t *ends);

#endif
