from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Walker:
    """An fv_graph. Threads may share it."""

    def __init__(
        self,
        starts: NDArray[np.int64],
        neighbours: NDArray[np.uint32],
        weights: NDArray[Any] | None,
        p: float,
        q: float,
    ) -> None: ...
    def walk(self, firsts: NDArray[np.int64], length: int, seed: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The nodes of a walk from each of the `firsts`, and where each walk ends."""
