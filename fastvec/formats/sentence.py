"""A sentence with its dependency tree, as CoNLL-U holds it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from fastvec.errors import InputError, excerpt, line_error
from fastvec.text.tokenize import composed
from fastvec.viz import dependency_tree
from fastvec.viz.svg import Drawable, Shapes

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(COLUMNS := 10)
NO_SPACE = "SpaceAfter=No"

EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")


class Token(NamedTuple):
    """What the text shows for the words from `first` up to `stop`."""

    form: str
    first: int
    stop: int
    space_after: bool


@dataclass
class Sentence(Drawable):
    """A sentence with its tags and dependency tree, as a `Parser` gives it. `str(sentence)` is its CoNLL-U.

    Args:
        rows: the ten CoNLL-U columns of each word.

    Example:
        >>> rows = ["1 Dogs _ NOUN _ _ 2 nsubj _ _", "2 bark _ VERB _ _ 0 root _ _"]
        >>> sentence = fastvec.Sentence([row.split() for row in rows])
        >>> sentence.words, sentence.heads, sentence.labels
        (['Dogs', 'bark'], [2, 0], ['nsubj', 'root'])
    """

    rows: list[list[str]]
    # Comments, ranges and empty nodes, by the index of the word that they stand before.
    _other_lines: dict[int, list[str]] = field(default_factory=dict, repr=False)
    _origin: str = field(default="the input", repr=False, compare=False)
    _first_word_line: int = field(default=1, repr=False, compare=False)

    @classmethod
    def _of_words(cls, words: Iterable[str]) -> Self:
        return cls([[str(number), word, *"________"] for number, word in enumerate(words, 1)])

    @property
    def words(self) -> list[str]:
        """The form of each word."""
        return [row[FORM] for row in self.rows]

    @property
    def tags(self) -> list[str]:
        """The universal part of speech of each word."""
        return [row[UPOS] for row in self.rows]

    @property
    def labels(self) -> list[str]:
        """The relation of each word to its head."""
        return [row[DEPREL] for row in self.rows]

    @property
    def heads(self) -> list[int]:
        """The head of each word, from 1, or 0 for the root. Raises InputError unless they make one tree."""
        heads = []
        for index, row in enumerate(self.rows):
            if not (row[HEAD].isdecimal() and len(row[HEAD]) < 10 and int(row[HEAD]) <= len(self.rows)):
                raise self._error(index, f"HEAD must be a number from 0 to {len(self.rows)}, not {excerpt(row[HEAD])}")
            heads.append(int(row[HEAD]))
        reached_from = [-1] + [0] * len(heads)
        for start in range(1, len(heads) + 1):
            word = start
            while not reached_from[word]:
                reached_from[word] = start
                word = heads[word - 1]
            if reached_from[word] == start:
                raise self._error(word - 1, f"the heads form a cycle through word {word}")
        if heads.count(0) > 1:
            raise self._error(heads.index(0, heads.index(0) + 1), "a second word has HEAD 0; a tree has one root")
        return heads

    @property
    def text(self) -> str:
        """The tokens with the spaces that stood between them."""
        return "".join(f"{token.form} " if token.space_after else token.form for token in self._tokens()).rstrip(" ")

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        lines = list(map("\t".join, self.rows))
        lines.append("\n")
        for index, others in self._other_lines.items():
            lines[index] = "\n".join([*others, lines[index]])
        return "\n".join(lines)

    def draw(self) -> str:
        """Draws the tree for a terminal.

        Returns:
            A line for each word, with its arcs, number, form, tag, label and head.

        Example:
            >>> rows = ["1 Dogs _ NOUN _ _ 2 nsubj _ _", "2 bark _ VERB _ _ 0 root _ _"]
            >>> print(fastvec.Sentence([row.split() for row in rows]).draw())
              ┌─ 1  Dogs  NOUN  nsubj  2
            ──┴─ 2  bark  VERB  root   0
        """
        return dependency_tree.as_text(self.words, self.tags, self.heads, self.labels)

    def _svg_shapes(self, top: int) -> Shapes:
        return dependency_tree.svg_shapes(self.words, self.tags, self.heads, self.labels, top)

    def _copy(self) -> "Sentence":
        return Sentence(list(map(list.copy, self.rows)), self._other_lines, self._origin, self._first_word_line)

    def _prepare_for_new_tree(self) -> None:
        """Drops the enhanced graph, which describes the former tree, and spells all in NFC, as CoNLL-U requires."""
        for row in self.rows:
            row[DEPS] = "_"
            if not unicodedata.is_normalized("NFC", "\t".join(row)):
                row[:] = map(composed, row)
        others = self._other_lines
        self._other_lines = {}  # a copy shares the former one
        for index, lines in others.items():
            if kept := [composed(line) for line in lines if not EMPTY_NODE.match(line)]:
                self._other_lines[index] = kept

    def _tokens(self) -> Iterator[Token]:
        first = 0
        while first < len(self.rows):
            row = self.rows[first]
            stop = first + 1
            for line in self._other_lines.get(first, ()):
                if line.startswith(f"{first + 1}-"):
                    row = line.split("\t")
                    stop = int(row[ID].partition("-")[2])
            yield Token(row[FORM], first, stop, NO_SPACE not in row[MISC].split("|"))
            first = stop

    def _error(self, word: int, problem: str) -> InputError:
        between = sum(len(lines) for index, lines in self._other_lines.items() if 0 < index <= word)
        return line_error(self._origin, self._first_word_line + word + between, problem)
