from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import disjoint_base

CLASSES: int
NO_NODE: int

@disjoint_base
class Forest:
    """Tree k has the nodes from starts[k] up to starts[k + 1]. A node's parent is its place in the forest, or NO_NODE.
    In a binary forest, the child that comes first is the left one."""

    def __init__(self, starts: ArrayLike, parents: ArrayLike, binary: bool) -> None: ...
    def __len__(self) -> int: ...
    @property
    def starts(self) -> NDArray[np.int64]: ...
    @property
    def parents(self) -> NDArray[np.uint32]: ...

@disjoint_base
class TreeKernel:
    """A view of flat parameters, with the `offsets` of their matrices. With `hidden` units the head scores pairs."""

    def __init__(
        self,
        isa: str,
        composer: str,
        values: NDArray[np.float32],
        offsets: Mapping[str, int],
        layers_size: int,
        embeddings: NDArray[np.float32],
        word_dim: int,
        dim: int,
        hidden: int,
    ) -> None: ...

@disjoint_base
class TreePredictor:
    """One thread's memory, which `zeros(size)` gives it."""

    def __init__(self, model: TreeKernel, zeros: Callable[[int], NDArray[np.float32]]) -> None: ...
    def predict(
        self, forest: Forest, words: NDArray[np.uint32], order: NDArray[np.uint32], batch: int
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For the trees that `order` lists: the probabilities of each node or pair, and the state of each root."""

@disjoint_base
class TreeLearner(TreePredictor):
    """`layers` and `tables` are each AdaGrad's rate, clip and L2. The factors are as for dense.Learner."""

    def __init__(
        self,
        model: TreeKernel,
        zeros: Callable[[int], NDArray[np.float32]],
        sums: NDArray[np.float32],
        layers: tuple[float, float, float],
        tables: tuple[float, float, float],
        factors: NDArray[np.float32],
        input_factors: NDArray[np.float32],
    ) -> None: ...
    @property
    def gradient(self) -> NDArray[np.float32]: ...
    def train(
        self,
        forest: Forest,
        words: NDArray[np.uint32],
        targets: NDArray[np.float32],
        weights: NDArray[np.float32],
        order: NDArray[np.uint32],
        batch: int,
        seed: int,
        update: bool = True,
    ) -> float:
        """Trains on the trees that `order` lists, and returns their summed loss. Without `update` the parameters stay,
        and `gradient` gets the batch's gradient for each tree or pair."""
