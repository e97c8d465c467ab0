"""What the pictures share. Users' text stays text in all of them."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from html import escape
from itertools import islice

import numpy as np

from fastvec.errors import InputError
from fastvec.io.terminal import printable

Shapes = tuple[list[str], int, int]  # SVG elements, and how far right and down they reach

MARGIN = 16
MAX_SENTENCES = 1000
_CHARACTER_WIDTH = 9
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Drawable(ABC):
    """A sentence with a tree. A notebook shows it as a picture."""

    @property
    @abstractmethod
    def words(self) -> list[str]:
        """The sentence's words."""

    def to_svg(self) -> str:
        """Draws the tree.

        Returns:
            The text of an SVG file.

        Example:
            >>> fastvec.load("en.safetensors").predict("Dogs bark.")[0].to_svg()[:4]
            '<svg'
        """
        return to_svg([self])

    def _repr_svg_(self) -> str:
        return self.to_svg()

    @abstractmethod
    def _svg_shapes(self, top: int) -> Shapes:
        """The picture of the tree, below `top`."""


def to_svg(sentences: Iterable[Drawable]) -> str:
    """Draws the trees of up to 1,000 sentences below one another. Blank ones are left out.

    Args:
        sentences: the results of a `Parser`, `Constituency` or `Sentiment` model.

    Returns:
        The text of an SVG file.

    Example:
        >>> fastvec.to_svg(fastvec.load("en.safetensors").predict("Dogs bark. Cats sleep."))[:4]
        '<svg'
    """
    listed = list(islice((sentence for sentence in sentences if sentence.words), MAX_SENTENCES + 1))
    if len(listed) > MAX_SENTENCES:
        raise InputError(f"the input has more than the {MAX_SENTENCES:,} sentences that one SVG can hold")
    parts: list[str] = []
    width, height = 1, 0
    for sentence in listed:
        shapes, right, height = sentence._svg_shapes(height)
        parts += shapes
        width = max(width, right)
    return svg_document(parts, width, height)


def svg_document(parts: list[str], width: int, height: int) -> str:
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


def drawable(text: str) -> str:
    """The text with control characters, and whatever XML does not allow, spelled out."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], printable(text))


def text_width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
