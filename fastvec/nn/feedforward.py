"""A feed-forward classifier over embedded features. csrc/dense/network.h describes the arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fastvec._native import feedforward as dense
from fastvec._runtime.arrays import padded_zeros
from fastvec._runtime.hardware import instruction_set
from fastvec.io.modelfile import ModelFile
from fastvec.nn.parameters import Matrix, Parameters

# Ids go by falling frequency, so the first ones cover most text.
PRECOMPUTED_IDS = 4096
EMBEDDING_DEVIATION = 0.1


@dataclass(frozen=True)
class Architecture:
    dims: Mapping[str, int]  # of each table's embeddings
    hidden: tuple[int, ...]
    activation: str = "relu"
    bound: float | None = None  # all weights start uniform within this; by default they are scaled to their layers


class FeedForward:
    """`slots` names each slot's table. The matrices are weights0, bias0, weights1 and so on, with no bias for the
    scores, and a table.NAME for each table that is trained. `fixed` holds the other tables."""

    def __init__(
        self, matrices: Mapping[str, Matrix], slots: Sequence[str], activation: str, fixed: Parameters | None = None
    ) -> None:
        self.slots, self.activation, self.fixed = list(slots), activation, fixed
        tables = sorted(name for name in matrices if name.startswith("table."))
        self.parameters = Parameters({name: matrices[name] for name in [*sorted(matrices.keys() - tables), *tables]})
        offsets, shapes = self.parameters.offsets, self.parameters.shapes

        described: list[tuple[Matrix, int | None, int]] = []
        for table in self.slots:
            owner = fixed if fixed and f"table.{table}" in fixed.shapes else self.parameters
            name = f"table.{table}"
            described.append((owner.padded(name), offsets.get(name), owner.shapes[name][1]))
        layers: list[tuple[int, int | None, int]] = []
        inputs = sum(dim for *_, dim in described)
        while (name := f"weights{len(layers)}") in shapes:
            if shapes[name][0] != inputs:
                raise ValueError(f"{name} does not fit the layer before it")
            inputs = shapes[name][1]
            layers.append((offsets[name], offsets.get(f"bias{len(layers)}"), inputs))
        values = self.parameters.flat
        self.native = dense.FeedForwardKernel(
            instruction_set(), values, layers, offsets[tables[0]], described, activation
        )

    @classmethod
    def untrained(
        cls,
        design: Architecture,
        slots: Sequence[str],
        rows: Mapping[str, int],
        classes: int,
        random: np.random.Generator,
        fixed: Parameters | None = None,
    ) -> Self:
        def draw(shape: tuple[int, int], deviation: float) -> Matrix:
            bound = design.bound or deviation * 3**0.5
            return random.uniform(-bound, bound, shape).astype(np.float32)

        dims = {table: design.dims.get(table, 0) for table in slots}
        matrices = {f"table.{name}": draw((rows[name], dim), EMBEDDING_DEVIATION) for name, dim in dims.items() if dim}
        inputs = sum(dims[table] or (fixed.shapes[f"table.{table}"][1] if fixed else 0) for table in slots)
        for layer, shape in enumerate(pairwise([inputs, *design.hidden, classes])):
            matrices[f"weights{layer}"] = draw(shape, shape[0] ** -0.5)
            if layer < len(design.hidden):
                matrices[f"bias{layer}"] = draw((1, shape[1]), 0)
        return cls(matrices, slots, design.activation, fixed)

    def copy(self) -> "FeedForward":
        return FeedForward(*self.__reduce__()[1])

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return FeedForward, (self.parameters.matrices(), self.slots, self.activation, self.fixed)

    def scorer(self, precomputed_ids: int = PRECOMPUTED_IDS) -> dense.Scorer:
        """It must be made anew after any change of the weights. With no precomputed ids it does the plain product."""
        counts = np.minimum(self.native.table_rows, precomputed_ids)
        start = padded_zeros(1, self.parameters.shapes["bias0"][1])[0]
        start += self.parameters.padded("bias0")[0]
        tables = np.split(padded_zeros(int(counts.sum()), len(start)), np.cumsum(counts[:-1]))
        for slot, terms in enumerate(tables if precomputed_ids else []):
            self.native.fill_terms(slot, terms)
            null = terms[0].copy()
            with np.errstate(all="ignore"):  # training reports divergence at the end of the epoch
                start += null
                terms[1:] -= null
            terms[0] = -null
        return dense.Scorer(self.native, start, tables)

    def to_state(self, name: str) -> dict[str, Matrix]:
        return {f"{name}.{part}": matrix for part, matrix in self.parameters.matrices().items()}

    @classmethod
    def from_state(
        cls, file: ModelFile, name: str, slots: Sequence[str], activation: str, fixed: Parameters | None
    ) -> Self:
        parts = [part.removeprefix(f"{name}.") for part in file.names() if part.startswith(f"{name}.")]
        return cls(
            {part: file.array(f"{name}.{part}", np.float32, None, None) for part in parts}, slots, activation, fixed
        )
