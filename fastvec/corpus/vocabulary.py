"""Words with their counts, and the `word count` files of the original tools."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.rare_counts import RareCounts
from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.read import FilePath, display_name, read_word_lines

WORD_BYTES = 200  # A word takes this much memory in lists, tables and the index of its vectors.
SMALLER_MODEL = "raise min_count (--min-count), or lower max_vocab (--max-vocab) or dim (--dim)"
_ENTRY = re.compile(r"[ \t]*([^ \t]+)[ \t]+([0-9]{1,18})[ \t]*")


@dataclass(frozen=True)
class Vocabulary:
    """Words and their counts. A word's id is its position."""

    words: list[Any]  # These are all strings, or all integer ids.
    counts: NDArray[np.int64]
    rare: RareCounts = field(default_factory=RareCounts)  # of the words that it left out, if a model keeps those

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def of(cls, entries: Iterable[tuple[Any, int]]) -> Self:
        listed = list(entries)
        return cls([word for word, _ in listed], np.array([count for _, count in listed], np.int64))

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Reads lines of a word and its count, and keeps their order."""
        return cls.parse(display_name(path), read_word_lines(path))

    @classmethod
    def parse(cls, path: FilePath, lines: Iterable[tuple[int, str]]) -> Self:
        counts: dict[str, int] = {}
        for number, line in lines:
            entry = _ENTRY.fullmatch(line)
            if entry is None:
                raise line_error(path, number, f"expected a word and its count, found {excerpt(line)}")
            if entry[1] in counts:
                raise line_error(path, number, f"{excerpt(entry[1])} is listed twice")
            counts[entry[1]] = int(entry[2])
        if not counts:
            raise InputError(f"{path} is empty; expected lines of a word and its count")
        return cls.of(counts.items())

    def entries(self) -> Iterator[tuple[Any, int]]:
        return zip(self.words, self.counts.tolist(), strict=True)

    def ranked(self) -> "Vocabulary":
        """The same words by falling count. Ties keep their order."""
        order = np.argsort(-self.counts, kind="stable")
        return Vocabulary([self.words[row] for row in order.tolist()], self.counts[order])

    def first(self, most: int | None) -> "Vocabulary":
        return Vocabulary(self.words[:most], self.counts[:most])

    def keep_chances(self, sample: float) -> NDArray[np.float64]:
        """Subsampling as in word2vec.c: with r = sample * total / count, a word is kept with chance sqrt(r) + r."""
        if not sample:
            return np.ones(len(self))
        ratio = sample * self.counts.sum(dtype=np.float64) / np.maximum(self.counts, 1)
        return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1))

    def to_bytes(self) -> bytes:
        return "".join(f"{word} {count}\n" for word, count in self.entries()).encode("utf-8", "surrogateescape")


def require_frequent(name: str, highest: int | None, min_count: int) -> None:
    """Raises unless the `highest` count reaches `min_count`. It is None where there are no words."""
    if highest is None:
        raise InputError(f"{name} is empty: it holds no words")
    if highest < min_count:
        raise InputError(
            f"no word in {name} reaches min-count {min_count}: the highest count is {highest}; lower min-count"
        )
