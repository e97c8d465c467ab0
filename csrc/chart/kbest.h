/* The k best trees of a chart, enumerated lazily. Of those that differ only in tags or annotation, the best stays. */
#ifndef FV_KBEST_H
#define FV_KBEST_H

#include "chart/candidates.h"
#include "chart/chart.h"

/* A tree has a tag for each word, fewer binary nodes than that, and at most one unary node above each. */
#define FV_PHRASES_PER_WORD 4

/* `found` needs room for `wanted` trees that share nothing. It gets none if the chart holds no parse. */
fv_status fv_best_trees(const fv_chart *chart, uint32_t wanted, fv_candidates *found);

#endif
