"""Reading the triples of a knowledge base: a head, a relation and a tail, with an optional label."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.formats.examples import batched
from fastvec.io.paths import list_files, matching
from fastvec.io.read import FilePath, chosen_decoding, plain_text
from fastvec.tables.frames import is_frame
from fastvec.tables.reader import open_table, text_table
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
_SEPARATOR = re.compile(r"[\s,;]")
_FEWEST_JUDGED = 6  # relations, from which a wrong order of the columns can be told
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


def are_all_true(triples: Sequence[Triple]) -> bool:
    """Whether none is labelled false. Those with no label are true."""
    return all(triple.label is None or triple.is_true() for triple in triples)


def words_of(entity: str) -> list[str]:
    """WordNet's `__sympathy_card_1` has "sympathy" and "card", and `Apollo_11` keeps its number."""
    name = _SENSE.sub("", entity) if entity.startswith("__") else entity
    return _WORD.findall(name.lower()) or [entity]


def read_triple_lines(given: Any, encoding: str = "utf-8", errors: str = "strict") -> Iterator[Sequence[Triple | None]]:
    """In batches, the triple of each row of a file or a DataFrame, or None if it is blank, a comment or a header."""
    with open_table(given, _SCHEMA, chosen_decoding(encoding, errors)) as table:
        for batch in _numbered_lines(table):
            yield from batched([triple for _, triple in batch])


def text_triple_lines(name: str, text: str) -> list[Triple | None]:
    """The same for a file's text."""
    return [triple for batch in _numbered_lines(text_table(name, iter([text]), _SCHEMA)) for _, triple in batch]


def listed_triple_lines(items: Sequence[Any]) -> list[Triple | None]:
    """A triple or None for each item, which is a tuple or a line. The lines are read as one file."""
    lines = [plain_text(item).rstrip("\n") if isinstance(item, str) else "" for item in items]
    text = "".join(line.replace("\n", " ") + "\n" for line in lines)
    rows = defaultdict[int, list[Triple | None]](list)
    for number, triple in chain.from_iterable(_numbered_lines(text_table("the list", iter([text]), _SCHEMA))):
        rows[number].append(triple)
    triples: list[Triple | None] = []
    for number, (item, line) in enumerate(zip(items, lines, strict=True), 1):
        if not line.strip():
            triples.append(None if isinstance(item, str) else _from_tuple(item, number))
        elif "\n" in line or len(rows[number]) != 1:
            raise InputError(f"item {number} must be one whole line with one triple; pass a longer text as one string")
        else:
            triples += rows[number]
    return triples


def as_items(given: Any) -> list[Any]:
    """What a caller listed, which must not be the fields of one triple."""
    if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes):
        raise InputError(f"expected a file or a list of triples, not a {type(given).__name__}")
    relation = given[1] if isinstance(given, tuple) and len(given) in (3, 4) else None
    if relation and isinstance(relation, str) and not _SEPARATOR.search(relation) and not matching(relation):
        raise InputError(f"{excerpt(relation)} is no file or line of triples; to pass one triple, put it in a list")
    return list(given)


def load_triples(
    given: Triples, encoding: str = "utf-8", errors: str = "strict", *, check_order: bool = False
) -> list[Triple]:
    """The triples of files, of a DataFrame or of tuples. `check_order` is for those that no model's relations check."""
    triples: list[Triple] = []
    items: list[Any] = [given] if _is_table(given) else as_items(given)
    for number, each in enumerate(items, 1):
        if not _is_table(each):
            triples += filter(None, [_from_tuple(each, number)])
            continue
        for source in [each] if is_frame(each) else list_files([each]):
            with open_table(source, _SCHEMA, chosen_decoding(encoding, errors)) as table:
                found = [triple for batch in _numbered_lines(table) for _, triple in batch if triple]
            if not found:
                raise InputError(f"{table.name} is empty: it holds no triples")
            if check_order and not table.header:
                _check_first_row(found)
                _check_order(table.name, found)
            triples += found
    return triples


def _is_table(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or is_frame(given)


def _check_first_row(triples: Sequence[Triple]) -> None:
    """A header that lacks a column would pass for a triple, with a relation that no other has."""
    first = triples[0]
    named = [find_column(list(first[:3]), title) for title in _TITLES]
    # A single letter is as likely to be a name as a title.
    titles = sum(column is not None and len(first[:3][column]) > 1 for column in named)
    if titles == 2 and len(triples) > 1 and all(other.relation != first.relation for other in triples[1:]):
        missing = ("head", "relation", "tail")[named.index(None)] if None in named else "head, relation or tail"
        raise first.error(f"this looks like a header with no {missing} column; name all three, or remove the line")


def _check_order(name: str, triples: Sequence[Triple]) -> None:
    """Relations are few, and they are seldom entities too."""
    heads, relations, tails = ({triple[column] for triple in triples} for column in range(3))
    if len(relations) < _FEWEST_JUDGED:
        return
    for order, few, others in [("head, tail, relation", tails, heads), ("relation, head, tail", heads, tails)]:
        if len(few) >= min(len(relations), len(others)):
            continue
        problem = (
            f"{name} has {len(relations):,} relations in {len(triples):,} triples, so its columns seem to be {order}; "
            "put them in the order head, relation, tail, or name them in a header line"
        )
        if 2 * len(relations & others) > len(relations) or 2 * len(relations) > len(triples) > 10 * len(few):
            raise InputError(problem)
        warnings.warn(problem, stacklevel=4)
        return


def _numbered_lines(table: Table) -> Iterator[list[tuple[int, Triple | None]]]:
    columns = _named_columns(table.header.fields) if table.header else None
    return ([(row.number, _of_row(table, row, columns)) for row in batch] for batch in table.batches)


def _from_tuple(given: object, number: int) -> Triple | None:
    """The triple of a caller's tuple, or None for the fields of a blank line."""
    if _is_table(given):
        raise InputError(
            f"item {number} is a file or a table, where one triple is needed; pass it alone, not in a list"
        )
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
