"""Reading the triples of a knowledge base: a head, a relation and a tail, with an optional label."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.formats.examples import batched
from fastvec.io.paths import list_files, matching
from fastvec.io.read import FilePath, chosen_decoding, display_name
from fastvec.tables.frames import is_frame
from fastvec.tables.reader import open_table
from fastvec.tables.rows import Row, Schema, Table, find_column

Triples = FilePath | Iterable[FilePath | Iterable[Any]]

QUESTION = "?"
MAX_NAME_WORDS = 256

_LABELS = dict.fromkeys(("1", "+1", "1.0", "true"), True) | dict.fromkeys(("-1", "-1.0", "0", "0.0", "false"), False)
_TITLES = (
    re.compile(r"(head|subject|source)([ _]?(entity|id))?|e(ntity)?_?1|from|h"),
    re.compile(r"(rel(ation)?|predicate|edge)([ _]?(type|id))?|r"),
    re.compile(r"(tail|object|target)([ _]?(entity|id))?|e(ntity)?_?2|to|t"),
)
_LABEL_TITLE = re.compile("label|truth|is_?true")
_SENSE = re.compile(r"(?<=[^\W_])_\d+$")
_WORD = re.compile(r"[^\s_]+")


class Triple(NamedTuple):
    head: str
    relation: str
    tail: str
    label: str | None = None
    where: str = "the input"

    def is_true(self) -> bool:
        if self.label is None or self.label.lower() not in _LABELS:
            found = excerpt(self.label) if self.label else "none"
            raise self.error(f"expected the label 1 or -1 after the tail, found {found}")
        return _LABELS[self.label.lower()]

    def is_question(self) -> bool:
        return QUESTION in (self.head, self.tail)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")


def words_of(entity: str) -> list[str]:
    """WordNet's `__sympathy_card_1` has "sympathy" and "card", and `Apollo_11` keeps its number."""
    name = _SENSE.sub("", entity) if entity.startswith("__") else entity
    return _WORD.findall(name.lower()) or [entity]


def read_triple_lines(given: Any, encoding: str = "utf-8", errors: str = "strict") -> Iterator[Sequence[Triple | None]]:
    """In batches, the triple of each row of a file or a DataFrame, or None if it is blank, a comment or a header."""
    with open_table(given, _SCHEMA, chosen_decoding(encoding, errors)) as table:
        columns = _named_columns(table.header.fields) if table.header else None
        for batch in table.batches:
            yield from batched([_of_row(table, row, columns) for row in batch])


def load_triples(given: Triples, encoding: str = "utf-8", errors: str = "strict") -> list[Triple]:
    """The triples of files, of a DataFrame or of tuples."""
    triples: list[Triple] = []
    for number, each in enumerate(_listed(given), 1):
        if isinstance(each, str | os.PathLike):
            for path in list_files([each]):
                if not (found := list(filter(None, chain.from_iterable(read_triple_lines(path, encoding, errors))))):
                    raise InputError(f"{display_name(path)} is empty: it holds no triples")
                triples += found
        else:
            triples += filter(None, _in_memory(each, number))
    return triples


def load_triple_lines(given: Triples) -> list[Triple | None]:
    """A triple for each tuple and each row of a file, with None where that holds no triple."""
    triples: list[Triple | None] = []
    for number, each in enumerate(_listed(given), 1):
        if not isinstance(each, str | os.PathLike):
            triples += _in_memory(each, number)
        elif isinstance(each, str) and not each.strip():
            triples.append(None)
        else:
            triples += (line for path in list_files([each]) for batch in read_triple_lines(path) for line in batch)
    return triples


def _in_memory(given: object, number: int) -> Iterable[Triple | None]:
    return chain.from_iterable(read_triple_lines(given)) if is_frame(given) else [_from_tuple(given, number)]


def _listed(given: Triples) -> Iterable[Any]:
    if isinstance(given, tuple) and len(given) in (3, 4) and isinstance(given[0], str) and not matching(given[0]):
        raise InputError(f"{excerpt(given[0])} is not a file; to pass one triple, put it in a list")
    return (
        [given] if isinstance(given, str | os.PathLike) or is_frame(given) or not isinstance(given, Iterable) else given
    )


def _from_tuple(given: object, number: int) -> Triple | None:
    """The triple of a caller's tuple, or None for the fields of a blank line."""
    fields = list(given) if isinstance(given, Iterable) and not isinstance(given, Mapping) else [None]
    if not all(isinstance(field, str | Integral) for field in fields[:3]):
        raise InputError(f"triple {number} must be a tuple of a head, a relation and a tail, each a string")
    texts = list(map(str, fields))
    return _checked(texts, f"triple {number}") if "".join(texts).strip() else None


def _named_columns(fields: list[str]) -> list[int] | None:
    """Those of the head, the relation, the tail and any label."""
    columns = [column for title in _TITLES if (column := find_column(fields, title)) is not None]
    if len(columns) < 3:
        return None
    label = find_column(fields, _LABEL_TITLE)
    if label is None and len(fields) == 4 and max(columns) == 2:
        label = 3
    return columns if label is None else [*columns, label]


_SCHEMA = Schema(_named_columns, lambda fields: 3 <= len(fields) <= 4, re.compile("# "), spaces_for_tabs=True)


def _of_row(table: Table, row: Row, columns: list[int] | None) -> Triple | None:
    fields = row.fields
    if not fields:
        return None
    if table.separator and len(fields[0]) < 20 and (named := _named_columns(fields)):
        if named[:3] != (columns or [0, 1, 2])[:3]:
            raise table.error(row, "this header has its columns in another order than the rows above")
        return None
    if columns:
        if len(fields) > max(table.width, 4):
            raise table.wrong_width(row)
        has_label = columns[3:] or len(fields) == table.width + 1 == 4
        fields = [fields[column] if column < len(fields) else "" for column in [*columns, 3][: 4 if has_label else 3]]
    return _checked(fields[:3] + list(filter(None, fields[3:])), table.where(row))


def _checked(fields: list[str], where: str) -> Triple:
    if not (3 <= len(fields) <= 4 and all(fields[:3])):
        expected = "a head, a relation, a tail and an optional label"
        raise InputError(f"{where}: expected {expected}, but found {excerpt(' | '.join(fields))}")
    if any(len(name) > MAX_NAME_WORDS and len(words_of(name)) > MAX_NAME_WORDS for name in fields[:3:2]):
        raise InputError(f"{where}: a name is past the limit of {MAX_NAME_WORDS} words")
    return Triple(fields[0], fields[1], fields[2], fields[3] if fields[3:] else None, where)
