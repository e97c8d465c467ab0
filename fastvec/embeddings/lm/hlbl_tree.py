"""HLBL's learned tree, in which words that follow similar contexts share a long path."""

import math
from contextlib import closing
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.huffman import Numbers
from fastvec.embeddings.lm.network import ContextNetwork
from fastvec.embeddings.lm.text import Ids, id_counts, score_lines, whole_lines
from fastvec.nn.parameters import Matrix
from fastvec.training.convergence import require_finite

ROUNDS = 6
# The lighter side of a split has at least this share of the weight. Past this depth it has half, which bounds a path.
LEAST_SHARE = 0.3
FREE_DEPTH = 16
SAMPLE_IDS = 1 << 25


def learn_tree(
    network: ContextNetwork, corpus: EncodedCorpus, threads: int, random: np.random.Generator
) -> HuffmanTree:
    """Splits the words by the mean code that predicts each in a sample of the corpus."""
    from scipy.sparse import csr_array

    def codes_of(ids: Ids) -> tuple[Ids, Matrix]:
        words, places = np.unique(ids[1:], return_inverse=True)
        members = csr_array((np.ones(len(places), np.float32), (places, np.arange(len(places)))))
        return words, members @ score_lines(network, ids, with_codes=True)[1]

    counts = id_counts(corpus)
    sums = np.zeros((len(counts), network.config.dim + 1), np.float32)
    pieces = islice(whole_lines(corpus), 0, None, math.ceil(len(corpus.ids) / SAMPLE_IDS))
    with closing(map_in_order(codes_of, pieces, threads)) as results:
        for words, own in results:
            sums[words] += own
    require_finite(sums)
    return split_tree(sums[:, :-1] / sums[:, -1:].clip(1), np.sqrt(counts + 0.5), random)


def split_tree(features: Matrix, weights: NDArray[np.float64], random: np.random.Generator) -> HuffmanTree:
    """Splits the words in two by weighted 2-means, and so on. All the groups of one depth are split together."""
    count = len(features)
    links = np.zeros(2 * count - 1, np.int64)
    words = np.arange(count)
    groups = np.zeros(count, np.int64)
    first_node = 0
    depth = 0
    while len(words):
        if depth < FREE_DEPTH:
            halves = 2 * groups + _sides(features[words], weights[words], groups, LEAST_SHARE, random)
        else:
            halves = 2 * groups + _sides(features[words], np.ones(len(words)), groups, 0.5, random)
        divisible = np.bincount(halves) > 1
        next_node = first_node + int(groups.max()) + 1
        links[words] = 2 * first_node + halves
        links[count + next_node : count + next_node + divisible.sum()] = 2 * first_node + np.flatnonzero(divisible)
        going_on = divisible[halves]
        words = words[going_on]
        groups = (np.cumsum(divisible) - 1)[halves[going_on]]
        first_node = next_node
        depth += 1
    return HuffmanTree.of_links(links.astype(np.uint32))


def _sides(
    features: Matrix, weights: NDArray[np.float64], groups: Numbers, share: float, random: np.random.Generator
) -> Numbers:
    """0 or 1 for each word, with both in every group."""
    from scipy.sparse import csr_array

    sizes = np.bincount(groups)
    totals = np.bincount(groups, weights)
    firsts = np.cumsum(sizes) - sizes
    margins = features @ random.standard_normal(features.shape[1], np.float32)
    for iteration in range(ROUNDS + 1):
        order = np.lexsort((margins, groups))
        passed = np.cumsum(weights[order]) - weights[order] / 2 - np.repeat(np.cumsum(totals) - totals, sizes)
        passed /= np.repeat(totals, sizes)
        ranked = (passed > 1 - share) | ((passed > share) & (margins[order] > 0))
        ranked[firsts] = False
        ranked[firsts + sizes - 1] = True
        sides = np.empty(len(order), np.int64)
        sides[order] = ranked
        if iteration < ROUNDS:
            halves = 2 * groups + sides
            shares = (weights / np.bincount(halves, weights)[halves]).astype(np.float32)
            means = csr_array((shares, (halves, np.arange(len(halves))))) @ features
            between = means[1::2] - means[::2]
            middles = np.einsum("gd,gd->g", (means[1::2] + means[::2]) / 2, between)
            margins = np.einsum("wd,wd->w", features, between[groups]) - middles[groups]
    return sides
