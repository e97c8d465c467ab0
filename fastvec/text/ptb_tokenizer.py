"""Tokenizing raw text as a model's training data was tokenized, which its lexicon shows.

The Penn Treebank's conventions hold wherever the lexicon shows no others.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import NamedTuple

from fastvec.text.segmentation import Segmenter, grapheme_pattern, letters_pattern
from fastvec.text.tokenize import composed

_PLAIN = str.maketrans({"’": "'", "‘": "`", "“": "``", "”": "''", "…": "...", "—": "--", "–": "--"})  # noqa: RUF001
_BRACKETS = {"(": "-LRB-", ")": "-RRB-", "{": "-LCB-", "}": "-RCB-", "[": "-LSB-", "]": "-RSB-"}
_APOSTROPHE = re.compile(r"(?<=\w)[`\xb4](?=\w)")
_ADDRESS = r"(?:https?://|www\.)\S{0,2000}[\w/=]|[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++"
_PENN_CLITIC = re.compile(r"(?:n't|'s|'re|'ve|'ll|'d|'m|(?<=^can)not)$", re.IGNORECASE)
_CLITIC_MARK = re.compile(r"(?<=.)['-](?=.)")
_INNER_MARK = re.compile(r"[^\W\d]+([^\w\s.,/'-])[^\W\d]+")
# The bound keeps the memory small for a long line without spaces.
_CHUNK = re.compile(r"(?:\S|(?<=\d)\xa0(?=\d)){1,65536}")
_MOST_CLITICS = 4
_LONGEST_HOST = 200  # A word of more characters is not searched for clitics.
_FEWEST_PUNCTUATED = 5  # Fewer words that end in a mark may be abbreviations.


def fold(word: str) -> str:
    """The spelling under which a word is looked up. Treebanks put a backslash before / and *."""
    return composed(word).lower().replace("\\/", "/").replace("\\*", "*")


def split_chars_of(counts: Mapping[str, float]) -> str:
    """Those of the hyphen and the slash that mostly stand alone, as in newer treebanks, which split words at them."""
    inside = {mark: sum(times for word, times in counts.items() if mark in word.strip(mark)) for mark in "-/"}
    return "".join(mark for mark in inside if counts.get(mark, 0) > inside[mark])


class Word(NamedTuple):
    """A word's place in the text, and its spelling in the training data, or else in the Penn Treebank."""

    spelling: str
    start: int
    stop: int


