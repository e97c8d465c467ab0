"""The layout of a vector file, as its start shows it: text or binary, its header, and where its keys end."""

import io
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from pathlib import Path

from fastvec.errors import InputError, excerpt

HEADER_REMEDY = "start the file with a `rows dimension` line"

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+([1-9]\d{0,17})\s*")
_SAMPLED_LINES = 100
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
_KEY_COLUMN = re.compile(rb"(word|key|token|term|name|label|item|node|entity|vocab|index|)s?(_?id)?", re.IGNORECASE)
_COLUMN_NAME = re.compile(rb"[A-Za-z_]*?(\d{1,9})")
_NUMERAL = re.compile(r"([-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)?")
_FRACTION = re.compile(r"\.|[eE]-")
_SURELY_NUMBERED = 8  # no trained vector counts up this far


@dataclass
class Layout:
    """How the rows of one file are to be read."""

    dim: int
    body: bytes  # the part of the sample that holds rows
    line: int  # the number of its first line
    claimed: int | None = None  # the number of rows that the header gives
    binary: bool = False
    tabbed: bool = False  # a tab ends each key
    first_column: list[str] | None = None  # of the sample, where that may turn out to hold no keys
    metadata: Path | None = None  # the file of the keys, if the rows have none


def find_layout(name: str, sample: bytes, metadata: Path | None) -> Layout:
    """`sample` is the file's first whole lines, and `metadata` a projector's file of keys that lies beside it."""
    head = io.BytesIO(sample)
    filled = ((number, head.tell() - len(line), line) for number, line in enumerate(head, 1) if line.strip())
    if not (found := list(islice(filled, _SAMPLED_LINES))):
        raise InputError(f"{name} is empty")
    lines = [line for _, _, line in found]
    number, offset, first = found[0]
    if re.search(rb"\d ?\r[^\r\n]", first):
        raise InputError(f"{name} ends its lines with a lone CR; save it with LF or CRLF")
    # Whole numbers before others with decimals are ids, whatever file lies beside them.
    has_ids = metadata and b"." in b"".join(lines) and not are_coordinates(_first_column(lines))
    if metadata and all(map(_is_number, fields_of(first))) and not has_ids:
        return Layout(len(fields_of(first)), sample[offset:], number, metadata=metadata)
    if header := _HEADER.fullmatch(first):
        claimed, dim = map(int, header.groups())
        body = sample[offset + len(first) :]
        binary = _looks_binary(body, dim)
        return Layout(dim, body, number + 1, claimed, binary, tabbed=not binary and _tab_ends_keys(lines[1:]))
    if len(lines) > 1 and _names_columns(f"{name}, line {number}", first, lines[1]):
        number, offset, first = found[1]
        del lines[0]
    tabbed = _tab_ends_keys(lines)
    keys_stand_apart = tabbed and first.strip().count(b"\t") == 1 and b" " in first.strip()
    column = None if keys_stand_apart else _first_column(lines)
    return Layout(_count_numbers(first, tabbed), sample[offset:], number, tabbed=tabbed, first_column=column)


def parse_irregular_row(line: bytes, fields: list[bytes], layout: Layout) -> tuple[str, "array[float]"]:
    """Published files have blank keys, and keys with spaces such as ". . ."."""
    dim = layout.dim
    if (parts := _split_at_tab(line)) and (layout.tabbed or len(fields_of(parts[1])) == dim):
        key, values = parts[0], fields_of(parts[1])
        if len(values) != dim:
            raise ValueError(f"expected a key and {dim} numbers, found {len(values)} after the tab that ends the key")
    else:
        words, values = fields[:-dim], fields[-dim:]
        short = not words and not (len(values) == dim and line.startswith(b" "))
        if short or any(map(_is_number, words[1:])):
            raise ValueError(f"expected a key and {dim} numbers, found {len(fields) - 1} after the key")
        end = list(islice(re.finditer(rb"[^ \t]+", line), len(words)))[-1].end() if words else 0
        key = line[:end].lstrip(b" \t")
    if wrong := [value for value in values if not _is_number(value)]:
        raise ValueError(f"{excerpt(wrong[0].decode('utf-8', 'replace'))} is not a number")
    return key.decode("utf-8", "surrogateescape"), array("f", map(float, values))


