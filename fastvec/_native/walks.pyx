"""Random walks over a graph."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from fastvec._native.common cimport require

import numpy as np


cdef class Walker:
    cdef fv_graph graph
    cdef int64_t nodes
    cdef object borrowed

    def __init__(
        self, const int64_t[::1] starts not None, const uint32_t[::1] neighbours not None, weights, double p, double q
    ):
        cdef double[::1] totals = None if weights is None else np.array(weights, np.float64)
        self.nodes = starts.shape[0] - 1
        require(self.nodes > 0 and starts[0] == 0 and np.min(np.diff(starts)) >= 0, "the starts must not fall")
        require(starts[self.nodes] == neighbours.shape[0] > 0, "the starts do not fit the edges")
        require(np.max(neighbours) < self.nodes and p > 0 and q > 0, "a neighbour lies outside the graph")
        self.borrowed = starts, neighbours, totals
        self.graph = fv_graph(&starts[0], &neighbours[0], NULL, p, q)
        if totals is not None:
            require(totals.shape[0] == neighbours.shape[0], "each edge needs a weight")
            fv_sum_weights(&starts[0], self.nodes, &totals[0])
            self.graph.totals = &totals[0]

    def walk(self, const int64_t[::1] firsts not None, size_t length, uint64_t seed):
        require(length > 0 and 0 <= np.min(firsts) <= np.max(firsts) < self.nodes, "a node lies outside the graph")
        cdef int64_t[::1] nodes = np.empty((firsts.shape[0], length), np.int64).ravel()
        cdef int64_t[::1] ends = np.empty(firsts.shape[0], np.int64)
        with nogil:
            fv_walk(&self.graph, &firsts[0], firsts.shape[0], length, seed, &nodes[0], &ends[0])
        return np.asarray(nodes)[: ends[firsts.shape[0] - 1]], np.asarray(ends)
