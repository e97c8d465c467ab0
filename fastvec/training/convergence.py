"""Judging a run: whether it diverged, whether it learned anything, and when its dev score has stopped rising."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import first_non_finite_row
from fastvec.errors import TrainingError

Weights = TypeVar("Weights")

# Huge weights may fit a tiny training set in the end, so an earlier loss counts too if it is this far past the bound.
WILD_LOSS = 25


def diverged(symptom: str) -> TrainingError:
    return TrainingError(f"training diverged: {symptom}; lower the learning rate")


def require_finite(*matrices: NDArray[np.float32]) -> None:
    if any(first_non_finite_row(matrix) is not None for matrix in matrices):
        raise diverged("a weight stopped being finite")


def require_converged(losses: Sequence[float], untrained_loss: float, *, allowance: float | None = None) -> None:
    """The last mean loss may pass an untrained model's by the `allowance`, which by default is as much again plus one.

    A mean over an epoch includes its noisy first steps. A loss that is measured after training can be held closer.
    """
    bound = untrained_loss + (untrained_loss + 1 if allowance is None else allowance)
    loss = max(losses) if max(losses) > WILD_LOSS * bound else losses[-1]
    if not loss <= bound:
        raise diverged(f"the loss rose to {loss:.3g}, from about {untrained_loss:.3g} before training")


def require_moved(before: NDArray[np.float32], after: NDArray[np.float32], remedy: str, *, fresh: bool = True) -> None:
    """Vectors that are `fresh` began as small random ones, which real training leaves far behind."""
    moved = np.linalg.norm((after - before).astype(float))
    size = np.linalg.norm(before.astype(float)) if fresh else 0
    if moved <= 1e-4 * size:
        raise TrainingError(f"nothing was trained: no vector moved; {remedy}")
    if moved < 0.5 * size:
        warnings.warn(f"the vectors are still mostly their random start; {remedy}", stacklevel=5)


class EarlyStopping(Generic[Weights]):
    """Keeps a `snapshot` of the weights with the best dev score, and runs out of `patience` epochs without a better."""

    def __init__(self, snapshot: Callable[[], Weights], patience: float = math.inf) -> None:
        self._snapshot = snapshot
        self._patience = patience
        self._best_score = -math.inf
        self._epochs_since_best = 0
        self.best: Weights | None = None

    def update(self, score: float) -> None:
        """Higher is better. A tie goes to the later weights, since a small dev set soon stops telling epochs apart."""
        self._epochs_since_best += 1
        if score >= self._best_score:
            self._best_score = score
            self._epochs_since_best = 0
            self.best = self._snapshot()

    @property
    def should_stop(self) -> bool:
        return self._epochs_since_best >= self._patience
