"""Rows of text, with tabs, semicolons, commas or spaces between their fields.

One rule finds the layout. The first lines are split by each separator in turn. One that shows the schema's header
wins, and otherwise the one that gives the most rows of data. Spaces come last, since they also occur inside fields.
"""

import csv
import re
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import NamedTuple

from fastvec._native.text import split_columns
from fastvec.errors import InputError, line_error
from fastvec.io.read import MAX_LINE_CHARACTERS, line_blocks
from fastvec.tables.rows import Cells, Columns, Row, Schema, Table, is_filled, joined_cells, plain_name

MAX_TITLE_ROWS = 20

_SAMPLE_LINES = 200
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_EXCEL_SEPARATOR = re.compile(r"sep=([,;|\t])")
_SPACES = " \t\v\f\x1c\x1d\x1e\x1f"
_WORDS = re.compile("[^ \t]+")
_QUOTING = 'a quoted field must end in ", and a " inside it must be doubled, not escaped'

LineBlocks = Iterator[tuple[int, list[str]]]


class _Fit(NamedTuple):
    has_header: bool
    is_majority: bool  # whether most rows are split into the expected fields
    rows: int


class _Layout(NamedTuple):
    separator: str
    header: Row | None
    first: Row | None
    width: int
    titles: list[Row]
    fit: _Fit


def read_delimited(
    name: str, texts: Iterable[str], schema: Schema, separator: str | None = None, suffix: str = ""
) -> Table:
    """Looks at the lines that have arrived, and leaves the others for the table's batches."""
    if csv.field_size_limit() < MAX_LINE_CHARACTERS:
        csv.field_size_limit(MAX_LINE_CHARACTERS)
    blocks = line_blocks(name, texts)
    start: list[str] = []
    sample: list[str] = []
    for _, lines in blocks:
        if not start and lines and (named := _EXCEL_SEPARATOR.fullmatch(lines[0])):
            separator, lines[0] = separator or named[1], ""
        start += lines
        sample += [line for line in lines[: 50 * _SAMPLE_LINES] if line.strip() and not _is_comment(schema, line)]
        if sample or len(start) > MAX_LINE_CHARACTERS // 16:
            break
    stop = start.index(sample[0]) + _SAMPLE_LINES if sample else 0
    candidates = separator or (";,\t" if suffix == ".csv" else "\t;,") + ("" if schema.is_data else "|")
    layouts = [_layout(name, start[:stop], schema, each) for each in candidates]
    if schema.spaces and not any(each.fit.has_header or each.fit.is_majority for each in layouts):
        layouts.insert(0, _layout(name, start[:stop], schema, " "))
    layout = max(layouts, key=lambda each: each.fit)
    rivals = {each.separator for each in layouts if each.fit == layout.fit}
    if not (schema.is_data or layout.header) and layout.fit.is_majority and rivals >= {",", ";"} and layout.first:
        problem = "both commas and semicolons could separate the columns; name the one that does with --delimiter"
        raise line_error(name, layout.first.number, problem)
    if layout.titles and not layout.header:
        warnings.warn(f"{name}, line {layout.titles[0].number}: passed over as a title", stacklevel=2)
    parser = _Parser(name, chain([(1, start)], blocks), schema, layout.separator, layout.width)
    return Table(name, _data(parser, layout, schema), layout.header, layout.first, layout.width, layout.separator)


def _data(parser: "_Parser", layout: _Layout, schema: Schema) -> Iterator[list[Row] | Columns]:
    """Empties the titles, the header, which joined files repeat, and rows that hold only their own number."""
    above = max((row.number for row in [*layout.titles, *filter(None, [layout.header])]), default=0)
    names = list(map(plain_name, layout.header.fields)) if layout.header else []
    longest = max(map(len, layout.header.fields)) + 4 if layout.header else 0

    is_numbered = schema.is_data and len(names) > 2 and names[0] in ("", "id", "index")

    def is_empty(fields: list[str]) -> bool:
        if is_numbered and len(fields) > 1 and not any(fields[1:]):
            return True
        return max(map(len, fields)) < longest and list(map(plain_name, fields)) == names

    def is_all_data(block: Columns) -> bool:
        """A quick test, which may be wrong only by saying no."""
        if block.numbers[0] <= above or not any(map(is_filled, block.values[bool(is_numbered) :])):
            return False
        named = (pair for pair in zip(names, block.values, strict=False) if pair[0])
        name, column = min(named, key=lambda pair: len(pair[1][0]), default=("\n", []))
        return name not in plain_name(joined_cells(column))

    for block in parser.blocks():
        if isinstance(block, Columns) and is_all_data(block):
            yield block
            continue
        yield [
            Row(row.number, []) if row.fields and (row.number <= above or is_empty(row.fields)) else row
            for row in (block.rows() if isinstance(block, Columns) else block)
        ]