class PTBTokenizer:
    """A rule-based tokenizer that follows a `lexicon`: the training words, by falling frequency.

    Models keep no counts, so Zipf's law stands in for them. A known word stays whole, such as "Mr." and text that is
    tokenized already, unless it ends in the last full stop. Others lose their clitics, and are split at the
    `split_chars`, which by default the lexicon gives too.
    """

    def __init__(self, lexicon: Iterable[str], split_chars: str | None = None) -> None:
        self.known = set[str]()
        self._frequencies: dict[str, float] = defaultdict(float)
        for rank, word in enumerate(filter(None, map(fold, lexicon)), 1):
            self.known.add(word)
            self._frequencies[word.replace("\u2019", "'")] += 1 / rank
        self._segmenter = Segmenter(self._frequencies)
        self.by_character = self._segmenter.by_character
        marked = {word: frequency for word, frequency in self._frequencies.items() if not word.isalnum()}
        self._split_chars = split_chars_of(marked) if split_chars is None else split_chars
        if marked.get("'", 0) > 5 * sum(times for word, times in marked.items() if "'" in word and word.strip("'")):
            self._split_chars += "'"
        self._clitics = _Clitics(marked, self._split_chars)
        self._piece = _piece_pattern(marked)
        self._at_spaces_only = _keeps_punctuation(marked)
        self._has_penn_quotes = "``" in self.known and '"' not in self.known

    def cut(self, text: str) -> Iterator[Word]:
        """The words of a sentence."""
        for chunk, following in pairwise(chain(_CHUNK.finditer(text), [None])):
            assert chunk
            for spelling, start, stop in self._split_chunk(chunk[0], following is None):
                place = chunk.start() + start
                parts = self._segmenter.split(chunk[0][start:stop])
                for part in parts:
                    if not part.isspace():
                        yield Word(self._spelled(part, spelling if len(parts) == 1 else part), place, place + len(part))
                    place += len(part)

    def _split_chunk(self, chunk: str, last: bool) -> Iterator[Word]:
        """The words of what lies between two spaces, with the Penn Treebank's spellings."""
        if self._at_spaces_only or (chunk.isalpha() and fold(chunk) in self.known):
            yield Word(chunk, 0, len(chunk))
            return
        plain = _APOSTROPHE.sub("'", chunk.translate(_PLAIN))
        origins = [place for place, character in enumerate(chunk) for _ in character.translate(_PLAIN)]
        start = done = 0
        for text, spelling in self._pieces(plain, last):
            start += len(text)
            # A character that stands for several, such as a dash, goes to the first piece that has a part of it.
            if (stop := origins[start - 1] + 1) > done:
                yield Word(spelling, done, stop)
                done = stop

    def _spelled(self, own: str, penn: str) -> str:
        """Quotes, dashes and brackets stay as they are if the training data has them so."""
        if own == penn and "'" not in own:
            return own
        if penn == "`" and self._has_penn_quotes:
            return penn
        return next((each for each in (own, penn, penn.replace("'", "\u2019")) if fold(each) in self.known), penn)

    def _is_known(self, plain: str) -> bool:
        return fold(plain) in self._frequencies

    def _pieces(self, chunk: str, last: bool) -> Iterator[tuple[str, str]]:
        """The text and the spelling of each word or mark in a chunk."""
        if (self._is_known(chunk) and not (last and chunk.endswith("."))) or _is_penn_mark(chunk):
            yield chunk, chunk
            return
        opening = True
        for piece in self._piece.finditer(chunk):
            word, mark = piece.groups()
            if not word:
                quotes = {'"': "``", "'": "`"} if opening and len(chunk) > 1 else {'"': "''"}
                yield piece[0], quotes.get(piece[0]) or _BRACKETS.get(piece[0], piece[0].replace("\\/", "/"))
                continue
            if mark == ".":
                whole = not last and (self._is_known(piece[0]) or (len(word) == 1 and word.isupper()))
            else:
                whole = self._clitics.elides and self._is_known(piece[0])
            for part in [piece[0]] if whole else filter(None, (*self._parts(word), mark)):
                yield part, part.replace("\\/", "/")
            opening = False

    def _parts(self, word: str) -> list[str]:
        """Splits off a word's clitics, and splits the rest at the `split_chars`."""
        before, after = list[str](), list[str]()
        while len(before) + len(after) < _MOST_CLITICS and len(word) <= _LONGEST_HOST and not self._is_known(word):
            proclitic, enclitic = self._clitics.outermost(word)
            if proclitic:
                before.append(proclitic)
            elif enclitic:
                after.insert(0, enclitic)
            else:
                break
            word = word[len(proclitic) : len(word) - len(enclitic)]
        if self._split_chars and not self._is_known(word):
            return [*before, *re.split(rf"(\\?[{re.escape(self._split_chars)}])", word), *after]
        return [*before, word, *after]


