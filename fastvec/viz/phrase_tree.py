"""Pictures of bracketed trees, whose nodes are listed children first."""

from collections.abc import Iterable

from fastvec.viz.svg import MARGIN, Shapes, column_centres, drawable, svg_text

Node = tuple[str, int, int, int]  # its label, first and stop word, and number of children
Point = tuple[int, int]

# Red to blue, which readers who confuse red and green can tell apart.
_FILLS = {"0": "#b2182b", "1": "#f4a582", "2": "#f0f0f0", "3": "#92c5de", "4": "#2166ac"}
_RADIUS = 11


def as_text(words: list[str], nodes: Iterable[Node]) -> str:
    """An outline, with a line for each node."""
    waiting: list[list[str]] = []
    for label, first, _, count in nodes:
        lines = [drawable(label if count else f"{label} {words[first]}")]
        for number, (top, *below) in enumerate(waiting[len(waiting) - count :], 1):
            joint, stem = ("└─ ", "   ") if number == count else ("├─ ", "│  ")
            lines += joint + top, *(stem + line for line in below)
        waiting[len(waiting) - count :] = [lines]
    return "".join(f"{line}\n" for lines in waiting for line in lines)


def syntax_shapes(words: list[str], tags: list[str], nodes: Iterable[Node], top: int) -> Shapes:
    """A tree of phrase labels and tags, below `top`."""
    centres, width = column_centres(words, tags)
    placed, floor = _layout(nodes, centres, top + 2 * MARGIN, level_height=36)
    shapes = []
    for label, ((x, y), *children) in placed:
        if children:
            shapes.append(_edge("".join(f"M{x} {y + 4}v8H{child_x}V{child_y - 14}" for child_x, child_y in children)))
        shapes.append(svg_text(x, y, label, f'font-size="12" fill="{"#1a5fb4" if children else "#666"}"'))
    shapes += (svg_text(x, floor + 20, word) for x, word in zip(centres, words, strict=True))
    return shapes, width, floor + 20 + MARGIN


def sentiment_shapes(words: list[str], nodes: Iterable[Node], top: int) -> Shapes:
    """A binary tree of coloured labels from 0 to 4, below `top`."""
    centres, width = column_centres(words)
    placed, floor = _layout(nodes, centres, top + MARGIN + _RADIUS, level_height=30)
    # Square edges, since a slanting one could cross the nodes of a neighbour.
    inner = (points for _, points in placed if len(points) > 1)
    shapes = [_edge(f"M{x0} {y0}V{y}H{x1}V{y1}") for (_, y), (x0, y0), (x1, y1) in inner]
    for label, ((x, y), *_) in placed:
        shapes.append(f'<circle cx="{x}" cy="{y}" r="{_RADIUS}" fill="{_FILLS[label]}" stroke="#555"/>')
        shapes.append(svg_text(x, y + 5, label, 'fill="white"' if label in ("0", "4") else ""))
    shapes += (svg_text(x, floor + 30, word) for x, word in zip(centres, words, strict=True))
    return shapes, width, floor + 30 + MARGIN


def _edge(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="#888"/>'


def _layout(
    nodes: Iterable[Node], centres: list[int], top: int, level_height: int
) -> tuple[list[tuple[str, list[Point]]], int]:
    """Each node's label, with its point and then its children's; and the y of the leaves. The root is at `top`."""
    placed = []
    stack: list[Point] = []  # Until the root's height is known, the leaves are at y = 0.
    for label, first, _, count in nodes:
        below = stack[len(stack) - count :]
        x = (below[0][0] + below[-1][0]) // 2 if below else centres[first]
        y = min((child_y - level_height for _, child_y in below), default=0)
        stack[len(stack) - count :] = [(x, y)]
        placed.append((label, [(x, y), *below]))
    floor = top - stack[-1][1]
    return [(label, [(x, floor + y) for x, y in points]) for label, points in placed], floor
