"""The parse of one sentence, as data, text and a picture."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastvec.errors import InputError
from fastvec.formats.ptb import TOP, tags_of
from fastvec.formats.trees import Tree
from fastvec.nn.parameters import Matrix
from fastvec.viz.svg import MARGIN, Drawable, column_centres, drawable, svg_text, tree_layout

_LEVEL_HEIGHT = 36


@dataclass(eq=False)
class Parse(Drawable):
    """`str(parse)` is the bracketed tree, inside the outer bracket that the training file has.

    A blank sentence has no words, tags or phrases, and its tree is "".
    """

    _tree: Tree = field(repr=False)
    _vectors: Matrix | None = field(repr=False)  # of each node

    @property
    def words(self) -> list[str]:
        return list(self._tree.words)

    @property
    def tags(self) -> list[str]:
        return tags_of(self._tree)

    @property
    def is_flat(self) -> bool:
        """Whether the sentence was blank, too long or had no parse. Then it has no vectors."""
        return self._vectors is None

    @property
    def phrases(self) -> list[dict[str, Any]]:
        """Each node above the tags, children first: its `label`, and that it covers words[`first`:`stop`]."""
        return [
            {"label": label, "first": first, "stop": stop}
            for label, first, stop, children in self._tree.nodes()
            if children
        ]

    def vector(self, first: int = 0, stop: int | None = None) -> Matrix:
        """That of the highest node over words[first:stop]. `Constituency.encode` takes any other run of words."""
        span = slice(first, stop).indices(len(self._tree.words))[:2]
        found = [
            index for index, own in enumerate(zip(self._tree.firsts, self._tree.stops, strict=True)) if own == span
        ]
        if self._vectors is None or not found:
            problem = "the tree is flat" if found else f"words[{span[0]}:{span[1]}] is not a phrase of this tree"
            raise InputError(f"there is no vector: {problem}")
        return np.array(self._vectors[found[-1]])

    def __repr__(self) -> str:
        return f"<Parse: {self}>"

    def __str__(self) -> str:
        tree = self._tree
        if not tree.words:
            return ""
        if tree.labels[-1] == TOP and tree.child_counts[-1]:
            return str(replace(tree, labels=[*tree.labels[:-1], tree.wrapper or ""]))
        return str(tree) if tree.wrapper is None else f"({tree.wrapper} {tree})"

    def draw(self) -> str:
        """The tree as an outline, for a terminal."""
        tree, waiting = self._tree, list[list[str]]()
        for label, first, _, count in tree.nodes():
            lines = [drawable(label if count else f"{label} {tree.words[first]}")]
            for number, (top, *below) in enumerate(waiting[len(waiting) - count :], 1):
                joint, stem = ("└─ ", "   ") if number == count else ("├─ ", "│  ")
                lines += joint + top, *(stem + line for line in below)
            waiting[len(waiting) - count :] = [lines]
        return "".join(f"{line}\n" for lines in waiting for line in lines)

    def _svg_shapes(self, top: int) -> tuple[list[str], int, int]:
        return _shapes(self, top)

    def to_dict(self) -> dict[str, Any]:
        """The `tree`, `words`, `tags` and `phrases`, each with its `vector`, ready for JSON."""
        phrases = self.phrases
        if self._vectors is not None:
            vectors = self._vectors[[count > 0 for count in self._tree.child_counts]].astype(float).round(5).tolist()
            phrases = [phrase | {"vector": vector} for phrase, vector in zip(phrases, vectors, strict=True)]
        return {"tree": str(self) or None, "words": self.words, "tags": self.tags, "phrases": phrases}


def _shapes(parse: Parse, top: int) -> tuple[list[str], int, int]:
    tree = parse._tree
    centres, width = column_centres(tree.words, parse.tags)
    places, children = tree_layout(tree.firsts, tree.child_counts, centres)
    floor = top + 2 * MARGIN + places[-1][1] * _LEVEL_HEIGHT
    shapes = []
    for label, (x, height), below in zip(tree.labels, places, children, strict=True):
        y = floor - height * _LEVEL_HEIGHT
        path = "".join(f"M{x} {y + 4}v8H{end}V{floor - level * _LEVEL_HEIGHT - 14}" for end, level in below)
        shapes += [f'<path d="{path}" fill="none" stroke="#888"/>'] * bool(below)
        shapes.append(svg_text(x, y, label, f'font-size="12" fill="{"#1a5fb4" if below else "#666"}"'))
    shapes += (svg_text(x, floor + 20, word) for x, word in zip(centres, tree.words, strict=True))
    return shapes, width, floor + 20 + MARGIN
