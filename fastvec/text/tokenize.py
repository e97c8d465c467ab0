"""Splitting text into words without a lexicon: at spaces, and at punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial

from fastvec.errors import InputError

MAX_WORDS = 100_000
JOINERS = "\u200c\u200d"
_INVISIBLE_SPACES = "\u200b\ufeff"
# Soft hyphens, word joiners and marks of direction guide the layout of a word, and are no part of its spelling.
_LAYOUT_CONTROLS = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
# Apostrophes, the underscore, hyphens, middle dots, and the marks that Hebrew and Armenian write inside words.
_INSIDE_WORDS = "'\u2019_\\-\u2010\u2011\u00b7\u0387\u2027\u05be\u05f3\u05f4\u055a-\u055c\u055e\u058a"
_INSIDE_NUMBERS = ".,:\u066b\u066c"
_EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"  # These follow a symbol, and so end no word.
_EMOJI_PARTS = f"{_EMOJI_MARKS}\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"  # Skin tones and flags' tags are parts too.
_FLAG_LETTER = "[\U0001f1e6-\U0001f1ff]"

split_tokens = re.compile(r"[^ \t\v\f]+").findall
composed = partial(unicodedata.normalize, "NFC")


def pretokenized_words(line: str) -> list[str]:
    """The words of a line that is split already. One may hold another kind of space, but not at its ends."""
    return list(filter(None, map(str.strip, split_tokens(line))))


def checked_words(given: Iterable[str], number: int) -> list[str]:
    """The words of the sentence that a caller passed as this `number`."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"sentence {number} is a {type(given).__name__}; pass one string of text, or lists of words")
    words = list(given)
    if not all(isinstance(word, str) and word for word in words) or any(map("".join(words).__contains__, "\t\r\n")):
        raise InputError(f"sentence {number} has a word that is not a string, is empty, or holds a tab or line end")
    if len(words) > MAX_WORDS:
        raise InputError(f"sentence {number} is past the limit of {MAX_WORDS:,} words")
    return words


def split_punctuation(text: str, space: str = " ", line_end: str = "\n") -> str:
    """Puts spaces round punctuation and symbols. A run of one mark, such as ... or --, or an emoji stays whole."""
    # Classes of only the characters that are present are much faster than ones of all Unicode.
    present = "".join(sorted(set(text) - {line_end}))
    blanks = "".join(each for each in present if each.isspace() or each in _INVISIBLE_SPACES)
    marks = "".join(each for each in present if unicodedata.category(each)[0] in "PS")
    accents = "".join(each for each in present if unicodedata.category(each)[0] == "M" and each not in _EMOJI_MARKS)
    for control in _LAYOUT_CONTROLS.findall(present):
        text = text.replace(control, "")
    if blanks:
        text = re.sub(f"[{re.escape(blanks)}]", space, text)
    if marks:
        text = re.sub(_mark_pattern(re.escape(marks), accents), lambda mark: space + mark[0] + space, text)
    return text


def _mark_pattern(marks: str, accents: str) -> str:
    """A mark stays if it joins two parts of a word (don't, well-known) or of a number (3.14, 1,000, 12:30)."""
    after_letter = rf"(?<=[^\W_][{_INSIDE_WORDS}])|(?<=[{accents}{JOINERS}][{_INSIDE_WORDS}])"
    inside = rf"(?:{after_letter})[^\W_]|(?<=\d[{_INSIDE_NUMBERS}])\d"
    run = rf"(?<={_FLAG_LETTER}){_FLAG_LETTER}|\1*"
    attached = f"[{accents}{_EMOJI_PARTS}]|\u200d[{marks}]"
    return f"([{marks}])(?!{inside})(?:{run})(?:{attached})*"