def _layout(name: str, lines: list[str], schema: Schema, separator: str) -> _Layout:
    rows: list[Row] = []
    parser = _Parser(name, iter([(1, lines)]), schema, separator, 0)
    with suppress(InputError):  # The sample may end inside a row, and a wrong separator breaks the quoting.
        for row in parser.rows():
            rows += [row] if row.fields else []
    header = _header(rows, lines, schema, separator)
    titles = rows[: rows.index(header)] if header else _titles(rows, lines, schema, separator)
    data = rows[len(titles) + bool(header) :]
    if header:
        width = len(header.fields)
        fitting = sum(len(row.fields) == width for row in data)
    elif schema.is_data:
        width = len(data[0].fields) if data else 0
        fitting = sum(bool(schema.is_data(row.fields)) for row in data)
    else:
        width, fitting = max(Counter(len(row.fields) for row in data).most_common(1), default=(0, 0))
    is_majority = (bool(schema.is_data) or width > 1) and 2 * fitting > len(data)
    first = next((row for row in data if len(row.fields) == width), data[0] if data else None)
    return _Layout(separator, header, first, width, titles, _Fit(bool(header), is_majority, fitting))


def _header(rows: list[Row], lines: list[str], schema: Schema, separator: str) -> Row | None:
    """A row below data is no header, whatever its words. One row that is set apart may still be a title."""
    header = next((row for row in rows[: MAX_TITLE_ROWS + 1] if schema.is_header(row.fields)), None)
    if header is None:
        return None
    cells = sum(map(bool, header.fields))
    is_data = schema.is_data or (lambda fields: sum(map(bool, fields)) >= cells)
    is_separated = separator in lines[header.number - 1]
    above = (row for row in rows[: rows.index(header)] if (separator in lines[row.number - 1]) == is_separated)
    data = [row for row in above if is_data(row.fields)]
    return None if data[1:] or (data and lines[header.number - 2].strip(f" {separator}")) else header


def _titles(rows: list[Row], lines: list[str], schema: Schema, separator: str) -> list[Row]:
    """Without a header, a title is a first row that is not data, and that is one cell or stands apart."""
    if not schema.is_data:
        return []
    count = next((place for place, row in enumerate(rows) if schema.is_data(row.fields)), 0)
    titles = rows[:count]
    if not titles or count > MAX_TITLE_ROWS or len(rows) - count < 2:
        return []
    cells = (list(filter(str.strip, lines[row.number - 1].split(separator))) for row in titles)
    return titles if rows[count].number > titles[-1].number + 1 or all(len(each) == 1 for each in cells) else []


def _is_comment(schema: Schema, line: str) -> bool:
    return bool(schema.comment and schema.comment.match(line))


