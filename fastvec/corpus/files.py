"""The text of a corpus's file: all of plain text, or one column of a table."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from fastvec.corpus.blocks import (
    SENTENCES,
    TEXT,
    UNNAMED,
    Block,
    Separators,
    sentence_blocks,
    text_blocks,
    token_blocks,
)
from fastvec.errors import InputError, excerpt
from fastvec.io.archives import Member, archive_kind
from fastvec.io.compression import compression_of, format_suffix
from fastvec.io.decoding import Decoding
from fastvec.io.read import (
    MAX_LINE_CHARACTERS,
    FilePath,
    display_name,
    member_text,
    open_members,
    peek_text,
    read_part,
    with_line_feeds,
)
from fastvec.tables.delimited import read_delimited
from fastvec.tables.parquet import open_parquet
from fastvec.tables.reader import DELIMITED_SUFFIXES, JSON_SUFFIXES, is_json, is_parquet
from fastvec.tables.records import EVERY, WHOLE, field_paths, field_values, json_records, shown, split_path
from fastvec.tables.rows import Schema, Table, column_number, listed_names, named_column, named_columns

Documents = Iterator[str | None]

_ANY_TABLE = Schema(is_header=lambda _: False)
_NAME = r'"[^"\n]{1,40}"|[^\W\d][\w.-]{0,39}'
_PLAIN_HEADER = re.compile(rf'(?:{_NAME})?([,;|\t])(?:{_NAME})(?:\1(?:{_NAME}))*\r?\n|"[^"\n]*"[,;]"')
_PRINTED_LIST = re.compile(r"""\[(['"])[^'"]*\1,\s*['"].*['"]\]""")
_SPACE = re.compile("[ \t\n\r\v\f]")
_SAMPLE_ROWS = 20
_NAME_THE_COLUMN = "name the one with the text with text_field (--text-field)"


@dataclass(frozen=True)
class FileReader:
    """Reads files as the options say. With a `delimiter` and no `text_field`, each field of a row is a token."""

    decoding: Decoding
    text_field: str | None = None
    delimiter: str | None = None

    @property
    def separators(self) -> Separators:
        return SENTENCES if self.delimiter and not self.text_field else TEXT

    def blocks(self, path: FilePath, origin: str = "") -> Iterator[Block]:
        """The text of a file, or of every file in an archive."""
        with open_members(path) as members:
            for member in members:
                yield from self._member_blocks(member, origin or display_name(path), member_text(member, self.decoding))

    def filter_blocks(self, path: FilePath) -> Iterator[Block]:
        """For a command that writes its input back. Plain text comes as it arrives, whatever the text field is."""
        with open_members(path) as members:
            for member in members:
                texts = with_line_feeds(member_text(member, self.decoding, promptly=True))
                start, rest = ("", texts) if is_parquet(member) else peek_text(texts, bool)
                if (
                    self.delimiter
                    or is_parquet(member)
                    or is_json(member.suffix, start)
                    or _is_table(member.suffix, start)
                ):
                    yield from self._member_blocks(member, member.name, iter(rest))
                else:
                    yield from token_blocks(member.name, chain(rest, "\n" * member.is_archived), TEXT)

    def reads_parts(self, stream: IO[bytes]) -> bool:
        """Whether `part_blocks` can start at any line end. That takes plain text or JSON Lines in UTF-8."""
        start = stream.read(512)
        is_packed = compression_of(start) or archive_kind(start) or start.startswith(b"PAR1")
        if is_packed or self.delimiter or codecs.lookup(self.decoding.encoding).name != "utf-8":
            return False
        if not self.text_field:
            return True
        with suppress(ValueError, RecursionError):
            first = (start + stream.readline(4 * MAX_LINE_CHARACTERS)).lstrip().partition(b"\n")[0]
            return isinstance(json.loads(first, strict=False), dict)
        return False

    def part_blocks(self, path: str, part: range) -> Iterator[Block]:
        name = display_name(path, part)
        texts = read_part(path, part, self.decoding)
        if self.text_field:
            return text_blocks(name, self._json_documents(name, texts, self.text_field))
        if not part.start:
            texts = _unless_table(name, format_suffix(name), texts)
        return token_blocks(name, chain(texts, "\n"), TEXT)

    def _member_blocks(self, member: Member, origin: str, texts: Iterator[str]) -> Iterator[Block]:
        if is_parquet(member):
            return text_blocks(origin, self._parquet_documents(member))
        if self.text_field:
            return text_blocks(origin, self._documents(member, texts, self.text_field))
        if self.delimiter:
            table = read_delimited(member.name, with_line_feeds(texts), _ANY_TABLE, self.delimiter)
            return sentence_blocks((row.fields for row in table.rows()), origin)
        return token_blocks(origin, chain(_unless_table(member.name, member.suffix, texts), "\n"), TEXT)

    def _documents(self, member: Member, texts: Iterator[str], field: str) -> Documents:
        start, rest = peek_text(texts, str.strip)
        starts_as_json = start.lstrip().startswith("{") and member.suffix not in DELIMITED_SUFFIXES
        if member.suffix in JSON_SUFFIXES or starts_as_json or is_json(member.suffix, start):
            return self._json_documents(member.name, rest, field)
        schema = _ANY_TABLE if column_number(field) else Schema(lambda names: named_columns(names, field))
        table = read_delimited(member.name, with_line_feeds(rest), schema, self.delimiter, member.suffix)
        return _column(table, field, member.is_archived)

    def _json_documents(self, name: str, texts: Iterable[str], field: str) -> Documents:
        errors = self.decoding.errors
        for line, record in json_records(name, texts):
            plain = record.get(field) if type(record) is dict else None
            try:
                for text in (plain,) if type(plain) is str else _field_texts(record, field, field):
                    yield text if not text or text.isascii() else text.encode("utf-8", errors).decode("utf-8", errors)
            except UnicodeEncodeError as error:
                problem = f"{error.object[error.start]!r} is half of a character"
                raise InputError(f"{name}, line {line}: {problem}; pass --errors replace") from None
            except ValueError as error:
                raise InputError(f"{name}, line {line}: {error}") from None

    def _parquet_documents(self, member: Member) -> Documents:
        with open_parquet(member) as file:
            if not self.text_field:
                columns = listed_names(file.columns)
                raise InputError(f"{member.name} is a Parquet table with the columns {columns}; {_NAME_THE_COLUMN}")
            row = 1
            try:
                name, rest = split_path(file.columns, self.text_field)
                for (values,) in file.batches([name]):
                    if not rest and set(map(type, values)) == {str} and max(map(len, values)) <= MAX_LINE_CHARACTERS:
                        yield from _joined(values)
                        row += len(values)
                        continue
                    for value in values:
                        yield from _field_texts(value, rest, self.text_field)
                        row += 1
            except InputError:
                raise
            except ValueError as error:
                raise InputError(f"{member.name}, row {row}: {error}") from None


def _column(table: Table, field: str, is_archived: bool) -> Documents:
    if (top := table.header or table.first) is None:
        yield from (row.fields[0] for row in table.rows())  # There are none, unless reading them raises.
        return
    try:
        column = named_column(top.fields if table.header or not column_number(field) else [""] * table.width, field)
    except ValueError as error:
        problem = f"there is no column {field}, only {table.width}" if column_number(field) else error
        raise table.error(
            top, f"{problem}{'' if table.header else _missing_column_remedy(table, is_archived)}"
        ) from None
    if table.first and column < len(table.first.fields) and _PRINTED_LIST.fullmatch(table.first.fields[column]):
        raise table.error(table.first, "the text is a printed list; join its tokens with spaces, or save it as Parquet")
    for block in table.columns([column], ", or name the separator with --delimiter"):
        yield from _joined(list(block.values[0]))


def _joined(texts: list[str]) -> list[str]:
    """As one document they pass on faster, but an empty one must be counted."""
    return ["\n".join(texts)] if texts and all(texts) else texts


def _missing_column_remedy(table: Table, is_archived: bool) -> str:
    if is_archived:
        return "; to read only some files of a zip archive, name them as in 'zip://**/*.csv::texts.zip'"
    if table.width == 1:
        return "; for plain text pass no text field, and for a table name its separator with --delimiter"
    return "; without a header, give the column's number from 1"


def _field_texts(record: Any, path: str, field: str) -> Documents:
    """A list holds tokens. Raises ValueError for anything else but text."""
    for value in field_values(record, path) if path else [record]:
        if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
            tokens = [str(item).strip() for item in value]
            if spaced := next(filter(_SPACE.search, tokens), None):
                problem = f"the list {field!r} is read as tokens, but {excerpt(spaced)} holds a space"
                start = "" if field == WHOLE else f"{field}."
                raise ValueError(f"{problem}; if each item is a text, name '{start}{EVERY}', or one as in '{start}2'")
            value = " ".join(tokens)
        if not (value is None or isinstance(value, str)):
            inner = [f"{field}.{each}" for each in field_paths(value)]
            remedy = f"; name one of {listed_names(inner)}" if inner else ""
            raise ValueError(f"the field {field!r} must be a string or a list of tokens, not {shown(value)}{remedy}")
        if value and len(value) > MAX_LINE_CHARACTERS:
            raise ValueError(f"the field {field!r} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        yield value


def _unless_table(name: str, suffix: str, texts: Iterator[str]) -> Iterator[str]:
    """Passes on text that is read as it stands. A table would give keys made of its labels and its syntax."""
    start, rest = peek_text(texts, bool)
    if is_json(suffix, start) and start.strip():
        _, record = next(json_records(name, rest), (0, None))
        fields = listed_names(field_paths(record) or [WHOLE])
        raise InputError(f"{name} is JSON with the fields {fields}, not plain text; {_NAME_THE_COLUMN}")
    if _is_table(suffix, start) and (first := _sample_table(suffix, start).first):
        remedy = "by its number if there is no header; if each field is a token, pass --delimiter"
        remedy += "; for events, --group and --item; for edges, --graph"
        columns = listed_names(first.fields)
        raise InputError(f"{name} is a table with the columns {columns}; {_NAME_THE_COLUMN}, {remedy}")
    yield from rest


def _is_table(suffix: str, start: str) -> bool:
    """The suffix says so, or else a first line of names or quoted fields above rows of as many fields."""
    if suffix in DELIMITED_SUFFIXES:
        return True
    if not _PLAIN_HEADER.match(start):
        return False
    table = _sample_table(suffix, start)
    rows = []
    with suppress(InputError):
        for row in islice(table.rows(), _SAMPLE_ROWS):
            rows.append(row.fields)
    # A tab is also white space, so it marks columns only where they hold spaces.
    has_columns = table.separator != "\t" or any(" " in field for field in chain(*rows))
    return len(rows) > 1 and has_columns and all(len(fields) == table.width > 1 for fields in rows)


def _sample_table(suffix: str, start: str) -> Table:
    lines = start[: start.rfind("\n", 0, 1 << 18) + 1] or start
    return read_delimited(UNNAMED, with_line_feeds([lines]), _ANY_TABLE, suffix=suffix)
