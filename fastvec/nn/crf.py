"""The linear-chain CRF and its training. The arithmetic is described with the kernel, in csrc."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.crf import CHAIN_REACH, CRFKernel, CRFTokens
from fastvec._runtime.arrays import padded_width, padded_zeros, piece_slices
from fastvec._runtime.hardware import instruction_set
from fastvec._runtime.threads import on_threads
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix, Network, Parameters
from fastvec.nn.trainer import DevScore, Loss, Objective, Order, TrainConfig, Training, minimize, sparse_learners

VECTORS = "vectors"
MARGIN = 3.5  # in the loss, for a missed entity
NEGLIGIBLE_ERROR = 1e-3
_PIECE_TOKENS = 1 << 13  # for one thread at a time
_TOKEN_PRODUCTS = 1 << 14


class CRFInput(NamedTuple):
    """Sentences end to end. Each token has a row of features, and the row of its vector."""

    starts: NDArray[np.int64]
    features: NDArray[np.uint32]
    words: NDArray[np.uint32]


@dataclass(eq=False, repr=False)
class CRF(Network):
    """Scores a sequence of labels by each token's features, the vectors around it, and the label before."""

    templates: int  # features of a token
    allowed: NDArray[np.bool_]  # [a, b] says whether label b may follow a
    fixed: Parameters  # the word vectors, which may have no columns

    def __post_init__(self) -> None:
        if self.allowed.shape != self.parameters.shapes["transitions"]:
            raise ValueError("the labels do not fit the transitions")
        flags = padded_zeros(*self.allowed.shape)
        flags[:, : len(flags)] = self.allowed
        self.native = CRFKernel(instruction_set(), self.parameters, self.templates, flags, self.fixed.padded(VECTORS))

    @classmethod
    def untrained(cls, features: int, templates: int, allowed: NDArray[np.bool_], vectors: Matrix) -> Self:
        window = (2 * CHAIN_REACH + 1) * padded_width(vectors.shape[1])
        heights = {"features": features, "transitions": len(allowed), "window": window}
        matrices = {name: np.zeros((rows, len(allowed)), np.float32) for name, rows in heights.items() if rows}
        return cls(Parameters(matrices), templates, allowed, Parameters({VECTORS: vectors}))

    def decode(self, data: CRFInput, threads: int) -> NDArray[np.uint32]:
        """Each token's label in its sentence's best sequence."""

        def run(part: slice) -> NDArray[np.uint32]:
            starts = data.starts[part.start : part.stop + 1]
            own = slice(starts[0], starts[-1])
            return self.native.decode(CRFTokens(self.native, starts - starts[0], data.features[own], data.words[own]))

        pieces = on_threads(run, piece_slices(data.starts, _PIECE_TOKENS), threads)
        return np.concatenate([np.zeros(0, np.uint32), *pieces])

    def train(
        self, data: CRFInput, labels: NDArray[np.uint32], config: TrainConfig, dev: DevScore | None, training: Training
    ) -> list[float]:
        """Returns each epoch's mean loss for a token."""
        live = self.copy()
        tokens = CRFTokens(live.native, *data, labels)
        lengths = np.diff(data.starts)

        def learn(optimizer: SparseAdaGrad, order: Order, seed: int) -> Loss:
            loss = live.native.learn(tokens, order, optimizer, config.batch, MARGIN, NEGLIGIBLE_ERROR, seed)
            return loss, int(lengths[order].sum())

        learners = sparse_learners(live.parameters, learn, config, training.random)
        products = _TOKEN_PRODUCTS * round(lengths.mean())
        untrained_loss = math.log(len(self.allowed)) + MARGIN
        objective = Objective("CRF", live.parameters, learners, len(lengths), "sentences", products, untrained_loss)
        return minimize(objective, self.parameters, config, dev, training)

    def to_state(self) -> State:
        return State(self.parameters.matrices())

    @classmethod
    def from_state(
        cls, file: ModelFile, features: int, templates: int, allowed: NDArray[np.bool_], vectors: Matrix
    ) -> Self:
        rows = {"features": features}
        matrices = {name: file.array(name, np.float32, rows.get(name), None) for name in file.names()}
        return cls(Parameters(matrices), templates, allowed, Parameters({VECTORS: vectors}))
