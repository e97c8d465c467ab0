"""The sentiment of one sentence and of its phrases, as data, text and a picture."""

from dataclasses import dataclass, field, replace
from typing import Any

from fastvec.formats.trees import Tree
from fastvec.nn.parameters import Matrix
from fastvec.viz.svg import MARGIN, Drawable, column_centres, svg_text, tree_layout

# Red to blue, which readers who confuse red and green can tell apart.
_FILLS = ("#b2182b", "#f4a582", "#f0f0f0", "#92c5de", "#2166ac")
_LEVEL_HEIGHT, _RADIUS = 30, 11


@dataclass(eq=False)
class SentimentResult(Drawable):
    """Labels run from 0, very negative, to 4, very positive. `str(verdict)` is the tree with every node's label.

    A blank sentence has no words or phrases, and None for its label and probabilities.
    """

    _tree: Tree = field(repr=False)
    _nodes: Matrix = field(repr=False)

    @property
    def words(self) -> list[str]:
        return list(self._tree.words)

    @property
    def label(self) -> int | None:
        return int(self._nodes[-1].argmax()) if self._tree.words else None

    @property
    def probabilities(self) -> list[float] | None:
        return list(self._nodes[-1].tolist()) if self._tree.words else None

    @property
    def phrases(self) -> list[dict[str, Any]]:
        """Each node, children first: its `label` and `probabilities`, and that it covers words[`first`:`stop`]."""
        columns = self._tree.firsts, self._tree.stops, self._labels(), self._nodes.tolist()
        return [
            dict(zip(("first", "stop", "label", "probabilities"), row, strict=True))
            for row in zip(*columns, strict=True)
        ]

    def __repr__(self) -> str:
        return f"<Verdict: {self.label} for {' '.join(self._tree.words)!r}>"

    def __str__(self) -> str:
        return str(replace(self._tree, labels=list(map(str, self._labels()))))

    def _svg_shapes(self, top: int) -> tuple[list[str], int, int]:
        return _shapes(self, top)

    def _labels(self) -> list[int]:
        return list(self._nodes.argmax(axis=1).tolist())


def _shapes(verdict: SentimentResult, top: int) -> tuple[list[str], int, int]:
    tree = verdict._tree
    centres, width = column_centres(tree.words)
    places, children = tree_layout(tree.firsts, tree.child_counts, centres)
    edges = [(below[0], place, below[1]) for place, below in zip(places, children, strict=True) if below]
    floor = top + MARGIN + _RADIUS + places[-1][1] * _LEVEL_HEIGHT

    def y_of(height: int) -> int:
        return floor - height * _LEVEL_HEIGHT

    # Square edges, since a slanting one could cross the nodes of a neighbour.
    paths = (f"M{left[0]} {y_of(left[1])}V{y_of(own[1])}H{right[0]}V{y_of(right[1])}" for left, own, right in edges)
    shapes = [f'<path d="{path}" fill="none" stroke="#888"/>' for path in paths]
    for (x, height), label in zip(places, verdict._labels(), strict=True):
        shapes.append(f'<circle cx="{x}" cy="{y_of(height)}" r="{_RADIUS}" fill="{_FILLS[label]}" stroke="#555"/>')
        shapes.append(svg_text(x, y_of(height) + 5, str(label), 'fill="white"' * (label in (0, len(_FILLS) - 1))))
    shapes += (svg_text(x, floor + 30, word) for x, word in zip(centres, tree.words, strict=True))
    return shapes, width, floor + 30 + MARGIN
