"""Tables of sentence pairs: the layouts of SICK and of the STS benchmark, and any with a header."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from fastvec.errors import excerpt
from fastvec.formats.examples import batched
from fastvec.formats.score_scale import MAX_SCORE
from fastvec.io.read import chosen_decoding
from fastvec.tables.reader import open_table, text_table
from fastvec.tables.rows import Row, Schema, Table, find_column, parse_score

Text = str | tuple[str, ...]  # a raw sentence, or its words
Columns = list[int | None]  # of the two sentences and the score

_COLUMNS = [
    re.compile(r"(sent(ence)?|text|question|s)[ _-]?(a|1|one)|premise|first"),
    re.compile(r"(sent(ence)?|text|question|s)[ _-]?(b|2|two)|hypothesis|second"),
    re.compile(r"((relatedness|similarity)[ _-]?)?score|relatedness|similarity"),
]
_ID = re.compile(r"(?=\S*\d)[\w.-]+")
_YEAR = re.compile(r"(19|20)\d\d\S*")
_STS_SOURCES = 2  # Some rows of the STS benchmark end in the source of each sentence.
_EXPECTED = "two sentences, after an optional id and before their score, separated by tabs"


class Pair(NamedTuple):
    first: Text
    second: Text
    score: float = math.nan

    @property
    def is_complete(self) -> bool:
        return not (is_blank(self.first) or is_blank(self.second))


NO_PAIR = Pair("", "")


def is_blank(sentence: Text) -> bool:
    return not "".join(sentence if isinstance(sentence, tuple) else [sentence]).strip()


def sentences_of(pairs: Iterable[Pair]) -> list[Text]:
    return [sentence for pair in pairs for sentence in pair[:2]]


def read_pairs(given: Any, encoding: str = "utf-8", errors: str = "strict") -> Iterator[Sequence[Pair]]:
    """In batches, a pair without a score for each row of a file or a DataFrame.

    That of a header or a blank line is not complete.
    """
    with open_table(given, SCHEMA, chosen_decoding(encoding, errors)) as table:
        yield from _unscored(table)


def read_pair_text(name: str, texts: Iterator[str]) -> Iterator[Sequence[Pair]]:
    """As `read_pairs`, for a file's text."""
    return _unscored(text_table(name, texts, SCHEMA))


def numbered_pairs(table: Table, *, scored: bool) -> Iterator[tuple[int, Pair]]:
    """Each row's number and pair. Unless `scored`, any scores are ignored, and a sentence may be blank."""
    return chain.from_iterable(_pair_batches(table, scored))


def is_pairs_header(line: str) -> bool:
    return any(_named_columns(line.split(separator)) for separator in "\t;,")


def is_score(field: str) -> bool:
    """Whether a field is a number, or stands for a missing one."""
    return field in ("", "_", "?") or parse_score(field) is not None


def checked_score(score: object) -> float:
    value = parse_score(str(score))
    if value is None or not math.isfinite(value):
        raise ValueError(f"a score must be a number, not {excerpt(str(score))}")
    if abs(value) > MAX_SCORE:
        raise ValueError(f"the score {value:g} is past the limit of {MAX_SCORE:g}")
    return value


def _named_columns(fields: list[str]) -> Columns | None:
    columns = [find_column(fields, column) for column in _COLUMNS]
    return None if None in columns[:2] else columns


def _sts_columns(fields: list[str]) -> Columns | None:
    """A genre, a file and a year, an id in most copies, and then the score before the sentences."""
    if len(fields) < 6 or not _YEAR.fullmatch(fields[2]) or any(" " in field for field in fields[:2]):
        return None
    for score in (4, 3):
        if is_score(fields[score]) and _are_sentences(fields[score + 1 : score + 3]):
            return [score + 1, score + 2, score]
    return None


def _sick_columns(fields: list[str]) -> Columns | None:
    for first in (0, 1) if fields and _ID.fullmatch(fields[0]) else (0,):
        if _are_sentences(fields[first : first + 2]) and all(map(is_score, fields[first + 2 : first + 3])):
            return [first, first + 1, first + 2]
    return None


def _are_sentences(fields: list[str]) -> bool:
    return len(fields) == 2 and all(text and parse_score(text) is None for text in fields)


SCHEMA = Schema(_named_columns, lambda fields: _sts_columns(fields) or _sick_columns(fields))


def _unscored(table: Table) -> Iterator[Sequence[Pair]]:
    for batch in _pair_batches(table, False):
        yield from batched([pair for _, pair in batch])


def _pair_batches(table: Table, scored: bool) -> Iterator[list[tuple[int, Pair]]]:
    """Without a header, the first row sets the columns."""
    columns = table.header and _named_columns(table.header.fields)
    if table.header and columns and scored and columns[2] is None:
        raise table.error(table.header, "the header has no column named score")
    for batch in table.batches:
        pairs = []
        for row in batch:
            is_half = table.separator == "\t" and sum(map(bool, row.fields)) == 1 and len(row.fields) == 2
            if not row.fields or (is_half and not (scored or columns)):
                pairs.append((row.number, NO_PAIR))
                continue
            columns = columns or _first_columns(table, row)
            pairs.append((row.number, _pair_of(table, row, columns, scored)))
        yield pairs


def _first_columns(table: Table, row: Row) -> Columns:
    """A sentence may hold commas, so these and semicolons split a row only under a header or beside a number."""
    if columns := _sts_columns(row.fields):
        sources = _STS_SOURCES if table.separator == "\t" else 0
        table.width = max(table.width, len(row.fields), max(filter(None, columns)) + 1 + sources)
        return columns
    columns = _sick_columns(row.fields)
    if columns and (table.separator in "\t" or len(row.fields) > 2):
        table.width = max(table.width, len(row.fields))
        return columns
    remedy = "or a header with the columns sentence1, sentence2 and score"
    raise table.error(row, f"expected {_EXPECTED}, {remedy}, found {excerpt(table.separator.join(row.fields))}")


def _pair_of(table: Table, row: Row, columns: Columns, scored: bool) -> Pair:
    fields = row.fields
    if len(fields) > table.width:
        raise table.wrong_width(row)
    first, second, score = (fields[k] if k is not None and k < len(fields) else "" for k in columns)
    if table.separator.strip() and not is_score(score):
        raise table.error(row, f"{excerpt(score)} is not a score; quote a sentence that holds {table.separator!r}")
    has_both_columns = len(fields) > max(column or 0 for column in columns[:2])
    if not (all((first, second, score)) if scored else has_both_columns):
        raise table.error(row, f"a {'score' if first and second else 'sentence'} is missing; a row has {_EXPECTED}")
    try:
        return Pair(first, second, checked_score(score) if scored else math.nan)
    except ValueError as error:
        raise table.error(row, str(error)) from None
