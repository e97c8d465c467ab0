from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad

MAX_SLICES: int
MAX_CANDIDATES: int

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
        batches: Any,
        word_descent: SparseAdaGrad,
        relation_descent: SparseAdaGrad,
        step_facts: int,
        seed: int,
    ) -> float:
        """Steps whenever `step_facts` facts have been seen. The rest is left in the gradients. See fv_ntn_batch."""
