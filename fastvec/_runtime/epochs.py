"""The epoch loop of the lock-free trainers."""

import math
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import first_non_finite_row
from fastvec._runtime.errors import TrainingError
from fastvec._runtime.progress import Progress
from fastvec._runtime.workers import run_tasks

Task = TypeVar("Task")


class Tally(NamedTuple):
    """What a worker reports for one task."""

    done: int  # in the unit of progress
    loss: float
    terms: int  # how many losses were summed


@dataclass
class _Epoch:
    number: int
    advance: Callable[[int], object]
    loss: float = 0.0
    terms: int = 0

    def add(self, tally: Tally) -> None:
        if not math.isfinite(tally.loss):
            raise diverged(f"the loss stopped being finite in epoch {self.number}")
        self.loss += tally.loss
        self.terms += tally.terms
        self.advance(tally.done)


def diverged(symptom: str) -> TrainingError:
    return TrainingError(f"training diverged: {symptom}; lower the learning rate")


def require_finite(*matrices: NDArray[np.float32]) -> None:
    if any(first_non_finite_row(matrix) is not None for matrix in matrices):
        raise diverged("a weight stopped being finite")


def require_moved(before: NDArray[np.float32], after: NDArray[np.float32], remedy: str, *, fresh: bool = True) -> None:
    """Vectors that are `fresh` began as small random ones, which real training leaves far behind."""
    moved, size = (np.linalg.norm(each.astype(float)) for each in (after - before, before * fresh))
    if moved <= 1e-4 * size:
        raise TrainingError(f"nothing was trained: no vector moved; {remedy}")
    if moved < 0.5 * size:
        warnings.warn(f"the vectors are still mostly their random start; {remedy}", stacklevel=5)


def run_epochs(
    workers: Sequence[Callable[[Task], Tally]],
    tasks_of: Callable[[int], Iterable[Task]],
    *,
    epochs: int,
    size: int,
    unit: str,
    progress: Progress,
    after_epoch: Callable[[float], bool],
    title: str = "epoch",
    assess: Callable[[], str] = str,
) -> float:
    """Runs epochs of `size` units each, and returns the last one's mean loss.

    `assess` gives the end of each epoch's line in the log. Then `after_epoch` gets its mean loss, and returns
    True to end the run.
    """
    for index in range(epochs):
        label, started = f"{title} {index + 1}/{epochs}", time.perf_counter()
        with progress.bar(label, unit, epochs * size, index * size) as advance:
            epoch = _Epoch(index + 1, advance)
            run_tasks(workers, tasks_of(index), epoch.add)
        seconds = time.perf_counter() - started
        loss = epoch.loss / max(epoch.terms, 1)
        progress.note(f"{label}: loss {loss:.4f}, {size / seconds:,.0f} {unit}/s, {seconds:.1f} s{assess()}")
        if after_epoch(loss):
            break
    return loss
