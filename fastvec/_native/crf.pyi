from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._native.adagrad import SparseAdaGrad

CHAIN_REACH: int
NO_FEATURE: int

@final
class CRFTokens:
    """Sentences end to end, checked once for models of this one's shape. See fv_crf_input."""

    def __init__(
        self,
        chain: CRFKernel,
        starts: ArrayLike,
        features: NDArray[np.uint32],
        words: NDArray[np.uint32],
        labels: NDArray[np.uint32] | None = None,
    ) -> None: ...

@final
class CRFKernel:
    """A view of `Parameters` that are named as in fv_crf."""

    def __init__(
        self, isa: str, parameters: Any, templates: int, allowed: NDArray[np.float32], vectors: NDArray[np.float32]
    ) -> None: ...
    def decode(self, tokens: CRFTokens) -> NDArray[np.uint32]: ...
    def learn(
        self,
        tokens: CRFTokens,
        order: NDArray[np.uint32],
        descent: SparseAdaGrad,
        batch: int,
        margin: float,
        negligible: float,
        seed: int,
    ) -> float:
        """Returns the summed loss of the sentences in `order`. An unfinished batch is left in the gradient."""
