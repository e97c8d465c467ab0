"""A table as its readers see it, and the rules for its columns' names and its numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from fastvec.errors import InputError, excerpt

GRAPH_COMMENT = re.compile(r"#[ \t#]|#$|%")  # A node's name may be a hashtag.

_LISTED_COLUMNS, _SAMPLE_ROWS = 20, 1000


class Row(NamedTuple):
    """A row and its first line. A blank line, a title, a header and a comment have no fields."""

    number: int
    fields: list[str]
    comment: str = ""


class Cells(Sequence[str]):
    """ASCII fields, none of them empty, which stay `joined` by NULs unless a reader needs them as strings."""

    def __init__(self, joined: bytes, count: int) -> None:
        self.joined = joined
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self._strings)

    def __getitem__(self, place: Any) -> Any:
        return self.joined.partition(b"\0")[0].decode() if place == 0 else self._strings[place]

    @cached_property
    def _strings(self) -> list[str]:
        return self.joined.decode().split("\0")


def is_filled(cells: Sequence[str]) -> bool:
    return isinstance(cells, Cells) or all(cells)


def joined_cells(cells: Sequence[str]) -> str:
    """With NULs between them."""
    return cells.joined.decode() if isinstance(cells, Cells) else "\0".join(cells)


class Columns(NamedTuple):
    """Rows of one width, kept by column, which spares the cost of an object for each."""

    numbers: Sequence[int]
    values: list[Sequence[str]]

    def rows(self) -> list[Row]:
        rows = zip(self.numbers, zip(*self.values, strict=True), strict=True)
        return [Row(number, list(fields) if any(fields) else []) for number, fields in rows]


@dataclass(frozen=True)
class Schema:
    """What a format tells the reader, so that it can find the separator and the header."""

    is_header: Callable[[list[str]], object]
    is_data: Callable[[list[str]], object] | None = None  # for a format that needs no header
    comment: re.Pattern[str] | None = None
    spaces: bool = False  # whether they are the separator if no other fits
    spaces_for_tabs: bool = False  # whether they separate the fields of any line that has no tab


@dataclass
class Table:
    """`header` has the names of the columns, if the schema knew them, and `width` is then their number.

    Otherwise it is that of the `first` row. The blocks can be read once, and no row of `Columns` is empty.
    """

    name: str
    blocks: Iterable[list[Row] | Columns]
    header: Row | None
    first: Row | None
    width: int
    separator: str = ""  # none for JSON, Parquet and DataFrames
    unit: str = "line"

    @property
    def batches(self) -> Iterator[list[Row]]:
        return map(_rows_of, self.blocks)

    def rows(self) -> Iterator[Row]:
        """Those that have fields."""
        return (row for row in chain.from_iterable(self.batches) if row.fields)

    def peek(self, count: int) -> list[Row]:
        """The first `count` rows with fields or more, and any comments. What stays in the list stays in the table."""
        blocks, rows = iter(self.blocks), list[Row]()
        for block in blocks:
            rows += [row for row in _rows_of(block) if row.fields or row.comment]
            if sum(bool(row.fields) for row in rows) >= count:
                break
        self.blocks = chain([rows], blocks)
        return rows

    def drop_unknown_header(self, seen: list[Row]) -> bool:
        """Takes it from the result of `peek`. It is a first line of names, over a column that holds only numbers."""
        rows = list(islice((row for row in seen if row.fields), _SAMPLE_ROWS))
        if self.header or not self.separator or not rows[2:]:
            return False
        names, columns = rows[0].fields, list(zip(*(row.fields for row in rows[1:]), strict=False))
        if any(parse_score(name) is not None for name in names) or not set(names).isdisjoint(chain(*columns)):
            return False
        if has_numbers := any(None not in map(parse_score, column) for column in columns[: len(names)]):
            seen.remove(rows[0])
        return has_numbers

    def columns(self, wanted: Sequence[int], remedy: str = "") -> Iterator[Columns]:
        """Some columns of the rows that have fields. A row that lacks one, or is too wide, is an error."""
        last = max(wanted)
        for block in self.blocks:
            if isinstance(block, Columns):
                yield Columns(block.numbers, [block.values[column] for column in wanted])
                continue
            rows = [row for row in block if row.fields]
            if wrong := next((row for row in rows if not last < len(row.fields) <= self.width), None):
                raise self.wrong_width(wrong, remedy)
            yield Columns([row.number for row in rows], [[row.fields[column] for row in rows] for column in wanted])

    def where(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.number}"

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.where(row)}: {problem}")

    def wrong_width(self, row: Row, remedy: str = "") -> InputError:
        like = "the header's" if self.header else "the first row's"
        if len(row.fields) > self.width and self.separator.strip():
            remedy = f"; quote a field that holds {self.separator!r}{remedy}"
        elif remedy.startswith(", or "):
            remedy = f"; mend the row{remedy}"
        return self.error(row, f"expected {self.width} columns like {like}, found {len(row.fields)}{remedy}")


def _rows_of(block: list[Row] | Columns) -> list[Row]:
    return block.rows() if isinstance(block, Columns) else block


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Turns a ValueError, such as that of `named_column`, into an error that says where."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def plain_name(name: str) -> str:
    """Joined files leave a BOM before a name, and some tools start a header with #."""
    return unicodedata.normalize("NFC", name).strip('\ufeff#" ').casefold()


def find_column(names: Iterable[str], pattern: re.Pattern[str]) -> int | None:
    """The first column whose name fits, in any case."""
    return next(iter(find_columns(names, pattern)), None)


def find_columns(names: Iterable[str], pattern: re.Pattern[str]) -> list[int]:
    return [column for column, name in enumerate(names) if len(name) < 100 and pattern.fullmatch(plain_name(name))]


def named_columns(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of exactly this name, or else those that have it in another case."""
    exact = [column for column, name in enumerate(names) if name == wanted]
    return exact or [column for column, name in enumerate(names) if plain_name(name) == plain_name(wanted)]


def named_column(names: Sequence[str], wanted: str) -> int:
    """Raises ValueError unless one column has this name. A number that names none counts the columns from 1."""
    columns = named_columns(names, wanted)
    if len(columns) > 1:
        raise ValueError(f"the column {excerpt(wanted)} appears {len(columns)} times; rename all but one")
    if not columns and 0 < column_number(wanted) <= len(names):
        return column_number(wanted) - 1
    if not columns:
        raise ValueError(
            f"there is no column {excerpt(wanted)}, only {listed_names(names) if any(names) else len(names)}"
        )
    return columns[0]


def column_number(wanted: str) -> int:
    """0 for a name that is not a number."""
    return int(wanted) if re.fullmatch("[0-9]{1,9}", wanted) else 0


def listed_names(names: Iterable[str]) -> str:
    some = list(islice(names, _LISTED_COLUMNS + 1))
    return ", ".join(map(excerpt, some[:_LISTED_COLUMNS])) + (" and more" if some[_LISTED_COLUMNS:] else "") or "none"


def parse_score(text: str) -> float | None:
    """No score runs into thousands, so a comma is a decimal mark."""
    try:
        return None if "_" in text else float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
