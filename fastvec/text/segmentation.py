"""Word segmentation where spaces do not show the words, by the lexicon of a model's training data."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from itertools import accumulate, chain, groupby
from typing import cast

from fastvec.text.tokenize import JOINERS, composed

# The scripts that put no spaces between words, by the first word of their letters' Unicode names.
_UNSPACED = frozenset(
    {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH", "BOPOMOFO", "YI"}
    | {"THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI", "JAVANESE", "BALINESE"}
)
_INNER_LINE_END = re.compile(r"(?<=\S)\n(?=\S)")
# Flags are taken by themselves, since \X counts back to the start of their run for each one.
_GRAPHEME = r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X"
_MOST_WORD_GRAPHEMES = 16
_UNKNOWN_SHARE = 0.2  # This share of the words in new text is taken to be unknown.
_SMOOTHING = 0.5
_FEWEST_CHARACTERS = 5  # Fewer could be a few short words, and not a lexicon of characters.
_ALONE, _FIRST, _INNER, _LAST = range(4)


@cache
def _combining_marks() -> str:
    """The marks, for a character class. \\w lacks accents, vowel signs and joiners, which are part of their word."""
    characters = map(chr, chain(range(0x300, 0x1F000), range(0xE0100, 0xE01F0)))
    marks = [ord(each) for each in characters if unicodedata.category(each)[0] == "M"]
    runs = ([code for _, code in run] for _, run in groupby(enumerate(marks), lambda pair: pair[1] - pair[0]))
    return JOINERS + "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)


def grapheme_pattern() -> str:
    """Matches a character with the marks that follow it."""
    return f".[{_combining_marks()}]*+"


def letters_pattern() -> str:
    """Matches a run of letters and digits with their marks."""
    return rf"\w[\w{_combining_marks()}]*+"


@lru_cache(1 << 16)
def script_of(character: str) -> str:
    """All digits count as one script, and any other character that is no letter as a script of its own."""
    if character.isdigit():
        return "DIGIT"
    if not character.isalnum():
        return character
    return re.split("[ -]", unicodedata.name(character, "CJK"))[0]


def is_unspaced(character: str) -> bool:
    return script_of(character) in _UNSPACED


def without_wrapping(text: str) -> str:
    """Drops each line end inside a script that has no spaces, where it does not stand for one."""
    return text if text.isascii() else _INNER_LINE_END.sub(_space_unless_unspaced, text)


def _space_unless_unspaced(line_end: re.Match[str]) -> str:
    around = line_end.string[line_end.start() - 1], line_end.string[line_end.end()]
    unspaced = [is_unspaced(each) or _is_unspaced_mark(each) for each in around]
    return (
        ""
        if any(unspaced) and all(own or not each.isalpha() for own, each in zip(unspaced, around, strict=True))
        else " "
    )


def _is_unspaced_mark(character: str) -> bool:
    """Such as a Thai vowel sign, or the full-width punctuation of Chinese."""
    kind = unicodedata.category(character)[0]
    is_wide = kind == "P" and unicodedata.east_asian_width(character) in ("W", "F")
    return is_wide or (kind in "MP" and re.split("[ -]", unicodedata.name(character, ""))[0] in _UNSPACED)


def graphemes(text: str) -> list[str]:
    """What a reader takes for one character, by Unicode's rules: a letter with its marks, or a whole emoji."""
    import regex

    return cast(list[str], regex.findall(_GRAPHEME, text))


