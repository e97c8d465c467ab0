"""The linear-chain CRF and its training. csrc/structure/chain.h describes the arithmetic."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native import crf as chain
from fastvec._native.adagrad import SparseAdaGrad
from fastvec._runtime.arrays import padded_width, padded_zeros, piece_slices
from fastvec._runtime.hardware import instruction_set
from fastvec._runtime.threads import on_threads
from fastvec.nn.descent import Objective, Order, train_sparsely
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training

VECTORS = "vectors"
NEGLIGIBLE_ERROR = 1e-3
_PIECE_TOKENS = 1 << 13  # for one thread at a time
_TOKEN_PRODUCTS = 1 << 14


class Featured(NamedTuple):
    """Sentences end to end. Each token has a row of features, and the row of its vector."""

    starts: NDArray[np.int64]
    features: NDArray[np.uint32]
    words: NDArray[np.uint32]


class CRF:
    """`allowed[a, b]` says whether label b may follow a. The `fixed` vectors may have no columns."""

    def __init__(
        self, matrices: Mapping[str, Matrix], templates: int, allowed: NDArray[np.bool_], fixed: Parameters
    ) -> None:
        self.parameters, self.templates, self.allowed, self.fixed = Parameters(matrices), templates, allowed, fixed
        if allowed.shape != matrices["transitions"].shape:
            raise ValueError("the labels do not fit the transitions")
        flags = padded_zeros(*allowed.shape)
        flags[:, : len(allowed)] = allowed
        self.native = chain.CRFKernel(instruction_set(), self.parameters, templates, flags, fixed.padded(VECTORS))

    @classmethod
    def untrained(cls, features: int, templates: int, allowed: NDArray[np.bool_], vectors: Matrix) -> Self:
        window = (2 * chain.CHAIN_REACH + 1) * padded_width(vectors.shape[1])
        heights = {"features": features, "transitions": len(allowed)} | ({"window": window} if window else {})
        matrices = {name: np.zeros((rows, len(allowed)), np.float32) for name, rows in heights.items()}
        return cls(matrices, templates, allowed, Parameters({VECTORS: vectors}))

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return CRF, (self.parameters.matrices(), self.templates, self.allowed, self.fixed)

    def decode(self, data: Featured, threads: int) -> NDArray[np.uint32]:
        def run(part: slice) -> NDArray[np.uint32]:
            starts = data.starts[part.start : part.stop + 1]
            own = slice(starts[0], starts[-1])
            return self.native.decode(
                chain.CRFTokens(self.native, starts - starts[0], data.features[own], data.words[own])
            )

        return np.concatenate(
            [np.zeros(0, np.uint32), *on_threads(run, piece_slices(data.starts, _PIECE_TOKENS), threads)]
        )

    def train(
        self,
        data: Featured,
        labels: NDArray[np.uint32],
        margin: float,
        schedule: TrainConfig,
        dev: DevScore | None,
        training: Training,
    ) -> list[float]:
        """Returns each epoch's mean loss for a token."""
        live, lengths = CRF(*self.__reduce__()[1]), np.diff(data.starts)
        tokens = chain.CRFTokens(live.native, *data, labels)

        def learn(descent: SparseAdaGrad, order: Order, seed: int) -> tuple[float, int]:
            loss = live.native.learn(tokens, order, descent, schedule.batch, margin, NEGLIGIBLE_ERROR, seed)
            return loss, int(lengths[order].sum())

        products, untrained_loss = _TOKEN_PRODUCTS * round(lengths.mean()), float(np.log(len(self.allowed))) + margin
        lessons = Objective(learn, len(lengths), "sentences", products, untrained_loss)
        return train_sparsely("CRF", live.parameters, self.parameters, lessons, schedule, dev, training)
