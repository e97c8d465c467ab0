"""Binary trees end to end as arrays, and the treebanks that give each of their phrases a sentiment."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastvec._native.trees import CLASSES, NO_NODE, Forest
from fastvec._runtime.arrays import starts_of
from fastvec.errors import excerpt
from fastvec.formats.treebanks import Treebank, read_treebank
from fastvec.formats.trees import Tree

NEUTRAL = 2
_LABELS = frozenset(map(str, range(CLASSES)))


class Constituents:
    """The nodes of many binary trees, as arrays.

    Node k covers words[firsts[k]:stops[k]]. An inner node's right child is the node before it.
    """

    def __init__(self, trees: Sequence[Tree]) -> None:
        self.trees = trees
        self.words = list(chain.from_iterable(tree.words for tree in trees))
        self.starts = starts_of([len(tree.stops) for tree in trees])
        offsets = np.repeat(starts_of([len(tree.words) for tree in trees])[:-1], np.diff(self.starts))
        self.firsts = _joined(tree.firsts for tree in trees) + offsets
        self.stops = _joined(tree.stops for tree in trees) + offsets
        self.sizes = self.stops - self.firsts
        self.roots = self.starts[1:] - 1
        self.inner = np.flatnonzero(self.sizes > 1)
        self.lefts = self.inner - 2 * self.sizes[self.inner - 1]  # n words make 2 n - 1 nodes

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return _joined(map(int, tree.labels) for tree in self.trees)

    @cached_property
    def forest(self) -> Forest:
        parents = np.full(len(self.sizes), NO_NODE, np.uint32)
        parents[self.lefts] = parents[self.inner - 1] = self.inner
        return Forest(self.starts, parents, True)


def _joined(lists: Iterable[Iterable[int]]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(lists), np.int64)


def read_sentiment_trees(
    source: Treebank, encoding: str = "utf-8", errors: str = "strict", name: str = "the input"
) -> Constituents:
    """Binary trees with a label from 0 to 4 on every node."""
    trees = read_treebank(source, encoding, errors, name)
    for tree in trees:
        if wrong := [label for label in tree.labels if label not in _LABELS]:
            expected = f"a whole number from 0 to {CLASSES - 1}"
            raise tree.error(f"each label of this tree must be {expected}, not {excerpt(wrong[0])}")
        if not {0, 2}.issuperset(tree.child_counts):
            node, children = next(pair for pair in enumerate(tree.child_counts) if pair[1] not in (0, 2))
            phrase = excerpt(" ".join(tree.words[tree.firsts[node] : tree.stops[node]]))
            raise tree.error(f"the tree is not binary: the node over {phrase} has {children} children, not 2")
    return Constituents(trees)
