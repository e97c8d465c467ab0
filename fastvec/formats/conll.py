"""CoNLL column files: a word on each line, with its tags, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fastvec.errors import InputError, line_error
from fastvec.formats.bio import OUTSIDE, PLAIN, USUAL, notation_of, split_tag
from fastvec.formats.examples import MAX_SENTENCE_CHARACTERS
from fastvec.io.compression import format_suffix
from fastvec.io.read import line_blocks, peek_text
from fastvec.text.tokenize import MAX_WORDS, split_tokens

_SAMPLE_LINES = 2000
_MANY_ROWS = 20
_DOCUMENT = "-DOCSTART-"
_END_EACH = "end each with a blank line"
_CHUNKS = frozenset(["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"])
_BLANKS = frozenset("_-?")  # in place of a tag
_PLAIN_TAG = re.compile(r"O|[BIESLUM]-[^\W\d]\S*")
_NOTE = re.compile(r"[ \t]*# +[^\t=]*=")
_TABS = re.compile(r"[ \t]*\t[ \t]*")
_SUFFIXES = (".conll", ".iob", ".iob1", ".iob2", ".bio", ".bioes", ".bmes", ".conllu")
_CONLLU_WIDTH = 10
_CONLLU_ID = re.compile(r"\d+([-.]\d+)?")
_FIRST_ID = re.compile(r"[01]\b")
_MISC_TAG = re.compile(r"(?<![^|])(?:(name|ner?)=([^|]*)|(O|[BIESLUM]-[^|=]+))(?![^|])", re.IGNORECASE)


class ColumnSpec(NamedTuple):
    """The columns that the user names, from 1."""

    word: int | None = None
    tag: int | None = None
    pos: int | None = None


class ColumnLayout(NamedTuple):
    """The columns of one file, from 0. `tag` is `width` if the file has no tags.

    In CoNLL-U, the tags may be an `attribute` in the MISC column.
    """

    width: int
    word: int
    tag: int
    pos: int | None
    attribute: str = ""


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
        return [word or " " for word in self.column(self.layout.word)]

    def tags(self) -> list[str]:
        if self.layout.tag == self.layout.width:
            raise self.error(0, "there is no column of tags")
        cells = self.column(self.layout.tag)
        if not self.layout.attribute:
            return cells
        return [found[found.lastindex or 0] if found else OUTSIDE for found in map(_MISC_TAG.search, cells)]

    def with_tags(self, tags: Sequence[str]) -> str:
        """The lines as they were, but for the tags."""
        lines = list(self.lines)
        for place, row, tag in zip(self.line_indices, self.rows, tags, strict=True):
            line = lines[place]
            # A space would end the cell.
            written = tag if "\t" in line else tag.replace(" ", "_")
            if self.layout.attribute:
                written = _with_attribute(row[self.layout.tag], self.layout.attribute, written)
            stop = 0
            for cell in row[: self.layout.tag + 1]:
                stop = line.index(cell, stop) + len(cell)
            if self.layout.tag < len(row):
                lines[place] = line[: stop - len(row[self.layout.tag])] + written + line[stop:]
            else:
                lines[place] = line[:stop] + (" " if len(row) > 1 and "\t" not in line else "\t") + written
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
            cells = _cells(line, layout)
            sentence.lines.append(line)
            if not line.strip() or cells[0].upper() == _DOCUMENT or cells[layout.word : layout.word + 1] == [_DOCUMENT]:
                done.append(sentence)
                sentence = ConllSentence(layout, origin=name, line=number + 1)
                characters = 0
            elif _is_word(line, cells, layout, bool(sentence.rows)):
                sentence.rows.append(cells)
                sentence.line_indices.append(len(sentence.lines) - 1)
                if len(cells) != layout.width:
                    problem = f"ragged columns: this line has {len(cells)}, where others have {layout.width}"
                    raise line_error(name, number, problem)
                if len(sentence.rows) > MAX_WORDS:
                    raise sentence.error(0, f"this sentence is past the limit of {MAX_WORDS:,} words; {_END_EACH}")
        yield done
    yield [sentence]


def _cells(line: str, layout: ColumnLayout) -> list[str]:
    """A word may hold spaces if tabs part the columns. It may also be blank, as a space among characters is."""
    cells = split_tokens(line)
    if len(cells) == layout.width or not cells:
        return cells
    if len(cells) == layout.width - 1 and layout.word < layout.tag < layout.width:
        filled = [*cells[: layout.word], "", *cells[layout.word :]]
        is_tabbed = filled == [cell.strip(" ") for cell in line.rstrip().split("\t")]
        if is_tabbed or (layout.word == 0 and line[0] == " " and _is_tag(filled[layout.tag])):
            return filled
    return _TABS.split(line.strip(" \t\v\f")) if "\t" in line else cells


def _is_tag(cell: str) -> bool:
    return cell in _BLANKS or split_tag(cell, notation_of([cell])) is not None


def _is_word(line: str, cells: list[str], layout: ColumnLayout, in_sentence: bool) -> bool:
    """Comments are no words, and nor are CoNLL-U's multiword tokens and empty nodes."""
    if cells[0].startswith("#"):
        return not _is_comment(line, cells, layout, in_sentence)
    is_conllu = layout.width == _CONLLU_WIDTH and layout.word == 1
    return not (is_conllu and (found := _CONLLU_ID.fullmatch(cells[0])) and found[1])


