"""Lists of words, and words with counts, as a caller gives them: in a file, a list or a mapping."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from fastvec._runtime.keys import Key, are_ids, plain_keys, require_valid_keys
from fastvec._runtime.options import integer
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError, OptionError, excerpt
from fastvec.io.read import FilePath, display_name, read_word_lines
from fastvec.text.tokenize import split_tokens

GivenWords = FilePath | Iterable[Key]
GivenVocabulary = GivenWords | Mapping[Any, int]


def given_words(option: str, given: GivenWords) -> list[Any]:
    """Distinct words. A file is one that `given_vocabulary` reads, or has words separated by white space."""
    if not isinstance(given, os.PathLike | Iterable):
        raise OptionError(option, f"must be a file or a list of words, not {given!r}")
    if isinstance(given, str | os.PathLike):
        rows = [split_tokens(line) for _, line in read_word_lines(given)]
        has_counts = all(len(row) == 2 and row[1].isdecimal() for row in rows)
        given = [row[0] for row in rows] if has_counts else chain.from_iterable(rows)
    listed = list(given)
    if listed and isinstance(listed[0], bool | np.bool_):
        raise OptionError(option, "must list words or ids, not a mask of them")
    words = plain_keys(listed)
    try:
        require_valid_keys(distinct := list(dict.fromkeys(words)))
        return distinct
    except TypeError:
        raise OptionError(option, "must list words or ids, not lists of them") from None


def given_vocabulary(given: GivenVocabulary) -> list[Any] | Vocabulary:
    """Words alone, or words with counts. A file has one word on each line, and either all have a count or none."""
    if isinstance(given, str | os.PathLike):
        lines = [(number, line.strip(" \t")) for number, line in read_word_lines(given)]
        if not lines:
            raise InputError(f"{display_name(given)} is empty; expected a word on each line, with or without its count")
        if spaced := [(number, line) for number, line in lines if re.search("[ \t]", line)]:
            # In a plain list of words, the error should name the odd line and not the first.
            has_counts = spaced[0] == lines[0] or spaced[0][1][-1].isdigit()
            counted = Vocabulary.parse(display_name(given), lines if has_counts else spaced)
            if len(counted) > 3 and counted.counts[0] <= 1 and (np.diff(counted.counts) == 1).all():
                raise InputError(f"{display_name(given)} numbers its words, and has no counts; keep only the words")
            return _checked(counted)
        given = [line for _, line in lines]
    if isinstance(given, Mapping):
        words = given_words("vocab", given.keys())
        return _checked(Vocabulary.of((word, integer(f"the count of {word!r}", given[word], 0)) for word in words))
    return given_words("vocab", given)


def as_kind(words: list[Any], ids: bool, option: str) -> list[Any]:
    """The words as integer ids or as strings. Files spell ids out, so strings of digits may stand for them."""
    if not words or are_ids(words) == ids:
        return words
    if not ids:
        return list(map(str, words))
    if (word := next((word for word in words if not re.fullmatch(r"0|-?[1-9][0-9]{0,18}", word)), None)) is not None:
        raise OptionError(option, f"has the word {excerpt(word)}, but the corpus holds integer ids")
    return plain_keys(map(int, words))


def _checked(vocabulary: Vocabulary) -> Vocabulary:
    if vocabulary.counts.sum(dtype=float) >= 2**62:
        raise OptionError("vocab", "has counts that add up to 2**62 or more")
    return vocabulary
