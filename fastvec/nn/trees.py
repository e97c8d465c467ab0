"""Networks over trees, and their training. The arithmetic is described with the kernel, in csrc."""

import math
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.trees import CLASSES, Forest, TreeKernel, TreeLearner, TreePredictor
from fastvec._runtime.arrays import aligned_zeros, piece_slices, starts_of
from fastvec._runtime.hardware import instruction_set
from fastvec._runtime.threads import on_threads
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.dropout import WordDropout
from fastvec.nn.parameters import Matrix, Network, Parameters
from fastvec.nn.trainer import DevScore, Learner, Loss, Objective, Order, TrainConfig, Training, minimize, starting_sums

WORDS = "table.words"
UNKNOWN_WORD = 0
_PREDICTED_TOGETHER = 64  # trees
_PIECE_NODES = 1 << 14  # for one thread at a time


class Trees(NamedTuple):
    """A tree network's input."""

    forest: Forest
    words: NDArray[np.uint32]  # one for each node


class Targets(NamedTuple):
    """The gold class and the weight in the loss of each node. A pair's are at its first root."""

    classes: NDArray[np.float32]  # a fraction is shared out between two classes
    weights: NDArray[np.float32]


@dataclass(frozen=True)
class TreeArchitecture:
    """The kind and sizes of a `TreeNetwork`."""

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


@dataclass(eq=False, repr=False)
class TreeNetwork(Network):
    """Composes a vector for each node from its children's, and classifies the nodes or pairs of roots."""

    design: TreeArchitecture
    fixed: Parameters | None = None  # the words' table, if it is not trained

    def __post_init__(self) -> None:
        design, values, offsets = self.design, self.parameters.flat, self.parameters.offsets
        table = (self.fixed or self.parameters).padded(WORDS)
        sizes = design.word_dim, design.dim, design.hidden
        layers_size = offsets.get(WORDS, len(values))
        self.native = TreeKernel(instruction_set(), design.composer, values, offsets, layers_size, table, *sizes)
        self._example_trees = 2 if design.hidden else 1

    @classmethod
    def untrained(
        cls, design: TreeArchitecture, words: Matrix, random: np.random.Generator, *, frozen: bool = False
    ) -> Self:
        dim = design.dim
        matrices = {}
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
            return cls(Parameters(matrices), design, Parameters({WORDS: words}))
        tables = {name: np.zeros(shape, np.float32) for name, shape in design.table_shapes(len(words)).items()}
        return cls(Parameters(matrices | tables | {WORDS: words}), design)

    @property
    def word_vectors(self) -> Matrix:
        return (self.fixed or self.parameters)[WORDS]

    def with_words(self, words: Matrix) -> Self:
        """The same layers over another table of words, for prediction. MV-RNN would need their matrices too."""
        layers = {name: self.parameters[name] for name in self.design.layer_shapes()}
        return type(self)(Parameters(layers), self.design, Parameters({WORDS: words}))

    def predict(self, data: Trees, threads: int, order: NDArray[np.integer] | None = None) -> tuple[Matrix, Matrix]:
        """The probabilities of each node, or of each two trees, and each root's state. `order` picks the trees."""
        chosen = np.arange(len(data.forest)) if order is None else order
        groups = chosen.astype(np.uint32).reshape(-1, self._example_trees)
        sizes = np.diff(data.forest.starts)[groups].sum(axis=1)
        local = threading.local()

        def run(part: slice) -> tuple[Matrix, Matrix]:
            if not hasattr(local, "predictor"):
                local.predictor = TreePredictor(self.native, aligned_zeros)
            predictor: TreePredictor = local.predictor
            return predictor.predict(*data, groups[part].ravel(), _PREDICTED_TOGETHER)

        nothing = np.empty((0, CLASSES), np.float32), np.empty((0, self.design.dim), np.float32)
        found = on_threads(run, piece_slices(starts_of(sizes), _PIECE_NODES), threads)
        probabilities, roots = map(np.concatenate, zip(nothing, *found, strict=True))
        return probabilities, roots

    def train(
        self, name: str, data: Trees, targets: Targets, config: TrainConfig, dev: DevScore | None, training: Training
    ) -> list[float]:
        """Returns each epoch's mean loss."""
        live = self.copy()
        sums = starting_sums(live.parameters, config)
        examples = np.arange(len(data.forest), dtype=np.uint32).reshape(-1, self._example_trees)
        size = len(examples)
        batch_trees = min(config.batch, size) * self._example_trees
        tree_weights = np.add.reduceat(targets.weights, data.forest.starts[:-1])
        dropout = WordDropout(np.bincount(data.words), config.word_dropout, UNKNOWN_WORD)

        def shards(epoch: int) -> Iterator[tuple[NDArray[np.uint32], int]]:
            yield dropout(data.words, training.random.random(len(data.words))), size

        def new_learner() -> Learner:
            for_layers = config.rate, config.clip, config.l2
            for_tables = config.rate * config.table_rate, config.clip, config.table_l2
            pools = config.dropout_pools(training.random)
            learner = TreeLearner(live.native, aligned_zeros, sums, for_layers, for_tables, *pools)

            def learn(words: NDArray[np.uint32], order: Order, seed: int) -> Loss:
                trees = examples[order].ravel()
                loss = learner.train(data.forest, words, *targets, trees, batch_trees, seed)
                return loss, round(tree_weights[trees].sum())

            return learn

        unit = "pairs" if self.design.hidden else "trees"
        products = sum(map(math.prod, self.design.layer_shapes().values())) * len(data.words) // size
        loss = math.log(CLASSES)
        objective = Objective(name, live.parameters, new_learner, size, unit, products, loss, shards=shards)
        return minimize(objective, self.parameters, config, dev, training)

    def to_state(self) -> State:
        frozen = {"pretrained": self.fixed[WORDS]} if self.fixed else {}
        return State(self.parameters.matrices() | frozen, asdict(self.design))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        matrices = {name: file.array(name, np.float32, None, None) for name in file.names()}
        fixed = Parameters({WORDS: matrices.pop("pretrained")}) if "pretrained" in matrices else None
        design = TreeArchitecture(**file.details)
        shapes = design.layer_shapes() | ({} if fixed else design.table_shapes(len(matrices[WORDS])))
        if {name: matrix.shape for name, matrix in matrices.items()} != shapes:
            raise ValueError("the matrices do not fit the architecture")
        return cls(Parameters({name: matrices[name] for name in shapes}), design, fixed)
