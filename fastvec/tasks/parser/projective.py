"""Pseudo-projective trees (Nivre and Nilsson, 2005): crossing arcs are lifted for training, and lowered after parsing.

Heads count from 1, with 0 for the root.
"""

from collections import deque
from collections.abc import Mapping
from itertools import islice

# Joins a lifted word's label to its true head's label. No CoNLL-U column can hold it.
MARK = "\t"
_SEARCHED_WORDS = 100  # for each lowering, which keeps parsing linear


def lift(heads: list[int]) -> list[int]:
    """Moves each word whose arc crosses another up to its nearest ancestor that can take it without a crossing."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    order = children[0].copy()
    for word in order:
        order += children[word]

    lifted = heads.copy()
    # For each word, the finished subtrees that wait to be attached to it: by each end, their root and other end.
    waiting: list[dict[int, tuple[int, int]]] = [{} for _ in children]
    for word in reversed(order):
        mine = waiting[word]
        ends = [word, word]
        for side, step in enumerate((-1, 1)):
            while ends[side] + step in mine:
                child, far = mine.pop(ends[side] + step)
                mine.pop(far, None)
                lifted[child - 1] = word
                ends[side] = far
        mine[ends[0]], mine[ends[1]] = (word, ends[1]), (word, ends[0])
        smaller, larger = sorted([mine, waiting[heads[word - 1]]], key=len)
        larger.update(smaller)
        waiting[heads[word - 1]], waiting[word] = larger, {}
    return lifted


def marked_labels(heads: list[int], lifted: list[int], labels: list[str]) -> list[str]:
    return [
        label if head == new else label + MARK + _universal(labels[head - 1])
        for head, new, label in zip(heads, lifted, labels, strict=True)
    ]


def lower(heads: list[int], labels: list[str], exclusions: Mapping[str, list[str]]) -> None:
    """Takes the marks off, and gives each marked word the first head with that label below its present one.

    A head is passed over if it has an arc that the word's own label excludes.
    """
    children: list[dict[int, None]] = [{} for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head][word] = None
    for word, label in enumerate(labels, 1):
        labels[word - 1], marked, wanted = label.partition(MARK)
        if not marked:
            continue
        del children[heads[word - 1]][word]  # This keeps the search out of its own subtree.
        excluded = exclusions.get(labels[word - 1], ())
        queue = deque(islice(children[heads[word - 1]], _SEARCHED_WORDS))
        for _ in range(_SEARCHED_WORDS):
            if not queue:
                break
            found = queue.popleft()
            siblings = (labels[child - 1].partition(MARK)[0] for child in children[found])
            if _universal(labels[found - 1]) == wanted and not (excluded and any(map(excluded.__contains__, siblings))):
                heads[word - 1] = found
                break
            queue += islice(children[found], _SEARCHED_WORDS)
        children[heads[word - 1]][word] = None


def _universal(label: str) -> str:
    return label.partition(MARK)[0].partition(":")[0]
