"""Named entities, and the schemes that spell them as a tag for each word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

# Each scheme's prefix for a word alone, and for the first, an inner and the last of several.
SCHEMES = {"IOB2": "BBII", "IOB1": "IIII", "BIOES": "SBIE", "BILOU": "UBIL"}
OUTSIDE = "O"

_TAG = re.compile(r"([BIESLU])-(\S+)", re.IGNORECASE)


class Span(NamedTuple):
    """An entity over the words from `first` up to `stop`."""

    first: int
    stop: int
    type: str


class Entity(NamedTuple):
    """A named entity that `NER` found.

    Args:
        text: what the input has from the character `start` up to `end`.
        type: its type, such as "PER".
        start, end: its character offsets.

    Example:
        >>> entity = fastvec.Entity("Paris", "LOC", 3, 8)
        >>> "In Paris."[entity.start : entity.end]
        'Paris'
    """

    text: str
    type: str
    start: int
    end: int


@lru_cache(4096)
def split_tag(tag: str) -> tuple[str, str] | None:
    """The tag's prefix and type, or None if no scheme has such a tag."""
    if tag.upper() == OUTSIDE:
        return OUTSIDE, ""
    return (parts[1].upper(), parts[2]) if (parts := _TAG.fullmatch(tag)) else None


def spans_of(tags: Iterable[str]) -> list[Span]:
    """The entities that tags of any scheme spell. As in conlleval, a tag that cannot continue an entity starts one."""
    spans: list[Span] = []
    unfinished = ""
    for position, (prefix, kind) in enumerate(filter(None, map(split_tag, tags))):
        if kind and kind == unfinished and prefix in "IEL":
            spans[-1] = Span(spans[-1].first, position + 1, kind)
        elif kind:
            spans.append(Span(position, position + 1, kind))
        unfinished = kind if prefix in "BI" else ""
    return spans


def tags_of(spans: Iterable[Span], words: int, scheme: str) -> list[str]:
    alone, opening, inner, closing = tuple(SCHEMES[scheme])
    tags = [OUTSIDE] * words
    for first, stop, kind in spans:
        prefixes = [alone] if stop - first == 1 else [opening, *inner * (stop - first - 2), closing]
        if scheme == "IOB1" and first and tags[first - 1][2:] == kind:
            prefixes[0] = "B"
        tags[first:stop] = (f"{prefix}-{kind}" for prefix in prefixes)
    return tags


def scheme_of(sentences: Iterable[tuple[Sequence[str], Sequence[Span]]]) -> str:
    """The scheme that spells the most of these entities as their tags do."""
    right = Counter(dict.fromkeys(SCHEMES, 0))
    for tags, spans in sentences:
        for scheme in SCHEMES if spans else ():
            spelled = tags_of(spans, len(tags), scheme)
            right[scheme] += sum(tag[0].upper() == own[0] for tag, own in zip(tags, spelled, strict=True))
    return right.most_common(1)[0][0]
