"""Which columns of a table hold its texts and its labels."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fastvec.formats.label_lines import LABEL_PREFIX
from fastvec.tables.rows import (
    Table,
    column_number,
    find_columns,
    listed_names,
    named_column,
    named_columns,
)

_SAMPLE_ROWS = 4096
_TEXT_NAMES = (
    re.compile("text"),
    re.compile("sentence|review|content|message|body|tweet|query|utterance|question|comment|document"),
)
_LABEL_NAMES = re.compile("labels?"), re.compile("class|category|target|intent|sentiment|topic|tags?|lang|language")
_NAME_THEM = "name them with --text-field and --label-field, by number if there is no header"


@dataclass(frozen=True)
class ColumnChoice:
    """Raises ValueError where the choice is not clear. `text_field` may name several columns between commas."""

    text_field: str | None = None
    label_field: str | None = None

    def is_header(self, names: list[str]) -> bool:
        given = (field for field in (*(self.text_field or "").split(","), self.text_field, self.label_field) if field)
        if any(named_columns(names, field) for field in given if not column_number(field)):
            return True
        return any(find_columns(names, pattern) for pattern in _TEXT_NAMES + _LABEL_NAMES[:1]) or (
            all(len(name) < 30 and " " not in name for name in names) and bool(find_columns(names, _LABEL_NAMES[1]))
        )

    def text_columns(self, names: Sequence[str]) -> list[int]:
        if self.text_field:
            fields = [self.text_field] if named_columns(names, self.text_field) else self.text_field.split(",")
            return [named_column(names, field) for field in fields]
        if (found := _usual_column(names, _TEXT_NAMES)) is None and len(names) == 2:
            label = named_column(names, self.label_field) if self.label_field else _usual_column(names, _LABEL_NAMES)
            found = None if label is None else 1 - label
        if found is None and len(names) == 1 and _usual_column(names, _LABEL_NAMES) is not None:
            raise ValueError(
                f"the only column is {listed_names(names)}; if that is the text, name it with --text-field"
            )
        if found is None and len(names) != 1:
            raise ValueError(f"the text could be any of the columns {listed_names(names)}; name it with --text-field")
        return [found or 0]

    def text_paths(self, names: list[str]) -> list[str]:
        """The same for records, whose fields may be nested."""
        if self.text_field:
            return [self.text_field] if named_columns(names, self.text_field) else self.text_field.split(",")
        return [names[column] for column in self.text_columns(names)]

    def label_column(self, names: Sequence[str]) -> int:
        found = named_column(names, self.label_field) if self.label_field else _usual_column(names, _LABEL_NAMES)
        texts = self.text_columns(names)
        if found is None and len(others := set(range(len(names))).difference(texts)) == 1:
            (found,) = others
        if found is None or found in texts:
            raise ValueError(f"the label could be any of the columns {listed_names(names)}; name it with --label-field")
        return found

    def table_columns(self, table: Table) -> list[int]:
        """Without a header, the labels are the one column whose values repeat, and the texts are the others."""
        if table.width < 2:
            raise ValueError(f"expected {LABEL_PREFIX} lines, or a table with columns of texts and labels")
        if table.header:
            return [*self.text_columns(table.header.fields), self.label_column(table.header.fields)]
        rows = _first_rows(table)
        names, blank = rows[0] if rows else [], [""] * table.width
        if any(field and not re.fullmatch("[0-9,]+", field) for field in (self.text_field, self.label_field)):
            raise ValueError(f"there are only the columns {listed_names(names)}; {_NAME_THEM}")
        texts = self.text_columns(blank) if self.text_field else []
        labels = [named_column(blank, self.label_field)] if self.label_field else _repeating_columns(rows, table.width)
        if len(labels) != 1 or labels[0] in texts:
            raise ValueError(f"cannot tell the texts and labels among {listed_names(names)}; {_NAME_THEM}")
        return [*(texts or sorted(set(range(table.width)) - set(labels))), *labels]

    def paths(self, names: list[str]) -> list[str]:
        if self.label_field:
            return [*self.text_paths(names), self.label_field]
        found = _usual_column(names, _LABEL_NAMES)
        return [*self.text_paths(names), names[self.label_column(names) if found is None else found]]


def _usual_column(names: Sequence[str], patterns: Iterable[re.Pattern[str]]) -> int | None:
    found = next(filter(None, (find_columns(names, pattern) for pattern in patterns)), [])
    return found[0] if len(found) == 1 else None


def _first_rows(table: Table) -> list[list[str]]:
    """They are put back, but for a title: a first row of one cell above rows of more."""
    rows = table.peek(_SAMPLE_ROWS)
    if rows[1:] and sum(map(bool, rows[0].fields)) == 1 < sum(map(bool, rows[1].fields)):
        warnings.warn(f"{table.where(rows.pop(0))}: passed over as a title", stacklevel=1)
    return [row.fields for row in rows]


def _repeating_columns(rows: list[list[str]], width: int) -> list[int]:
    """The first row's value must come again, or that row may be a header."""
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    sizes = [len(set(values)) for values in columns]
    return [
        place
        for place, values in enumerate(columns)
        if 2 * sizes[place] <= max(sizes) and values[0].lower() in map(str.lower, values[1:])
    ]
