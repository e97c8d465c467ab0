"""Texts with their named entities marked, as HTML."""

import zlib
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice
from typing import Any

from fastvec.errors import InputError, excerpt
from fastvec.viz.svg import drawable

MAX_TEXTS = 10_000

_COLOURS = [
    "#ffd8a8",
    "#a5d8ff",
    "#b2f2bb",
    "#fcc2d7",
    "#d0bfff",
    "#ffec99",
    "#99e9f2",
    "#d8f5a2",
    "#ffa8a8",
    "#ced4da",
]
# Styles are inline, because a notebook drops a style sheet or applies it to all of its page.
_TEXT_STYLE = "font-family:sans-serif;line-height:2.2;white-space:pre-wrap;word-wrap:break-word"
_MARK_STYLE = "color:#000;padding:.25em .35em;border-radius:.3em"
_TYPE_STYLE = "font-size:.7em;font-weight:bold"
_HEAD = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Named entities</title>
</head>
<body style="max-width:50em;margin:2em auto;padding:0 1em">
"""


def to_html(results: Iterable[Any]) -> str:
    """Draws up to 10,000 texts with their entities, in a colour for each type. Blank ones are left out.

    Args:
        results: the `Entities` of one text or of several, as `NER.predict` gives them.

    Returns:
        The text of an HTML page, which has no script and loads nothing.

    Example:
        >>> fastvec.to_html(fastvec.load("ner.safetensors").predict(["Bob Jr flew to Baris."]))[:15]
        '<!DOCTYPE html>'
    """
    return f"{_HEAD}{paragraphs(results)}</body>\n</html>\n"


def paragraphs(results: Iterable[Any]) -> str:
    listed = list(islice(_not_blank(results), MAX_TEXTS + 1))
    if len(listed) > MAX_TEXTS:
        raise InputError(f"the input has more than the {MAX_TEXTS:,} texts that one page can hold; draw a part of it")
    colours = _colours({entity.type for entities in listed for entity in entities})
    return "".join(f'<p dir="auto" style="{_TEXT_STYLE}">{"".join(_marked(each, colours))}</p>\n' for each in listed)


def _not_blank(results: Iterable[Any]) -> Iterator[Any]:
    for result in [results] if hasattr(results, "text") or not isinstance(results, Iterable) else results:
        if not (isinstance(result, list) and hasattr(result, "text")):
            raise InputError(f"expected the Entities that NER.predict gives, not a {type(result).__name__}")
        if result.text.strip():
            yield result


def _colours(types: set[str]) -> dict[str, str]:
    """A type's name picks its colour, so that pages agree. If that one is taken, it gets the next."""
    colours = {}
    free: set[int] = set()
    for name in sorted(types):
        free = free or set(range(len(_COLOURS)))
        wanted = zlib.crc32(drawable(name).encode()) % len(_COLOURS)
        chosen = min((place for place in free if place >= wanted), default=min(free))
        free.remove(chosen)
        colours[name] = _COLOURS[chosen]
    return colours


def _marked(entities: Any, colours: dict[str, str]) -> Iterator[str]:
    text, done = entities.text, 0
    for _, kind, start, end in sorted(entities, key=lambda entity: entity.start):
        if not done <= start < end <= len(text):
            raise InputError(f"the entity from {start} to {end} overlaps another, or is not inside {excerpt(text)}")
        yield _as_text(text[done:start])
        yield f'<mark style="background:{colours[kind]};{_MARK_STYLE}">{_as_text(text[start:end])}'
        yield f'&nbsp;<bdi style="{_TYPE_STYLE}">{_as_text(kind)}</bdi></mark>'
        done = end
    yield _as_text(text[done:])


def _as_text(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\t", " ").split("\n")
    return "\n".join(escape(drawable(line)) for line in lines)
