"""Networks over trees. csrc/trees/model.h describes the arithmetic."""

import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native import trees
from fastvec._native.trees import CLASSES, Forest
from fastvec._runtime.arrays import aligned_zeros, piece_slices, starts_of
from fastvec._runtime.hardware import instruction_set
from fastvec._runtime.threads import on_threads
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix, Parameters

WORDS = "table.words"
_PREDICTED_TOGETHER = 64  # trees
_PIECE_NODES = 1 << 14  # for one thread at a time


class Trees(NamedTuple):
    forest: Forest
    words: NDArray[np.uint32]  # one for each node


@dataclass(frozen=True)
class TreeArchitecture:
    composer: str
    dim: int
    word_dim: int
    hidden: int = 0  # with these units the head scores pairs of trees, and without them every node

    def layer_shapes(self) -> dict[str, tuple[int, int]]:
        """A layer has a row for each input and gate, or place in a window, which pads every one of those."""
        dim, word_dim = self.dim, self.word_dim
        shapes = {
            "rnn": {"compose": (dim, 2 * dim + 1)},
            "rntn": {"compose": (dim, (dim + 2) * 2 * dim + 1)},
            "mvrnn": {"compose": (dim, 2 * dim + 1), "mixers": (2 * dim, dim)},
            "conv": {"from_word": (3 * word_dim, dim), "from_word.bias": (3, dim)},
            "binary-lstm": {"from_word": (2 * word_dim, dim), "from_word.bias": (2, dim)}
            | {"from_children": (10 * dim, dim), "from_children.bias": (5, dim)},
            "child-sum-lstm": {"from_word": (3 * word_dim, dim), "from_word.bias": (3, dim)}
            | {"from_children": (2 * dim, dim), "from_child": (dim, dim)},
            "mean": {},
        }[self.composer]
        if self.hidden:
            shapes |= {"compare": (2 * dim, self.hidden), "compare.bias": (1, self.hidden)}
        return shapes | {"classify": (self.hidden or dim, CLASSES), "classify.bias": (1, CLASSES)}

    def table_shapes(self, words: int) -> dict[str, tuple[int, int]]:
        matrices = {"table.matrices": (words * self.dim, self.dim)} if self.composer == "mvrnn" else {}
        return {WORDS: (words, self.word_dim), **matrices}


class TreeNetwork:
    """The words' table is among the matrices if it is trained, and in `fixed` if it is not."""

    def __init__(
        self, design: TreeArchitecture, matrices: Mapping[str, Matrix], fixed: Parameters | None = None
    ) -> None:
        self.design, self.fixed = design, fixed
        shapes = design.layer_shapes() | ({} if fixed else design.table_shapes(len(matrices[WORDS])))
        if {name: matrix.shape for name, matrix in matrices.items()} != shapes:
            raise ValueError("the matrices do not fit the design")
        self.parameters = Parameters({name: matrices[name] for name in shapes})
        values, offsets = self.parameters.flat, self.parameters.offsets
        table, sizes = (fixed or self.parameters).padded(WORDS), (design.word_dim, design.dim, design.hidden)
        layers_size = offsets.get(WORDS, len(values))
        self.native = trees.TreeKernel(instruction_set(), design.composer, values, offsets, layers_size, table, *sizes)

    @classmethod
    def untrained(
        cls, design: TreeArchitecture, words: Matrix, random: np.random.Generator, *, frozen: bool = False
    ) -> Self:
        dim, matrices = design.dim, {}
        inputs = {"compose": 4 * dim, "mixers": 100 * dim, "from_word": design.word_dim, "compare": 2 * dim}
        for name, shape in design.layer_shapes().items():
            bound = 0 if name.endswith(".bias") else inputs.get(name, dim) ** -0.5
            matrices[name] = random.uniform(-bound, bound, shape).astype(np.float32)
        # A parent starts as the sum of its children, which lets errors reach the leaves of a deep tree.
        if "compose" in matrices:
            matrices["compose"][:, : -2 * dim - 1] /= dim**0.5
            matrices["compose"][:, -2 * dim - 1 : -1] += np.tile(np.eye(dim), 2)
            matrices["compose"][:, -1] = 0
        if "mixers" in matrices:
            matrices["mixers"] += np.tile(np.eye(dim) / 2, (2, 1))
        if frozen:
            return cls(design, matrices, Parameters({WORDS: words}))
        tables = {name: np.zeros(shape, np.float32) for name, shape in design.table_shapes(len(words)).items()}
        return cls(design, matrices | tables | {WORDS: words})

    @property
    def word_vectors(self) -> Matrix:
        return (self.fixed or self.parameters)[WORDS]

    def copy(self) -> "TreeNetwork":
        return TreeNetwork(*self.__reduce__()[1])

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return TreeNetwork, (self.design, self.parameters.matrices(), self.fixed)

    def predict(self, data: Trees, threads: int, order: NDArray[np.integer] | None = None) -> tuple[Matrix, Matrix]:
        """The probabilities of each node, or of each two trees, and each root's state. `order` picks the trees."""
        chosen = np.arange(len(data.forest)) if order is None else order
        groups = chosen.astype(np.uint32).reshape(-1, 2 if self.design.hidden else 1)
        sizes = np.diff(data.forest.starts)[groups].sum(axis=1)
        local = threading.local()

        def run(part: slice) -> tuple[Matrix, Matrix]:
            worker = vars(local).setdefault("worker", trees.TreePredictor(self.native, aligned_zeros))
            return worker.predict(*data, groups[part].ravel(), _PREDICTED_TOGETHER)  # type: ignore[no-any-return]

        nothing = np.empty((0, CLASSES), np.float32), np.empty((0, self.design.dim), np.float32)
        found = on_threads(run, piece_slices(starts_of(sizes), _PIECE_NODES), threads)
        probabilities, roots = map(np.concatenate, zip(nothing, *found, strict=True))
        return probabilities, roots

    def to_state(self) -> State:
        frozen = {"pretrained": self.fixed[WORDS]} if self.fixed else {}
        return State(self.parameters.matrices() | frozen, asdict(self.design))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        matrices = {name: file.array(name, np.float32, None, None) for name in file.names()}
        fixed = Parameters({WORDS: matrices.pop("pretrained")}) if "pretrained" in matrices else None
        return cls(TreeArchitecture(**file.details), matrices, fixed)
