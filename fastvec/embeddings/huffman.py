"""The tree of hierarchical softmax, and how it takes in new words."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec.errors import InputError

Numbers = NDArray[np.int64]


def huffman_tree(counts: Numbers) -> HuffmanTree:
    """Counts of zero would make a chain as deep as they are many."""
    with _within_depth():
        return HuffmanTree(np.maximum(counts, 1))


def grown_tree(old_links: NDArray[np.uint32], old_rows: Numbers, counts: Numbers) -> tuple[HuffmanTree, Numbers]:
    """A tree of all the words, in which old word k is word old_rows[k], and the new number of each old node.

    Every old node keeps its place, so its weights still answer the same question. The new words form a Huffman tree of
    their own, which shares a new node with the old word that makes the mean path shortest.
    """
    words, old = len(counts), len(old_rows)
    links = np.zeros(2 * words - 1, np.int64)
    leaves, nodes = links[:words], links[words:]
    leaves[old_rows], nodes[: old - 1] = old_links[:old], old_links[old:]
    if len(new_rows := np.setdiff1d(np.arange(words), old_rows)):
        depths = np.diff(HuffmanTree.of_links(old_links).starts)
        neighbour, joint = old_rows[(counts[old_rows] + counts[new_rows].sum(dtype=float) * depths).argmin()], old - 1
        nodes[joint], leaves[neighbour] = leaves[neighbour], 2 * joint
        if len(new_rows) == 1:
            leaves[new_rows] = 2 * joint + 1
        else:
            leaves[new_rows], nodes[old:] = np.split(huffman_tree(counts[new_rows]).links + 2 * old, [len(new_rows)])
            nodes[old] = 2 * joint + 1

    # Busy nodes come first, as the threads' hot rows need. A stable sort keeps each after its parent.
    with _within_depth():
        tree = HuffmanTree.of_links(links.astype(np.uint32))
    visits = np.bincount(tree.nodes, np.repeat(counts, np.diff(tree.starts).astype(np.int64)))
    order = np.argsort(-visits, kind="stable")
    numbers = np.argsort(order)
    links = np.concatenate([leaves, nodes[order]])
    return HuffmanTree.of_links((2 * numbers[links // 2] + links % 2).astype(np.uint32)), numbers[: old - 1]


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except OverflowError:
        raise InputError("these counts give a Huffman tree over 64 deep; use negative sampling") from None
