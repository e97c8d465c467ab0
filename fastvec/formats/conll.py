"""CoNLL column files: a word on each line, with its tags, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fastvec.errors import InputError, excerpt, line_error
from fastvec.formats.bio import SCHEMES, split_tag
from fastvec.formats.examples import MAX_SENTENCE_CHARACTERS, Files, read_examples
from fastvec.io.compression import format_suffix
from fastvec.io.read import SizeLimit, line_blocks, peek_text
from fastvec.text.tokenize import MAX_WORDS, split_tokens

_SAMPLE_LINES = 2000
_MANY_ROWS = 20
_DOCUMENT = "-DOCSTART-"
_END_EACH = "end each with a blank line"
_CHUNKS = frozenset(["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"])
_BLANKS = frozenset("_-?")  # in place of a tag
_PLAIN_TAG = re.compile(r"O|[BIESLU]-[^\W\d]\S*")
_NOTE = re.compile(r"[ \t]*# +[^\t=]*=")
_TABS = re.compile(r"[ \t]*\t[ \t]*")
_SUFFIXES = (".conll", ".iob", ".iob1", ".iob2", ".bio", ".bioes")


class ColumnSpec(NamedTuple):
    """The columns that the user names, from 1."""

    word: int | None = None
    tag: int | None = None
    pos: int | None = None


class ColumnLayout(NamedTuple):
    """The columns of one file, from 0. `tag` is `width` if the file has no tags."""

    width: int
    word: int
    tag: int
    pos: int | None


@dataclass
class ConllSentence:
    """A sentence, if there is one, with the other lines before it and the blank one after it."""

    layout: ColumnLayout
    lines: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    line_indices: list[int] = field(default_factory=list)  # of each row among the lines
    origin: str = "the input"
    line: int = 1

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    @property
    def words(self) -> list[str]:
        return self.column(self.layout.word)

    def tags(self) -> list[str]:
        """The column of tags, which must be those of a scheme."""
        if self.layout.tag == self.layout.width:
            raise self.error(0, "there is no column of tags")
        tags = self.column(self.layout.tag)
        for row, tag in enumerate(tags):
            if not split_tag(tag):
                problem = f"{excerpt(tag)} in column {self.layout.tag + 1} is in no known tag scheme"
                raise self.error(row, f"{problem}: {', '.join(SCHEMES)}, whose tags are O, B-PER, I-PER and so on")
        return tags

    def with_tags(self, tags: Sequence[str]) -> str:
        """The lines as they were, but for the tags."""
        lines = list(self.lines)
        for place, row, tag in zip(self.line_indices, self.rows, tags, strict=True):
            line = lines[place]
            stop = 0
            for cell in row[: self.layout.tag + 1]:
                stop = line.index(cell, stop) + len(cell)
            if self.layout.tag < len(row):
                lines[place] = line[: stop - len(row[self.layout.tag])] + tag + line[stop:]
            else:
                lines[place] = line[:stop] + (" " if len(row) > 1 and "\t" not in line else "\t") + tag
        return "".join(f"{line}\n" for line in lines)

    def error(self, row: int, problem: str) -> InputError:
        return line_error(self.origin, self.line + self.line_indices[row], problem)


def sample_of(texts: Iterator[str]) -> tuple[str, Iterable[str]]:
    """Enough whole lines to tell the columns by, and the texts again."""
    return peek_text(texts, lambda text: text.count("\n") > _SAMPLE_LINES)


def looks_like_columns(name: str, sample: str, trained: ColumnLayout, is_word: Callable[[str], bool]) -> bool:
    """Tells columns from prose. `trained` is the layout of the model's training file.

    A few lines of prose may chance to be even, or to hold an "o" or an "I-95", so they need more to show for it.
    In a script without spaces a whole sentence looks like one column, which `is_word` tells from a word.
    """
    if format_suffix(name) in _SUFFIXES:
        return True
    if len(rows := _sample_rows(sample)) < 2:
        return False
    columns = _columns(rows)
    many = len(rows) >= _MANY_ROWS
    is_tag = split_tag if many else _PLAIN_TAG.fullmatch
    if any(2 * sum(bool(is_tag(cell) or cell == "_") for cell in column) > len(rows) for column in columns):
        return True
    words = columns[1 if _is_numbered(columns) else 0]
    if len(words) < len(rows) or 2 * sum(map(is_word, words)) <= len(words):
        return False
    lines = [line for line in sample.split("\n", _MANY_ROWS)[:_MANY_ROWS] if line.strip() and line[0] != "#"]
    is_tabbed = all(len(split_tokens(line)) == len(line.strip().split("\t")) for line in lines)
    is_blanked_out = len(columns) == trained.width and set(columns[trained.tag]) <= _BLANKS
    return is_tabbed or is_blanked_out or (many and "\n\n" in sample.strip())


def read_columns(
    name: str, sample: str, texts: Iterable[str], spec: ColumnSpec, trained: ColumnLayout | None = None
) -> Iterator[list[ConllSentence]]:
    """The sentences that each block of text completes. `trained` serves a file whose tags are blanked out."""
    layout = _find_layout(name, _sample_rows(sample), spec, trained)
    sentence = ConllSentence(layout, origin=name)
    characters = 0
    for first, lines in line_blocks(name, texts):
        done = []
        for number, line in enumerate(lines, first):
            characters += len(line) + 1
            if characters > MAX_SENTENCE_CHARACTERS:
                problem = f"a sentence, with its comments, is past the limit of {MAX_SENTENCE_CHARACTERS:,} characters"
                raise line_error(name, number, f"{problem}; {_END_EACH}")
            cells = split_tokens(line)
            if len(cells) != layout.width and "\t" in line:  # a word may hold spaces
                cells = _TABS.split(line.strip(" \t\v\f")) if cells else []
            sentence.lines.append(line)
            if not line.strip() or cells[0].upper() == _DOCUMENT or cells[layout.word : layout.word + 1] == [_DOCUMENT]:
                done.append(sentence)
                sentence = ConllSentence(layout, origin=name, line=number + 1)
                characters = 0
            elif not (cells[0][0] == "#" and _is_comment(line, cells, layout, bool(sentence.rows))):
                sentence.rows.append(cells)
                sentence.line_indices.append(len(sentence.lines) - 1)
                if len(cells) != layout.width:
                    problem = f"ragged columns: this line has {len(cells)}, where others have {layout.width}"
                    raise line_error(name, number, problem)
                if len(sentence.rows) > MAX_WORDS:
                    raise sentence.error(0, f"this sentence is past the limit of {MAX_WORDS:,} words; {_END_EACH}")
        yield done
    yield [sentence]


def read_column_files(files: Files, spec: ColumnSpec, encoding: str, errors: str) -> list[ConllSentence]:
    """The sentences of the files that have words."""

    def read(name: str, texts: Iterator[str]) -> Iterator[list[ConllSentence]]:
        return read_columns(name, *sample_of(texts), spec)

    return read_examples(files, read, "words", encoding, errors, SizeLimit(), keep=lambda each: each.rows)


def _is_comment(line: str, cells: list[str], layout: ColumnLayout, in_sentence: bool) -> bool:
    """A word may start with # too."""
    if (layout.word > 0 and len(cells) != layout.width) or _NOTE.match(line):
        return True
    if cells[0][1:2].isalnum():
        return not in_sentence and len(cells) > layout.width
    if len(cells) == layout.width:
        tag = cells[layout.tag] if layout.tag < layout.width else "_"
        return layout.word > 0 or not ("\t" in line or split_tag(tag) or tag in _BLANKS)
    return not in_sentence or (len(cells) > 1 and "\t" not in line)


