"""Reading CoNLL-U as it arrives."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from fastvec.errors import InputError, excerpt, line_error
from fastvec.formats.examples import MAX_SENTENCE_CHARACTERS, read_examples
from fastvec.formats.sentence import COLUMNS, DEPREL, EMPTY_NODE, FORM, ID, UPOS, Sentence
from fastvec.io.read import FilePath, SizeLimit, line_blocks
from fastvec.text.tokenize import MAX_WORDS

Treebank = FilePath | Sequence[FilePath] | Iterable[Sentence]

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
# The second form has spaces for tabs. It is not CoNLL-U, but must be told so, and not be parsed as prose.
_TELLTALE = re.compile(r"^(# *(sent_id|text) *=|[0-9]+([-.][0-9]+)?(\t.*\t| +\S+( +\S+)* +_( |$)))", re.MULTILINE)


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
        sentence._other_lines.setdefault(len(sentence), []).append(line)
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
        elif not EMPTY_NODE.fullmatch(found):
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
    if (last := reader.finish()).rows or last._other_lines:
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
