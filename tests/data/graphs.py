"""Random walks over graphs with planted communities."""

import numpy as np

EDGES_PER_NODE, WALKS_PER_NODE, WALK_LENGTH = 6, 10, 40


def planted_walks(nodes, communities, mixing, seed):
    """A walk in each row. Node k belongs to community k modulo their number."""
    random, starts = np.random.default_rng(seed), np.repeat(np.arange(nodes), EDGES_PER_NODE)
    shifts = random.integers(1, communities, len(starts)) * (random.random(len(starts)) < mixing)
    ends = (starts + shifts + communities * random.integers(1, nodes // communities, len(starts))) % nodes
    edges = np.unique(np.concatenate([np.stack([starts, ends], 1), np.stack([ends, starts], 1)]), axis=0)
    firsts = np.searchsorted(edges[:, 0], np.arange(nodes + 1))
    steps = [random.permutation(np.tile(np.arange(nodes), WALKS_PER_NODE))]
    while len(steps) < WALK_LENGTH:
        steps.append(edges[random.integers(firsts[steps[-1]], firsts[steps[-1] + 1]), 1])
    return np.stack(steps, 1)


def community_purity(vectors, communities):
    """The percentage of each node's five nearest nodes that are in its community."""
    nearest = np.array([[node for node, _ in found] for found in vectors.neighbours(vectors.keys, 5)])
    return 100 * float(np.mean((nearest - np.array(vectors.keys)[:, None]) % communities == 0))
