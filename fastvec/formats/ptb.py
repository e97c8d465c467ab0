"""Penn-style treebanks, without their function tags and empty elements."""

import re
from functools import lru_cache

from fastvec.errors import excerpt
from fastvec.formats.treebanks import Treebank, read_treebank
from fastvec.formats.trees import WRAPPERS, Tree

EMPTY_TAG = "-NONE-"
TOP = "TOP"  # the label of an outer bracket that holds several nodes

_CATEGORY = re.compile(r"-[^-]+-$|.[^-=]*")


def read_ptb_trees(
    source: Treebank, encoding: str = "utf-8", errors: str = "strict", name: str = "the input"
) -> list[Tree]:
    return list(map(plain_tree, read_treebank(source, encoding, errors, name)))


def plain_tree(given: Tree) -> Tree:
    """NP-SBJ-1 becomes NP, and a phrase of empty elements alone is left out with them."""
    tree = Tree(origin=given.origin, line=given.line, wrapper=given.wrapper)
    starts: list[int | None] = []  # of the nodes that wait for their parent, or None for one that is left out
    for index, (label, first, stop, children) in enumerate(given.nodes()):
        kept = [start for start in starts[len(starts) - children :] if start is not None]
        del starts[len(starts) - children :]
        if not children and label.upper() != EMPTY_TAG:
            starts.append(len(tree.words))
            tree.words.append(given.words[first])
            tree.add(label, len(tree.words) - 1, len(tree.words), 0)
            continue
        starts.append(kept[0] if kept else None)
        if index == len(given.labels) - 1 and label in WRAPPERS:
            tree.wrapper = label
            label = TOP
            kept = kept if len(kept) > 1 else []
        elif not label:
            raise given.error(f"the bracket around {excerpt(' '.join(given.words[first:stop]))} has no label")
        if kept:
            tree.add(_category(label), kept[0], len(tree.words), len(kept))
    if not tree.words:
        raise given.error("this tree holds no word but empty elements")
    return tree


def tags_of(tree: Tree) -> list[str]:
    return [label for label, children in zip(tree.labels, tree.child_counts, strict=True) if not children]


@lru_cache(4096)
def _category(label: str) -> str:
    return next(_CATEGORY.finditer(label))[0]
