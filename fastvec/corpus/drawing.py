"""Pictures of dependency trees."""

import unicodedata
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

import numpy as np

MAX_LEVELS = 40  # arcs nested deeper share the last level, which keeps a picture's size linear in its words

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_BOXES = np.array(list(" ╵╷│╴┘┐┤╶└┌├─┴┬┼"))
_CHARACTER_WIDTH, _LEVEL_HEIGHT, _MARGIN = 9, 24, 16


class Tree(NamedTuple):
    words: list[str]
    tags: list[str]
    heads: list[int]  # from 1, with 0 for the root
    labels: list[str]


def as_text(tree: Tree) -> str:
    arcs = list(_arcs(tree.heads))
    depth = max((level for *_, level in arcs), default=0) + 1
    grid = np.zeros((len(tree.words), 2 * depth), np.uint8)
    for head, word, level in arcs:
        top, bottom, column = min(head, word), max(head, word), 2 * (depth - level)
        grid[top:bottom, column] |= _DOWN
        grid[top + 1 : bottom + 1, column] |= _UP
        grid[[top, bottom], column] |= _RIGHT
        grid[[top, bottom], column + 1 :] |= _LEFT | _RIGHT
    grid[np.equal(tree.heads, 0)] |= _LEFT | _RIGHT
    columns = [[str(number) for number in range(1, len(grid) + 1)], tree.words, tree.tags, tree.labels]
    cells = zip(*(_aligned(list(map(_printable, column))) for column in columns), strict=True)
    rows = zip(_BOXES[grid].tolist(), cells, tree.heads, strict=True)
    return "".join(f"{''.join(boxes)} {'  '.join(texts)}  {head}\n" for boxes, texts, head in rows)


def as_svg(trees: Iterable[Tree]) -> str:
    """One picture, with the trees below one another."""
    parts: list[str] = []
    width, height = 1, 0
    for tree in trees:
        shapes, right, height = _svg_shapes(tree, height)
        parts += shapes
        width = max(width, right)
    size = f'width="{width}" height="{height or 1}" viewBox="0 0 {width} {height or 1}"'
    font = 'font-family="sans-serif" font-size="14" text-anchor="middle"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', background, *parts, "</svg>\n"])


def _svg_shapes(tree: Tree, top: int) -> tuple[list[str], int, int]:
    """Also returns how far right and down they reach."""
    words, tags, labels = (list(map(_printable, texts)) for texts in (tree.words, tree.tags, tree.labels))
    widths = [_CHARACTER_WIDTH * max(map(_width, texts)) + _MARGIN for texts in zip(words, tags, labels, strict=True)]
    centres = (np.cumsum(widths, dtype=int) - np.array(widths, int) // 2 + _MARGIN).tolist()
    arcs = list(_arcs(tree.heads))
    depth = max((level for *_, level in arcs), default=0) + 1
    floor = top + _MARGIN + depth * _LEVEL_HEIGHT
    roots = [(word, word, depth) for word, head in enumerate(tree.heads) if not head]
    lines, texts = [], []
    for head, word, level in [*arcs, *roots]:
        end, y = centres[word], floor - level * _LEVEL_HEIGHT
        # Longer arcs leave nearer to their head's centre, so that they cross none of its shorter ones.
        start = centres[head] + (1 if word > head else -1) * (4 + 12 // level)
        path = f"M{end} {y}" if head == word else f"M{start} {floor}V{y}H{end}"
        lines.append(f'<path d="{path}V{floor}m-3 -6l3 6l3 -6" fill="none" stroke="#555"/>')
        middle = end if head == word else (start + end) // 2
        texts.append(f'<text x="{middle}" y="{y - 4}" font-size="11" fill="#1a5fb4">{escape(labels[word])}</text>')
    for x, form, tag in zip(centres, words, tags, strict=True):
        texts.append(f'<text x="{x}" y="{floor + 16}">{escape(form)}</text>')
        texts.append(f'<text x="{x}" y="{floor + 32}" font-size="11" fill="#666">{escape(tag)}</text>')
    return lines + texts, sum(widths) + 2 * _MARGIN, floor + 32 + _MARGIN


def _arcs(heads: list[int]) -> Iterator[tuple[int, int, int]]:
    """Head, dependent and level, from 1, of each arc between two words. An arc lies above the shorter ones it spans."""
    gap_levels = np.zeros(len(heads), np.uint8)
    pairs = [(head - 1, word) for word, head in enumerate(heads) if head]
    for head, word in sorted(pairs, key=lambda pair: abs(pair[0] - pair[1])):
        gaps = gap_levels[min(head, word) : max(head, word)]
        gaps[:] = level = min(int(gaps.max()) + 1, MAX_LEVELS)
        yield head, word, level


def _printable(text: str) -> str:
    """Spells out what would steer a terminal, or is not allowed in XML."""
    unsafe = ("Cc", "Cs", "Cn")
    return (
        text
        if text.isprintable()
        else "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in text)
    )


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _aligned(texts: list[str]) -> list[str]:
    widths = list(map(_width, texts))
    widest = min(max(widths, default=0), 30)
    return [text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)]
