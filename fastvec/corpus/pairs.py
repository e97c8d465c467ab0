"""Reading pairs of sentences with relatedness scores, as SICK has them."""

import csv
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any, NamedTuple

from fastvec._runtime.errors import InputError, excerpt, line_error
from fastvec._runtime.reading import FilePath, display_name, line_blocks, opening_text, stream_text

Pairs = FilePath | Iterable[FilePath | Iterable[Any]]

LOWEST_SCORE, HIGHEST_SCORE = 1, 5

_COLUMNS = [
    re.compile(r"(sent(ence)?|text|question|s)[ _-]?(a|1|one)|premise|first"),
    re.compile(r"(sent(ence)?|text|question|s)[ _-]?(b|2|two)|hypothesis|second"),
    re.compile(r"((relatedness|similarity)[ _-]?)?score|relatedness|similarity"),
]
_ID = re.compile(r"(?=\S*\d)[\w.-]+")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_EXPECTED = "two sentences, after an optional id and before their score, parted by tabs"


class Pair(NamedTuple):
    first: str
    second: str
    score: float = math.nan


class _Layout(NamedTuple):
    delimiter: str
    width: int
    columns: list[int | None]  # of the two sentences and the score
    header: list[str] | None


def read_pairs(name: str, texts: Iterable[str], *, scored: bool) -> Iterator[list[Pair]]:
    """The pairs in each block of text. Unless `scored`, any scores are ignored. The first row sets the columns."""
    layout = None
    for first, lines in line_blocks(name, texts):
        pairs = []
        for number, line in zip(count(first), lines):
            if not line.strip(" \t,;"):
                continue
            try:
                layout = layout or _layout_of(line)
                if (fields := _split(line, layout.delimiter)) != layout.header:  # joined files repeat it
                    pairs.append(_pair_of(fields, layout, scored))
                elif scored and layout.columns[2] is None:
                    raise ValueError("the header has no column named score")
            except (ValueError, csv.Error) as error:
                raise line_error(name, number, str(error)) from None
        yield pairs


def read_sentences(name: str, texts: Iterator[str], *, from_pairs: bool) -> Iterator[list[str]]:
    """A sentence on each line or, if the first line is a row of pairs and `from_pairs` allows it, both of each pair."""
    start = opening_text(texts, lambda text: "\n" in text.lstrip())
    first = start.lstrip().partition("\n")[0].strip()
    if "\t" in first or any(_header_columns(first.split(delimiter)) for delimiter in ";,"):
        if not from_pairs:
            raise InputError(f"{name} starts with a row of several columns; give one sentence on each line")
        return map(sentences_of, read_pairs(name, chain([start], texts), scored=False))
    return (list(filter(None, map(str.strip, lines))) for _, lines in line_blocks(name, chain([start], texts)))


def sentences_of(pairs: Iterable[Pair]) -> list[str]:
    return [sentence for pair in pairs for sentence in pair[:2]]


def load_pairs(given: Pairs, encoding: str = "utf-8", errors: str = "strict", *, scored: bool) -> list[Pair]:
    """From files, or from tuples. With `scored` there must be some, each with its score."""
    pairs = []
    for number, each in enumerate([given] if isinstance(given, str | os.PathLike) else given, 1):
        if not isinstance(each, str | os.PathLike) or not (scored or each is given):
            pairs.append(_as_pair(each, number, scored))
            continue
        found = read_pairs(display_name(each), stream_text(each, encoding, errors), scored=scored)
        if not (listed := list(chain.from_iterable(found))) and scored:
            raise InputError(f"{display_name(each)} is empty: it holds no pairs")
        pairs += listed
    if scored and not pairs:
        raise InputError("the input is empty: it holds no pairs")
    return pairs


def _as_pair(given: object, number: int, scored: bool) -> Pair:
    row = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else []
    if not (2 + scored <= len(row) <= 3 and all(isinstance(text, str) and text.strip() for text in row[:2])):
        raise InputError(f"pair {number} must be two sentences, each a string{', and their score' * scored}")
    try:
        return Pair(row[0], row[1], _checked_score(row[2]) if scored else math.nan)
    except ValueError as error:
        raise InputError(f"pair {number}: {error}") from None


def _checked_score(score: object) -> float:
    value = _number(str(score))
    if value is None or not LOWEST_SCORE <= value <= HIGHEST_SCORE:
        raise ValueError(f"a score must be a number from {LOWEST_SCORE} to {HIGHEST_SCORE}, not {excerpt(str(score))}")
    return value


def _split(line: str, delimiter: str) -> list[str]:
    """Between tabs a quotation mark is text, unless a spreadsheet has put it round a whole field."""
    if delimiter == "\t":
        fields = [field.strip() for field in line.split("\t")]
        fields = [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(field)) else field for field in fields]
    else:
        fields = [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _header_columns(fields: list[str]) -> list[int | None] | None:
    names = [field.lower().strip('# "') for field in fields]
    columns = [next((k for k, name in enumerate(names) if column.fullmatch(name)), None) for column in _COLUMNS]
    return None if None in columns[:2] else columns


def _layout_of(line: str) -> _Layout:
    """A sentence may hold commas, so these and semicolons part a row only under a header or beside a number."""
    for delimiter in "\t" if "\t" in line.strip() else ";,":
        fields = _split(line, delimiter)
        if columns := _header_columns(fields):
            return _Layout(delimiter, len(fields), columns, fields)
        for first in (0, 1) if fields and _ID.fullmatch(fields[0]) else (0,):
            sentences, scores = fields[first : first + 2], fields[first + 2 : first + 3]
            fits = len(sentences) == 2 and all(_number(text) is None for text in sentences)
            if fits and all(map(_is_score, scores)) and (delimiter == "\t" or first or scores):
                return _Layout(delimiter, len(fields), [first, first + 1, first + 2], None)
    remedy = "or a header with the columns sentence1, sentence2 and score"
    raise ValueError(f"expected {_EXPECTED}, {remedy}, found {excerpt(line)}")


def _is_score(field: str) -> bool:
    return field in ("", "_", "?") or _number(field) is not None


def _pair_of(fields: list[str], layout: _Layout, scored: bool) -> Pair:
    if len(fields) > layout.width:
        raise ValueError(f"expected {layout.width} columns like the first row's, found {len(fields)}")
    first, second, score = (fields[k] if k is not None and k < len(fields) else "" for k in layout.columns)
    if layout.delimiter != "\t" and not _is_score(score):
        raise ValueError(f"{excerpt(score)} is not a score; quote a sentence that holds {layout.delimiter!r}")
    if not (first and second and (score or not scored)):
        raise ValueError(f"a {'score' if first and second else 'sentence'} is missing; a row has {_EXPECTED}")
    return Pair(first, second, _checked_score(score) if scored else math.nan)


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))  # no score runs into thousands, so a comma is a decimal mark
    except ValueError:
        return None
