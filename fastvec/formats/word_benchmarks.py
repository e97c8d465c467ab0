"""Reading analogy questions and word pairs with similarity ratings, in the layouts of their makers."""

import math
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, permutations
from typing import Any, NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.io.read import MAX_WORD_SET, FilePath, SizeLimit, display_name
from fastvec.tables.reader import open_table
from fastvec.tables.rows import Row, Schema, Table, column_number, find_column, find_columns, named_column, parse_score

MAX_RELATION_PAIRS = 1000  # Each two of them make two questions.

_WORD_COLUMNS = [
    re.compile(rf"(word|w|term)[ _]?[{number}{letter}]{other}")
    for number, letter, other in (("1", "a", ""), ("2", "b", ""), ("3", "c", ""), ("4", "d", "|target|answer"))
]
_RATING = r"((average|avg|mean)[ _.-]?)?(sim(lex|ilarity)?|score|rating|relatedness|human|mean|gold|average|avg)"
# The first of these that fits a column decides.
_RATING_COLUMNS = [re.compile(pattern) for pattern in ("score", _RATING, rf"{_RATING}(?![a-z]).*")]
_SECTION_COLUMN = re.compile("type|section|category")
_COMMENT = re.compile(r' *"?[#:]')
_TAGGED = re.compile(r"(.+)-[nvjar]")
_SAMPLE_ROWS = 1000


@dataclass
class WordSet:
    """Questions of three words with their right answers and sections, or pairs of words with their ratings."""

    name: str
    rows: list[list[str]] = field(default_factory=list)
    answers: list[list[str]] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)
    ratings: list[float] = field(default_factory=list)

    def words(self) -> Iterator[str]:
        return chain.from_iterable(chain(self.rows, self.answers))

    def untagged(self) -> "WordSet | None":
        """The same pairs without the parts of speech, if all their words have one, as MEN's cat-n does."""
        if not self.ratings or not all(map(_TAGGED.fullmatch, self.words())):
            return None
        return replace(self, rows=[[word[:-2] for word in row] for row in self.rows])


class _Columns(NamedTuple):
    words: list[int]
    rating: int | None = None
    section: int | None = None


def read_word_set(given: FilePath | Any, score_field: str | None = None) -> WordSet:
    """Reads a file or a DataFrame. `score_field` names or numbers the column of the ratings."""
    schema = Schema(partial(_is_header, score_field), _is_data, _COMMENT, spaces=True)
    with open_table(given, schema, limit=SizeLimit(MAX_WORD_SET)) as table:
        lines = [row for row in chain.from_iterable(table.batches) if row.fields or row.comment]
    found = WordSet(display_name(given) if isinstance(given, str | os.PathLike) else table.name)
    if not (rows := [row for row in lines if row.fields]):
        raise InputError(f"{table.name} holds no analogy questions or word pairs")
    if not table.header and _is_other_header(rows):
        table.header = rows.pop(0)
        lines.remove(table.header)
    columns = _columns(table, rows[:_SAMPLE_ROWS], score_field)
    section = ""
    for row in lines:
        if row.fields:
            _add_row(found, table, row, columns, section)
        elif row.comment.lstrip(' "').startswith(":"):
            section = row.comment.partition(":")[2].strip(' \t,;"')
    if len(columns.words) == 2 and columns.rating is None:
        _pair_up(found, table, rows[0])
    return found


def _is_header(score_field: str | None, fields: list[str]) -> bool:
    words = _word_columns(fields)
    # w1 and w2 may themselves be words, so they need another name beside them.
    if len(words) == 4 or (
        len(words) >= 2 and (len(fields[words[0]]) > 3 or find_columns(fields, _RATING_COLUMNS[-1]))
    ):
        return True
    if not score_field or column_number(score_field):
        return False
    return find_column(fields, re.compile(re.escape(score_field.casefold()))) is not None


def _is_data(fields: list[str]) -> bool:
    """Two words, and then a rating, two more words or nothing."""
    has_rating = any(_rating(text) is not None for text in fields[2:])
    return sum(map(bool, fields)) >= 2 and (has_rating or len(fields) == 4 or (len(fields) == 2 and _are_words(fields)))


def _are_words(fields: list[str]) -> bool:
    """A row with spaces and a decimal comma must not pass for two fields."""
    return not any(" " in text or "\t" in text for text in fields)


def _is_other_header(rows: list[Row]) -> bool:
    """Whatever its names, a header has a word above a column of ratings."""
    if len(rows) < 2 or len(rows[0].fields) != len(rows[1].fields):
        return False
    names = rows[0].fields
    numeric = _numeric_columns(rows[1:_SAMPLE_ROWS], len(names))
    if names == list(map(str, range(len(names)))):  # as pandas numbers them
        return 1 not in numeric
    return any(_rating(names[column]) is None and len(names[column]) > 1 for column in numeric if column >= 2)


def _word_columns(names: list[str]) -> list[int]:
    return [column for pattern in _WORD_COLUMNS if (column := find_column(names, pattern)) is not None]


