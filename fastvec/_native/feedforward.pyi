from collections.abc import Callable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

MAX_WIDTH: int
UNKNOWN_ID: int
FIRST_ID: int
RIGHT: int

@final
class FeedForwardKernel:
    """A view of flat parameters. A layer is (offset of its weights, of its bias, outputs), and a slot is (its padded
    table, that table's offset or None if it is not trained, dim). The layers end at `layers_size`."""

    def __init__(
        self,
        isa: str,
        values: NDArray[np.float32],
        layers: Sequence[tuple[int, int | None, int]],
        layers_size: int,
        slots: Sequence[tuple[NDArray[np.float32], int | None, int]],
        activation: str,
    ) -> None: ...
    @property
    def values(self) -> NDArray[np.float32]: ...
    @property
    def table_rows(self) -> NDArray[np.int64]: ...
    @property
    def classes(self) -> int: ...
    def fill_terms(self, slot: int, terms: NDArray[np.float32]) -> None:
        """Sets padded row k to what id k in this slot adds to the first layer."""

@final
class FeedForwardLearner:
    """One thread's trainer. `zeros(size)` gives it aligned memory. The factors are the pools of dropout masks for the
    hidden layers and for the embeddings, each at least MAX_WIDTH long."""

    def __init__(
        self,
        network: FeedForwardKernel,
        zeros: Callable[[int], NDArray[np.float32]],
        batch: int,
        sums: NDArray[np.float32],
        rate: float,
        clip: float,
        l2: float,
        factors: NDArray[np.float32],
        input_factors: NDArray[np.float32],
    ) -> None: ...
    @property
    def gradient(self) -> NDArray[np.float32]: ...
    def train(
        self,
        ids: NDArray[np.uint32],
        marks: NDArray[np.uint8],
        order: NDArray[np.uint32],
        seed: int,
        update: bool = True,
    ) -> float:
        """Trains on the rows that `order` lists, and returns their summed loss. A mark is 0 for an illegal class, 1 for
        a legal one, or RIGHT. Without `update` the parameters stay, and `gradient` gets the batch's mean gradient."""

@final
class Scorer:
    """`terms` holds each slot's precomputed rows, and `start` the first layer's bias, as feedforward.h describes."""

    def __init__(
        self, network: FeedForwardKernel, start: NDArray[np.float32], terms: Sequence[NDArray[np.float32]]
    ) -> None: ...
    @property
    def network(self) -> FeedForwardKernel: ...
    def score(self, ids: NDArray[np.uint32]) -> NDArray[np.float32]: ...
