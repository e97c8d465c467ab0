"""Lower-casing, tokenizing and composing text, so that a word has one key however it was typed."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fastvec.text.tokenize import composed, split_punctuation

_PIECE_CHARACTERS = 256


class Spelling(NamedTuple):
    """How a corpus was normalized, and so how its words are spelled as keys."""

    lowercase: bool = False
    tokenize: bool = False

    def of(self, word: Any) -> Any:
        """The key that the corpus would have for a word. One that would come apart stays as it is, like an id."""
        if not isinstance(word, str) or not any(self):
            return word
        pieces = [piece for piece in normalize_text(word, self.lowercase, self.tokenize, "\0").split("\0") if piece]
        return pieces[0] if len(pieces) == 1 else word


def normalize_text(text: str, lowercase: bool, tokenize: bool, space: str = " ", line_end: str = "\n") -> str:
    """The text with punctuation split off, in lower case, or both. Either option also composes it (NFC)."""
    if tokenize:
        text = split_punctuation(text, space, line_end)
    if lowercase:
        # Python lowers the Turkish dotted capital to an i with a second dot, which nobody types.
        text = text.lower().replace("i\u0307", "i")
    if text.isascii() or not (lowercase or tokenize):
        return text
    return "".join(map(composed, _pieces(text, line_end)))


def lower_case(word: str) -> str:
    """The key that a lower-cased corpus has for this word."""
    return word.lower() if word.isascii() else normalize_text(word, True, False)


def normalized_words(line: str, lowercase: bool, tokenize: bool) -> list[str]:
    """The tokens that a corpus would have for this line."""
    return re.findall(r"[^ \t\n\r\v\f]+", normalize_text(line, lowercase, tokenize))


def normalized_keys(keys: Sequence[str], lowercase: bool, tokenize: bool) -> list[str]:
    """A stored model's keys as new text spells them, which differs for a model that was trained without composing.

    A key stays as it is if it would come apart, or if another one has its new spelling.
    """
    normalized = list(keys)
    taken = set(keys)
    for row, key in enumerate(keys if lowercase or tokenize else ()):
        if not isinstance(key, str) or key.isascii():
            continue
        words = normalized_words(key, lowercase, tokenize)
        if len(words) == 1 and words[0] not in taken:
            normalized[row] = words[0]
            taken.add(words[0])
    return normalized


def _pieces(text: str, line_end: str) -> Iterator[str]:
    """Short runs of whole lines. One doubtful character sends all of a string down the slow path of normalizing."""
    start = 0
    while start < len(text):
        stop = text.find(line_end, start + _PIECE_CHARACTERS) + 1 or len(text)
        yield text[start:stop]
        start = stop