def _is_comment(line: str, cells: list[str], layout: ColumnLayout, in_sentence: bool) -> bool:
    """A word may start with # too."""
    if (layout.word > 0 and len(cells) != layout.width) or _NOTE.match(line):
        return True
    if cells[0][1:2].isalnum():
        return not in_sentence and len(cells) > layout.width
    if len(cells) == layout.width:
        tag = cells[layout.tag] if layout.tag < layout.width else "_"
        return layout.word > 0 or not ("\t" in line or _is_tag(tag))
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
    has_numbers = _is_numbered(columns) and not (width == 2 and _types(columns[1]) is not None)
    word = spec.word - 1 if spec.word else int(has_numbers)
    pos = spec.pos and spec.pos - 1
    others = [index for index in range(word + 1, width) if index != pos]
    types = {index: own for index in others if (own := _types(columns[index])) is not None}
    is_conllu = width == _CONLLU_WIDTH and has_numbers and spec.tag in (None, width)
    if is_conllu and (attribute := _attribute(columns[-1], bool(types), trained)):
        return ColumnLayout(width, word, width - 1, pos, attribute)
    # Plain types look like any other words, and so come into question only where no column has prefixes.
    types = types or {index: set(columns[index]) for index in others if OUTSIDE in columns[index]}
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
    return (
        len(columns) > 1 and all(map(_CONLLU_ID.fullmatch, columns[0])) and _FIRST_ID.match(columns[0][0]) is not None
    )


def _are_blank(cells: Sequence[str]) -> bool:
    return set(cells) <= _BLANKS or len(set(cells)) == 1 < len(cells)


def _types(cells: Sequence[str]) -> set[str] | None:
    """The types in a column, if most of it is O or has prefixes."""
    notation = notation_of(cells)
    parts = [each for cell in cells if (each := split_tag(cell, USUAL if notation == PLAIN else notation))]
    return {kind.upper() for _, kind in parts if kind} if 2 * len(parts) > len(cells) else None


def _attribute(misc: Sequence[str], has_tag_column: bool, trained: ColumnLayout | None) -> str:
    """The name under which CoNLL-U's MISC column holds the tags, if it does. Words outside entities may lack it."""
    if names := [found[1] for found in map(_MISC_TAG.search, misc) if found and found[1]]:
        return names[0]
    if has_tag_column and not any("=" in cell for cell in misc if _MISC_TAG.search(cell)):
        return ""
    if trained:
        return trained.attribute
    return "" if notation_of(misc) == PLAIN and not any("=" in cell for cell in misc) else "name"


def _with_attribute(misc: str, name: str, tag: str) -> str:
    if found := _MISC_TAG.search(misc):
        start, stop = found.span(found.lastindex or 0)
        return misc[:start] + tag + misc[stop:]
    return f"{name}={tag}" if misc == "_" else f"{misc}|{name}={tag}"
