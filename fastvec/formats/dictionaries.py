"""Reading lists of words, and of words with their translations."""

import locale
import os
import re
from collections.abc import Iterable, Sequence

from fastvec.errors import InputError, excerpt
from fastvec.io.read import MAX_WORD_SET, FilePath, SizeLimit, display_name, read_word_lines
from fastvec.tables.frames import is_frame
from fastvec.tables.reader import open_table
from fastvec.tables.rows import Row, Schema, Table, find_column, parse_score, plain_name

Dictionary = FilePath | Iterable[Sequence[str]]

MAX_COLUMNS = 10

_SOURCE = re.compile(r"(source|src)(.?(word|lang(uage)?))?|word ?_?1?")
_TARGET = re.compile(r"(target|tgt|trg)(.?(word|lang(uage)?))?|translation|word ?_?2")


def read_dictionary(given: Dictionary) -> list[tuple[str, str]]:
    """Reads pairs of a word and its translation.

    Args:
        given: a table with a pair in each row, as a file or a DataFrame. Or the pairs themselves, as a list or a dict.

    Returns:
        The pairs, without any header.

    Example:
        >>> fastvec.read_dictionary({"dog": "Hund"})
        [('dog', 'Hund')]
    """
    name = display_name(given) if isinstance(given, str | os.PathLike) else "the dictionary"
    if isinstance(given, str | os.PathLike) or is_frame(given):
        with open_table(given, _SCHEMA, limit=SizeLimit(MAX_WORD_SET)) as table:
            pairs = _read_pairs(table)
    else:
        pairs = list(map(_as_pair, given.items() if isinstance(given, dict) else given))
    if not pairs:
        raise InputError(f"{name} is empty: it holds no pairs of words")
    return pairs


def read_words(path: FilePath) -> list[str]:
    """Reads a list of words.

    Args:
        path: a UTF-8 file or URL, whose words are separated by spaces, tabs or line ends.

    Returns:
        The words in their order, with any repeats.

    Example:
        >>> fastvec.read_words("words.txt")
        ['paris', 'rome']
    """
    lines = read_word_lines(path)
    return [word for _, line in lines for word in re.findall("[^ \t]+", line)]


def _as_pair(row: object) -> tuple[str, str]:
    if isinstance(row, tuple | list) and len(row) == 2 and all(isinstance(word, str) for word in row):
        return row[0], row[1]
    raise InputError("a dictionary is a file, or pairs of a word and its translation")


def _named_columns(fields: list[str]) -> tuple[int, int] | None:
    """A header names the source and the target, or two languages. A true pair could name only one."""
    source, target = find_column(fields, _SOURCE), find_column(fields, _TARGET)
    if source is not None and target is not None:
        return source, target
    languages = {column: locale.locale_alias.get(plain_name(name), "")[:2] for column, name in enumerate(fields)}
    named = [
        column for column, language in languages.items() if language.islower() and plain_name(fields[column]) != "id"
    ]
    return (named[0], named[1]) if len(named) > 1 and languages[named[0]] != languages[named[1]] else None


def _is_pair(fields: list[str]) -> bool:
    return sum(map(bool, fields)) >= 2


# A # that is followed by one word is itself a word.
_SCHEMA = Schema(_named_columns, _is_pair, re.compile(r"#(?!\S*[ \t,;]\S+\s*$)"), spaces=True)


def _read_pairs(table: Table) -> list[tuple[str, str]]:
    rows = list(table.rows())
    if rows and table.width > MAX_COLUMNS:
        raise table.error(rows[0], f"a dictionary has a pair in each row, and at most {MAX_COLUMNS} columns")
    source, target = (table.header and _named_columns(table.header.fields)) or _plain_columns(table, rows)
    for row in rows:
        if len(row.fields) <= max(source, target) or not (row.fields[source] and row.fields[target]):
            raise table.error(row, f"expected a word and its translation, found {excerpt(' '.join(row.fields))}")
        # A further field may be the end of a phrase that holds the separator.
        if len(row.fields) > table.width and table.separator != "\t":
            raise table.wrong_width(row, ", or separate the columns by tabs")
    return [(row.fields[source], row.fields[target]) for row in rows]


def _plain_columns(table: Table, rows: list[Row]) -> tuple[int, int]:
    """The first two, unless the rows are numbered, or a sign such as ||| stands between the words."""
    if table.width < 3:
        return 0, 1
    if all(not row.fields[0] or parse_score(row.fields[0]) is not None for row in rows):
        return 1, 2
    between = {"".join(row.fields[1:2]) for row in rows}
    return (0, 2) if len(between) == 1 and not any(map(str.isalnum, between.pop())) else (0, 1)
