"""From a treebank's trees to the binarised and annotated ones that a PCFG is counted from."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec.errors import InputError
from fastvec.formats.ptb import TOP
from fastvec.formats.trees import Tree

TAG, PHRASE, PART = range(3)
MAX_CATEGORIES = 2048
# The most frequent words have tags of their own, and a state keeps its details if it is seen this often with them.
OWN_TAG_WORDS = 50
LEAST_OWN_TAG = 200
LEAST_DETAILED = 30


class Category(NamedTuple):
    """A part is the first children of a phrase. The label of a unary phrase is its whole chain, separated by spaces."""

    kind: int
    label: str

    def __str__(self) -> str:
        return ("@" if self.kind == PART else "") + self.label.replace(" ", "+")


class GrammarState(NamedTuple):
    """An annotated category. With its fields in this order, the states that can be neighbours sort together."""

    is_part: bool
    parent: str
    category: Category
    details: tuple[str, ...]


# A node's kind, label, parent's label and details, and how many of those it must keep. A tag's detail is its word, if
# that is frequent. A phrase tells whether it is unary or has only tags below it, and its first child if that is a tag.
# A part also tells its last two children.
Annotation = tuple[int, str, str, tuple[str, ...], int]


@dataclass
class Inventory:
    """What the grammars of all folds share. A tag here also tells its word, if that is a frequent one."""

    categories: list[Category]
    state_categories: NDArray[np.uint32]
    tags: NDArray[np.int64]  # of the states whose category is a tag

    @cached_property
    def kinds(self) -> NDArray[np.int64]:
        """The kind of each state."""
        return np.array([category.kind for category in self.categories])[self.state_categories]

    @cached_property
    def tag_states(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.kinds == TAG).astype(np.uint32)


@dataclass
class Derivations:
    """Binarised trees end to end. A missing child is -1, and positions count the words of all the trees."""

    inventory: Inventory
    nodes: NDArray[np.int64]  # rows of state, left child's state, right child's state, first word and stop word
    starts: NDArray[np.int64]  # of each tree's nodes


def derive(trees: Sequence[Tree]) -> Derivations:
    commonest = Counter(word.lower() for tree in trees for word in tree.words).most_common(OWN_TAG_WORDS)
    frequent = {word for word, times in commonest if times >= LEAST_OWN_TAG}
    annotations: dict[Annotation, int] = {}
    parts = []
    words = 0
    for tree in trees:
        nodes = [
            (annotations.setdefault(annotation, len(annotations)), *place)
            for annotation, *place in _binarise(tree, frequent)
        ]
        own = np.array(nodes, np.int64)
        own[:, 1:3] = np.where(own[:, 1:3] < 0, -1, own[own[:, 1:3], 0])
        own[:, 3:] += words
        parts.append(own)
        words += len(tree.words)
    table = np.concatenate(parts)
    chosen = _choose_states(list(annotations), np.bincount(table[:, 0]))
    states = sorted(set(chosen))
    numbers = {state: number for number, state in enumerate(states)}
    table[:, :3] = np.array([*(numbers[state] for state in chosen), -1])[table[:, :3]]
    return Derivations(_inventory(states), table, starts_of(list(map(len, parts))))


def _inventory(states: list[GrammarState]) -> Inventory:
    categories = sorted({state.category for state in states})
    if len(categories) > MAX_CATEGORIES:
        problem = f"the trees have {len(categories):,} tags, phrase labels and chains of those"
        raise InputError(f"{problem}, past the limit of {MAX_CATEGORIES:,}")
    numbers = {category: number for number, category in enumerate(categories)}
    state_categories = np.array([numbers[state.category] for state in states], np.uint32)
    tags: dict[object, int] = {}
    own = [tags.setdefault(state[2:], len(tags)) for state in states if state.category.kind == TAG]
    return Inventory(categories, state_categories, np.array(own, np.int64))


def _choose_states(annotations: list[Annotation], counts: NDArray[np.int64]) -> list[GrammarState]:
    """Drops a state's details from the end, down to those that it must keep, until it is common enough."""
    states = [
        GrammarState(kind == PART, parent, Category(kind, label), details)
        for kind, label, parent, details, _ in annotations
    ]
    for length in range(max(len(state.details) for state in states), 0, -1):
        totals: Counter[GrammarState] = Counter()
        for state, times in zip(states, counts.tolist(), strict=True):
            totals[state] += times
        for index, state in enumerate(states):
            if len(state.details) == length > annotations[index][-1] and totals[state] < LEAST_DETAILED:
                states[index] = state._replace(details=state.details[:-1])
    return states


def _binarise(tree: Tree, frequent: Container[str]) -> Iterator[tuple[Annotation, int, int, int, int]]:
    """Each node, children first, with the numbers of its children, and its words. Parts grow from the left."""
    labels, counts = tree.labels, tree.child_counts
    parents = [TOP] * len(labels)
    children: list[list[int]] = []
    waiting: list[int] = []
    for index, (label, count) in enumerate(zip(labels, counts, strict=True)):
        children.append(waiting[len(waiting) - count :])
        waiting[len(waiting) - count :] = [index]
        for child in children[-1]:
            parents[child] = label
    made = 0
    numbers: list[int] = []  # of each original node among the binarised ones
    heads: list[tuple[str, ...]] = []
    chains: list[str] = []
    for index, (label, first, stop, count) in enumerate(tree.nodes()):
        parent, own = parents[index], children[index]
        chains.append(f"{label} {chains[own[0]]}" if count == 1 and counts[own[0]] == 1 else label)
        if not count:
            word = tree.words[first].lower()
            heads.append((label, word if word in frequent else ""))
            yield (TAG, label, parent, heads[-1][1:], 1), -1, -1, first, stop
        elif count == 1:
            heads.append(heads[own[0]])
            if index + 1 < len(labels) and counts[index + 1] == 1:  # The top of the chain stands for it.
                numbers.append(numbers[-1])
                continue
            yield (PHRASE, chains[-1], parent, ("unary", *heads[-1][:1]), 1), numbers[-1], -1, first, stop
        else:
            is_base = not any(counts[child] for child in own)
            heads.append(() if is_base or counts[own[0]] else heads[own[0]])
            marks = ("base" if is_base else "high", *heads[-1])
            left = numbers[own[0]]
            for before, child in pairwise(own[:-1]):
                details = (marks[0], labels[child], parent, *marks[1:2], labels[before])
                yield (PART, label, label, details, 2), left, numbers[child], first, tree.stops[child]
                left = made
                made += 1
            yield (PHRASE, label, parent, marks, 1), left, numbers[own[-1]], first, stop
        numbers.append(made)
        made += 1
