"""Reading the triples of a knowledge base: a head, a relation and a tail, with an optional label."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.formats.delimited import find_column
from fastvec.formats.examples import read_examples
from fastvec.io.paths import matching
from fastvec.io.read import FilePath, line_blocks
from fastvec.text.tokenize import split_tokens

Triples = FilePath | Iterable[FilePath | Iterable[Any]]

QUESTION = "?"
MAX_NAME_WORDS = 256

_LABELS = dict.fromkeys(("1", "+1", "1.0", "true"), True) | dict.fromkeys(("-1", "-1.0", "0", "0.0", "false"), False)
_TITLES = (
    re.compile(r"(head|subject|source)([ _]?entity)?|e(ntity)?_?1"),
    re.compile(r"rel(ation)?|predicate"),
    re.compile(r"(tail|object|target)([ _]?entity)?|e(ntity)?_?2"),
)
_QUOTED = re.compile(r'"(.*)"')
_SENSE = re.compile(r"(?<=[^\W_])_\d+$")
_WORD = re.compile(r"[^\s_]+")


class Triple(NamedTuple):
    head: str
    relation: str
    tail: str
    label: str | None = None
    where: str = "the input"

    def is_true(self) -> bool:
        if self.label is None or self.label.lower() not in _LABELS:
            found = excerpt(self.label) if self.label else "none"
            raise self.error(f"expected the label 1 or -1 after the tail, found {found}")
        return _LABELS[self.label.lower()]

    def is_question(self) -> bool:
        return QUESTION in (self.head, self.tail)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")


def words_of(entity: str) -> list[str]:
    """WordNet's `__sympathy_card_1` has "sympathy" and "card", and `Apollo_11` keeps its number."""
    name = _SENSE.sub("", entity) if entity.startswith("__") else entity
    return _WORD.findall(name.lower()) or [entity]


def read_triple_lines(name: str, texts: Iterable[str]) -> Iterator[list[Triple | None]]:
    """For each line in each block, its triple, or None if it is blank, a comment or a header.

    Tabs separate the fields or, on a line without any, spaces do.
    """
    for first, lines in line_blocks(name, texts):
        triples: list[Triple | None] = []
        for number, line in enumerate(lines, first):
            where = f"{name}, line {number}"
            fields = _fields(line)
            titles = [find_column(fields[:3], title) for title in _TITLES]
            if not line.strip() or line.startswith("# ") or titles == [0, 1, 2]:
                triples.append(None)
                continue
            if set(titles) == {0, 1, 2}:
                raise InputError(f"{where}: the columns must come in the order head, relation, tail")
            if "\t" not in line and len(re.findall(r",\S", line)) > 1:
                raise InputError(f"{where}: this looks like CSV; separate the fields by tabs")
            triples.append(_checked(fields, where))
        yield triples


def load_triples(given: Triples, encoding: str = "utf-8", errors: str = "strict") -> list[Triple]:
    """The triples of files, or of tuples."""
    triples: list[Triple] = []
    for number, each in enumerate(_listed(given), 1):
        if isinstance(each, str | os.PathLike):
            triples += filter(None, read_examples(each, read_triple_lines, "triples", encoding, errors))
        elif triple := _from_tuple(each, number):
            triples.append(triple)
    return triples


def load_triple_lines(given: Triples) -> list[Triple | None]:
    """A triple for each tuple and each line of a file, with None where that holds no triple."""
    triples: list[Triple | None] = []
    for number, each in enumerate(_listed(given), 1):
        if not isinstance(each, str | os.PathLike):
            triples.append(_from_tuple(each, number))
        elif isinstance(each, str) and not each.strip():
            triples.append(None)
        else:
            triples += read_examples(each, read_triple_lines, "triples", "utf-8", "strict", keep=lambda _: True)
    return triples


def _listed(given: Triples) -> Iterable[Any]:
    if isinstance(given, tuple) and len(given) in (3, 4) and isinstance(given[0], str) and not matching(given[0]):
        raise InputError(f"{excerpt(given[0])} is not a file; to pass one triple, put it in a list")
    return [given] if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable) else given


def _from_tuple(given: object, number: int) -> Triple | None:
    """The triple of a caller's tuple, or None for the fields of a blank line."""
    fields = list(given) if isinstance(given, Iterable) and not isinstance(given, Mapping) else [None]
    if not all(isinstance(field, str | Integral) for field in fields[:3]):
        raise InputError(f"triple {number} must be a tuple of a head, a relation and a tail, each a string")
    texts = list(map(str, fields))
    return _checked(texts, f"triple {number}") if "".join(texts).strip() else None


def _fields(line: str) -> list[str]:
    fields = [field.strip() for field in line.rstrip().split("\t")] if "\t" in line.rstrip() else split_tokens(line)
    return [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(field)) else field for field in fields]


def _checked(fields: list[str], where: str) -> Triple:
    if not (3 <= len(fields) <= 4 and all(fields[:3])):
        expected = "a head, a relation, a tail and an optional label, separated by tabs"
        raise InputError(f"{where}: expected {expected}, but found {excerpt(' | '.join(fields))}")
    if any(len(name) > MAX_NAME_WORDS and len(words_of(name)) > MAX_NAME_WORDS for name in fields[:3:2]):
        raise InputError(f"{where}: a name is past the limit of {MAX_NAME_WORDS} words")
    return Triple(fields[0], fields[1], fields[2], fields[3] if fields[3:] else None, where)
