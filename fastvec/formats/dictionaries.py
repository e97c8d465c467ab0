"""Reading lists of words, and of words with their translations."""

import csv
import os
import re
from collections.abc import Iterable, Sequence

from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.read import MAX_VOCABULARY, FilePath, display_name, read_lines

Dictionary = FilePath | Iterable[Sequence[str]]

_HEADER = re.compile(r"(source|src)(.?(word|lang(uage)?))? (target|tgt|trg)(.?(word|lang(uage)?))?|word translation")


def read_dictionary(given: Dictionary) -> list[tuple[str, str]]:
    """In a file, a tab, spaces, a comma or a semicolon parts the two words."""
    if isinstance(given, str | os.PathLike):
        name, pairs = display_name(given), _read_pairs(given)
        pairs = pairs[bool(pairs and _HEADER.fullmatch(" ".join(pairs[0]).lower())) :]
    else:
        name, rows = "the dictionary", list(given.items() if isinstance(given, dict) else given)
        if not all(
            isinstance(row, tuple | list) and [isinstance(word, str) for word in row] == [True, True] for row in rows
        ):
            raise InputError("a dictionary is a file, or pairs of a word and its translation")
        pairs = [(word, translation) for word, translation in rows]
    if not pairs:
        raise InputError(f"{name} is empty: it holds no pairs of words")
    return pairs


def read_words(path: FilePath) -> list[str]:
    """Words parted by spaces, tabs or line ends."""
    lines = read_lines(path, "surrogateescape", MAX_VOCABULARY)
    return [word for _, line in lines for word in re.findall("[^ \t]+", line)]


def _read_pairs(path: FilePath) -> list[tuple[str, str]]:
    """The delimiter that fits most lines serves for all, so that the others may be inside words."""
    lines, pairs = list(read_lines(path)), []
    delimiter = max("\t,; ", key=lambda each: sum(len(_fields(line, each)) == 2 for _, line in lines[:1000]))
    for number, line in lines:
        if len(words := _fields(line, delimiter)) == 2:
            pairs.append((words[0], words[1]))
        elif words and not line.startswith("#"):
            raise line_error(display_name(path), number, f"expected a word and its translation, found {excerpt(line)}")
    return pairs


def _fields(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ") if delimiter == " " else line
    try:
        fields = next(csv.reader([line.strip(" \t")], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # a quotation mark that is itself a word
        fields = line.split(delimiter)
    return [field.strip(" ") for field in fields if field.strip(" ")]
