"""The tree of hierarchical softmax, and how it takes in new words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile

Numbers = NDArray[np.int64]


def huffman_tree(counts: Numbers) -> HuffmanTree:
    """A count of zero is taken as one, since zeros would make a chain as deep as they are many."""
    with _within_depth():
        return HuffmanTree(np.maximum(counts, 1))


def read_tree(file: ModelFile, size: int) -> NDArray[np.uint32]:
    """The checked links of a model file's tree. In format version 1 the tree always followed from the counts."""
    if file.version == 1:
        return huffman_tree(file.array("counts", np.int64, None)).links
    return HuffmanTree.of_links(file.array("tree", np.uint32, size)).links


def path_lengths(tree: HuffmanTree) -> Numbers:
    return np.diff(tree.starts).astype(np.int64)


def node_visits(tree: HuffmanTree, counts: NDArray[Any]) -> NDArray[Any]:
    """The summed counts of the words below each node."""
    return np.bincount(tree.nodes, np.repeat(counts, path_lengths(tree)))


def grown_tree(old_links: NDArray[np.uint32], old_rows: Numbers, counts: Numbers) -> tuple[HuffmanTree, Numbers]:
    """A tree of all the words, in which old word k is word old_rows[k], and the new number of each old node.

    Every old node keeps its place, so its weights still answer the same question. The new words form a Huffman tree of
    their own, which shares a new node with the old word that makes the mean path shortest.
    """
    words = len(counts)
    old = len(old_rows)
    links = np.zeros(2 * words - 1, np.int64)
    leaves, nodes = np.split(links, [words])
    leaves[old_rows], nodes[: old - 1] = np.split(old_links, [old])
    if len(new_rows := np.setdiff1d(np.arange(words), old_rows)):
        depths = path_lengths(HuffmanTree.of_links(old_links))
        neighbour = old_rows[(counts[old_rows] + counts[new_rows].sum(dtype=float) * depths).argmin()]
        joint = old - 1
        nodes[joint] = leaves[neighbour]
        leaves[neighbour] = 2 * joint
        if len(new_rows) == 1:
            leaves[new_rows] = 2 * joint + 1
        else:
            leaves[new_rows], nodes[old:] = np.split(huffman_tree(counts[new_rows]).links + 2 * old, [len(new_rows)])
            nodes[old] = 2 * joint + 1

    # Busy nodes come first, as the threads' hot rows need. A stable sort keeps each after its parent.
    with _within_depth():
        tree = HuffmanTree.of_links(links.astype(np.uint32))
    order = np.argsort(-node_visits(tree, counts), kind="stable")
    numbers = np.argsort(order)
    links = np.concatenate([leaves, nodes[order]])
    return HuffmanTree.of_links((2 * numbers[links // 2] + links % 2).astype(np.uint32)), numbers[: old - 1]


def pruned_tree(links: NDArray[np.uint32], kept: NDArray[np.bool_]) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """The links of the tree of the `kept` words, and which nodes stay: those that have such words on both sides."""
    below = np.concatenate([kept, node_visits(HuffmanTree.of_links(links), kept) > 0])
    below[len(kept)] = False  # The root's link leads nowhere.
    forks = np.bincount(links[below] // 2, minlength=len(kept) - 1) == 2
    own = links[np.concatenate([kept, forks])]
    root = int(kept.sum())
    own[root] = 2 * forks.argmax()  # Any link to a node that stays ends the climb.
    while (climbing := ~forks[own // 2]).any():
        own[climbing] = links[len(kept) + own[climbing] // 2]
    return (2 * (np.cumsum(forks) - 1)[own // 2] + own % 2).astype(np.uint32), forks


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except OverflowError:
        raise InputError("these counts give a Huffman tree over 64 deep; use negative sampling") from None
