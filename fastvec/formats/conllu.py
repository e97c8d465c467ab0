"""CoNLL-U: a sentence with its dependency tree, and reading such sentences as they arrive."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fastvec.errors import InputError, excerpt, line_error
from fastvec.formats.examples import MAX_SENTENCE_CHARACTERS, read_examples
from fastvec.formats.spacing import NO_SPACE, original_text, token_range
from fastvec.io.read import FilePath, SizeLimit, line_blocks
from fastvec.text.offsets import token_spans
from fastvec.text.tokenize import MAX_WORDS, composed
from fastvec.viz import dependency_tree
from fastvec.viz.svg import Drawable, Shapes

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(COLUMNS := 10)

_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
# The second form has spaces for tabs. It is not CoNLL-U, but must be told so, and not be parsed as prose.
_TELLTALE = re.compile(r"^(# *(sent_id|text) *=|[0-9]+([-.][0-9]+)?(\t.*\t| +\S+( +\S+)* +_( |$)))", re.MULTILINE)


class Token(NamedTuple):
    """What the text shows for the words from `first` up to `stop`.

    It is `text[start:end]` of the text that was parsed. Words that came with no text have no offsets.
    """

    form: str
    first: int
    stop: int
    space_after: bool
    start: int | None = None
    end: int | None = None


@dataclass
class Sentence(Drawable):
    """A sentence with its tags and dependency tree, as a `Parser` gives it. `str(sentence)` is its CoNLL-U.

    Args:
        rows: the ten CoNLL-U columns of each word.
        other_lines: comments, ranges and empty nodes, by the index of the word that they stand before.

    Example:
        >>> rows = ["1 Dogs _ NOUN _ _ 2 nsubj _ _", "2 bark _ VERB _ _ 0 root _ _"]
        >>> sentence = fastvec.Sentence([row.split() for row in rows])
        >>> sentence.words, sentence.heads, sentence.labels
        (['Dogs', 'bark'], [2, 0], ['nsubj', 'root'])
    """

    rows: list[list[str]]
    other_lines: dict[int, list[str]] = field(default_factory=dict, repr=False)
    _origin: str = field(default="the input", repr=False, compare=False)
    _first_word_line: int = field(default=1, repr=False, compare=False)
    _source: tuple[int, str] | None = field(default=None, repr=False, compare=False)  # its offset and original text

    @property
    def words(self) -> list[str]:
        """The form of each word."""
        return [row[FORM] for row in self.rows]

    @property
    def tags(self) -> list[str]:
        """The universal part of speech of each word."""
        return [row[UPOS] for row in self.rows]

    @property
    def lemmas(self) -> list[str]:
        """The lemma of each word."""
        return [row[LEMMA] for row in self.rows]

    @property
    def xpos(self) -> list[str]:
        """The treebank's own part of speech of each word."""
        return [row[XPOS] for row in self.rows]

    @property
    def features(self) -> list[dict[str, str]]:
        """The morphological features of each word, such as {"Number": "Sing"}."""
        return [dict(each.split("=", 1) for each in row[FEATS].split("|") if "=" in each) for row in self.rows]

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
    def tokens(self) -> list[Token]:
        """What the text shows, where one token may stand for several words, with its offsets in that text."""
        shown = list(self._token_rows())
        spans: Iterable[tuple[int, int] | tuple[None, None]] = (token_range(row[MISC]) for row, _, _ in shown)
        if self._source:
            origin, text = self._source
            found = token_spans(text, 0, (row[FORM] for row, _, _ in shown))
            spans = ((origin + start, origin + end) for start, end in found)
        return [
            Token(row[FORM], first, stop, _has_space(row), *span)
            for (row, first, stop), span in zip(shown, spans, strict=True)
        ]

    @property
    def start(self) -> int | None:
        """The offset of its first character in the text that was parsed."""
        return self.tokens[0].start if self.rows else None

    @property
    def end(self) -> int | None:
        """The offset after its last character."""
        return self.tokens[-1].end if self.rows else None

    @property
    def text(self) -> str:
        """The tokens, with one space wherever any stood between them."""
        return "".join(f"{row[FORM]} " if _has_space(row) else row[FORM] for row, _, _ in self._token_rows()).rstrip(
            " "
        )

    @property
    def original_text(self) -> str:
        """The text that MISC records. For sentences parsed with `offsets`, these join into exactly the input."""
        return "".join(original_text(row[FORM], row[MISC]) for row, _, _ in self._token_rows())

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        lines = list(map("\t".join, self.rows))
        lines.append("\n")
        for index, others in self.other_lines.items():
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

    def _token_rows(self) -> Iterator[tuple[list[str], int, int]]:
        """Each token's row, its first word, and the word after its last."""
        first = 0
        while first < len(self.rows):
            row = self.rows[first]
            stop = first + 1
            for line in self.other_lines.get(first, ()):
                if line.startswith(f"{first + 1}-"):
                    row = line.split("\t")
                    stop = int(row[ID].partition("-")[2])
            yield row, first, stop
            first = stop

    def _svg_shapes(self, top: int) -> Shapes:
        return dependency_tree.svg_shapes(self.words, self.tags, self.heads, self.labels, top)

    def _error(self, word: int, problem: str) -> InputError:
        between = sum(len(lines) for index, lines in self.other_lines.items() if 0 < index <= word)
        return line_error(self._origin, self._first_word_line + word + between, problem)


def _has_space(row: list[str]) -> bool:
    return row[MISC] == "_" or NO_SPACE not in row[MISC].split("|")


def sentence_of(words: Iterable[str]) -> Sentence:
    return Sentence([[str(number), word, *"________"] for number, word in enumerate(words, 1)])