class _Clitics:
    """The ends of words that the lexicon has as words of their own, such as "l'", "'s" and "-il"."""

    def __init__(self, frequencies: Mapping[str, float], split_chars: str) -> None:
        self._alone = frequencies
        self._split_chars = split_chars
        self._attached: dict[str, float] = defaultdict(float)
        kinds = Counter[str]()
        for word, frequency in frequencies.items():
            if word[0] == "'" and word[1:].isalpha():
                kinds["enclitic"] += 1
            elif word[-1] == "'" and word[:-1].isalpha():
                kinds["proclitic"] += 1
            elif word[0].isalnum() and word != "n't" and len(word) <= _LONGEST_HOST:
                kinds["inside"] += "'" in word[:-1]
                for end in {*_beginnings(word), *_endings(word)}:
                    self._attached[end] += frequency
        # For an apostrophe whose two sides are both new, the way with the most distinct words is the likeliest.
        self.elides = kinds["proclitic"] > kinds["enclitic"] + kinds["inside"]
        self._suffixes = kinds["enclitic"] > kinds["proclitic"] + kinds["inside"]
        penn_alone, penn_attached = (
            sum(times for end, times in each.items() if _PENN_CLITIC.fullmatch(end))
            for each in (frequencies, self._attached)
        )
        self._follows_penn = penn_alone >= penn_attached and not self.elides

    def outermost(self, word: str) -> tuple[str, str]:
        """The proclitic and the enclitic of a word, of which at least one is empty."""
        proclitic = next(filter(self._is_proclitic, _beginnings(word)), "")
        enclitic = next(filter(self._is_enclitic, _endings(word)), "")
        if proclitic and self._alone.get(fold(proclitic), 0) >= self._alone.get(fold(enclitic), 0):
            return proclitic, ""
        return "", enclitic

    def _is_proclitic(self, end: str) -> bool:
        return end[-1] not in self._split_chars and self._stands_alone(end, self.elides and end[-1] == "'")

    def _is_enclitic(self, end: str) -> bool:
        if any(mark in end[:2] for mark in self._split_chars):
            return False
        if _PENN_CLITIC.fullmatch(end) or end.lower() == "not":
            return self._stands_alone(end, self._follows_penn)
        return self._stands_alone(end, self._suffixes and end[0] == "'" and end[1:].isalpha() and end.islower())

    def _stands_alone(self, end: str, if_unseen: bool) -> bool:
        alone, attached = self._alone.get(fold(end), 0), self._attached.get(fold(end), 0)
        return alone > attached if alone or attached else if_unseen


def _beginnings(word: str) -> list[str]:
    """The word up to each inner apostrophe or hyphen, the shortest first."""
    return [word[: mark.end()] for mark in _CLITIC_MARK.finditer(word)]


def _endings(word: str) -> list[str]:
    """The word from each inner apostrophe or hyphen, the longest first."""
    marks = chain(_CLITIC_MARK.finditer(word), _PENN_CLITIC.finditer(word))
    return [word[start:] for start in sorted({mark.start() for mark in marks}) if start]


def _piece_pattern(frequencies: Mapping[str, float]) -> re.Pattern[str]:
    """Matches a mark, or in two groups a word and a full stop or apostrophe after it.

    Marks that mostly lie inside the lexicon's words stay in a word.
    """
    inside: dict[str, float] = defaultdict(float)
    leading = dict.fromkeys("@#", 0.0)
    for word, frequency in frequencies.items():
        if inner := _INNER_MARK.fullmatch(word):
            inside[inner[1]] += frequency
        elif word[0] in leading and word[1:2].isalpha():
            leading[word[0]] += frequency
    joiners = re.escape("-&'" + "".join(mark for mark in inside if inside[mark] > frequencies.get(mark, 0)))
    letters = letters_pattern()
    tags = "".join(rf"|(?<!\w){mark}(?!\d){letters}" for mark in leading if leading[mark] >= frequencies.get(mark, 0))
    word = rf"{letters}(?:(?:\\?/|[{joiners}]|(?<=\d)[.,:](?=\d)){letters})*+"
    others = rf"\.\.\.+|--+|``|''|\\/|{grapheme_pattern()}"
    return re.compile(rf"{_ADDRESS}{tags}|(?:[^\W\d]\.){{2,}}+|({word})(\.(?!\.)|'(?!'))?|{others}")


def _keeps_punctuation(frequencies: Mapping[str, float]) -> bool:
    """Whether the training text was only split at its spaces."""
    attached = [times for word, times in frequencies.items() if word[-1] in ".,!?" and word[:-1].isalpha()]
    return len(attached) >= _FEWEST_PUNCTUATED and sum(attached) > 5 * sum(frequencies.get(mark, 0) for mark in ".,!?")


def _is_penn_mark(chunk: str) -> bool:
    return chunk in _BRACKETS.values() or _PENN_CLITIC.fullmatch(chunk) is not None
