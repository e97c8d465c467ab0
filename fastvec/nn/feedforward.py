"""A feed-forward classifier over embedded features. The arithmetic is described with the kernel, in csrc."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FeedForwardKernel, FeedForwardLearner, Scorer
from fastvec._runtime.arrays import aligned_zeros, padded_zeros
from fastvec._runtime.hardware import instruction_set
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix, Network, Parameters
from fastvec.nn.trainer import DevScore, Learner, Objective, Shards, TrainConfig, Training, minimize, starting_sums

# Ids go by falling frequency, so the first ones cover most text.
PRECOMPUTED_IDS = 4096
EMBEDDING_DEVIATION = 0.1


@dataclass(frozen=True)
class Architecture:
    """The sizes of a `FeedForward`."""

    dims: Mapping[str, int]  # of each table's embeddings
    hidden: tuple[int, ...]
    activation: str = "relu"
    bound: float | None = None  # all weights start uniform within this; by default they are scaled to their layers


class Examples(NamedTuple):
    """A row for each training example."""

    ids: NDArray[np.uint32]
    marks: NDArray[np.uint8]  # for each class: 0 if it is illegal, 1 if it is legal, or RIGHT


@dataclass(eq=False, repr=False)
class FeedForward(Network):
    """The matrices are weights0, bias0, weights1 and so on, with no bias for the scores, and then a table.NAME for
    each table of embeddings that is trained."""

    slots: list[str]  # the table of each input
    activation: str
    fixed: Parameters | None  # the tables that are not trained

    def __post_init__(self) -> None:
        offsets, shapes = self.parameters.offsets, self.parameters.shapes
        tables: list[tuple[Matrix, int | None, int]] = []
        for name in (f"table.{slot}" for slot in self.slots):
            owner = self.fixed if self.fixed and name in self.fixed.shapes else self.parameters
            tables.append((owner.padded(name), offsets.get(name), owner.shapes[name][1]))
        layers: list[tuple[int, int | None, int]] = []
        width = sum(dim for *_, dim in tables)
        while (name := f"weights{len(layers)}") in shapes:
            if shapes[name][0] != width:
                raise ValueError(f"{name} does not fit the layer before it")
            width = shapes[name][1]
            layers.append((offsets[name], offsets.get(f"bias{len(layers)}"), width))
        layers_size = min(offset for name, offset in offsets.items() if name.startswith("table."))
        values = self.parameters.flat
        self.native = FeedForwardKernel(instruction_set(), values, layers, layers_size, tables, self.activation)
        self.classes = width

    @classmethod
    def untrained(
        cls,
        architecture: Architecture,
        slots: Sequence[str],
        rows: Mapping[str, int],
        classes: int,
        random: np.random.Generator,
        fixed: Parameters | None = None,
    ) -> Self:
        def draw(shape: tuple[int, int], deviation: float) -> Matrix:
            bound = architecture.bound or deviation * 3**0.5
            return random.uniform(-bound, bound, shape).astype(np.float32)

        dims = {table: architecture.dims.get(table, 0) for table in slots}
        matrices = {f"table.{name}": draw((rows[name], dim), EMBEDDING_DEVIATION) for name, dim in dims.items() if dim}
        inputs = sum(dims[table] or (fixed.shapes[f"table.{table}"][1] if fixed else 0) for table in slots)
        for layer, shape in enumerate(pairwise([inputs, *architecture.hidden, classes])):
            matrices[f"weights{layer}"] = draw(shape, shape[0] ** -0.5)
            if layer < len(architecture.hidden):
                matrices[f"bias{layer}"] = draw((1, shape[1]), 0)
        return cls(_tables_last(matrices), list(slots), architecture.activation, fixed)

    def scorer(self, precomputed_ids: int = PRECOMPUTED_IDS) -> Scorer:
        """A scorer for the present weights only. With no precomputed ids it does the plain product."""
        counts = np.minimum(self.native.table_rows, precomputed_ids)
        start = padded_zeros(1, self.parameters.shapes["bias0"][1])[0]
        start += self.parameters.padded("bias0")[0]
        tables = np.split(padded_zeros(int(counts.sum()), len(start)), np.cumsum(counts[:-1]))
        for slot, terms in enumerate(tables if precomputed_ids else []):
            self.native.fill_terms(slot, terms)
            null = terms[0].copy()
            with np.errstate(all="ignore"):  # Divergence is reported at the end of the epoch.
                start += null
                terms[1:] -= null
            terms[0] = -null
        return Scorer(self.native, start, tables)

    def train(
        self, name: str, shards: Shards, size: int, config: TrainConfig, dev: DevScore | None, training: Training
    ) -> list[float]:
        """Each shard is `Examples`, of which an epoch has `size`. Returns each epoch's mean loss."""
        live = self.copy()
        sums = starting_sums(live.parameters, config)
        batch = min(config.batch, size)

        def new_learner() -> Learner:
            pools = config.dropout_pools(training.random)
            learner = FeedForwardLearner(
                live.native, aligned_zeros, batch, sums, config.rate, config.clip, config.l2, *pools
            )
            return lambda examples, order, seed: (learner.train(examples.ids, examples.marks, order, seed), len(order))

        products = live.parameters["weights0"].size
        loss = math.log(self.classes)
        objective = Objective(name, live.parameters, new_learner, size, "examples", products, loss, shards=shards)
        return minimize(objective, self.parameters, config, dev, training)

    def to_state(self, name: str) -> State:
        return State({f"{name}.{part}": matrix for part, matrix in self.parameters.matrices().items()})

    @classmethod
    def from_state(
        cls, file: ModelFile, name: str, slots: list[str], activation: str, fixed: Parameters | None
    ) -> Self:
        own = (array for array in file.names() if array.startswith(f"{name}."))
        matrices = {array.removeprefix(f"{name}."): file.array(array, np.float32, None, None) for array in own}
        return cls(_tables_last(matrices), slots, activation, fixed)


def _tables_last(matrices: Mapping[str, Matrix]) -> Parameters:
    names = sorted(matrices, key=lambda name: (name.startswith("table."), name))
    return Parameters({name: matrices[name] for name in names})
