from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_CHART_WORDS: int
NO_CHILD: int
PHRASE: np.dtype[np.void]

@final
class Candidates:
    """See fv_candidates."""

    def __init__(self, phrases: ArrayLike, roots: ArrayLike, scores: ArrayLike) -> None: ...
    @property
    def phrases(self) -> NDArray[np.void]: ...
    @property
    def roots(self) -> NDArray[np.uint32]: ...
    @property
    def scores(self) -> NDArray[np.float32]: ...
    @property
    def words(self) -> int: ...
    @property
    def categories(self) -> int:
        """One more than the highest category."""

    def match(
        self,
        label_starts: NDArray[np.int64],
        labels: NDArray[np.uint32],
        places: NDArray[np.uint32],
        gold: NDArray[np.uint32],
    ) -> NDArray[np.uint32]:
        """See fv_match_brackets."""

@final
class ChartParser:
    """See fv_grammar. A rule is its parent, left and right state, with -1 for no right one. OverflowError means that
    the table of rules would be too large."""

    def __init__(
        self,
        tags: NDArray[np.uint32],
        wholes: int,
        rules: NDArray[np.integer[Any]],
        scores: NDArray[np.floating[Any]],
        categories: NDArray[np.uint32],
        roots: NDArray[np.float32],
        before: NDArray[np.float32],
        after: NDArray[np.float32],
    ) -> None: ...
    def parse(
        self, tag_scores: NDArray[np.float32], classes: NDArray[np.uint32], wanted: int, beam: int, margin: float
    ) -> Candidates | None:
        """See fv_chart_input."""
