#include "walks/walks.h"

#define LEAST_TRIES 16

void fv_sum_weights(const int64_t *starts, size_t nodes, double *weights) {
    for (size_t node = 0; node < nodes; node++) {
        for (int64_t edge = starts[node] + 1; edge < starts[node + 1]; edge++) weights[edge] += weights[edge - 1];
    }
}

FV_INLINE double uniform(fv_random *random) { return (double)(int64_t)(fv_random_next(random) >> 11) * 0x1p-53; }

/* One of a node's edges, by weight. The searches have no branch to mispredict. */
FV_INLINE int64_t draw_edge(const fv_graph *graph, int64_t first, int64_t count, fv_random *random) {
    if (!graph->totals) return first + (int64_t)(uniform(random) * (double)count);
    const double drawn = uniform(random) * graph->totals[first + count - 1];
    for (; count > 1; count -= count / 2) first += graph->totals[first + count / 2 - 1] <= drawn ? count / 2 : 0;
    return first;
}

FV_INLINE int has_edge(const fv_graph *graph, int64_t from, uint32_t to) {
    const uint32_t *found = graph->neighbours + graph->starts[from];
    for (int64_t count = graph->starts[from + 1] - graph->starts[from]; count > 1; count -= count / 2)
        found += found[count / 2] <= to ? count / 2 : 0;
    return *found == to;
}

FV_INLINE double bias(const fv_graph *graph, int64_t previous, uint32_t next) {
    return next == previous ? 1 / graph->p : has_edge(graph, previous, next) ? 1 : 1 / graph->q;
}

/* Each edge in turn replaces the choice so far, by its share of the weight so far. */
static uint32_t scan_edges(const fv_graph *graph, int64_t previous, int64_t first, int64_t count, fv_random *random) {
    uint32_t chosen = graph->neighbours[first];
    double total = 0;
    for (int64_t edge = first; edge < first + count; edge++) {
        double weight = bias(graph, previous, graph->neighbours[edge]);
        if (graph->totals) weight *= graph->totals[edge] - (edge > first ? graph->totals[edge - 1] : 0);
        total += weight;
        if (uniform(random) * total < weight) chosen = graph->neighbours[edge];
    }
    return chosen;
}

/* With an extreme p or q most draws fail, and after as many as the node has edges a scan is cheaper. */
static uint32_t biased_step(const fv_graph *graph, int64_t previous, int64_t first, int64_t count, fv_random *random) {
    const double low = FV_MIN(1, 1 / graph->q), high = FV_MAX(1, 1 / graph->q), bound = FV_MAX(high, 1 / graph->p);
    for (int64_t tries = 0; tries < LEAST_TRIES + count; tries++) {
        const uint32_t next = graph->neighbours[draw_edge(graph, first, count, random)];
        const double height = uniform(random) * bound;
        const int is_settled = next != previous && (height < low || height >= high);
        if (height < (is_settled ? low : bias(graph, previous, next))) return next;
    }
    return scan_edges(graph, previous, first, count, random);
}

void fv_walk(const fv_graph *graph, const int64_t *firsts, size_t count, size_t length, uint64_t seed, int64_t *nodes,
             int64_t *ends) {
    const int is_biased = graph->p != 1 || graph->q != 1;
    fv_random random = {seed, 0};
    int64_t written = 0;
    for (size_t walk = 0; walk < count; walk++) {
        nodes[written++] = firsts[walk];
        for (size_t step = 1; step < length; step++, written++) {
            const int64_t first = graph->starts[nodes[written - 1]];
            const int64_t edges = graph->starts[nodes[written - 1] + 1] - first;
            if (!edges) break;
            nodes[written] = is_biased && step > 1 ? biased_step(graph, nodes[written - 2], first, edges, &random)
                                                   : graph->neighbours[draw_edge(graph, first, edges, &random)];
        }
        ends[walk] = written;
    }
}
