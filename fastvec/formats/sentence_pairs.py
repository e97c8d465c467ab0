"""Pairs of sentences with relatedness scores, from the files, tables and lists that a caller gives."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from fastvec.errors import InputError
from fastvec.formats.pair_tables import (
    NO_PAIR,
    SCHEMA,
    Pair,
    Text,
    checked_score,
    is_score,
    numbered_pairs,
    read_pairs,
)
from fastvec.formats.score_scale import ScoreColumn, checked_range
from fastvec.io.paths import list_files
from fastvec.io.read import FilePath, SizeLimit, chosen_decoding, plain_text
from fastvec.tables.frames import column_values, is_frame, is_missing
from fastvec.tables.reader import open_table, text_table
from fastvec.text.tokenize import checked_words

Pairs = FilePath | Iterable[FilePath | Iterable[Any]]

_LIST = "the list"


def load_pairs(
    given: Pairs,
    encoding: str = "utf-8",
    errors: str = "strict",
    *,
    scored: bool = True,
    min_score: float | None = None,
    max_score: float | None = None,
) -> list[Pair]:
    """Reads pairs of sentences with their relatedness scores.

    Args:
        given: a file, a DataFrame, or a list of tuples of two sentences and a score. With `scored` the list may
            also name files, and otherwise it may hold lines of a file.
        encoding, errors: how to decode the files, as in Python's `open`.
        scored: require some pairs, each with both sentences and a score. Otherwise scores are ignored.
        min_score, max_score: the ends of the scale. Without them, the scores are checked for outliers.

    Returns:
        Named tuples of `first`, `second` and `score`, which is NaN unless `scored`.

    Example:
        >>> fastvec.load_pairs([("A dog runs.", "A cat runs.", "3,5")])
        [Pair(first='A dog runs.', second='A cat runs.', score=3.5)]
    """
    if scored:
        pairs, columns = load_scored_pairs(given, encoding, errors)
        checked_range(columns, min_score, max_score)
        return pairs
    if not isinstance(given, str | os.PathLike):
        return listed_pairs(given)
    with open_table(given, SCHEMA, chosen_decoding(encoding, errors), SizeLimit()) as table:
        return [pair for _, pair in numbered_pairs(table, scored=False) if pair.is_complete]


def load_scored_pairs(
    given: Pairs, encoding: str = "utf-8", errors: str = "strict"
) -> tuple[list[Pair], list[ScoreColumn]]:
    """The pairs, and their scores by source, which are not yet checked against any scale."""
    pairs: list[Pair] = []
    columns = []
    in_memory: dict[int, Pair] = {}
    limit = SizeLimit()
    for number, each in enumerate(_items([given] if _is_table(given) else given), 1):
        if not _is_table(each):
            in_memory[number] = _as_pair(each, number, scored=True)
            pairs.append(in_memory[number])
            continue
        for source in [each] if is_frame(each) else list_files([each]):
            with open_table(source, SCHEMA, chosen_decoding(encoding, errors), limit) as table:
                found = [(line, pair) for line, pair in numbered_pairs(table, scored=True) if pair.is_complete]
            if not found:
                raise InputError(f"{table.name} is empty: it holds no pairs")
            columns.append(_score_column(table.name, table.unit, found))
            pairs += (pair for _, pair in found)
    if in_memory:
        columns.append(_score_column(_LIST, "pair", list(in_memory.items())))
    if not pairs:
        raise InputError("the input is empty: it holds no pairs")
    return pairs, columns


def listed_pairs(given: Iterable[Any]) -> list[Pair]:
    """A pair without a score for each row of a DataFrame or item of a list. A string there is a line of a file."""
    if is_frame(given):
        return list(chain.from_iterable(read_pairs(given)))
    items = list(_items(given))
    # The other items leave blank lines, so that each line has its item's number.
    lines = [_as_line(each, number) if isinstance(each, str) else "\n" for number, each in enumerate(items, 1)]
    table = text_table(_LIST, iter(["".join(lines)]), SCHEMA)
    table.unit = "pair"
    of_lines = dict(numbered_pairs(table, scored=False))
    return [
        of_lines.get(number, NO_PAIR) if isinstance(each, str) else _as_pair(each, number, scored=False)
        for number, each in enumerate(items, 1)
    ]


def as_text(sentence: object, number: int) -> Text:
    """A caller's raw sentence or list of words."""
    if isinstance(sentence, str):
        return sentence
    if not isinstance(sentence, Iterable) or isinstance(sentence, Mapping):
        raise InputError(f"sentence {number} is neither a string nor a list of words")
    return tuple(checked_words(sentence, number))


def _is_table(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or is_frame(given)


def _items(given: object) -> Iterator[Any]:
    if not isinstance(given, Iterable) or isinstance(given, bytes | Mapping):
        raise InputError(f"expected a file, a DataFrame or a list of pairs, not a {type(given).__name__}")
    return column_values(given)


def _score_column(name: str, unit: str, numbered: list[tuple[int, Pair]]) -> ScoreColumn:
    return ScoreColumn(name, unit, [number for number, _ in numbered], np.array([pair.score for _, pair in numbered]))


def _as_line(given: str, number: int) -> str:
    line = plain_text(given).removesuffix("\n")
    if "\n" in line:
        raise InputError(f"pair {number} has several lines; give each its own item, or pass one string without a list")
    return line + "\n"


def _as_pair(given: object, number: int, *, scored: bool) -> Pair:
    row = list(given) if isinstance(given, Iterable) and not isinstance(given, Mapping) else [given]
    if not scored and (given is None or not row):
        return NO_PAIR
    expected = f"two sentences, each a string or a list of words{', and their score' if scored else ''}"
    wrong = InputError(f"pair {number} must be {expected}")
    is_third_a_score = len(row) == 3 and (scored or is_missing(row[2]) or is_score(str(row[2])))
    if not (is_third_a_score or (len(row) == 2 and not scored)):
        raise wrong
    try:
        pair = Pair(as_text(row[0], 1), as_text(row[1], 2), checked_score(row[2]) if scored else math.nan)
    except ValueError as error:
        raise InputError(f"pair {number}: {error}") from None
    if scored and not pair.is_complete:
        raise wrong
    return pair