class Segmenter:
    """Splits text without spaces by a lexicon, whose words `frequencies` has in lower case and NFC.

    A lexicon of single characters has text cut into those. With any other, a run of a script that has no spaces is cut
    into its likeliest words under a unigram model.
    """

    def __init__(self, frequencies: Mapping[str, float]) -> None:
        self._frequencies = frequencies
        self._total = sum(frequencies.values())
        by_script: dict[str, list[str]] = defaultdict(list)
        for word in frequencies:
            if word[0].isalpha():
                by_script[script_of(word[0])].append(word)
        main = max(by_script.values(), key=lambda words: sum(map(frequencies.__getitem__, words)), default=[])
        self._unspaced_words = [word for script in sorted(_UNSPACED) for word in by_script.get(script, ())]
        # Japanese has a script whose commonest words are single characters, beside others with longer words.
        decisive = {*main, *self._unspaced_words}
        self.by_character = len(main) >= _FEWEST_CHARACTERS and 20 * sum(map(_is_long, decisive)) <= len(decisive)

    def split(self, text: str) -> list[str]:
        """The words of a text that has no spaces."""
        if text in self._frequencies:
            return [text]
        if self.by_character:
            return self._characters(text)
        if text.isascii() or not self._unspaced_words or not any(map(is_unspaced, text)):
            return [text]
        units = graphemes(text)
        return self._likeliest(_joined(units, [is_unspaced(unit[0]) for unit in units]))

    def _characters(self, text: str) -> list[str]:
        units: list[str] = []
        for unit in graphemes(text):
            has_own_marks = len(unit) > 1 and unit[1] in self._frequencies
            units += unit if has_own_marks else [unit]
        return _joined(units, [script_of(unit[0]) not in self._whole_scripts for unit in units])

    @cached_property
    def _whole_scripts(self) -> set[str]:
        """A lexicon of characters may still keep numbers, or words in another script, whole."""
        words, long_words = Counter[str](), Counter[str]()
        for word in self._frequencies:
            scripts = set(map(script_of, word))
            words.update(scripts)
            if _is_long(word):
                long_words.update(scripts)
        return {script for script, count in long_words.items() if 5 * count > words[script]}

    def _likeliest(self, units: list[str]) -> list[str]:
        """Viterbi's search. A cost is a negative log probability, and costs[k] is the least for the first k units."""
        keys = [composed(unit).lower() for unit in units]
        costs = [0.0] + [math.inf] * len(units)
        starts = [0] * (len(units) + 1)
        for start in range(len(units)):
            ahead = keys[start : start + _MOST_WORD_GRAPHEMES]
            unknown = self._spelling.costs(ahead)
            for length, word in enumerate(accumulate(ahead), 1):
                if frequency := self._frequencies.get(word):
                    cost = math.log(self._total / frequency)
                elif length <= len(unknown):
                    cost = unknown[length - 1] - math.log(_UNKNOWN_SHARE)
                else:
                    continue
                if costs[start] + cost < costs[start + length]:
                    costs[start + length] = costs[start] + cost
                    starts[start + length] = start
        words = []
        stop = len(units)
        while stop:
            words.append("".join(units[starts[stop] : stop]))
            stop = starts[stop]
        return words[::-1]

    @cached_property
    def _spelling(self) -> "_SpellingModel":
        return _SpellingModel(self._unspaced_words)


class _SpellingModel:
    """The probability of an unknown word, from its length and from each grapheme in its place."""

    def __init__(self, words: list[str]) -> None:
        self._lengths: dict[str, Counter[int]] = defaultdict(Counter)
        self._counts = [Counter[str]() for _ in (_ALONE, _FIRST, _INNER, _LAST)]
        for units in map(graphemes, words):
            self._lengths[script_of(units[0][0])][len(units)] += 1
            places = [_ALONE] if len(units) == 1 else [_FIRST, *[_INNER] * (len(units) - 2), _LAST]
            for place, unit in zip(places, units, strict=True):
                self._counts[place][unit] += 1
        alphabet = len(set(chain(*self._counts))) + 1
        self._totals = [each.total() + _SMOOTHING * alphabet for each in self._counts]

    def costs(self, units: list[str]) -> list[float]:
        """The cost of the first unit as a word, of the first two, and so on as far as their script and its words go."""
        script = script_of(units[0][0])
        lengths = self._lengths.get(script) or Counter([1])
        total = lengths.total() + _SMOOTHING * len(lengths)

        def of_length(length: int) -> float:
            return math.log(total / (lengths[length] + _SMOOTHING))

        costs = [of_length(1) + self._cost(_ALONE, units[0])]
        so_far = self._cost(_FIRST, units[0])
        for length, unit in enumerate(units[1 : max(lengths)], 2):
            if script_of(unit[0]) != script:
                break
            costs.append(of_length(length) + so_far + self._cost(_LAST, unit))
            so_far += self._cost(_INNER, unit)
        return costs

    def _cost(self, place: int, unit: str) -> float:
        return math.log(self._totals[place] / (self._counts[place].get(unit, 0) + _SMOOTHING))


def _is_long(word: str) -> bool:
    return len(word) > 1 and (word.isascii() or len(graphemes(word)) > 1)


def _joined(units: list[str], alone: list[bool]) -> list[str]:
    """Each run of the units that do not stand `alone` is joined, but for the punctuation at its ends."""
    if not any(alone):
        return ["".join(units)]
    joined: list[str] = []
    for is_alone, pairs in groupby(zip(units, alone, strict=True), lambda pair: pair[1]):
        run = [unit for unit, _ in pairs]
        letters = [] if is_alone else [place for place, unit in enumerate(run) if unit[0].isalnum()]
        if letters:
            run[letters[0] : letters[-1] + 1] = ["".join(run[letters[0] : letters[-1] + 1])]
        joined += run
    return joined
