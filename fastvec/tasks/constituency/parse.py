"""The parse of one sentence, as data, text and a picture."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastvec.errors import InputError
from fastvec.formats.ptb import TOP, tags_of
from fastvec.formats.trees import Tree, TreeResult
from fastvec.nn.parameters import Matrix
from fastvec.viz import phrase_tree
from fastvec.viz.svg import Drawable, Shapes


@dataclass(eq=False)
class Parse(Drawable, TreeResult):
    """A sentence's phrase-structure tree, with a vector for each phrase.

    `str(parse)` is the bracketed tree, inside the outer bracket that the training file has. A blank sentence has no
    words, tags or phrases, and its tree is "".

    Example:
        >>> print(fastvec.load("cvg.safetensors").predict("Bia bed the con.")[0])
        ( (S (NP (NNP Bia)) (VP (VBD bed) (NP (DT the) (NN con))) (. .)))
    """

    _tree: Tree = field(repr=False)
    _vectors: Matrix | None = field(repr=False)  # of each node

    @property
    def words(self) -> list[str]:
        """The words of the sentence."""
        return list(self._tree.words)

    @property
    def tags(self) -> list[str]:
        """The part of speech of each word."""
        return tags_of(self._tree)

    @property
    def is_flat(self) -> bool:
        """Whether the sentence was blank, too long or had no parse. Then it has no vectors."""
        return self._vectors is None

    @property
    def phrases(self) -> list[dict[str, Any]]:
        """Each node above the tags, children first: its `label`, and that it covers words[`first`:`stop`]."""
        nodes = self._tree.nodes()
        return [{"label": label, "first": first, "stop": stop} for label, first, stop, children in nodes if children]

    def vector(self, first: int = 0, stop: int | None = None) -> Matrix:
        """Gives the vector of a phrase of this tree. `Constituency.encode` takes any other run of words.

        Args:
            first, stop: the phrase covers words[first:stop]. By default it is the whole sentence.

        Returns:
            The vector of the highest node over those words.

        Raises:
            InputError: if they are not a phrase, or the tree is flat.

        Example:
            >>> fastvec.load("cvg.safetensors").predict("Bia bed the con.")[0].vector(2, 4).ndim
            1
        """
        span = slice(first, stop).indices(len(self._tree.words))[:2]
        found = [index for index, node in enumerate(self._tree.nodes()) if node[1:3] == span]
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
        """Draws the tree for a terminal.

        Returns:
            An outline, with a line for each node.

        Example:
            >>> print(fastvec.load("cvg.safetensors").predict("the con")[0].draw())
            NP
            ├─ DT the
            └─ NN con
        """
        return phrase_tree.as_text(self.words, self._tree.nodes())

    def to_dict(self) -> dict[str, Any]:
        """Gives the parse as plain data, ready for JSON.

        Returns:
            The `tree`, `words`, `tags` and `phrases`, each of those with its `vector`.

        Example:
            >>> fastvec.load("cvg.safetensors").predict("the con")[0].to_dict()["tags"]
            ['DT', 'NN']
        """
        phrases = self.phrases
        if not self.is_flat:
            vectors = phrase_vectors(self).astype(float).round(5).tolist()
            phrases = [phrase | {"vector": vector} for phrase, vector in zip(phrases, vectors, strict=True)]
        return {"tree": str(self) or None, "words": self.words, "tags": self.tags, "phrases": phrases}

    def _svg_shapes(self, top: int) -> Shapes:
        return phrase_tree.syntax_shapes(self.words, self.tags, self._tree.nodes(), top)


def phrase_vectors(parse: Parse) -> Matrix:
    """A row for each phrase of a parse that is not flat."""
    return np.asarray(parse._vectors)[np.flatnonzero(parse._tree.child_counts)]
