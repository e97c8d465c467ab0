"""The sentiment of one sentence and of its phrases, as data, text and a picture."""

from dataclasses import dataclass, field, replace
from typing import Any

from fastvec.formats.trees import Tree, TreeResult
from fastvec.nn.parameters import Matrix
from fastvec.viz import phrase_tree
from fastvec.viz.svg import Drawable, Shapes


@dataclass(eq=False)
class SentimentResult(Drawable, TreeResult):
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
        labels = self._nodes.argmax(axis=1).tolist()
        nodes = zip(self._tree.firsts, self._tree.stops, labels, self._nodes.tolist(), strict=True)
        return [dict(zip(("first", "stop", "label", "probabilities"), node, strict=True)) for node in nodes]

    def __repr__(self) -> str:
        return f"<SentimentResult: {self.label} for {' '.join(self._tree.words)!r}>"

    def __str__(self) -> str:
        return str(self._labelled_tree())

    def _labelled_tree(self) -> Tree:
        return replace(self._tree, labels=list(map(str, self._nodes.argmax(axis=1).tolist())))

    def _svg_shapes(self, top: int) -> Shapes:
        return phrase_tree.sentiment_shapes(self.words, self._labelled_tree().nodes(), top)
