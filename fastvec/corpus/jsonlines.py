"""The text in one field of a JSON Lines file."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.read import line_blocks

_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]{1,100}"\s*:.*\}\s*')
_SNIFFED_LINES = 20
_LONG_RECORD = 1 << 16


def field_texts(name: str, texts: Iterator[str], field: str, errors: str) -> Iterator[str]:
    """The text in a field of each record. A record ends a line, and so does a line end within its text."""
    for first, lines in line_blocks(name, texts):
        found = []
        for number, line in enumerate(lines, first):
            if line and not line.isspace():
                try:
                    found.append(_text_of(line, field, errors))
                except ValueError as error:
                    raise line_error(name, number, str(error)) from None
        yield "\n".join([*found, ""])


def unless_json(name: str, texts: Iterator[str]) -> Iterator[str]:
    """Passes on text that is read as it stands. JSON Lines would give keys made of its syntax."""
    start = next(texts, "")
    if _is_json(start):
        remedy = "name the field of its text with text_field (--text-field), or without that option, extract the text"
        raise InputError(f"{name} is JSON Lines, not plain text; {remedy}")
    yield start
    yield from texts


def _is_json(start: str) -> bool:
    *lines, rest = start.lstrip().split("\n", _SNIFFED_LINES)
    if not lines and len(rest) > _LONG_RECORD:
        rest += "}"  # The block ends inside the record.
    lines = [line for line in lines or [rest] if line.strip()]
    return bool(lines) and all(map(_JSON_OBJECT.fullmatch, lines))


def _text_of(line: str, field: str, errors: str) -> str:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or too long")
        raise ValueError(f"not JSON ({reason}): {excerpt(line)}; JSON Lines has one object on each line") from None
    if not isinstance(record, dict):
        raise ValueError(f"expected a JSON object, found {excerpt(line)}")
    if field not in record:
        raise ValueError(f"there is no field {field!r}, only {', '.join(map(excerpt, islice(record, 12))) or 'none'}")
    if not isinstance(text := record[field], str):
        raise ValueError(f"the field {field!r} must be a string, not {excerpt(json.dumps(text))}")
    try:
        return text if text.isascii() else text.encode("utf-8", errors).decode("utf-8", errors)
    except UnicodeEncodeError as error:
        remedy = "pass --errors replace, or errors='replace' in Python"
        raise ValueError(f"{text[error.start]!r} is half of a character; {remedy}") from None
