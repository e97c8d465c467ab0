"""The sentiment of one sentence and of its phrases, as data, text and a picture."""

from dataclasses import dataclass, field, replace
from typing import Any

from fastvec.formats.trees import Tree
from fastvec.nn.parameters import Matrix
from fastvec.viz.svg import MARGIN, Drawable, column_centres, svg_text, tree_layout

# Red to blue, which readers who confuse red and green can tell apart.
_FILLS = ("#b2182b", "#f4a582", "#f0f0f0", "#92c5de", "#2166ac")
_LEVEL_HEIGHT = 30
_RADIUS = 11


@dataclass(eq=False)
class SentimentResult(Drawable):
    """The sentiment of a sentence and of each of its phrases, from 0, very negative, to 4, very positive.

    `str(result)` is the tree with every node's label. A blank sentence has no words or phrases.

    Example:
        >>> (result,) = fastvec.load("sst.safetensors").predict(["not dull"])
        >>> print(result)
        (3 (2 not) (1 dull))
    """

    _tree: Tree = field(repr=False)
    _nodes: Matrix = field(repr=False)

    @property
    def words(self) -> list[str]:
        """The words of the sentence."""
        return list(self._tree.words)

    @property
    def label(self) -> int | None:
        """The likeliest label of the whole sentence, or None for a blank one."""
        return int(self._nodes[-1].argmax()) if self._tree.words else None

    @property
    def probabilities(self) -> list[float] | None:
        """The probabilities of the five labels for the whole sentence, or None for a blank one."""
        return list(self._nodes[-1].tolist()) if self._tree.words else None

    @property
    def phrases(self) -> list[dict[str, Any]]:
        """Each node, children first: its `label` and `probabilities`, and that it covers words[`first`:`stop`]."""
        nodes = zip(self._tree.firsts, self._tree.stops, self._labels(), self._nodes.tolist(), strict=True)
        return [dict(zip(("first", "stop", "label", "probabilities"), node, strict=True)) for node in nodes]

    def __repr__(self) -> str:
        return f"<SentimentResult: {self.label} for {' '.join(self._tree.words)!r}>"

    def __str__(self) -> str:
        return str(replace(self._tree, labels=list(map(str, self._labels()))))

    def _labels(self) -> list[int]:
        return list(self._nodes.argmax(axis=1).tolist())

    def _svg_shapes(self, top: int) -> tuple[list[str], int, int]:
        tree = self._tree
        centres, width = column_centres(tree.words)
        places, children = tree_layout(tree.firsts, tree.child_counts, centres)
        edges = [(below[0], place, below[1]) for place, below in zip(places, children, strict=True) if below]
        floor = top + MARGIN + _RADIUS + places[-1][1] * _LEVEL_HEIGHT

        def y_of(height: int) -> int:
            return floor - height * _LEVEL_HEIGHT

        # Square edges, since a slanting one could cross the nodes of a neighbour.
        paths = (f"M{x0} {y_of(left)}V{y_of(own)}H{x1}V{y_of(right)}" for (x0, left), (_, own), (x1, right) in edges)
        shapes = [f'<path d="{path}" fill="none" stroke="#888"/>' for path in paths]
        for (x, height), label in zip(places, self._labels(), strict=True):
            y = y_of(height)
            shapes.append(f'<circle cx="{x}" cy="{y}" r="{_RADIUS}" fill="{_FILLS[label]}" stroke="#555"/>')
            shapes.append(svg_text(x, y + 5, str(label), 'fill="white"' if label in (0, 4) else ""))
        shapes += (svg_text(x, floor + 30, word) for x, word in zip(centres, tree.words, strict=True))
        return shapes, width, floor + 30 + MARGIN
