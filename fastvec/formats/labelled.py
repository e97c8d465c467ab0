"""Texts with their labels: fastText's `__label__` lines, or two columns of a table, of JSON or of Parquet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from fastvec._runtime.threads import map_in_order
from fastvec.errors import InputError, OptionError, line_error
from fastvec.formats.label_columns import ColumnChoice
from fastvec.formats.label_lines import (
    LABEL_PREFIX,
    Labelled,
    Unlabelled,
    as_lines,
    line_chunks,
    of_label_lines,
    text_of,
)
from fastvec.io.archives import Member
from fastvec.io.decoding import Decoding
from fastvec.io.read import FilePath, open_members
from fastvec.tables.delimited import read_delimited
from fastvec.tables.frames import column_at, column_names, column_values, is_missing
from fastvec.tables.parquet import open_parquet
from fastvec.tables.reader import sniff_member
from fastvec.tables.records import field_values, json_records, shown, split_path
from fastvec.tables.rows import (
    Schema,
    Table,
    explained,
)

BATCH_ROWS = 4096

_PRINTED_LIST = re.compile(r"""\[(['"]).*\1\]""")


@dataclass(frozen=True)
class LabelledReader:
    """A cell holds one label, or several between `label_separator`s."""

    decoding: Decoding
    columns: ColumnChoice = field(default_factory=ColumnChoice)
    delimiter: str | None = None
    label_separator: str | None = None

    def of_file(self, path: FilePath, prefix: str | None = None) -> Iterator[Labelled]:
        """With a `prefix`, the file is taken for label lines."""
        with open_members(path) as members:
            for member in members:
                name, suffix, format, start, texts = sniff_member(member, self.decoding, promptly=False)
                if format == "parquet":
                    yield from self._of_values(name, "row", self._parquet_values(member))
                elif prefix or (format == "text" and self._has_label_lines(suffix, start)):
                    yield from self._of_lines(name, line_chunks(name, texts), prefix or LABEL_PREFIX)
                elif format == "json":
                    yield from self._of_values(name, "line", self._json_values(name, texts))
                elif start.strip():
                    schema = Schema(self.columns.is_header)
                    yield from self._of_table(read_delimited(name, texts, schema, self.delimiter, suffix))

    def of_frame(self, frame: Any) -> Iterator[Labelled]:
        names = column_names(frame)
        with explained("the table"):
            columns = [*self.columns.text_columns(names), self.columns.label_column(names)]
        rows = zip(*(column_values(column_at(frame, column)) for column in columns), strict=True)
        return self._of_values("the table", "row", enumerate(rows, 1))

    def of_lists(self, texts: Iterable[Any], labels: Iterable[Any] | None) -> Iterator[Labelled]:
        """Without `labels`, the texts are label lines."""
        values = column_values(texts)
        if labels is None:
            batches = enumerate(iter(lambda: list(map(text_of, islice(values, BATCH_ROWS))), []))
            chunks = ((1 + place * BATCH_ROWS, as_lines(batch)) for place, batch in batches)
            return self._of_lines("the texts", chunks, LABEL_PREFIX)
        return self._of_values("the texts", "row", enumerate(_paired(values, column_values(labels)), 1))

    def of_pairs(self, examples: Iterable[Any]) -> Iterator[Labelled]:
        """Each example is a text and its labels."""

        def checked(number: int, example: Any) -> tuple[int, Sequence[Any]]:
            if not isinstance(example, list | tuple) or len(example) != 2:
                raise InputError(f"the texts, row {number}: expected a text and its label, found {shown(example)}")
            return number, example

        return self._of_values("the texts", "row", (checked(*each) for each in enumerate(examples, 1)))

    def _has_label_lines(self, suffix: str, start: str) -> bool:
        """A table may hold such labels too, but not as words of their own."""
        found = re.search(rf"(?<!\S){LABEL_PREFIX}[^\s,;]+(?!\S)", start[:100_000])
        return (
            bool(found)
            and suffix != ".csv"
            and not self.columns.is_header(start.lstrip().partition("\n")[0].split("\t"))
        )

    def _of_lines(self, name: str, chunks: Iterable[tuple[int, bytes]], prefix: str) -> Iterator[Labelled]:
        unlabelled = Unlabelled(name, "line")
        for number, batch in map_in_order(lambda each: (each[0], of_label_lines(each[1], prefix)), chunks, 2):
            yield unlabelled.without(batch, range(number, number + len(batch.starts)))
        unlabelled.report()

    def _of_table(self, table: Table) -> Iterator[Labelled]:
        with explained(table.name):
            wanted = self.columns.table_columns(table)
        unlabelled = Unlabelled(table.name, table.unit)
        for numbers, (*parts, cells) in table.columns(wanted, ", or name the separator with --delimiter"):
            if cells and not self.label_separator and _PRINTED_LIST.fullmatch(cells[0]):
                problem = "the labels are a printed list; join them with | and pass --label-separator '|'"
                raise line_error(table.name, numbers[0], problem)
            texts = list(parts[0]) if len(parts) == 1 else list(map(" ".join, zip(*parts, strict=True)))
            labels = {cell: self._labels_of(cell) for cell in set(cells)}
            yield unlabelled.without(Labelled.of(texts, list(map(labels.__getitem__, cells))), numbers)
        unlabelled.report()

    def _json_values(self, name: str, texts: Iterable[str]) -> Iterator[tuple[int, Sequence[Any]]]:
        paths: list[str] = []
        for line, record in json_records(name, texts):
            with explained(f"{name}, line {line}"):
                if not paths and not isinstance(record, dict):
                    raise ValueError(f"expected a JSON object with a text and a label, found {shown(record)}")
                paths = paths or self.columns.paths(list(record))
                yield line, [_one(field_values(record, path)) for path in paths]

    def _parquet_values(self, member: Member) -> Iterator[tuple[int, Sequence[Any]]]:
        with open_parquet(member) as file, explained(member.name):
            paths = [split_path(file.columns, path) for path in self.columns.paths(file.columns)]
            names = list(dict.fromkeys(name for name, _ in paths))
            rows = chain.from_iterable(zip(*columns, strict=True) for columns in file.batches(names))
            places = [(names.index(name), rest) for name, rest in paths]
            for number, row in enumerate(rows, 1):
                yield number, [_one(field_values(row[at], rest)) if rest else row[at] for at, rest in places]

    def _of_values(self, name: str, unit: str, rows: Iterator[tuple[int, Sequence[Any]]]) -> Iterator[Labelled]:
        """Each row has its texts and then its labels. An empty list of labels is an example of having none."""
        unlabelled = Unlabelled(name, unit)
        while batch := list(islice(rows, BATCH_ROWS)):
            texts, labels = [], []
            for number, (*parts, value) in batch:
                try:
                    text, found = " ".join(map(text_of, parts)), self._labels_of(value)
                except InputError as error:
                    raise InputError(f"{name}, {unit} {number}: {error}") from None
                if found or isinstance(value, list | tuple | set | np.ndarray):
                    texts.append(text)
                    labels.append(found)
                elif text.strip():
                    unlabelled.add(number)
            yield Labelled.of(texts, labels)
        unlabelled.report()

    def _labels_of(self, value: Any) -> list[Any]:
        if isinstance(value, str):
            parts = str(value).split(self.label_separator) if self.label_separator else [str(value)]
            return list(filter(None, map(str.strip, parts)))
        if isinstance(value, list | tuple | set | np.ndarray):
            found = [label for item in value for label in self._labels_of(item)]
            if len(found) > len(set(found)) and set(found) <= {0, 1}:
                raise InputError("the labels are a row of zeros and ones; pass a list of the labels themselves")
            return sorted(found, key=str) if isinstance(value, set) else found
        value = value.item() if isinstance(value, np.generic) else value
        if is_missing(value):
            return []
        if not isinstance(value, int | float):
            raise InputError(f"a label must be a string or a number, not {shown(value)}")
        return [int(value) if isinstance(value, float) and value.is_integer() else value]


def _paired(texts: Iterator[Any], labels: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    end = object()
    for text in texts:
        if (label := next(labels, end)) is end:
            raise OptionError("labels", "are fewer than the texts")
        yield text, label
    if next(labels, end) is not end:
        raise OptionError("labels", "are more than the texts")


def _one(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
