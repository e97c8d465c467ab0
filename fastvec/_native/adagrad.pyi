from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Scratch:
    """One thread's working memory, which grows as it is needed."""

@final
class SparseAdaGrad(Scratch):
    """One thread's sparse gradient, which starts as zeros, and its dropout factors."""

    def __init__(
        self,
        isa: str,
        values: NDArray[np.float32],
        sums: NDArray[np.float32],
        gradient: NDArray[np.float32],
        rate: float,
        clip: float,
        l2: float,
        dropout: NDArray[np.float32],
        input_dropout: NDArray[np.float32],
    ) -> None: ...
    @property
    def gradient(self) -> NDArray[np.float32]: ...
    def step(self) -> None:
        """Moves the values by AdaGrad, and leaves the gradient zero."""
