"""The CRF's discrete features, each as a row of its weights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.crf import NO_FEATURE
from fastvec._native.feedforward import FIRST_ID
from fastvec.io.modelfile import ModelFile, State
from fastvec.tasks.ner.word_classes import CLASSES
from fastvec.tasks.token_table import TokenIds

POS = "pos"
_AROUND = range(-2, 3)
_AFFIXES = [f"{side}{length}" for side in ("prefix", "suffix") for length in range(1, 7)]
ATTRIBUTES = ("form", "word", "shape", *_AFFIXES)

# A template is a column at an offset, or a pair of those. The templates of one table share weights, as a bag does.
TABLES = [
    *([f"{column}:{offset}"] for column in ("word", "shape", POS) for offset in _AROUND),
    *([f"{column}:0"] for column in ("form", *_AFFIXES)),
    *([f"{column}:{first} {column}:{first + 1}"] for column in ("shape", POS) for first in (-1, 0)),
    *([f"word:{offset} shape:0"] for offset in (-1, 1)),
    ["shape:-1 shape:1"],
    *([f"word:{side * distance}" for distance in range(1, 5)] for side in (-1, 1)),
    *([template] for column in CLASSES for template in (f"{column}:0", f"{column}:0 shape:0")),
]


class Features:
    """Numbers the features. `pairs` has the known values of each table of pairs, and `sizes` each column's ids."""

    def __init__(
        self, tables: Sequence[Sequence[str]], sizes: Mapping[str, int], pairs: dict[int, NDArray[np.int64]]
    ) -> None:
        parts = (part.split(":") for table in tables for template in table for part in template.split())
        if any(column not in sizes or abs(int(offset)) > 64 for column, offset in parts):
            raise ValueError("a feature is impossible")
        self.tables = tables
        self.pairs = pairs
        self.templates = sum(map(len, tables))
        heights = (len(pairs[k]) if " " in each[0] else sizes[each[0].split(":")[0]] for k, each in enumerate(tables))
        *self._firsts, self.rows = accumulate(heights, initial=NO_FEATURE + 1)

    @classmethod
    def learn(cls, words: TokenIds, sizes: Mapping[str, int]) -> Self:
        tables = [table for table in TABLES if table[0].split(":")[0] in words.columns]
        paired = {number: table[0] for number, table in enumerate(tables) if " " in table[0]}
        return cls(tables, sizes, dict(zip(paired, map(np.unique, _values(words, paired.values())), strict=True)))

    def extract(self, words: TokenIds) -> NDArray[np.uint32]:
        """A row of features for each word."""
        features = np.empty((self.templates, len(words.ids)), np.uint32)
        numbers = [number for number, table in enumerate(self.tables) for _ in table]
        for column, number, own in zip(features, numbers, _values(words, chain(*self.tables)), strict=True):
            if (known := self.pairs.get(number)) is not None:
                places = np.searchsorted(known, own).clip(max=len(known) - 1)
                column[:] = np.where(known[places] == own, self._firsts[number] + places, NO_FEATURE)
            else:
                # A bag holds only words, but a place can also tell that the sentence has ended.
                lowest = FIRST_ID if len(self.tables[number]) > 1 else 0
                column[:] = np.where(own < lowest, NO_FEATURE, self._firsts[number] + own)
        return np.ascontiguousarray(features.T)

    def to_state(self) -> State:
        return State({str(number): known for number, known in self.pairs.items()}, {"tables": self.tables})

    @classmethod
    def from_state(cls, file: ModelFile, sizes: Mapping[str, int]) -> Self:
        pairs = {int(name): file.array(name, np.int64, None) for name in file.names()}
        return cls(file.details["tables"], sizes, pairs)


def _values(words: TokenIds, templates: Iterable[str]) -> Iterator[NDArray[np.int64]]:
    """Each template's value at each word. Beyond the sentence, every column has the id 0."""
    lengths = np.diff(words.starts)
    before = np.arange(len(words.ids)) - np.repeat(words.starts[:-1], lengths)
    after = np.repeat(lengths, lengths) - before - 1
    for template in templates:
        values = np.zeros(len(before), np.int64)
        for part in template.split():
            column, offset = part.split(":")
            inside = after >= int(offset) if int(offset) > 0 else before >= -int(offset)
            values = values << 32 | np.where(inside, np.roll(words[column], -int(offset)), 0)
        yield values
