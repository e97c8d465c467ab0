#include "word2vec/huffman.h"

fv_status fv_huffman_build(const int64_t *counts, uint32_t size, uint32_t *links) {
    uint64_t *weights = malloc(size * sizeof *weights);
    if (!weights) return FV_NO_MEMORY;
    uint32_t *node_links = links + size;

    /* Words and finished nodes both wait in order of weight, so the lightest is at the end of one of the two. */
    uint32_t words_left = size, nodes_left = size - 1;
    for (uint32_t node = size - 1; node-- > 0;) {
        weights[node] = 0;
        for (uint32_t branch = 0; branch < 2; branch++) {
            int has_node = nodes_left > node + 1;
            if (has_node && (!words_left || weights[nodes_left - 1] <= (uint64_t)counts[words_left - 1])) {
                weights[node] += weights[--nodes_left];
                node_links[nodes_left] = 2 * node + branch;
            } else {
                weights[node] += (uint64_t)counts[--words_left];
                links[words_left] = 2 * node + branch;
            }
        }
    }
    free(weights);
    return FV_OK;
}

fv_status fv_huffman_starts(const uint32_t *links, uint32_t size, uint64_t *starts) {
    const uint32_t *node_links = links + size;
    starts[0] = 0;
    for (uint32_t word = 0; word < size; word++) {
        uint32_t depth = 1;
        for (uint32_t node = links[word] / 2; node != 0; node = node_links[node] / 2) {
            if (++depth > FV_MAX_PATH) return FV_TOO_LARGE;
        }
        starts[word + 1] = starts[word] + depth;
    }
    return FV_OK;
}

void fv_huffman_paths(const uint32_t *links, const uint64_t *starts, uint32_t size, uint32_t *nodes, uint64_t *codes) {
    for (uint32_t word = 0; word < size; word++) {
        uint32_t link = links[word];
        codes[word] = 0;
        for (uint64_t at = starts[word]; at < starts[word + 1]; at++, link = links[(size_t)size + link / 2]) {
            nodes[at] = link / 2;
            codes[word] |= (uint64_t)(link & 1) << (at - starts[word]);
        }
    }
}
