"""HLBL's learnt tree, in which words that follow similar contexts share a long path."""

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec.nn.parameters import Matrix

ROUNDS = 6
# The lighter side of a split has at least this share of the weight. Past this depth it has half, which bounds a path.
LEAST_SHARE, FREE_DEPTH = 0.3, 16

Numbers = NDArray[np.int64]


def split_tree(features: Matrix, weights: NDArray[np.float64], random: np.random.Generator) -> HuffmanTree:
    """Splits the words in two by weighted 2-means, and so on. All the groups of one depth are split together."""
    count = len(features)
    links = np.zeros(2 * count - 1, np.int64)
    words, groups, first_node, depth = np.arange(count), np.zeros(count, np.int64), 0, 0
    while len(words):
        share = LEAST_SHARE if depth < FREE_DEPTH else 0.5
        halves = 2 * groups + _sides(
            features[words], weights[words] if depth < FREE_DEPTH else np.ones(len(words)), groups, share, random
        )
        divisible, next_node = np.bincount(halves) > 1, first_node + int(groups.max()) + 1
        links[words] = 2 * first_node + halves
        links[count + next_node : count + next_node + divisible.sum()] = 2 * first_node + np.flatnonzero(divisible)
        going_on = divisible[halves]
        words, groups = words[going_on], (np.cumsum(divisible) - 1)[halves[going_on]]
        first_node, depth = next_node, depth + 1
    return HuffmanTree.of_links(links.astype(np.uint32))


def _sides(
    features: Matrix, weights: NDArray[np.float64], groups: Numbers, share: float, random: np.random.Generator
) -> Numbers:
    """0 or 1 for each word, with both in every group."""
    from scipy.sparse import csr_array

    sizes, totals = np.bincount(groups), np.bincount(groups, weights)
    firsts, leanings = np.cumsum(sizes) - sizes, features @ random.standard_normal(features.shape[1], np.float32)
    for round in range(ROUNDS + 1):
        order = np.lexsort((leanings, groups))
        passed = np.cumsum(weights[order]) - weights[order] / 2 - np.repeat(np.cumsum(totals) - totals, sizes)
        passed /= np.repeat(totals, sizes)
        ranked = (passed > 1 - share) | ((passed > share) & (leanings[order] > 0))
        ranked[firsts], ranked[firsts + sizes - 1] = False, True
        sides = np.empty(len(order), np.int64)
        sides[order] = ranked
        if round < ROUNDS:
            halves = 2 * groups + sides
            shares = (weights / np.bincount(halves, weights)[halves]).astype(np.float32)
            means = csr_array((shares, (halves, np.arange(len(halves))))) @ features
            between, middles = means[1::2] - means[::2], (means[1::2] + means[::2]) / 2
            leanings = (
                np.einsum("wd,wd->w", features, between[groups]) - np.einsum("gd,gd->g", middles, between)[groups]
            )
    return sides
