/* The Huffman tree of hierarchical softmax. Inner nodes are numbered by falling weight, so the root is 0
 * and the most visited nodes are the first rows of their matrix. */
#ifndef FV_HUFFMAN_H
#define FV_HUFFMAN_H

#include "common.h"

/* A code fits one uint64_t. A deeper tree takes more than 10^13 words with Fibonacci counts. */
#define FV_MAX_PATH 64

/* For size >= 2 falling counts, fills `links` with 2 * parent + branch: first for the words, then for the
 * size - 1 inner nodes. */
fv_status fv_huffman_build(const int64_t *counts, uint32_t size, uint32_t *links);

/* Fills `starts` with size + 1 offsets, at which the words' paths will lie. */
fv_status fv_huffman_starts(const uint32_t *links, uint32_t size, uint64_t *starts);

/* Writes each word's inner nodes, root last, and its code, whose bit k is the branch taken at the k-th node. */
void fv_huffman_paths(const uint32_t *links, const uint64_t *starts, uint32_t size, uint32_t *nodes, uint64_t *codes);

#endif
