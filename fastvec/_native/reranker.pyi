from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import Scratch, SparseAdaGrad
from fastvec._native.chart import Candidates

GAP_REACH: int
GAP_ROLES: int
LENGTH_ROWS: int

@final
class RerankerKernel:
    """A view of `Parameters` that are named as in fv_reranker. See fv_reranker_input for `ids` and `pretrained`."""

    def __init__(
        self, isa: str, parameters: Any, pairs: NDArray[np.uint32], attributes: int, grammar_weight: float
    ) -> None: ...
    def score(
        self, candidates: Candidates, ids: NDArray[np.uint32], pretrained: NDArray[np.float32], scratch: Scratch
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each candidate's score, and each phrase's vector."""

    def learn(
        self,
        candidates: Candidates,
        ids: NDArray[np.uint32],
        pretrained: NDArray[np.float32],
        costs: NDArray[np.float32],
        descent: SparseAdaGrad,
        seed: int,
    ) -> float:
        """Adds to the gradient, and returns the loss."""
