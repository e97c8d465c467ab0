"""Data augmentation for negation: more examples of it, made from the training trees' own phrases and labels.

A treebank has very few negated negative words: 43 of SST's 155,000 inner nodes. So a network learns that a negator
makes any phrase more negative. Here the phrase under a negator is replaced by another with the same label, and the
result takes the place of a phrase with its label in a short sentence. The labels alone show which words are negators.
"""

import numpy as np
from numpy.typing import NDArray

from fastvec._native.trees import CLASSES, NO_NODE, Forest
from fastvec._runtime.arrays import starts_of
from fastvec.formats.sst import NEUTRAL, Constituents
from fastvec.nn.trees import Targets, Trees

Nodes = NDArray[np.int64]

LONGEST_NEGATOR = 2  # words, as in "is not"
LONGEST_SUBSTITUTE = 6
LONGEST_CONTEXT = 5  # words of the sentence around a negation
# A word is a negator if less than this share of a phrase's polarity is left after it.
NEGATOR_SLOPE = 0.25
PRIOR_PHRASES = 10  # Each word starts with this many phrases whose polarity it kept.
# These were chosen on held-out trees. More reversals, or fewer neutral phrases, make "not" praise neutral words too.
EXAMPLES_PER_NEGATION = 4
SINGLE_WORDS = 0.7  # the share of the substitutes
POLARITY_SHARES = (0.45, 0.2, 0.35)  # of the negative, neutral and positive substitutes
REVERSAL_WEIGHT = 2  # how much more often a negation that reverses is drawn than one that gives neutral


def negations(gold: Constituents, words: NDArray[np.uint32]) -> Nodes:
    """The nodes whose short left child ends in a negator. `words` has each leaf's id, and is as long as the nodes."""
    short = gold.sizes[gold.lefts] <= LONGEST_NEGATOR
    nodes, lefts = gold.inner[short], gold.lefts[short]
    last_words = words[lefts - (gold.sizes[lefts] > 1)]
    before, after = gold.labels[nodes - 1] - NEUTRAL, gold.labels[nodes] - NEUTRAL
    kept, given = (np.bincount(last_words, before * each) + PRIOR_PHRASES for each in (after, before))
    return np.asarray(nodes[(kept < NEGATOR_SLOPE * given)[last_words]])


def with_negations(
    gold: Constituents, data: Trees, targets: Targets, random: np.random.Generator
) -> tuple[Trees, Targets]:
    """The treebank followed by the new trees, in which only the substitute and the nodes over it have a loss."""
    patterns = _draw_negations(gold, negations(gold, data.words), random)
    if not len(patterns):
        return data, targets
    substitutes = _draw_substitutes(gold, data.words, patterns - 1, random)
    places = _draw_places(gold, patterns, random)
    trees = np.searchsorted(gold.roots, places)
    # A subtree's nodes lie together and end with its root, so a new tree is five runs of the treebank's nodes.
    firsts = np.arange(len(gold.sizes)) + 2 - 2 * gold.sizes
    outer_first = np.where(places == patterns, firsts[places], gold.starts[trees])
    outer_last = np.where(places == patterns, places, gold.roots[trees])
    run_starts = np.stack([outer_first, firsts[patterns], firsts[substitutes], patterns, places + 1], axis=1)
    run_stops = np.stack([firsts[places], firsts[patterns - 1], substitutes + 1, patterns + 1, outer_last + 1], axis=1)
    lengths = run_stops - run_starts
    bounds = starts_of(lengths.ravel())
    nodes = np.arange(bounds[-1]) + np.repeat(run_starts.ravel() - bounds[:-1], lengths.ravel())
    parents = _parents(gold.sizes[nodes] == 1)
    weights = np.zeros(len(nodes), np.float32)
    path = bounds[3::5] - 1
    while len(path):
        weights[path] = 1
        path = parents[path][parents[path] != NO_NODE]
    offset = len(gold.sizes)
    parents[parents != NO_NODE] += offset
    forest = Forest(np.append(gold.starts, bounds[5::5] + offset), np.append(data.forest.parents, parents), True)
    classes = np.append(targets.classes, targets.classes[nodes])
    return Trees(forest, np.append(data.words, data.words[nodes])), Targets(
        classes, np.append(targets.weights, weights)
    )


def _draw_negations(gold: Constituents, found: Nodes, random: np.random.Generator) -> Nodes:
    """A node that keeps its phrase's polarity is left out: its negator mostly reaches only a part, as in "not only"."""
    before, after = np.sign(gold.labels[found - 1] - NEUTRAL), np.sign(gold.labels[found] - NEUTRAL)
    chances = np.select([before * after < 0, before * after == 0], [REVERSAL_WEIGHT, 1.0])
    if not chances.any():
        return found[:0]
    chances *= (POLARITY_SHARES / np.bincount(before + 1, chances, 3).clip(1))[before + 1]
    return random.choice(found, min(EXAMPLES_PER_NEGATION * len(found), len(gold.trees)), p=chances / chances.sum())


def _draw_substitutes(
    gold: Constituents, words: NDArray[np.uint32], nodes: Nodes, random: np.random.Generator
) -> Nodes:
    """A word or short phrase with each node's label. Distinct words have equal chances, as rare ones need it most."""
    leaves = np.flatnonzero(gold.sizes == 1)
    distinct = leaves[np.unique(words[leaves], return_index=True)[1]]
    phrases = _draw(gold, np.flatnonzero((gold.sizes > 1) & (gold.sizes <= LONGEST_SUBSTITUTE)), nodes, random)
    return np.where(random.random(len(nodes)) < SINGLE_WORDS, _draw(gold, distinct, nodes, random), phrases)


def _draw_places(gold: Constituents, patterns: Nodes, random: np.random.Generator) -> Nodes:
    """For each negation, a phrase with its label that gives that label to a sentence of few and neutral other words."""
    lefts = np.zeros(len(gold.sizes), np.int64)
    lefts[gold.inner] = gold.lefts
    nodes, found = gold.roots, []
    fewest_words = gold.sizes[nodes] - LONGEST_CONTEXT
    while len(nodes := nodes[(inner := gold.sizes[nodes] > 1)]):
        children, siblings = np.append(lefts[nodes], nodes - 1), np.append(nodes - 1, lefts[nodes])
        fewest_words = np.tile(fewest_words[inner], 2)
        decides = (gold.labels[children] == np.tile(gold.labels[nodes], 2)) & (gold.labels[siblings] == NEUTRAL)
        decides &= gold.sizes[children] >= fewest_words.clip(2)
        nodes, fewest_words = children[decides], fewest_words[decides]
        found.append(nodes)
    return _draw(gold, np.concatenate(found), patterns, random)


def _draw(gold: Constituents, pool: Nodes, nodes: Nodes, random: np.random.Generator) -> Nodes:
    """For each of the nodes, one of the pool with its label, or itself if there is none."""
    drawn, labels = nodes.copy(), gold.labels[nodes]
    for label in range(CLASSES):
        if len(choices := pool[gold.labels[pool] == label]):
            drawn[labels == label] = random.choice(choices, np.count_nonzero(labels == label))
    return drawn


def _parents(leaves: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """The parents in binary trees whose nodes are listed children first."""
    parents = np.full(len(leaves), NO_NODE, np.uint32)
    waiting: list[int] = []
    for node, is_leaf in enumerate(leaves.tolist()):
        if not is_leaf:
            parents[waiting.pop()] = parents[waiting.pop()] = node
        waiting.append(node)
    return parents
