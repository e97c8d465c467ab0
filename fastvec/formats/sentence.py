"""A sentence with its dependency tree, as CoNLL-U holds it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Self

from fastvec.errors import InputError, excerpt, line_error
from fastvec.text.tokenize import composed
from fastvec.viz import dependency_tree as drawing
from fastvec.viz.svg import Drawable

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
    """`rows` has the ten CoNLL-U columns of each word. `str(sentence)` is its CoNLL-U."""

    rows: list[list[str]]
    # Comments, ranges and empty nodes, by the index of the word that they stand before.
    _other_lines: dict[int, list[str]] = field(default_factory=dict, repr=False)
    _origin: str = field(default="the input", repr=False, compare=False)
    _first_word_line: int = field(default=1, repr=False, compare=False)

    @classmethod
    def _of_words(cls, words: Iterable[str]) -> Self:
        return cls([[str(number), word, *"________"] for number, word in zip(count(1), words)])

    @property
    def words(self) -> list[str]:
        return [row[FORM] for row in self.rows]

    @property
    def tags(self) -> list[str]:
        return [row[UPOS] for row in self.rows]

    @property
    def labels(self) -> list[str]:
        return [row[DEPREL] for row in self.rows]

    @property
    def heads(self) -> list[int]:
        """Words count from 1, and 0 is the root. Raises InputError unless the heads make one tree."""
        heads = []
        for index, row in enumerate(self.rows):
            if not (row[HEAD].isdecimal() and len(row[HEAD]) < 10 and int(row[HEAD]) <= len(self.rows)):
                raise self._error(index, f"HEAD must be a number from 0 to {len(self.rows)}, not {excerpt(row[HEAD])}")
            heads.append(int(row[HEAD]))
        reached_from = [-1] + [0] * len(heads)
        for start in range(1, len(heads) + 1):
            word = start
            while not reached_from[word]:
                reached_from[word], word = start, heads[word - 1]
            if reached_from[word] == start:
                raise self._error(word - 1, f"the heads form a cycle through word {word}")
        if heads.count(0) > 1:
            raise self._error(heads.index(0, heads.index(0) + 1), "a second word has HEAD 0; a tree has one root")
        return heads

    @property
    def text(self) -> str:
        return "".join(token.form + " " * token.space_after for token in self._tokens()).rstrip(" ")

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        lines = list(map("\t".join, self.rows))
        lines.append("\n")
        for index, others in self._other_lines.items():
            lines[index] = "\n".join([*others, lines[index]])
        return "\n".join(lines)

    def draw(self) -> str:
        """The tree for a terminal, a word to a line."""
        return drawing.as_text(self._drawn())

    def _svg_shapes(self, top: int) -> tuple[list[str], int, int]:
        return drawing.svg_shapes(self._drawn(), top)

    def _drawn(self) -> drawing.DependencyTree:
        return drawing.DependencyTree(self.words, self.tags, self.heads, self.labels)

    def _copy(self) -> "Sentence":
        return Sentence(list(map(list.copy, self.rows)), self._other_lines, self._origin, self._first_word_line)

    def _prepare_for_new_tree(self) -> None:
        """Drops the enhanced graph, which describes the former tree, and spells all in NFC, as CoNLL-U requires."""
        for row in self.rows:
            row[DEPS] = "_"
            if not unicodedata.is_normalized("NFC", "\t".join(row)):
                row[:] = map(composed, row)
        kept = (
            (index, [composed(line) for line in lines if not EMPTY_NODE.match(line)])
            for index, lines in self._other_lines.items()
        )
        self._other_lines = {index: lines for index, lines in kept if lines}

    def _tokens(self) -> Iterator[Token]:
        first = 0
        while first < len(self.rows):
            row, stop = self.rows[first], first + 1
            for line in self._other_lines.get(first, ()):
                if line.startswith(f"{first + 1}-"):
                    row = line.split("\t")
                    stop = int(row[ID].partition("-")[2])
            yield Token(row[FORM], first, stop, NO_SPACE not in row[MISC].split("|"))
            first = stop

    def _error(self, word: int, problem: str) -> InputError:
        between = sum(len(lines) for index, lines in self._other_lines.items() if 0 < index <= word)
        return line_error(self._origin, self._first_word_line + word + between, problem)
