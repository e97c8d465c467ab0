"""Discrete attributes of the words that have pretrained vectors: their clusters, and how frequent they are.

The CRF is linear in the vectors. A class can be paired with a word's shape, so that a capital counts for more in a rare
word or a name than in a month.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix
from fastvec.tasks.token_table import Ids
from fastvec.vectors.kmeans import word_classes

CLUSTERS = {"coarse_cluster": 128, "fine_cluster": 512}
FREQUENCY = "frequency"
CLASSES = (*CLUSTERS, FREQUENCY)
FIRST_BAND = 64  # words; each later band of frequency is twice as wide as the one before


@dataclass
class WordClasses:
    """Each attribute has an id for each row of the vectors. The rows that are no word keep their own ids."""

    columns: dict[str, Ids]

    @classmethod
    def learn(cls, table: Matrix) -> Self:
        """The table's words are in order of falling frequency. A table with no columns gives no classes."""
        if not table.size:
            return cls({})
        vectors = table[FIRST_ID:]
        found = {name: word_classes(vectors, count) for name, count in CLUSTERS.items()}
        found[FREQUENCY] = np.log2(1 + np.arange(len(vectors)) / FIRST_BAND).astype(np.int64)
        return cls({name: np.append(range(FIRST_ID), FIRST_ID + own).astype(np.uint32) for name, own in found.items()})

    def sizes(self) -> dict[str, int]:
        return {name: int(column.max()) + 1 for name, column in self.columns.items()}

    def of(self, rows: NDArray[np.uint32]) -> dict[str, Ids]:
        return {name: column[rows] for name, column in self.columns.items()}

    def to_state(self) -> State:
        return State({f"classes.{name}": column for name, column in self.columns.items()})

    @classmethod
    def from_state(cls, file: ModelFile, rows: int) -> Self:
        stored = [name for name in CLASSES if file.has(f"classes.{name}")]
        return cls({name: file.array(f"classes.{name}", np.uint32, rows) for name in stored})
