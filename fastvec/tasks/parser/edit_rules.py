"""The rules that turn a word into its lemma, and which of them apply to a word."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LONGEST_EDITED = 100  # characters; a longer word is its own lemma

_CASINGS: dict[str, Callable[[str], str]] = {"keep": str, "lower": str.lower, "capitalize": str.capitalize}


class EditRule(NamedTuple):
    """Changes a word's case, and then replaces its prefix and its suffix."""

    casing: str = "keep"
    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    @classmethod
    def between(cls, form: str, lemma: str) -> "EditRule":
        """The rule that keeps the longest stem, and by preference the case."""
        rules = []
        for casing, change in _CASINGS.items():
            word = change(form)
            at, there, size = SequenceMatcher(None, word, lemma, autojunk=False).find_longest_match()
            rules.append((size, cls(casing, word[:at], lemma[:there], word[at + size :], lemma[there + size :])))
        return max(rules, key=lambda pair: pair[0])[1]

    def applied_to(self, form: str) -> str:
        casing, old_prefix, new_prefix, old_suffix, new_suffix = self
        return f"{new_prefix}{_CASINGS[casing](form).removeprefix(old_prefix).removesuffix(old_suffix)}{new_suffix}"


class RuleIndex:
    """Rules that remove the same affixes apply to the same words, and so share a group. The first always applies."""

    def __init__(self, rules: Sequence[EditRule]) -> None:
        # By casing, suffix and prefix. Every shorter affix has a group too, so a search can stop at its first miss.
        self._groups: dict[str, dict[str, dict[str, int]]] = {casing: {} for casing in _CASINGS}
        numbers, group_of = count(1), [0]
        for rule in rules[1:]:
            for start in range(len(rule.old_suffix), -1, -1):
                by_prefix = self._groups[rule.casing].setdefault(rule.old_suffix[start:], {})
            for prefix in (rule.old_prefix[:stop] for stop in range(len(rule.old_prefix) + 1)):
                by_prefix[prefix] = by_prefix.get(prefix) or next(numbers)
            group_of.append(by_prefix[rule.old_prefix])
        self._group_of, self._count = np.array(group_of), next(numbers)

    def applying(self, forms: Sequence[str]) -> NDArray[np.bool_]:
        """A row for each form, and a column for each rule."""
        found = np.zeros((len(forms), self._count), bool)
        found.put([row * self._count + group for row, form in enumerate(forms) for group in self._matches(form)], True)
        return found.take(self._group_of, axis=1)

    def _matches(self, form: str) -> Iterator[int]:
        """Something of the word must stay."""
        yield 0
        for casing, by_suffix in self._groups.items() if len(form) <= LONGEST_EDITED else ():
            word = _CASINGS[casing](form)
            for stop in range(len(word), 0, -1):
                if (by_prefix := by_suffix.get(word[stop:])) is None:
                    break
                for start in range(stop):
                    if not (group := by_prefix.get(word[:start])):
                        break
                    yield group
