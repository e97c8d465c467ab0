"""Reading pairs of sentences with relatedness scores, as SICK has them."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.formats.examples import batched
from fastvec.io.read import FilePath, SizeLimit, chosen_decoding, display_name, line_blocks, peek_text, stream_text
from fastvec.tables.delimited import read_delimited
from fastvec.tables.frames import is_frame
from fastvec.tables.reader import open_table
from fastvec.tables.rows import Row, Schema, Table, find_column, parse_score

Pairs = FilePath | Iterable[FilePath | Iterable[Any]]

LOWEST_SCORE, HIGHEST_SCORE = 1, 5

_COLUMNS = [
    re.compile(r"(sent(ence)?|text|question|s)[ _-]?(a|1|one)|premise|first"),
    re.compile(r"(sent(ence)?|text|question|s)[ _-]?(b|2|two)|hypothesis|second"),
    re.compile(r"((relatedness|similarity)[ _-]?)?score|relatedness|similarity"),
]
_ID = re.compile(r"(?=\S*\d)[\w.-]+")
_EXPECTED = "two sentences, after an optional id and before their score, separated by tabs"


class Pair(NamedTuple):
    first: str
    second: str
    score: float = math.nan

    @property
    def is_complete(self) -> bool:
        return bool(self.first.strip() and self.second.strip())


_NO_PAIR = Pair("", "")


def read_pairs(
    given: Any, encoding: str = "utf-8", errors: str = "strict", *, scored: bool, limit: SizeLimit | None = None
) -> Iterator[Sequence[Pair]]:
    """In batches, a pair for each row of a file or a DataFrame. That of a header or a blank line is not complete.

    Unless `scored`, any scores are ignored, and a sentence may be blank.
    """
    with open_table(given, _SCHEMA, chosen_decoding(encoding, errors), limit) as table:
        yield from _pair_batches(table, scored)


def read_sentences(
    path: FilePath, encoding: str = "utf-8", errors: str = "strict", *, whole: bool = False
) -> Iterator[Sequence[str]]:
    """Reads a file with a sentence on each line, in batches as they arrive.

    Args:
        path: a file or URL, or "-" for standard input.
        encoding, errors: how to decode it, as in Python's `open`.
        whole: refuse a file that is too large to hold in memory, before the first batch.

    Returns:
        Lists of sentences, with "" for a blank line.

    Raises:
        InputError: if the file starts as a file of pairs does.

    Example:
        >>> next(fastvec.read_sentences("sentences.txt"))
        ['The cat sees the dog.', 'A man plays the guitar.']
    """
    name = display_name(path)
    texts = stream_text(path, encoding, errors)
    if whole:
        texts = SizeLimit(remedy="fit on a part of it").checked(name, texts)
    yield from _line_batches(name, *_with_first_row(texts))


def load_sentences(path: FilePath, encoding: str = "utf-8", errors: str = "strict") -> list[str]:
    """Reads all the sentences of a file that has one on each line, or of a file of pairs.

    Args:
        path: a file or URL, or "-" for standard input. Its first line shows whether it holds pairs.
        encoding, errors: how to decode it, as in Python's `open`.

    Returns:
        The sentences that are not blank, with both of each pair.

    Example:
        >>> fastvec.load_sentences("sentences.txt")
        ['The cat sees the dog.', 'A man plays the guitar.']
    """
    name = display_name(path)
    first_row, texts = _with_first_row(SizeLimit().checked(name, stream_text(path, encoding, errors)))
    if "\t" in first_row or _is_header(first_row):
        batches: Iterable[Sequence[str]] = map(sentences_of, _pair_batches(read_delimited(name, texts, _SCHEMA), False))
    else:
        batches = _line_batches(name, first_row, texts)
    if not (sentences := list(filter(None, chain.from_iterable(batches)))):
        raise InputError(f"{name} is empty: it holds no sentences")
    return sentences


def sentences_of(pairs: Iterable[Pair]) -> list[str]:
    return [sentence for pair in pairs for sentence in pair[:2]]


def load_pairs(given: Pairs, encoding: str = "utf-8", errors: str = "strict", *, scored: bool = True) -> list[Pair]:
    """Reads pairs of sentences with their relatedness scores.

    Args:
        given: a file, a DataFrame, or a list of tuples of two sentences and a score. With `scored` the list may
            also name files.
        encoding, errors: how to decode the files, as in Python's `open`.
        scored: require some pairs, each with both sentences and a score from 1 to 5. Otherwise scores are ignored.

    Returns:
        Named tuples of `first`, `second` and `score`, which is NaN unless `scored`.

    Example:
        >>> fastvec.load_pairs([("A dog runs.", "A cat runs.", "3,5")])
        [Pair(first='A dog runs.', second='A cat runs.', score=3.5)]
    """
    pairs = []
    limit = SizeLimit()
    for number, each in enumerate([given] if isinstance(given, str | os.PathLike) or is_frame(given) else given, 1):
        is_file = isinstance(each, str | os.PathLike) and (scored or each is given)
        if not (is_file or is_frame(each)):
            pairs.append(_as_pair(each, number, scored))
            continue
        name = display_name(each) if isinstance(each, str | os.PathLike) else "the table"
        found = read_pairs(each, encoding, errors, scored=scored, limit=limit)
        listed = [pair for pair in chain.from_iterable(found) if pair.is_complete or not (scored or is_file)]
        if scored and not listed:
            raise InputError(f"{name} is empty: it holds no pairs")
        pairs += listed
    if scored and not pairs:
        raise InputError("the input is empty: it holds no pairs")
    return pairs


def _with_first_row(texts: Iterator[str]) -> tuple[str, Iterable[str]]:
    """The first line that is not blank, and the texts again."""
    start, source = peek_text(texts, lambda text: "\n" in text.lstrip())
    return start.lstrip().partition("\n")[0].strip(), source


def _line_batches(name: str, first_row: str, texts: Iterable[str]) -> Iterator[Sequence[str]]:
    has_score = any(parse_score(field) is not None for field in first_row.split("\t", 4)[2:4])
    if has_score or _is_header(first_row):
        raise InputError(f"{name} starts as a file of pairs does; give one sentence on each line")
    for _, lines in line_blocks(name, texts):
        yield from batched(list(map(str.strip, lines)))


def _is_header(line: str) -> bool:
    return any(_named_columns(line.split(separator)) for separator in "\t;,")


def _as_pair(given: object, number: int, scored: bool) -> Pair:
    row = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else []
    has_sentences = all(isinstance(text, str) and (text.strip() or not scored) for text in row[:2])
    if len(row) not in ((3,) if scored else (2, 3)) or not has_sentences:
        raise InputError(f"pair {number} must be two sentences, each a string{', and their score' if scored else ''}")
    try:
        return Pair(row[0], row[1], _checked_score(row[2]) if scored else math.nan)
    except ValueError as error:
        raise InputError(f"pair {number}: {error}") from None


def _checked_score(score: object) -> float:
    value = parse_score(str(score))
    if value is None or not LOWEST_SCORE <= value <= HIGHEST_SCORE:
        raise ValueError(f"a score must be a number from {LOWEST_SCORE} to {HIGHEST_SCORE}, not {excerpt(str(score))}")
    return value


def _named_columns(fields: list[str]) -> list[int | None] | None:
    """Those of the two sentences and the score."""
    columns = [find_column(fields, column) for column in _COLUMNS]
    return None if None in columns[:2] else columns


def _plain_columns(fields: list[str]) -> list[int | None] | None:
    for first in (0, 1) if fields and _ID.fullmatch(fields[0]) else (0,):
        sentences = fields[first : first + 2]
        are_sentences = len(sentences) == 2 and all(text and parse_score(text) is None for text in sentences)
        if are_sentences and all(map(_is_score, fields[first + 2 : first + 3])):
            return [first, first + 1, first + 2]
    return None


def _is_score(field: str) -> bool:
    return field in ("", "_", "?") or parse_score(field) is not None


_SCHEMA = Schema(_named_columns, _plain_columns)


def _pair_batches(table: Table, scored: bool) -> Iterator[Sequence[Pair]]:
    """Without a header, the first row sets the columns."""
    columns = table.header and _named_columns(table.header.fields)
    if table.header and columns and scored and columns[2] is None:
        raise table.error(table.header, "the header has no column named score")
    for batch in table.batches:
        pairs = []
        for row in batch:
            is_half = table.separator == "\t" and sum(map(bool, row.fields)) == 1 and len(row.fields) == 2
            if not row.fields or (is_half and not (scored or columns)):
                pairs.append(_NO_PAIR)
                continue
            columns = columns or _first_columns(table, row)
            pairs.append(_pair_of(table, row, columns, scored))
        yield from batched(pairs)


def _first_columns(table: Table, row: Row) -> list[int | None]:
    """A sentence may hold commas, so these and semicolons split a row only under a header or beside a number."""
    columns = _plain_columns(row.fields)
    if columns and (table.separator in "\t" or len(row.fields) > 2):
        table.width = max(table.width, len(row.fields))
        return columns
    remedy = "or a header with the columns sentence1, sentence2 and score"
    raise table.error(row, f"expected {_EXPECTED}, {remedy}, found {excerpt(table.separator.join(row.fields))}")


def _pair_of(table: Table, row: Row, columns: list[int | None], scored: bool) -> Pair:
    fields = row.fields
    if len(fields) > table.width:
        raise table.wrong_width(row)
    first, second, score = (fields[k] if k is not None and k < len(fields) else "" for k in columns)
    if table.separator.strip() and not _is_score(score):
        raise table.error(row, f"{excerpt(score)} is not a score; quote a sentence that holds {table.separator!r}")
    has_both_columns = len(fields) > max(column or 0 for column in columns[:2])
    if not (all((first, second, score)) if scored else has_both_columns):
        raise table.error(row, f"a {'score' if first and second else 'sentence'} is missing; a row has {_EXPECTED}")
    try:
        return Pair(first, second, _checked_score(score) if scored else math.nan)
    except ValueError as error:
        raise table.error(row, str(error)) from None