def _numeric_columns(rows: list[Row], width: int) -> list[int]:
    """By a majority, so that a bad value is an error in its own row."""
    columns = ([row.fields[k] for row in rows if k < len(row.fields) and row.fields[k]] for k in range(min(width, 100)))
    return [
        k for k, texts in enumerate(columns) if 2 * sum(_rating(text) is not None for text in texts) >= len(texts) > 0
    ]


def _columns(table: Table, rows: list[Row], score_field: str | None) -> _Columns:
    top = table.header or rows[0]
    names = top.fields if table.header else [""] * len(top.fields)
    numeric = _numeric_columns(rows, len(names))
    start = 1 if len(names) > 3 and numeric[:1] == [0] and 1 not in numeric else 0  # past the rows' own numbers
    named = _word_columns(names)
    words = named if len(named) >= 2 else [start, start + 1]
    ratings = [column for column in numeric if column > max(words)] if 1 not in numeric or named else []
    try:
        if score_field:
            return _Columns(words[:2], named_column(names, score_field))
        if len(named) == 4:
            return _Columns(named, section=find_column(names, _SECTION_COLUMN))
        if by_name := next(filter(None, (find_columns(names, pattern) for pattern in _RATING_COLUMNS)), []):
            if len(by_name) > 1:
                raise ValueError("several columns could hold the rating; name one with --score-field")
            return _Columns(words[:2], by_name[0])
        if table.header and not named:
            warnings.warn(f"{table.where(top)}: passed over as a header", stacklevel=2)
        if len(names) == 3:
            return _Columns([0, 1], 2)
        if ratings:
            return _Columns(words[:2], _mean_column(rows, ratings, max(words)))
        if len(names) - start in (2, 4) and not table.header and (start + 1 not in numeric or 0 in numeric):
            return _Columns(list(range(start, len(names))))
        raise ValueError("expected four words, two words and a rating, or a header with columns word1, word2 and score")
    except ValueError as error:
        raise table.error(top, f"{error}, found {excerpt(' '.join(top.fields))}") from None


def _mean_column(rows: list[Row], columns: list[int], last_word: int) -> int:
    """The one column of numbers, or of several the one that is the mean of the others, which are its raters'."""
    if columns[0] > last_word + 2:
        raise ValueError("the words and the rating are not side by side; add a header with word1, word2 and score")
    if len(columns) == 1:
        return columns[0]
    numbers = [[value for text in row.fields[columns[0] :] if (value := _rating(text)) is not None] for row in rows]
    for place in (0, -1):
        # Rare Words leaves some raters out of its means.
        fitting = (len(row) > 2 and _is_mean(row[place], row[1:] if place == 0 else row[:-1]) for row in numbers)
        if sum(fitting) > 0.9 * len(rows):
            return columns[place]
    raise ValueError(
        "several columns could hold the rating; number one with --score-field, or quote any decimal commas"
    )


def _is_mean(value: float, others: list[float]) -> bool:
    return abs(value - sum(others) / len(others)) <= (max(others) - min(others)) / 4 + 0.05


def _add_row(found: WordSet, table: Table, row: Row, columns: _Columns, section: str) -> None:
    fields = row.fields
    needed = [*columns.words, columns.rating or 0, columns.section or 0]
    may_vary = table.separator in "\t " and table.width > max(needed) + 1  # as the raters of Rare Words do
    if len(fields) <= max(needed) or (len(fields) > table.width and not may_vary):
        raise table.wrong_width(row)
    if not all(words := [fields[column] for column in columns.words]):
        raise table.error(row, f"a word is missing, found {excerpt(table.separator.join(fields))}")
    if columns.rating is None:
        found.rows.append(words[:-1])
        found.answers.append(words[-1:])
        found.sections.append(section if columns.section is None else fields[columns.section])
    elif (rating := _rating(fields[columns.rating])) is not None:
        found.rows.append(words)
        found.ratings.append(rating)
    else:
        raise table.error(row, f"expected two words and a rating such as 7.35, found {excerpt(' '.join(fields))}")


def _pair_up(found: WordSet, table: Table, first: Row) -> None:
    """Makes a question of each two pairs in one relation, as BATS does. A slash separates right answers."""
    if not 2 <= len(found.rows) <= MAX_RELATION_PAIRS:
        expected = f"four words, two words and a rating, or 2 to {MAX_RELATION_PAIRS:,} pairs in one relation"
        raise table.error(first, f"expected {expected}, found {excerpt(' '.join(first.fields))}")
    pairs = zip(found.rows, found.answers, found.sections, strict=True)
    listed = [(word, answers.split("/"), section) for (word,), (answers,), section in pairs]
    questions = [(example, asked) for example, asked in permutations(listed, 2) if example[2] == asked[2]]
    if not questions:
        raise table.error(first, "each section needs two or more pairs")
    found.rows = [[example[0], example[1][0], asked[0]] for example, asked in questions]
    found.answers = [asked[1] for _, asked in questions]
    found.sections = [asked[2] for _, asked in questions]


def _rating(text: str) -> float | None:
    rating = parse_score(text)
    return rating if rating is not None and math.isfinite(rating) else None
