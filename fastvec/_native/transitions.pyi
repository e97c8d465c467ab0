"""`ids` has a row for each item, and sequence k is its rows from starts[k] up to starts[k + 1]."""

from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import Scorer

BUCKETS: int
MAX_BEAM: int
STEPS: dict[str, int]
STATE_COLUMNS: dict[str, int]

def window_features(ids: NDArray[np.uint32], starts: NDArray[np.int64], slots: NDArray[np.int32]) -> NDArray[np.uint32]:
    """A row of features for each item. A slot is (offset, column)."""

def label(
    scorer: Scorer, ids: NDArray[np.uint32], starts: NDArray[np.int64], slots: NDArray[np.int32], answer: int
) -> NDArray[np.float32]:
    """Returns each item's scores, and writes its best class into the column `answer`, counted from FIRST_ID."""

@final
class Transitions:
    """Arc-standard or arc-hybrid. A position is (step, from) and a slot (position, column), as in state_features.h.

    `exclusions` has the two masks of fv_exclusion for each label.
    Arcs are a row of heads and a row of labels. Words count from 0 in each sentence, and ROOT is its length.
    """

    def __init__(
        self,
        hybrid: bool,
        exclusions: NDArray[np.uint32],
        positions: Sequence[tuple[int, int]],
        slots: Sequence[tuple[int, int]],
    ) -> None: ...
    def parse(
        self, scorer: Scorer, ids: NDArray[np.uint32], starts: NDArray[np.int64], beam: int
    ) -> NDArray[np.uint32]: ...
    def examples(
        self,
        ids: NDArray[np.uint32],
        starts: NDArray[np.int64],
        arcs: NDArray[np.uint32],
        scorer: Scorer | None = None,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """The features and marks of two states a word: on the gold path, or on one drawn from the scorer."""
