"""What a classifier reads to predict: lines, or the rows of a table or of JSON, whose other fields go along."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from fastvec._runtime.options import choice
from fastvec.formats.label_columns import ColumnChoice
from fastvec.formats.label_lines import as_lines, line_chunks, text_of
from fastvec.formats.labelled import BATCH_ROWS
from fastvec.io.decoding import Decoding
from fastvec.io.read import FilePath, open_member
from fastvec.tables.delimited import read_delimited
from fastvec.tables.parquet import open_parquet
from fastvec.tables.reader import DELIMITED_SUFFIXES, Content, sniff_member
from fastvec.tables.records import field_values, json_records, shown
from fastvec.tables.rows import Schema, Table, explained

FORMATS = "lines", "table"


class Texts(NamedTuple):
    """Lines of UTF-8. From a table each has its row as a list, and from JSON or Parquet its record."""

    text: bytes
    rows: list[Any] | None = None
    header: list[str] | None = None
    separator: str = ""


def read_texts(
    path: FilePath, decoding: Decoding, columns: ColumnChoice, delimiter: str | None, format: str | None
) -> Iterator[Texts]:
    format = format and choice("format", format, FORMATS)
    with open_member(path) as member:
        # A program may wait for the answer to a blank line, so any text is enough.
        content = sniff_member(member, decoding, enough=bool)
        if content.format != "parquet":
            yield from content_texts(content, columns, delimiter, format)
            return
        with open_parquet(member) as file:
            rows = chain.from_iterable(zip(*batch, strict=True) for batch in file.batches(file.columns))
            records = (dict(zip(file.columns, row, strict=True)) for row in rows)
            yield from _of_records(member.name, "row", enumerate(records, 1), columns)


def content_texts(
    content: Content, columns: ColumnChoice, delimiter: str | None, format: str | None = None
) -> Iterator[Texts]:
    """Without a `format`, the suffix, JSON or a header with the text's column makes a table."""
    name, suffix, found, start, texts = content
    names = re.split("[,;\t|]", start.lstrip().partition("\n")[0][:10_000])
    has_header = len(names) > 1 and " " not in "".join(map(str.strip, names)) and columns.is_header(names)
    if format != "lines" and found == "json":
        return _of_records(name, "line", json_records(name, texts), columns)
    if format == "table" or (not format and (suffix in DELIMITED_SUFFIXES or has_header)):
        return _of_table(read_delimited(name, texts, Schema(columns.is_header), delimiter, suffix), columns)
    return (Texts(chunk.removesuffix(b"\n") + b"\n") for _, chunk in line_chunks(name, texts))


def _of_table(table: Table, columns: ColumnChoice) -> Iterator[Texts]:
    if not (top := table.header or table.first):
        return
    with explained(table.name):
        if table.header or columns.text_field or table.width == 1:
            wanted = columns.text_columns(top.fields)
        else:
            wanted = columns.table_columns(table)[:-1]
    header = table.header and table.header.fields
    separator = table.separator if table.width > 1 or table.separator == "\t" else ","
    yield Texts(b"", [], header, separator)
    for batch in table.batches:
        rows = [row for row in batch if row.fields or row.number > top.number]
        if wrong := next((row for row in rows if len(row.fields) > table.width), None):
            raise table.wrong_width(wrong)
        fields = [row.fields and row.fields + [""] * (table.width - len(row.fields)) for row in rows]
        texts = [" ".join(row[at] for at in wanted) if row else "" for row in fields]
        yield Texts(as_lines(texts), fields, None, separator)


def _of_records(name: str, unit: str, records: Iterable[tuple[int, Any]], columns: ColumnChoice) -> Iterator[Texts]:
    paths: list[str] = []
    pending = iter(records)
    while batch := list(islice(pending, BATCH_ROWS)):
        texts = []
        for number, record in batch:
            with explained(f"{name}, {unit} {number}"):
                if not isinstance(record, dict):
                    raise ValueError(
                        f"expected a JSON object, found {shown(record)}; for plain text pass --format lines"
                    )
                paths = paths or columns.text_paths(list(record))
                texts.append(" ".join(text_of(value) for path in paths for value in field_values(record, path)))
        yield Texts(as_lines(texts), [record for _, record in batch])
