"""How the lines of a text vector file are laid out: where a key ends, and whether there are keys at all."""

import re
from collections.abc import Sequence
from itertools import chain, takewhile

_KEY_COLUMN = re.compile(rb"(word|key|token|term|name|label|item|node|entity|vocab|index|)s?(_?id)?", re.IGNORECASE)
_COLUMN_NAME = re.compile(rb"[A-Za-z_]*?(\d{1,9})")
_NUMERAL = re.compile(r"([-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)?")
_FRACTION = re.compile(r"\.|[eE]-")
_SURELY_NUMBERED = 8  # no trained vector counts up this far


def fields_of(line: bytes) -> list[bytes]:
    """Splits at spaces and tabs only, since keys may hold any other byte."""
    return list(filter(None, line.rstrip(b"\r\n").replace(b"\t", b" ").split(b" ")))


def is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return b"_" not in field


def split_at_tab(line: bytes) -> tuple[bytes, bytes] | None:
    """What stands before and after the first tab, unless tabs only pad the line."""
    key, _, rest = line.rstrip(b" \t\r\n").partition(b"\t")
    return (key.strip(b" "), rest) if rest and key.strip(b" ") else None


def tab_ends_keys(lines: Sequence[bytes]) -> bool:
    """It does not where a space follows each key, and tabs only part the numbers."""
    if not lines or split_at_tab(lines[0]) is None:
        return False
    keys = [fields_of(parts[0]) for parts in map(split_at_tab, lines) if parts]
    return not all(len(words) > 1 and is_number(words[-1]) and not words[-1].isdigit() for words in keys)


def count_numbers(line: bytes, tabbed: bool = False) -> int:
    """Those that end the line. Its first field is a key, unless a space stands in the key's place.

    After a tab that ends the key every field counts, so that a bad one is named and does not change the dimension.
    """
    if tabbed and (parts := split_at_tab(line)):
        return len(fields_of(parts[1]))
    return sum(1 for _ in takewhile(is_number, reversed(fields_of(line)[not line.startswith(b" ") :])))


def names_columns(first: bytes, second: bytes) -> bool:
    """Whether the first line is a table's header, such as `word 0 1 2` or `word V1 V2 V3`, and the second a row.

    Raises ValueError if it could as well be a vector.
    """
    tabbed = tab_ends_keys([second])
    dim, fields = count_numbers(second, tabbed), fields_of(first)
    if dim < 2 or len(fields) < dim:
        return False
    label = b" ".join(fields[:-dim])
    names = fields[-dim:]
    if [_column_number(name, tabbed) for name in names] not in (list(range(dim)), list(range(1, dim + 1))):
        return False
    if not any(map(is_number, names)) or _KEY_COLUMN.fullmatch(label):
        return True
    has_fractions = not any(value.lstrip(b"-0").isdigit() for value in fields_of(second)[-dim:])
    if dim >= _SURELY_NUMBERED:
        return has_fractions or tabbed
    if has_fractions and (tabbed or dim > 3):
        raise ValueError("this may be a header that numbers the columns; if so delete it")
    return False


def are_coordinates(keys: Sequence[str], more: Sequence[str] = ()) -> bool:
    """Whether a first column holds a dimension of the vectors. Ids are whole numbers, and hardly ever repeat.

    `more` are further cells of the column, which may overlap with `keys`.
    """
    if not keys or not _NUMERAL.fullmatch(keys[0]):
        return False
    joined = "".join(chain(keys, more))
    if not joined.isdecimal() and not all(map(_NUMERAL.fullmatch, chain(keys, more))):
        return False
    first = keys[:1000]
    return _FRACTION.search(joined) is not None or 2 * len(set(first)) <= len(first) + (len(first) > 2)


def _column_number(name: bytes, in_table: bool) -> float | None:
    """A spreadsheet may format its header's numbers as it does the rest."""
    if found := _COLUMN_NAME.fullmatch(name):
        return int(found[1])
    return float(name) if in_table and is_number(name) else None
