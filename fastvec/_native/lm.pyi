from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.word2vec import AliasTable, HuffmanTree

BOUNDARY: int
MAX_CONTEXT: int

@final
class LMKernel:
    """A view of `Parameters` that are named as in fv_lm. The keywords choose the output layer. See
    fv_lm_text for `ids` and `bounds`."""

    def __init__(
        self,
        isa: str,
        parameters: Any,
        encoder: str,
        before: int,
        after: int,
        *,
        class_starts: NDArray[np.uint32] | None = None,
        tree: HuffmanTree | None = None,
        noise: AliasTable | None = None,
        negative: int = 0,
        idf: NDArray[np.float32] | None = None,
    ) -> None: ...
    def score(
        self, ids: NDArray[np.uint32], bounds: NDArray[np.uint32], with_codes: bool = False
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The log-probability of each id after the first, and the code that predicted it."""

    def learn(
        self,
        ids: NDArray[np.uint32],
        bounds: NDArray[np.uint32],
        descent: SparseAdaGrad,
        pace: float,
        word_rate: float,
        seed: int,
    ) -> float:
        """Trains at `pace` times AdaGrad's rate, and `word_rate` times that within classes. Returns the loss."""
