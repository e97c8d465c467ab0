"""Reading analogy questions and word pairs with similarity ratings."""

import csv
import math
import re
from dataclasses import dataclass, field

from fastvec.errors import InputError, excerpt, line_error
from fastvec.formats.delimited import csv_fields, find_column, parse_score
from fastvec.io.read import FilePath, display_name, read_lines

_WORD_COLUMNS = [
    re.compile(rf"(word|w|term)[ _]?[{number}{letter}]{other}")
    for number, letter, other in (("1", "a", ""), ("2", "b", ""), ("3", "c", ""), ("4", "d", "|target|answer"))
]
_RATING_NAMES = r"(sim(lex|ilarity)?|score|rating|relatedness|human|mean|gold)"
# The first of these that fits a column decides.
_RATING_COLUMNS = [re.compile(pattern) for pattern in ("score", _RATING_NAMES, rf"{_RATING_NAMES}(?![a-z]).*")]
_SECTION_COLUMN = re.compile("type|section|category")


@dataclass
class WordSet:
    """Rows of four words with their sections, or of two words with their ratings."""

    rows: list[list[str]] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)
    ratings: list[float] = field(default_factory=list)


@dataclass
class _RowLayout:
    width: int
    words: list[int]
    rating: int | None = None
    section: int | None = None


def read_word_set(path: FilePath) -> WordSet:
    """Fields are separated by tabs, spaces, commas or semicolons. A header, if there is one, names the columns."""
    name = display_name(path)
    found = WordSet()
    section = ""
    layout = None
    for number, line in read_lines(path):
        line = line.strip(" ")
        try:
            if line.startswith(":"):
                section = line[1:].strip(" \t,;")
                continue
            if line.lstrip('"').startswith("#") or not any(fields := _split(line, layout)):
                continue
            if layout is None and (layout := _header_layout(fields)):
                continue
            layout = layout or _plain_layout(fields)
            _add_row(found, fields, layout, section)
        except (ValueError, csv.Error) as error:
            raise line_error(name, number, f"{error}, found {excerpt(line)}") from None
    if not found.rows:
        raise InputError(f"{name} holds no analogy questions or word pairs")
    return found


def _split(line: str, layout: _RowLayout | None) -> list[str]:
    """Takes the first delimiter that gives a whole row, so that the others may appear inside words."""
    for delimiter in "\t;, ":
        fields = [text.strip(" \t") for text in csv_fields(line, delimiter)]
        while len(fields) > (layout.width if layout else 3) and not fields[-1]:
            fields.pop()
        if len(fields) == layout.width if layout else len(fields) >= 3:
            return fields
    return re.findall(r"[^ \t]+", line.strip(",;"))


def _header_layout(fields: list[str]) -> _RowLayout | None:
    words = [index for pattern in _WORD_COLUMNS if (index := find_column(fields, pattern)) is not None]
    fitting = ([k for k, name in enumerate(fields) if each.fullmatch(name.lower())] for each in _RATING_COLUMNS)
    ratings: list[int] = next(filter(None, fitting), [])
    rating = ratings[-1] if ratings else None
    if len(words) == 4:
        return _RowLayout(len(fields), words, section=find_column(fields, _SECTION_COLUMN))
    if len(fields) == 3 and (words == [0, 1] or rating == 2) and _rating(fields[2]) is None:
        return _RowLayout(3, [0, 1], 2)
    if len(words) == 2 and rating is not None:
        if len(ratings) > 1:
            raise ValueError("several columns could hold the rating; name one of them score")
        return _RowLayout(len(fields), words, rating)
    return None


def _plain_layout(fields: list[str]) -> _RowLayout:
    if len(fields) == 3:
        return _RowLayout(3, [0, 1], 2)
    is_number = [_rating(text) is not None for text in fields]
    if len(fields) == 4 and (is_number[1] or not any(is_number[2:])):
        return _RowLayout(4, [0, 1, 2, 3])
    raise ValueError("expected four words, two words and a rating, or a header with columns word1, word2 and score")


def _add_row(found: WordSet, fields: list[str], layout: _RowLayout, section: str) -> None:
    if len(fields) != layout.width or not all(fields[index] for index in layout.words):
        raise ValueError(f"expected {layout.width} fields like the first row's")
    found.rows.append([fields[index] for index in layout.words])
    if layout.rating is None:
        found.sections.append(section if layout.section is None else fields[layout.section])
    elif (rating := _rating(fields[layout.rating])) is not None:
        found.ratings.append(rating)
    else:
        raise ValueError("expected two words and a rating such as 7.35")


def _rating(text: str) -> float | None:
    rating = parse_score(text)
    return rating if rating is not None and math.isfinite(rating) else None
