"""Records of JSON, one after another or in an array, and the nested fields of any record."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastvec.errors import excerpt, line_error
from fastvec.io.read import MAX_LINE_CHARACTERS
from fastvec.tables.rows import column_number, listed_names, named_columns

EVERY = "*"
WHOLE = "."

_GAP = re.compile(r"[\s\ufeff]*+")
_ARRAY_ON_EACH_LINE = re.compile(r"\[.*\][ \t\r]*\n\s*\[")
_LONGEST_LITERAL = 16  # An error this near to the end of a block may be a word or an escape that was cut.


class _Doubled(dict[str, Any]):
    """An object that has these `names` twice. JSON's parsers would keep the last of each."""

    names: set[str]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) == len(pairs):
        return record
    doubled = _Doubled(record)
    doubled.names = {name for name, value in pairs if value is not record[name]}
    return doubled


def json_records(name: str, texts: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each value with its first line. The items of an array that starts the file take its place."""
    reader = _JsonReader(name, iter(texts))
    if reader.next_character() != "[" or reader.continues_with(_ARRAY_ON_EACH_LINE):
        while reader.next_character():
            yield reader.line, reader.value()
            yield from reader.next_lines()
        return
    while reader.take("["):
        if not reader.take("]"):
            yield from reader.items()
    if reader.next_character():
        raise line_error(name, reader.line, "not JSON (more follows the array)")


class _JsonReader:
    """Parses one value at a time, and holds no more of the text than that needs."""

    def __init__(self, name: str, texts: Iterator[str]) -> None:
        self.line = 1
        self._name = name
        self._texts = texts
        self._text = ""
        self._at = 0
        self._decode = json.JSONDecoder(strict=False, object_pairs_hook=_object).raw_decode

    def next_character(self) -> str:
        """Passes over white space. The end of the text gives ""."""
        while True:
            gap = _GAP.match(self._text, self._at)
            assert gap
            self._advance(gap.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def continues_with(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.match(self._text, self._at))

    def take(self, character: str) -> bool:
        is_next = self.next_character() == character
        self._at += is_next
        return is_next

    def items(self) -> Iterator[tuple[int, Any]]:
        while self.next_character():
            yield self.line, self.value()
            if self.take("]"):
                return
            if not self.take(",") and self.next_character():
                raise line_error(self._name, self.line, "not JSON (a comma is missing between two records)")
        raise line_error(self._name, self.line, "not JSON (the array is not closed); the file may be truncated")

    def next_lines(self) -> Iterator[tuple[int, Any]]:
        """A shortcut for objects that each start a line. It leaves a faulty or cut one for `value`."""
        text, scan = self._text, self._decode
        while text.startswith("\n{", self._at):
            try:
                value, stop = scan(text, self._at + 1)
            except (ValueError, RecursionError):
                return
            if stop - self._at > MAX_LINE_CHARACTERS or text.find("\n", self._at + 1, stop) >= 0:
                return
            self._at = stop
            self.line += 1
            yield self.line, value

    def value(self) -> Any:
        while True:
            try:
                value, stop = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _LONGEST_LITERAL or error.msg.startswith("Unterminated")
                self._require_short(len(self._text) if is_cut else error.pos)
                if is_cut and self._read_more():
                    continue
                raise self._not_json(error.msg.removesuffix(" at")) from None
            except (ValueError, RecursionError):
                raise self._not_json("too deep or too long") from None
            self._require_short(stop)
            self._advance(stop)
            return value

    def _not_json(self, reason: str) -> Exception:
        start = self._text[self._at : self._at + 100].partition("\n")[0]
        return line_error(self._name, self.line, f"not JSON ({reason}): {excerpt(start)}")

    def _require_short(self, stop: int) -> None:
        if stop - self._at > MAX_LINE_CHARACTERS:
            problem = f"a record is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            raise line_error(self._name, self.line, f"{problem}; write the file as an array of records, or one a line")

    def _advance(self, stop: int) -> None:
        self.line += self._text.count("\n", self._at, stop)
        self._at = stop

    def _read_more(self) -> bool:
        if (more := next(self._texts, None)) is not None:
            self._text = self._text[self._at :] + more
            self._at = 0
        return more is not None


def field_values(record: Any, path: str) -> list[Any]:
    """What a record has at a path such as review.text. Raises ValueError if it lacks that.

    A path goes on through each object of a list, and * stands for every item of a list or an object. A number
    counts the items of a list from 1, and a dot alone is the record itself.
    """
    if type(record) is dict and path in record:
        return [record[path]]
    if record is None or path == WHOLE:
        return [record]
    first, _, rest = path.partition(".")
    if first == EVERY and isinstance(record, Mapping | list):
        items = record.values() if isinstance(record, Mapping) else record
    elif isinstance(record, list) and column_number(first):
        if column_number(first) > len(record):
            raise ValueError(f"there is no column {first}, only {len(record)}")
        items = [record[column_number(first) - 1]]
    elif isinstance(record, list) and all(item is None or isinstance(item, Mapping) for item in record):
        items = record
        rest = path
    elif isinstance(record, Mapping):
        name, rest = split_path(list(record), path)
        if name in getattr(record, "names", ()):
            raise ValueError(f"the field {excerpt(name)} appears twice; rename one")
        items = [record[name]]
    else:
        raise ValueError(f"expected a JSON object with the field {excerpt(path)}, found {shown(record)}")
    return [value for item in items for value in (field_values(item, rest) if rest else [item])]


def split_path(names: list[str], path: str) -> tuple[str, str]:
    """The name with which a path starts, and the rest. A name may itself hold dots."""
    cuts = [len(path), *(dot.start() for dot in re.finditer(r"\.", path))]
    for cut in cuts:
        if len(found := named_columns(names, path[:cut])) > 1:
            raise ValueError(f"the field {excerpt(path[:cut])} appears {len(found)} times; rename all but one")
        if found:
            return names[found[0]], path[cut + 1 :]
    raise ValueError(f"there is no field {excerpt(path)}, only {listed_names(names)}")


def field_paths(record: Any, depth: int = 3) -> list[str]:
    """The paths of a record's fields, for a message."""
    if isinstance(record, list) and record:
        return field_paths(record[0], depth - 1) if depth else []
    if not isinstance(record, Mapping) or not depth:
        return []
    if len(record) > 1 and all(map(str.isdecimal, record)):  # the rows of a column, as pandas writes them
        return [EVERY]
    inner = ((name, field_paths(value, depth - 1)) for name, value in record.items())
    return [path for name, paths in inner for path in [f"{name}.{each}" for each in paths] or [name]]


def shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"an object with the fields {listed_names(map(str, value))}"
    return "a list" if isinstance(value, list) else excerpt(str(value))
