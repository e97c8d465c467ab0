"""Telling the full stop of an abbreviation from a sentence's end, where the treebank has too few examples to learn it.

The cues hold in any language with letter case. All that they know of its words comes from the treebank.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

LONGEST = 6  # letters
LONGEST_TITLE = 4
FEWEST_USES = 3  # that show a word to be whole


@dataclass
class Abbreviations:
    """`words` are all the treebank's, in lower case."""

    words: list[str]
    whole: list[str]  # the short words that are no abbreviations
    openers: list[str]  # the words whose capital shows that a sentence starts
    has_stop: bool  # whether an abbreviation's token holds its full stop

    def __post_init__(self) -> None:
        self._whole = set(self.whole)
        self._openers = set(self.openers)

    @classmethod
    def learn(cls, sentences: Sequence[Sequence[str]], words: list[str]) -> Self:
        inner = Counter(word for sentence in sentences for word in sentence[1:])
        # Before a full stop inside a sentence, a word may be an abbreviation.
        plain = Counter(
            word.lower()
            for sentence in sentences
            for word, following in pairwise([*sentence[:-1], ""])
            if following != "." and len(word) <= LONGEST
        )
        whole = [word for word, uses in plain.items() if uses >= FEWEST_USES and word.isalpha()]
        firsts = dict.fromkeys(sentence[0] for sentence in sentences)
        openers = [word for word in firsts if word[0].isupper() and inner[word.lower()] > inner[word]]
        joined = sum(uses for word, uses in inner.items() if word.endswith(".") and word[:-1].isalpha())
        apart = sum(word.isalpha() and stop == "." for each in sentences for word, stop in pairwise(each[:-2]))
        return cls(words, whole, openers, joined >= apart)

    def goes_on(self, stem: str, following: str, is_cased: bool) -> bool:
        """Whether the sentence goes on after this word and a full stop. `is_cased` if its writer uses capitals."""
        folded = stem.lower()
        if not (stem.isalpha() and len(stem) <= LONGEST and is_cased) or folded in self._whole:
            return False
        if following[0].islower():
            return True
        if following[0].isdigit():
            return len(stem) <= LONGEST_TITLE and self._is_shortened(folded)
        is_title = stem.istitle() and len(stem) <= LONGEST_TITLE and self._is_shortened(folded)
        return is_title and following[0].isupper() and following not in self._openers

    def _is_shortened(self, folded: str) -> bool:
        """It starts a longer word, as "prof" does, or has letters together that no word has, as "sgt" does."""
        after = bisect_right(self._sorted, folded)
        if any(word.startswith(folded) for word in self._sorted[after : after + 1]):
            return True
        return not self._trigrams.issuperset(_trigrams(folded))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.words)

    @cached_property
    def _trigrams(self) -> set[str]:
        return {trigram for word in self.words for trigram in _trigrams(word)}


def _trigrams(word: str) -> list[str]:
    marked = f" {word} "
    return [marked[start : start + 3] for start in range(len(word))]
