"""A network's parameters in one flat array, so that optimizers, averages and copies need not know the model."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import aligned_zeros, padded_width, starts_of

Matrix = NDArray[np.float32]


class Parameters:
    """Named matrices in the order given, with rows padded as the kernels need. A bias is a matrix of one row."""

    def __init__(self, matrices: Mapping[str, Matrix]) -> None:
        self.shapes = {name: matrix.shape for name, matrix in matrices.items()}
        bounds = starts_of([rows * padded_width(dim) for rows, dim in self.shapes.values()]).tolist()
        self.offsets: dict[str, int] = dict(zip(matrices, bounds, strict=False))
        self.flat = aligned_zeros(bounds[-1])
        for name, matrix in matrices.items():
            self[name][:] = matrix

    def __reduce__(self) -> tuple[Any, ...]:
        return Parameters, (self.matrices(),)  # An unpickled array would not start on a cache line.

    def __getitem__(self, name: str) -> Matrix:
        return self.padded(name)[:, : self.shapes[name][1]]

    def padded(self, name: str) -> Matrix:
        rows, dim = self.shapes[name]
        return self.flat[self.offsets[name] :][: rows * padded_width(dim)].reshape(rows, padded_width(dim))

    def matrices(self) -> dict[str, Matrix]:
        return {name: self[name] for name in self.shapes}


@dataclass(eq=False, repr=False)
class Network:
    """Trained parameters. A subclass adds fields, and builds its `native` kernel over them in `__post_init__`."""

    parameters: Parameters

    def copy(self) -> Self:
        """A network with its own parameters and kernel, which shares everything else."""
        return replace(self, parameters=Parameters(self.parameters.matrices()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))
