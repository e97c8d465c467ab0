"""Named entities, and the schemes that spell them as a tag for each word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

# Each scheme's prefix for a word alone, and for the first, an inner and the last of several.
SCHEMES = {"IOB2": "BBII", "IOB1": "IIII", "BIOES": "SBIE", "BILOU": "UBIL", "BMES": "SBME"}
OUTSIDE = "O"
# The ways to write a tag, each under an example of itself.
NOTATIONS = {
    "B-PER": "{prefix}-{type}",
    "B_PER": "{prefix}_{type}",
    "PER-B": "{type}-{prefix}",
    "PER_B": "{type}_{prefix}",
    "B": "{prefix}",
    "PER": "{type}",
}
USUAL, PLAIN = "B-PER", "PER"
UNTYPED = "ENTITY"  # the type where tags have none

_PARTS = {"prefix": "(?P<prefix>[BIESLUM])", "type": r"(?P<type>\S(?:.*\S)?)"}
_PATTERNS = {name: re.compile(form.format(**_PARTS), re.IGNORECASE) for name, form in NOTATIONS.items()}
# A tag with a prefix, a number or a column's heading among plain types is a mistake, and no further type.
_NO_TYPE = re.compile(r"[BI]([-_].*)?|.*[-_][BI]|[\W\d_]*|(ner?[-_]?)?(tag|label)s?|ner", re.IGNORECASE)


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
def split_tag(tag: str, notation: str = USUAL) -> tuple[str, str] | None:
    """The tag's prefix and type, or None if no scheme has such a tag."""
    if tag.upper() == OUTSIDE:
        return OUTSIDE, ""
    if not (found := _PATTERNS[notation].fullmatch(tag)) or (notation == PLAIN and _NO_TYPE.fullmatch(tag)):
        return None
    parts = found.groupdict()
    return parts.get("prefix", "I").upper(), parts.get("type", UNTYPED)


def notation_of(tags: Iterable[str]) -> str:
    """The notation that fits the most tags. Any word could be a plain type, so those need an O among them."""
    counts = Counter(tags)
    inside = {tag: times for tag, times in counts.items() if tag.upper() != OUTSIDE}
    fitting = {name: sum(times for tag, times in inside.items() if split_tag(tag, name)) for name in NOTATIONS}
    best = max((name for name in NOTATIONS if name != PLAIN), key=fitting.__getitem__)
    is_plain = len(inside) < len(counts) and fitting[PLAIN] > 2 * fitting[best]
    return PLAIN if is_plain else best


def spans_of(tags: Iterable[str], notation: str = USUAL) -> list[Span]:
    """The entities that tags of any scheme spell. As in conlleval, a tag that cannot continue an entity starts one."""
    spans: list[Span] = []
    unfinished = ""
    for position, (prefix, kind) in enumerate(filter(None, (split_tag(tag, notation) for tag in tags))):
        if kind and kind == unfinished and prefix in "IMEL":
            spans[-1] = Span(spans[-1].first, position + 1, kind)
        elif kind:
            spans.append(Span(position, position + 1, kind))
        unfinished = kind if prefix in "BIM" else ""
    return spans


def tags_of(spans: Iterable[Span], words: int, scheme: str, notation: str = USUAL) -> list[str]:
    alone, opening, inner, closing = tuple(SCHEMES[scheme])
    tags = [OUTSIDE] * words
    before = None
    for first, stop, kind in spans:
        prefixes = [alone] if stop - first == 1 else [opening, *inner * (stop - first - 2), closing]
        if scheme == "IOB1" and before == (first, kind):
            prefixes[0] = "B"
        tags[first:stop] = (NOTATIONS[notation].format(prefix=prefix, type=kind) for prefix in prefixes)
        before = stop, kind
    return tags


def scheme_of(sentences: Iterable[tuple[Sequence[str], Sequence[Span]]]) -> str:
    """The scheme that best spells these entities, each sentence's with the prefixes of its tags. IOB2 wins a tie."""
    right = Counter(dict.fromkeys(SCHEMES, 0))
    for prefixes, spans in sentences:
        for scheme in SCHEMES if spans and prefixes else ():
            spelled = tags_of(spans, len(prefixes), scheme, "B")
            right[scheme] += sum(map(str.__eq__, prefixes, spelled))
    return right.most_common(1)[0][0]