def _sample_rows(sample: str) -> list[list[str]]:
    """The first rows, without any that might be a comment."""
    lines = sample.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    rows = [split_tokens(line) for line in lines if line.strip() and _DOCUMENT not in line.upper()]
    return [row for row in rows if row[0][0] != "#"] or rows


def _find_layout(name: str, rows: list[list[str]], spec: ColumnSpec, trained: ColumnLayout | None) -> ColumnLayout:
    columns = _columns(rows) or [()] * max(filter(None, (1, *spec)))
    width = len(columns)
    for role, chosen in spec._asdict().items():
        if chosen and chosen > (width + 1 if role == "tag" else width):  # a column of tags can be added
            raise InputError(
                f"{name} has no column {chosen} for {role}_column (--{role}-column): its lines have {width}"
            )
    has_numbers = _is_numbered(columns) and not (width == 2 and _are_tags(columns[1]))
    word = spec.word - 1 if spec.word else int(has_numbers)
    pos = spec.pos and spec.pos - 1
    others = [index for index in range(word + 1, width) if index != pos]
    types = {index: _types(columns[index]) for index in others if _are_tags(columns[index])}
    # CoNLL-2003 also has a column of chunks, whose tags look the same.
    tagged = [index for index, own in types.items() if not (own and own <= _CHUNKS)]
    is_as_trained = trained and (trained.width, trained.word) == (width, word)
    if spec.tag:
        tag = spec.tag - 1
    elif trained and is_as_trained and (trained.tag in types or (not tagged and _are_blank(columns[trained.tag]))):
        tag = trained.tag
    elif len(tagged) > 1:
        listed = " and ".join(str(index + 1) for index in tagged)
        raise InputError(f"{name} has tags in the columns {listed}; choose one with tag_column (--tag-column)")
    elif tagged:
        tag = tagged[0]
    else:
        tag = others[-1] if others and (not trained or set(columns[-1]) <= _BLANKS) else width
    if tag in (word, pos) or word == pos:
        raise InputError(f"one column of {name} cannot have two roles; see the options for the word and tag columns")
    return ColumnLayout(width, word, tag, pos)


def _columns(rows: list[list[str]]) -> list[tuple[str, ...]]:
    """The columns of the rows that have the commonest width."""
    widths = Counter(map(len, rows)).most_common(1)
    return list(zip(*(row for row in rows if len(row) == widths[0][0]), strict=True))


def _is_numbered(columns: Sequence[Sequence[str]]) -> bool:
    return len(columns) > 1 and all(map(str.isdecimal, columns[0])) and columns[0][:1] in (("0",), ("1",))


def _are_blank(cells: Sequence[str]) -> bool:
    return set(cells) <= _BLANKS or len(set(cells)) == 1 < len(cells)


def _are_tags(cells: Sequence[str]) -> bool:
    return 2 * sum(split_tag(cell) is not None for cell in cells) > len(cells)


def _types(cells: Sequence[str]) -> set[str]:
    return {kind.upper() for _, kind in filter(None, map(split_tag, cells)) if kind}
