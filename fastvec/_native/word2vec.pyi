from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

REACH: int  # training reads up to this many windows past the ends of a span

@final
class AliasTable:
    """Draws index k with probability proportional to weights[k]."""

    def __init__(self, weights: NDArray[np.float64]) -> None: ...
    @property
    def entries(self) -> NDArray[np.uint32]:
        """(words, 2): each bucket's threshold out of 2**32, and its alias."""

@final
class HuffmanTree:
    """Word w passes nodes[starts[w]:starts[w + 1]], and bit k of codes[w] is its branch at the k-th of them."""

    def __init__(self, counts: NDArray[np.int64]) -> None: ...
    @staticmethod
    def of_links(links: NDArray[np.uint32]) -> HuffmanTree:
        """Any binary tree in which each node follows its parent."""

    @property
    def links(self) -> NDArray[np.uint32]:
        """2 * parent + branch, for each word and then for each inner node. The root's is 0."""

    @property
    def starts(self) -> NDArray[np.uint64]: ...
    @property
    def nodes(self) -> NDArray[np.uint32]: ...
    @property
    def codes(self) -> NDArray[np.uint64]: ...

def start_rows(matrix: NDArray[np.float32], dim: int, bound: float, seed: int, rows: slice) -> None:
    """Sets `dim` columns of these rows uniformly within `bound`. A row follows from the seed and its number."""

@final
class Replica:
    """One thread's view of a matrix. `copies` is zeroed space for twice the number of rows that it trains locally.

    `rates` has the three numbers of an fv_row_rate for each row. Without it, all rows have the span's rate.
    """

    def __init__(
        self,
        shared: NDArray[np.float32],
        copies: NDArray[np.float32],
        interval: int,
        damping: float,
        rates: NDArray[np.float32] | None = None,
    ) -> None: ...

@final
class Word2VecKernel:
    """One thread's training state. Matrices have padded rows, and are changed in place."""

    def __init__(
        self,
        isa: str,
        *,
        cbow: bool,
        dim: int,
        window: int,
        keep: NDArray[np.uint32],
        inputs: Replica,
        negative: int = 0,
        noise: AliasTable | None = None,
        outputs: Replica | None = None,
        tree: HuffmanTree | None = None,
        nodes: Replica | None = None,
        fixed_window: bool = False,
        frozen: NDArray[np.uint8] | None = None,
        shared_contexts: int = 0,
        negative_uses: int = 1,
        contrastive: bool = False,
    ) -> None: ...
    def train(
        self,
        ids: NDArray[np.uint32],
        start: int,
        stop: int,
        seed: int,
        first_rate: float,
        last_rate: float,
        epochs: float = 0.0,
    ) -> tuple[float, int]:
        """Trains the centres ids[start:stop]. Returns the summed loss and the number of predictions."""

    def flush(self) -> None:
        """Hands the changes to locally trained rows to the shared matrices."""

def step(
    isa: str,
    cbow: bool,
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
    dim: int,
    contexts: Sequence[int],
    targets: Sequence[int],
    labels: int,
    rate: float,
    context_scales: ArrayLike = 1,
    target_scales: ArrayLike = 1,
) -> float:
    """One position's update with given rows, in place. Bit k of `labels` is the label of targets[k]."""
