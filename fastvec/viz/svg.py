"""What the pictures of trees share. Users' text stays text in all of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from html import escape
from typing import TypeVar

import numpy as np

from fastvec.io.terminal import printable

Drawn = TypeVar("Drawn")
Place = tuple[int, int]  # x, and the height above the leaves

MARGIN = 16
_CHARACTER_WIDTH = 9
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def svg_page(items: Iterable[Drawn], shapes_of: Callable[[Drawn, int], tuple[list[str], int, int]]) -> str:
    """The items below one another. `shapes_of(item, top)` also returns how far right and down its shapes reach."""
    parts: list[str] = []
    width, height = 1, 0
    for item in items:
        shapes, right, height = shapes_of(item, height)
        parts += shapes
        width = max(width, right)
    size = f'width="{width}" height="{height or 1}" viewBox="0 0 {width} {height or 1}"'
    font = 'font-family="sans-serif" font-size="14" text-anchor="middle"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', background, *parts, "</svg>\n"])


def svg_text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}"{style and " "}{style}>{escape(drawable(text))}</text>'


def column_centres(*rows: list[str]) -> tuple[list[int], int]:
    """The middle of each column of these texts, and the width of the picture that holds them."""
    cells = zip(*rows, strict=True)
    widths = np.array([max(2, *(text_width(drawable(text)) for text in texts)) for texts in cells], int)
    widths = _CHARACTER_WIDTH * widths + MARGIN
    return (np.cumsum(widths) - widths // 2 + MARGIN).tolist(), int(widths.sum()) + 2 * MARGIN


def tree_layout(
    firsts: list[int], child_counts: list[int], centres: list[int]
) -> tuple[list[Place], list[list[Place]]]:
    """The place of each node of a bracketed tree, and those of its children."""
    places, children, waiting = list[Place](), list[list[Place]](), list[Place]()
    for first, count in zip(firsts, child_counts, strict=True):
        below = waiting[len(waiting) - count :]
        place = (
            ((below[0][0] + below[-1][0]) // 2, max(each[1] for each in below) + 1) if below else (centres[first], 0)
        )
        waiting[len(waiting) - count :] = [place]
        places.append(place)
        children.append(below)
    return places, children


def drawable(text: str) -> str:
    """Also spells out what XML does not allow."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], printable(text))


def text_width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
