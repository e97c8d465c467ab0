"""Words with their counts, and the `word count` files of the original tools."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.errors import InputError, excerpt, line_error
from fastvec._runtime.reading import FilePath, read_lines

_ENTRY = re.compile(r"[ \t]*([^ \t]+)[ \t]+([0-9]{1,18})[ \t]*")


@dataclass(frozen=True)
class Vocabulary:
    """A word's id is its position."""

    words: list[str]
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def of(cls, entries: Iterable[tuple[str, int]]) -> Self:
        listed = list(entries)
        return cls([word for word, _ in listed], np.array([count for _, count in listed], np.int64))

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Keeps the order of the file."""
        counts: dict[str, int] = {}
        for number, line in read_lines(path, "surrogateescape"):
            entry = _ENTRY.fullmatch(line)
            if entry is None:
                raise line_error(path, number, f"expected a word and its count, found {excerpt(line)}")
            if entry[1] in counts:
                raise line_error(path, number, f"{excerpt(entry[1])} is listed twice")
            counts[entry[1]] = int(entry[2])
        if not counts:
            raise InputError(f"{path} is empty; expected lines of a word and its count")
        return cls.of(counts.items())

    def entries(self) -> Iterator[tuple[str, int]]:
        return zip(self.words, self.counts.tolist(), strict=True)

    def keep_chances(self, sample: float) -> NDArray[np.float64]:
        """Subsampling as in word2vec.c: with r = sample * total / count, a word is kept with chance sqrt(r) + r."""
        if not sample:
            return np.ones(len(self))
        ratio = sample * self.counts.sum(dtype=np.float64) / np.maximum(self.counts, 1)
        return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1))

    def to_bytes(self) -> bytes:
        return "".join(f"{word} {count}\n" for word, count in self.entries()).encode("utf-8", "surrogateescape")


def require_frequent(name: str, counts: NDArray[np.int64], min_count: int) -> None:
    if not len(counts):
        raise InputError(f"{name} is empty: it holds no words")
    if counts.max() < min_count:
        raise InputError(
            f"no word in {name} reaches min-count {min_count}: the highest count is {counts.max()}; lower min-count"
        )