def copy_sentence(sentence: Sentence) -> Sentence:
    return replace(sentence, rows=list(map(list.copy, sentence.rows)))


def prepare_for_new_tree(sentence: Sentence) -> None:
    """Drops the enhanced graph, which describes the former tree, and spells all in NFC, as CoNLL-U requires."""
    for row in sentence.rows:
        row[DEPS] = "_"
        if not unicodedata.is_normalized("NFC", "\t".join(row)):
            row[:] = map(composed, row)
    others = sentence.other_lines
    sentence.other_lines = {}  # a copy shares the former one
    for index, lines in others.items():
        if kept := [composed(line) for line in lines if not _EMPTY_NODE.match(line)]:
            sentence.other_lines[index] = kept


Treebank = FilePath | Sequence[FilePath] | Iterable[Sentence]


def looks_like_conllu(start: str) -> bool:
    opening = re.match(r"(?:\s|#.*)*+.*", start)
    return opening is not None and _TELLTALE.search(opening[0]) is not None


class _Reader:
    """Builds sentences from lines, and checks their columns, ids and ranges."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._start_sentence()

    def read(self, first_number: int, lines: list[str]) -> Iterator[Sentence]:
        rows = self._sentence.rows
        for number, line in enumerate(lines, first_number):
            self._characters += len(line) + 1
            if self._characters > MAX_SENTENCE_CHARACTERS:
                problem = f"a sentence, with the lines before it, is past the limit of {MAX_SENTENCE_CHARACTERS:,}"
                raise line_error(self._name, number, f"{problem} characters")
            row = line.split("\t")
            if rows and len(row) == COLUMNS and row[ID] == str(len(rows) + 1) and row[FORM]:
                rows.append(row)
            elif line.strip(" \t"):
                self._add_other(number, line)
            elif rows:
                yield self.finish()
                rows = self._sentence.rows
        self._check_size()

    def finish(self) -> Sentence:
        self._check_size()
        sentence = self._sentence
        if self._range_stop > len(sentence):
            raise line_error(self._name, self._range_line, "this range goes past the end of its sentence")
        self._start_sentence()
        return sentence

    def _start_sentence(self) -> None:
        self._sentence = Sentence([], {}, self._name)
        self._characters = self._other_count = self._range_stop = self._range_line = 0

    def _add_other(self, number: int, line: str) -> None:
        """Takes a sentence's first word, and whatever else the loop above passes over."""
        sentence = self._sentence
        row = line.strip(" ").split("\t")
        if not sentence.rows:
            sentence._first_word_line = number
        if not row[ID].startswith("#"):
            row = self._checked_columns(number, row)
            if row[ID] == str(len(sentence) + 1):
                sentence.rows.append(row)
                return
            self._check_other_id(number, row[ID])
            line = "\t".join(row)
        sentence.other_lines.setdefault(len(sentence), []).append(line)
        self._other_count += 1

    def _checked_columns(self, number: int, row: list[str]) -> list[str]:
        if not any(row[COLUMNS:]):
            del row[COLUMNS:]
        if len(row) != COLUMNS:
            remedy = "; CoNLL-U separates them with tabs, not spaces" if len(row) == 1 and " " in row[0] else ""
            raise line_error(self._name, number, f"expected {COLUMNS} columns, found {len(row)}{remedy}")
        if not row[FORM]:
            raise line_error(self._name, number, "FORM is empty")
        return row

    def _check_other_id(self, number: int, found: str) -> None:
        expected = len(self._sentence) + 1
        if span := _RANGE.fullmatch(found):
            if not (span[1] == str(expected) and self._range_stop < expected <= int(span[2])):
                raise line_error(self._name, number, f"the range {found} overlaps another, or is not before its words")
            self._range_stop = int(span[2])
            self._range_line = number
        elif not _EMPTY_NODE.fullmatch(found):
            remedy = "; put a blank line between sentences" if found == "1" else ""
            raise line_error(self._name, number, f"expected the ID {expected}, found {excerpt(found)}{remedy}")

    def _check_size(self) -> None:
        if max(len(self._sentence), self._other_count) > MAX_WORDS:
            raise self._sentence._error(0, f"this sentence is past the limit of {MAX_WORDS:,} words or comments")


def read_conllu(name: str, texts: Iterable[str]) -> Iterator[list[Sentence]]:
    """The sentences that each block of text completes. Comments after the last one make a sentence with no words."""
    reader = _Reader(name)
    for number, lines in line_blocks(name, texts):
        yield list(reader.read(number, lines))
    if (last := reader.finish()).rows or last.other_lines:
        yield [last]


def read_conllu_files(treebank: Treebank, encoding: str = "utf-8", errors: str = "strict") -> list[Sentence]:
    """Sentences that each have a tree, with a tag and a label on every word."""
    given = [treebank] if isinstance(treebank, str | os.PathLike) else list(treebank)
    if wrong := [each for each in given if not isinstance(each, Sentence | str | os.PathLike)]:
        raise InputError(f"a treebank is CoNLL-U files or Sentence objects, not a {type(wrong[0]).__name__}")
    sentences = [each for each in given if isinstance(each, Sentence) and each.rows]
    if paths := [each for each in given if not isinstance(each, Sentence)]:
        sentences += read_examples(paths, read_conllu, "sentences", encoding, errors, SizeLimit())
    if not sentences:
        raise InputError("the treebank is empty: it holds no sentences")
    for sentence in sentences:
        _ = sentence.heads  # this checks the tree
        for index, row in enumerate(sentence.rows):
            if row[UPOS] in ("", "_") or row[DEPREL] in ("", "_"):
                raise sentence._error(index, "UPOS or DEPREL is missing; a treebank needs both on every word")
    return sentences
