"""A text with its named entities: as a model gives them, and as it learns from them."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from fastvec.formats.bio import Entity, Span
from fastvec.viz.entities import paragraphs


class Entities(list[Entity]):
    """The list of a text's entities, which also keeps the `text`. A notebook draws it, and `NER.fit` can learn from it.

    Args:
        text: what the entities' offsets count in.
        entities: each is an `Entity`.
        words: those of a text that came already split, and has single spaces between them.

    Example:
        >>> found = fastvec.Entities("In Paris.", [fastvec.Entity("Paris", "LOC", 3, 8)])
        >>> found.text, found[0].type
        ('In Paris.', 'LOC')
    """

    def __init__(self, text: str, entities: Iterable[Entity] = (), words: Sequence[str] | None = None) -> None:
        super().__init__(entities)
        self.text = text
        self.words = words

    def _repr_html_(self) -> str:
        return paragraphs(self)


class TaggedWords(NamedTuple):
    """A sentence that is split into words. `prefixes` are those of its tags, if it had any."""

    words: Sequence[str]
    spans: list[Span]
    prefixes: str = ""
    pos: list[str] | None = None


class AnnotatedText(NamedTuple):
    """Raw text with entities, which may overlap or cut words. `where` is its place in the input, for messages."""

    text: str
    entities: list[Entity]
    where: str
    words: Sequence[str] | None = None  # as for `Entities`


def word_starts(words: Sequence[str]) -> list[int]:
    """The offsets of words with single spaces between them, and of the word that would follow."""
    return list(accumulate((len(word) + 1 for word in words), initial=0))


def entities_over(words: Sequence[str], spans: Iterable[Span]) -> Entities:
    text, starts = " ".join(words), word_starts(words)
    places = ((starts[first], starts[stop] - 1, kind) for first, stop, kind in spans)
    return Entities(text, (Entity(text[start:end], kind, start, end) for start, end, kind in places), words)
