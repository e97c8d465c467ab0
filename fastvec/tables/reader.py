"""Opening any file of rows, or a DataFrame, as a `Table`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from fastvec.errors import InputError, OptionError, line_error
from fastvec.io.archives import Member
from fastvec.io.decoding import PARQUET_START, Decoding
from fastvec.io.read import FilePath, SizeLimit, member_text, open_member, peek_text, with_line_feeds
from fastvec.tables.delimited import read_delimited
from fastvec.tables.frames import column_at, column_names, column_values, is_frame, is_missing
from fastvec.tables.parquet import Parquet, open_parquet
from fastvec.tables.records import json_records, shown
from fastvec.tables.rows import Row, Schema, Table

DELIMITED_SUFFIXES = (".csv", ".tsv")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]{0,200}"\s*:|\[\s*"[^"\n]*"\s*(,\s*"|\]\s*[,\]]))')
_BATCH_ROWS = 1024
_UTF8 = Decoding()


class Content(NamedTuple):
    """A file's format, and unless that is Parquet, the `start` of its text and all of it in blocks."""

    name: str
    suffix: str
    format: Literal["parquet", "json", "text"]
    start: str = ""
    texts: Iterable[str] = ()


def sniff_member(
    member: Member,
    decoding: Decoding,
    *,
    promptly: bool = True,
    limit: SizeLimit | None = None,
    enough: Callable[[str], object] = str.strip,
) -> Content:
    """Reads `enough` of an open file to tell its format."""
    if is_parquet(member):
        return Content(member.name, member.suffix, "parquet")
    texts = with_line_feeds(member_text(member, decoding, promptly=promptly))
    return sniff_text(member.name, limit.checked(member.name, texts) if limit else texts, member.suffix, enough)


def sniff_text(
    name: str, texts: Iterator[str], suffix: str = "", enough: Callable[[str], object] = str.strip
) -> Content:
    start, rest = peek_text(texts, enough)
    return Content(name, suffix, "json" if start.strip() and is_json(suffix, start) else "text", start, rest)


@contextmanager
def open_table(
    given: FilePath | Any,
    schema: Schema,
    decoding: Decoding = _UTF8,
    limit: SizeLimit | None = None,
    separator: str | None = None,
) -> Iterator[Table]:
    """`given` is a path or a DataFrame. A reader that keeps all the rows gives a `limit`."""
    if is_frame(given):
        names = column_names(given)
        columns = (column_values(column_at(given, place)) for place in range(len(names)))
        yield _of_values("the table", names, enumerate(zip(*columns, strict=True), 1), schema)
        return
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"expected a file or a DataFrame, not a {type(given).__name__}")
    with open_member(given) as member:
        content = sniff_member(member, decoding, limit=limit)
        if content.format == "parquet":
            with open_parquet(member) as file:
                yield _of_values(member.name, file.columns, enumerate(_parquet_rows(file, limit), 1), schema)
        else:
            yield _of_text(content, schema, separator)


def text_table(
    name: str, texts: Iterator[str], schema: Schema, separator: str | None = None, suffix: str = ""
) -> Table:
    """The rows of JSON or of delimited text, which arrives in blocks."""
    return _of_text(sniff_text(name, texts, suffix), schema, separator)


def check_delimiter(option: str, given: object) -> str | None:
    """A shell makes a tab hard to type, so it has two names."""
    delimiter = "\t" if given in ("\\t", "tab") else given
    if not isinstance(delimiter, str) or len(delimiter) > 1 or delimiter in ('"', "\n", "\r"):
        raise OptionError(option, f"must be one character other than a quotation mark, or tab, not {given!r}")
    return delimiter or None


def is_parquet(member: Member) -> bool:
    return bool(PARQUET_START.match(member.start()))


def is_json(suffix: str, start: str) -> bool:
    return bool(_JSON_START.match(start)) or (suffix in JSON_SUFFIXES and start.lstrip()[:1] in "[{")


def _of_text(content: Content, schema: Schema, separator: str | None) -> Table:
    if content.format == "json":
        return _of_json(content.name, json_records(content.name, content.texts), schema)
    return read_delimited(content.name, content.texts, schema, separator, content.suffix)


def _parquet_rows(file: Parquet, limit: SizeLimit | None) -> Iterator[tuple[Any, ...]]:
    if len(set(file.columns)) < len(file.columns):
        raise InputError(f"{file.name} has two columns of one name; rename one")
    if limit:
        limit.add(file.name, 0, len(file))
    for columns in file.batches(file.columns):
        if limit:
            limit.add(file.name, sum(len(value) for value in chain(*columns) if isinstance(value, str)), 0)
        yield from zip(*columns, strict=True)


def _of_json(name: str, records: Iterator[tuple[int, Any]], schema: Schema) -> Table:
    """The first record names the columns, unless the records are lists."""
    first = list(islice(records, 1))
    names = list(first[0][1]) if first and isinstance(first[0][1], dict) else []

    def values(line: int, record: Any) -> tuple[int, Iterable[Any]]:
        if not isinstance(record, dict if names else list):
            raise line_error(name, line, f"expected a record with the fields of a row, found {shown(record)}")
        return line, map(record.get, names) if isinstance(record, dict) else record

    return _of_values(name, names, (values(*each) for each in chain(first, records)), schema, "line")


def _of_values(
    name: str, names: list[str], records: Iterator[tuple[int, Iterable[Any]]], schema: Schema, unit: str = "row"
) -> Table:
    def as_row(number: int, values: Iterable[Any]) -> Row:
        fields = ["" if is_missing(value) else str(value).strip() for value in values]
        return Row(number, fields if any(fields) else [])

    rows = (as_row(*each) for each in records)
    batches = iter(lambda: list(islice(rows, _BATCH_ROWS)), [])
    start = next(batches, [])
    first = next((row for row in start if row.fields), None)
    header = Row(1, names) if schema.is_header(names) else None
    width = len(names) or len(first.fields if first else ())
    return Table(name, chain([start], batches), header, first, width, unit=unit)
