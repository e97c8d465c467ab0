from typing import final

import numpy as np
from numpy.typing import NDArray

def prepare(
    cells: NDArray[np.void], slots: NDArray[np.uint32], context_offset: int, x_max: float, alpha: float
) -> tuple[float, float]:
    """Rewrites cells for training: ids become parameter rows, and a count's eight bytes its log and its weight.

    Returns the summed cost of an all-zero model, and the summed weights.
    """

@final
class GloVeKernel:
    """A row of `rows` is a padded vector, then its AdaGrad sums; a row of `biases` is a bias, then its sum."""

    def __init__(
        self, isa: str, rows: NDArray[np.float32], biases: NDArray[np.float32], dim: int, rate: float, clip: float
    ) -> None: ...
    def train(self, *pages: NDArray[np.void]) -> float:
        """Trains on prepared cells, and returns their summed cost. Threads may call this at once.

        It lets go of the GIL once for all the pages, since many threads would queue for it.
        """
