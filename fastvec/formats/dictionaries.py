"""Reading lists of words, and of words with their translations."""

import csv
import os
import re
from collections.abc import Iterable, Sequence

from fastvec.errors import InputError, excerpt, line_error
from fastvec.formats.delimited import csv_fields
from fastvec.io.read import MAX_VOCABULARY, FilePath, display_name, read_lines

Dictionary = FilePath | Iterable[Sequence[str]]

_HEADER = re.compile(r"(source|src)(.?(word|lang(uage)?))? (target|tgt|trg)(.?(word|lang(uage)?))?|word translation")


def read_dictionary(given: Dictionary) -> list[tuple[str, str]]:
    """Reads pairs of a word and its translation.

    Args:
        given: a file with a pair on each line, separated by a tab, spaces, a comma or a semicolon. Or the pairs
            themselves, as a list or a dict.

    Returns:
        The pairs, without any header.

    Example:
        >>> fastvec.read_dictionary({"dog": "Hund"})
        [('dog', 'Hund')]
    """
    if isinstance(given, str | os.PathLike):
        name, pairs = display_name(given), _read_pairs(given)
    else:
        name, pairs = "the dictionary", list(map(_as_pair, given.items() if isinstance(given, dict) else given))
    if not pairs:
        raise InputError(f"{name} is empty: it holds no pairs of words")
    return pairs


def read_words(path: FilePath) -> list[str]:
    """Reads a list of words.

    Args:
        path: a UTF-8 file or URL, whose words are separated by spaces, tabs or line ends.

    Returns:
        The words in their order, with any repeats.

    Example:
        >>> fastvec.read_words("words.txt")
        ['paris', 'rome']
    """
    lines = read_lines(path, "surrogateescape", MAX_VOCABULARY)
    return [word for _, line in lines for word in re.findall("[^ \t]+", line)]


def _as_pair(row: object) -> tuple[str, str]:
    if isinstance(row, tuple | list) and len(row) == 2 and all(isinstance(word, str) for word in row):
        return row[0], row[1]
    raise InputError("a dictionary is a file, or pairs of a word and its translation")


def _read_pairs(path: FilePath) -> list[tuple[str, str]]:
    """The delimiter that fits most lines serves for all, so that the others may be inside words."""
    lines = list(read_lines(path))
    pairs = []
    delimiter = max("\t,; ", key=lambda each: sum(len(_fields(line, each)) == 2 for _, line in lines[:1000]))
    for number, line in lines:
        if len(words := _fields(line, delimiter)) == 2:
            pairs.append((words[0], words[1]))
        elif words and not line.startswith("#"):
            raise line_error(display_name(path), number, f"expected a word and its translation, found {excerpt(line)}")
    return pairs[1:] if pairs and _HEADER.fullmatch(" ".join(pairs[0]).lower()) else pairs


def _fields(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ") if delimiter == " " else line
    try:
        fields = csv_fields(line.strip(" \t"), delimiter, strict=True)
    except csv.Error:  # a quotation mark that is itself a word
        fields = line.split(delimiter)
    return [field.strip(" ") for field in fields if field.strip(" ")]