def fields_of(line: bytes) -> list[bytes]:
    """Splits at spaces and tabs only, since keys may hold any other byte."""
    return list(filter(None, line.rstrip(b"\r\n").replace(b"\t", b" ").split(b" ")))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return b"_" not in field


def _split_at_tab(line: bytes) -> tuple[bytes, bytes] | None:
    """What stands before and after the first tab, unless tabs only pad the line."""
    key, _, rest = line.rstrip(b" \t\r\n").partition(b"\t")
    return (key.strip(b" "), rest) if rest and key.strip(b" ") else None


def _tab_ends_keys(lines: Sequence[bytes]) -> bool:
    """False where a space follows each key, and tabs only separate the numbers."""
    if not lines or _split_at_tab(lines[0]) is None:
        return False
    keys = [fields_of(parts[0]) for parts in map(_split_at_tab, lines) if parts]
    return not all(len(words) > 1 and _is_number(words[-1]) and not words[-1].isdigit() for words in keys)


def _count_numbers(line: bytes, tabbed: bool = False) -> int:
    """Counts the numbers that end the line. Its first field is a key, unless a space stands in the key's place.

    After a tab that ends the key every field counts, so that a bad one is named and does not change the dimension.
    """
    if tabbed and (parts := _split_at_tab(line)):
        return len(fields_of(parts[1]))
    return sum(1 for _ in takewhile(_is_number, reversed(fields_of(line)[not line.startswith(b" ") :])))


def _names_columns(where: str, first: bytes, second: bytes) -> bool:
    """Whether the first line is a table's header, such as `word 0 1 2` or `word V1 V2 V3`, and the second a row.

    A line that could as well be a vector is an error.
    """
    tabbed = _tab_ends_keys([second])
    dim = _count_numbers(second, tabbed)
    fields = fields_of(first)
    if dim < 2 or len(fields) < dim:
        return False
    label = b" ".join(fields[:-dim])
    names = fields[-dim:]
    if [_column_number(name, tabbed) for name in names] not in (list(range(dim)), list(range(1, dim + 1))):
        return False
    if not any(map(_is_number, names)) or _KEY_COLUMN.fullmatch(label):
        return True
    has_fractions = not any(value.lstrip(b"-0").isdigit() for value in fields_of(second)[-dim:])
    if dim >= _SURELY_NUMBERED:
        return has_fractions or tabbed
    if has_fractions and (tabbed or dim > 3):
        problem = "this may be a header that numbers the columns; if so delete it"
        raise InputError(f"{where}: {problem}, and if not, {HEADER_REMEDY}")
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
    mostly_repeats = len(first) > 1 and len(set(first)) <= (len(first) + 1) // 2
    return mostly_repeats or _FRACTION.search(joined) is not None


def _column_number(name: bytes, in_table: bool) -> float | None:
    """A spreadsheet may format its header's numbers as it does the rest."""
    if found := _COLUMN_NAME.fullmatch(name):
        return int(found[1])
    return float(name) if in_table and _is_number(name) else None


def _first_column(lines: list[bytes]) -> list[str]:
    return [line.split(maxsplit=1)[0].decode("utf-8", "replace") for line in lines]


def _looks_binary(body: bytes, dim: int) -> bool:
    """A first row that ends in numbers is text, even if they are too few. One or two floats may read as letters."""
    numbers = _count_numbers(first := body.lstrip(b"\r\n").partition(b"\n")[0])
    if numbers >= min(dim, 2) or re.search(rb" -?\d\.\d+\s*$", first):
        return False
    start = body.partition(b" ")[2][:256].decode("utf-8", "replace").rstrip("\ufffd")
    return _NOT_TEXT.search(start) is not None or (dim <= 2 and not numbers)