class _Parser:
    """Splits lines into rows. A `width` of 0 is not known yet, and the first row of several fields sets it."""

    def __init__(self, name: str, blocks: LineBlocks, schema: Schema, separator: str, width: int) -> None:
        self._name = name
        self._blocks = blocks
        self._schema = schema
        self._separator = separator
        self._takes_spaces = schema.spaces_for_tabs and separator == "\t"
        self._width = width
        self._is_sample = not width
        self._waiting = deque[str]()
        self._number = 1  # of the first waiting line

    def blocks(self) -> Iterator[list[Row] | Columns]:
        """The rows that start in each block of lines."""
        while self._has_lines():
            stop = self._number + len(self._waiting)
            if together := self._together():
                yield together
            batch = []
            while self._number < stop:
                batch.append(self._row())
            if batch:
                yield batch

    def _together(self) -> list[Row] | Columns | None:
        """Splits the waiting lines at once, as far as they need no rule but CSV's."""
        separator, width, lines = self._separator, self._width, self._waiting
        if self._takes_spaces or not width or (self._schema.comment and any(map(self._schema.comment.match, lines))):
            return None
        numbers: Sequence[int] = range(self._number, self._number + len(lines))
        text = "\n".join(lines) + "\n"
        if text.isascii() and separator.isascii() and (columns := split_columns(text.encode(), ord(separator), width)):
            self._number += len(lines)
            lines.clear()
            return Columns(numbers, [Cells(column, len(numbers)) for column in columns])
        text = text[:-1].replace("\n", separator)
        if '"' not in text:
            fields = text.split(separator)
            is_regular = set(map(str.count, lines, repeat(separator))) == {width - 1}
            if not is_regular or (separator == " " and ("\t" in text or not all(fields))):
                return None
            self._number += len(lines)
            lines.clear()
        elif separator.isspace():
            return None
        else:
            numbers, records = self._records()
            if set(map(len, records)) != {width}:
                return list(map(self._tidy, numbers, records))
            fields = list(chain.from_iterable(records))
        if not text.isascii() or any(space in text for space in _SPACES.replace(separator, "")) or '"' in text:
            fields = list(map(str.strip, fields))
        return Columns(numbers, [fields[column::width] for column in range(width)])

    def _records(self) -> tuple[list[int], list[list[str]]]:
        """Stops before a record that is faulty, or that goes on in the next block."""
        lines = map(str.__add__, self._waiting, repeat("\n"))
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        numbers, records = [self._number], []
        with suppress(csv.Error):
            for record in reader:
                records.append(record)
                numbers.append(self._number + reader.line_num)
        self._waiting = deque(islice(self._waiting, numbers[-1] - self._number, None))
        self._number = numbers.pop()
        return numbers, records

    def rows(self) -> Iterator[Row]:
        while self._has_lines():
            yield (row := self._row())
            if not self._width and len(row.fields) > 1:
                self._width = len(row.fields)

    def _has_lines(self) -> bool:
        while not self._waiting and (block := next(self._blocks, None)):
            self._waiting.extend(block[1])
        return bool(self._waiting)

    def _row(self) -> Row:
        number = self._number
        line = self._waiting.popleft()
        self._number += 1
        if _is_comment(self._schema, line):
            return Row(number, [], line)
        if self._separator == " " or (self._takes_spaces and "\t" not in line.rstrip()):
            return Row(number, self._split_at_spaces(line))
        return self._tidy(number, line.split(self._separator) if '"' not in line else self._unquoted(line))

    def _tidy(self, number: int, fields: list[str]) -> Row:
        fields = list(map(str.strip, fields))
        while len(fields) > max(self._width, 2) and not fields[-1]:
            fields.pop()
        return Row(number, fields if any(fields) else [])

    def _split_at_spaces(self, line: str) -> list[str]:
        words = _WORDS.findall(line)
        if '"' in line and len(words) != self._width:
            with suppress(csv.Error):
                return next(csv.reader([" ".join(words)], delimiter=" ", strict=True))
        return list(map(_without_quotes, words))

    def _unquoted(self, line: str) -> list[str]:
        """Between commas and semicolons, quoting is CSV's.

        Files with tabs are written with and without quoting. There a quotation mark is text unless it encloses a whole
        field, and it never joins two lines or fields that are complete as they stand.
        """
        separator = self._separator
        plain = line.split(separator)
        is_strict = not separator.isspace()
        is_whole = len(plain) >= self._width > 1 and not is_strict
        taken: list[str] = []
        try:
            lines = self._record_lines(line, taken, is_whole)
            fields = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            if not is_whole or len(fields) >= self._width:
                self._number += len(taken)
                return fields
        except csv.Error as error:
            if is_strict or (taken and self._width == 1):
                raise line_error(self._name, self._number - 1, _explained(error, bool(taken))) from None
        self._waiting.extendleft(reversed(taken))
        if not self._is_sample and self._waiting and _QUOTED.fullmatch(f"{plain[-1]}\n{self._waiting[0]}"):
            problem = "read as a row of its own, though a quote may join it to the next; if so, save the table as CSV"
            warnings.warn(f"{self._name}, line {self._number - 1}: {problem}", stacklevel=1)
        return [_without_quotes(field.strip()) for field in plain]

    def _record_lines(self, first: str, taken: list[str], stop_at_whole_row: bool) -> Iterator[str]:
        """Gives csv as many lines as it asks for, and notes those after the first."""
        yield first + "\n"
        size = len(first)
        while self._has_lines():
            if stop_at_whole_row and self._waiting[0].count(self._separator) >= self._width - 1:
                return
            taken.append(self._waiting.popleft())
            size += len(taken[-1]) + 1
            if size > MAX_LINE_CHARACTERS:
                problem = f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters, or a quote is not closed"
                raise line_error(self._name, self._number - 1, problem)
            yield taken[-1] + "\n"


def _explained(error: csv.Error, spans_lines: bool) -> str:
    is_open = spans_lines or "end of data" in str(error)
    return f"{'a quote is not closed' if is_open else 'text follows a closing quote'}; {_QUOTING}"


def _without_quotes(field: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(field)) else field
