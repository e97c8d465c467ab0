"""Arc-standard and arc-hybrid on plain lists. Words count from 0, and ROOT is word n."""

from functools import cache
from typing import NamedTuple


class State(NamedTuple):
    length: int
    stack: tuple = ()
    front: int = 0
    arcs: frozenset = frozenset()  # of (head, dependent, label)


def successors(state, hybrid, labels):
    """The state after each legal move, by the move's number."""
    length, stack, front, arcs = state
    after = {0: State(length, (*stack, front), front + 1, arcs)} if front < length else {}
    if len(stack) == 1 and front == length:
        after[1 + labels] = State(length, (), front, arcs | {(length, stack[0], 0)})
    for label in range(1, labels):
        if hybrid and stack and front < length:
            after[1 + label] = State(length, stack[:-1], front, arcs | {(front, stack[-1], label)})
        if not hybrid and len(stack) > 1:
            after[1 + label] = State(length, (*stack[:-2], stack[-1]), front, arcs | {(stack[-1], stack[-2], label)})
        if len(stack) > 1:
            after[1 + labels + label] = State(length, stack[:-1], front, arcs | {(stack[-2], stack[-1], label)})
    return after


@cache
def most_gold_arcs(state, heads):
    """The best unlabelled score that arc-hybrid can still reach, by trying everything."""
    following = successors(state, True, 2).values()
    made = sum(heads[dependent] == head for head, dependent, _ in state.arcs)
    return made + max((most_gold_arcs(fresh(state, after), heads) for after in following), default=0)


def fresh(state, after):
    return after._replace(arcs=after.arcs - state.arcs)


def find(state, position):
    """The word at a position such as s0.left1, or None, and the label of the arc that led to it."""
    anchor, *steps = position.split(".")
    words = [*reversed(state.stack), state.length] if anchor[0] == "s" else range(state.front, state.length)
    word, label = words[int(anchor[1:])] if int(anchor[1:]) < len(words) else None, None
    for step in steps:
        if word is None:
            break
        on_right = step.startswith(("right", "last"))
        side = sorted((arc for arc in state.arcs if arc[0] == word and (arc[1] > word) == on_right), reverse=on_right)
        if step in ("first", "last"):
            word, label = (farthest(state, word, max if on_right else min) if side else None), None
        else:
            _, word, label = side[int(step[-1]) - 1] if len(side) >= int(step[-1]) else (None, None, None)
    return word, label


def farthest(state, word, pick):
    return pick([word, *(farthest(state, child, pick) for head, child, _ in state.arcs if head == word)])


def is_projective(heads):
    """For heads from 1, with 0 for the root."""
    spans = [sorted((head, word)) for word, head in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in spans for c, d in spans)
