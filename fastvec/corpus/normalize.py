"""Lower-casing and splitting off punctuation. Unicode's rules are applied to a block's distinct tokens only."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END, TokenTable
from fastvec.corpus.blocks import Block, Syntax

_INVISIBLE_SPACES = "\u200b\ufeff"
# Soft hyphens, word joiners and marks of direction guide the layout of a word, and are no part of its spelling.
_LAYOUT_CONTROLS = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
# Apostrophes, the underscore, hyphens, middle dots, and the marks that Hebrew and Armenian write inside words.
_INSIDE_WORDS = "'\u2019_\\-\u2010\u2011\u00b7\u0387\u2027\u05be\u05f3\u05f4\u055a-\u055c\u055e\u058a"
_INSIDE_NUMBERS = ".,:\u066b\u066c"
_JOINERS = "\u200c\u200d"
_EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"  # these follow a symbol, and so end no word
_EMOJI_PARTS = f"{_EMOJI_MARKS}\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"  # also skin tones, and the tags of flags
_FLAG_LETTER = "[\U0001f1e6-\U0001f1ff]"
_PIECE_CHARACTERS = 256


@dataclass
class Respelling:
    lowercase: bool
    tokenize: bool

    def apply(
        self, raw: TokenTable, ids: NDArray[np.uint32], syntax: Syntax, origin: str
    ) -> tuple[TokenTable, NDArray[np.uint32]]:
        """Turns a split block into the one that respelled text would have given."""
        space, line_end = chr(syntax.spaces[0]), chr(syntax.line_ends[0])
        text = line_end.encode().join([*raw.tokens(np.arange(len(raw))), b""]).decode("utf-8", "surrogateescape")
        text = respelled_text(text, self.lowercase, self.tokenize, space, line_end)
        table, pieces = Block(text.encode("utf-8", "surrogateescape"), origin).split(syntax)

        # Raw token k became the k-th line of pieces. A line end of the block stands for the last piece, which is one.
        pieces = np.append(pieces, np.uint32(LINE_END))
        stops = np.flatnonzero(pieces == LINE_END)
        starts = np.append(0, stops[:-1] + 1)
        stops[-1] += 1
        lengths = (stops - starts).take(ids, mode="clip")
        shifts = starts.take(ids, mode="clip") - (np.cumsum(lengths) - lengths)
        respelled = pieces[np.arange(lengths.sum()) + np.repeat(shifts, lengths)]
        table.set_counts(np.bincount(respelled[respelled != LINE_END], minlength=len(table)))
        return table, respelled


def respelled_text(text: str, lowercase: bool, tokenize: bool, space: str = " ", line_end: str = "\n") -> str:
    """Either option also composes the text (NFC), so that a word has one key however it was typed."""
    if tokenize:
        text = split_punctuation(text, space, line_end)
    if lowercase:
        # Python lowers the Turkish dotted capital to an i with a second dot, which nobody types.
        text = text.lower().replace("i\u0307", "i")
    if text.isascii() or not (lowercase or tokenize):
        return text
    return "".join(unicodedata.normalize("NFC", piece) for piece in _pieces(text, line_end))


def lower_case(word: str) -> str:
    """The key that a lower-cased corpus has for this word."""
    return word.lower() if word.isascii() else respelled_text(word, True, False)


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


def respelled_words(line: str, lowercase: bool, tokenize: bool) -> list[str]:
    """The tokens that a corpus would have for this line."""
    return re.findall(r"[^ \t\n\r\v\f]+", respelled_text(line, lowercase, tokenize))


def respelled_keys(keys: Sequence[str], lowercase: bool, tokenize: bool) -> list[str]:
    """A stored model's keys as new text spells them, which differs for a model that was trained without composing.

    A key stays as it is if it would come apart, or if another one has its new spelling.
    """
    respelled, taken = list(keys), set(keys)
    for row, key in enumerate(keys if lowercase or tokenize else ()):
        if not isinstance(key, str) or key.isascii():
            continue
        words = respelled_words(key, lowercase, tokenize)
        if len(words) == 1 and words[0] not in taken:
            respelled[row] = words[0]
            taken.add(words[0])
    return respelled


def _mark_pattern(marks: str, accents: str) -> str:
    """A mark stays if it joins two parts of a word (don't, well-known) or of a number (3.14, 1,000, 12:30)."""
    after_letter = rf"(?<=[^\W_][{_INSIDE_WORDS}])|(?<=[{accents}{_JOINERS}][{_INSIDE_WORDS}])"
    inside = rf"(?:{after_letter})[^\W_]|(?<=\d[{_INSIDE_NUMBERS}])\d"
    run = rf"(?<={_FLAG_LETTER}){_FLAG_LETTER}|\1*"
    attached = f"[{accents}{_EMOJI_PARTS}]|\u200d[{marks}]"
    return f"([{marks}])(?!{inside})(?:{run})(?:{attached})*"


def _pieces(text: str, line_end: str) -> Iterator[str]:
    """Short runs of whole lines. One doubtful character sends all of a string down the slow path of normalising."""
    start = 0
    while start < len(text):
        stop = text.find(line_end, start + _PIECE_CHARACTERS) + 1 or len(text)
        yield text[start:stop]
        start = stop
