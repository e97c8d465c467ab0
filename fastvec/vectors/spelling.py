"""The keys that may stand for a word, and close spellings of a word that has no vector."""

import difflib
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice

from fastvec.text.normalize import lower_case

_MOST_SUGGESTIONS = 3
_LONGEST_WORD = 40
_COMPARED_KEYS = 30_000  # comparing with every key would take seconds


def spellings(word: str) -> list[str]:
    """Best first: the word as it is, composed and decomposed, and only then in lower case."""
    if word.isascii():
        return [word, word.lower()]
    cases = (word, lower_case(word), word.lower())
    return [key for case in cases for key in (case, *(unicodedata.normalize(form, case) for form in ("NFC", "NFD")))]


def are_lower_case(keys: Sequence[str]) -> bool:
    """Whether the corpus seems to have been, so that a new word's n-grams should be too."""
    return all(key == key.lower() for key in keys[:_COMPARED_KEYS])


def close_spellings(word: object, rows: Mapping[str, int]) -> list[str]:
    """The word's other cases, then the keys one edit away in row order, or else the closest of the first keys."""
    if not isinstance(word, str) or len(word) > _LONGEST_WORD or not isinstance(next(iter(rows), ""), str):
        return []
    plain = "_".join(unicodedata.normalize("NFC", word).split())
    found = [each for each in (*spellings(plain), plain.title(), plain.upper()) if each in rows]
    letters = {"", *plain, *"".join(islice(rows, 2000))}
    edits = set()
    for spelling in (plain, plain.lower()):
        for cut in range(len(spelling) + 1):
            start, rest = spelling[:cut], spelling[cut:]
            edits.add(start + rest[1:2] + rest[:1] + rest[2:])
            edits.update(start + letter + end for letter in letters for end in (rest, rest[1:]))
    found += sorted(edits & rows.keys(), key=rows.__getitem__)
    found = found or difflib.get_close_matches(plain.lower(), islice(rows, _COMPARED_KEYS), _MOST_SUGGESTIONS, 0.75)
    return list(dict.fromkeys(found))[:_MOST_SUGGESTIONS]
