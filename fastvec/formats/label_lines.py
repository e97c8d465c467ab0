"""Batches of texts as lines of UTF-8 with their labels, and fastText's `__label__` lines."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.classifier import split_labels
from fastvec._native.text import LINE_END, TokenTable
from fastvec._runtime.arrays import starts_of
from fastvec.errors import InputError
from fastvec.io.read import MAX_LINE_CHARACTERS, whole_lines
from fastvec.tables.frames import is_missing
from fastvec.tables.records import shown

LABEL_PREFIX = "__label__"


class Labelled(NamedTuple):
    """Lines of UTF-8, each with its line feed. Line k has the labels `names[ids[starts[k]:starts[k + 1]]]`."""

    text: bytes
    names: list[Any]
    ids: NDArray[np.int64]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str], labels: Sequence[Sequence[Any]]) -> Self:
        numbers: dict[Any, int] = {}
        ids = [numbers.setdefault(label, len(numbers)) for label in chain.from_iterable(labels)]
        return cls(as_lines(texts), list(numbers), np.array(ids, np.int64), starts_of(list(map(len, labels))))

    def owners(self) -> NDArray[np.int64]:
        """The line of each label."""
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))


def as_lines(texts: Sequence[str]) -> bytes:
    """A line end inside a text is a space."""
    joined = "\n".join([*texts, ""])
    if joined.count("\n") > len(texts):
        joined = "\n".join([*(text.replace("\n", " ") for text in texts), ""])
    if max(map(len, texts), default=0) > MAX_LINE_CHARACTERS:
        raise InputError(f"a text is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    try:
        return joined.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"a text holds {error.object[error.start]!r}, which is half of a character") from None


def text_of(value: Any) -> str:
    """A list holds tokens, and a missing text is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(token, str) for token in value):
        return " ".join(value)
    if is_missing(value):
        return ""
    raise InputError(f"a text must be a string or a list of tokens, not {shown(value)}")


def line_chunks(name: str, texts: Iterable[str]) -> Iterator[tuple[int, bytes]]:
    """Blocks of whole lines in UTF-8, each with the number of its first. The last line may lack its line feed."""
    return ((number, text.encode("utf-8", "surrogateescape")) for number, text in whole_lines(name, texts) if text)


def of_label_lines(chunk: bytes, prefix: str) -> Labelled:
    text, labels = split_labels(chunk.removesuffix(b"\n") + b"\n", prefix.encode("utf-8", "surrogateescape"))
    table = TokenTable()
    try:
        ids = table.split(labels, b" ", b"\n")
    except OverflowError:
        raise InputError("a label is longer than the limit of 1 MiB") from None
    ends = np.flatnonzero(ids == LINE_END)
    names = [name.decode("utf-8", "surrogateescape") for name in table.tokens(np.arange(len(table)))]
    return Labelled(text, names, ids[ids != LINE_END].astype(np.int64), np.append(0, ends - np.arange(len(ends))))


class Unlabelled:
    """Counts the texts that are left out for lack of a label."""

    def __init__(self, name: str, unit: str) -> None:
        self._name, self._unit = name, unit
        self._count = self._first = 0

    def add(self, number: int) -> None:
        self._first = self._first or number
        self._count += 1

    def without(self, batch: Labelled, numbers: Sequence[int]) -> Labelled:
        has_label = np.diff(batch.starts) > 0
        if has_label.all():
            return batch
        lines = batch.text.split(b"\n")
        lacking = [place for place in np.flatnonzero(~has_label).tolist() if lines[place].strip()]
        for place in lacking:
            self.add(numbers[place])
        text = b"".join(lines[place] + b"\n" for place in np.flatnonzero(has_label).tolist())
        return batch._replace(text=text, starts=np.append(0, batch.starts[1:][has_label]))

    def report(self) -> None:
        if self._count:
            others = f", like {self._count - 1:,} more" if self._count > 1 else ""
            where = f"{self._name}, {self._unit} {self._first}"
            warnings.warn(f"{where}: left out, since it has no label{others}", stacklevel=2)
