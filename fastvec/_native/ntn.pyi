from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad

MAX_SLICES: int
MAX_CORRUPTIONS: int

def tensor_features(dim: int) -> int:
    """The weights of one slice."""

@final
class NTNKernel:
    """A view of `Parameters` that are named as in fv_ntn. See fv_entities for `starts` and `words`."""

    def __init__(self, isa: str, parameters: Any) -> None: ...
    def score(
        self, starts: NDArray[np.int64], words: NDArray[np.uint32], triples: NDArray[np.uint32]
    ) -> NDArray[np.float32]: ...
    def learn(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.uint32],
        groups: NDArray[np.uint32],
        descent: SparseAdaGrad,
        batch: int,
        seed: int,
    ) -> float:
        """A group is a true triple and then its corruptions. An unfinished batch is left in the gradient."""
