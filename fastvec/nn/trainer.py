"""The epoch loop of the dense models: averaged weights, dev scores and early stopping."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fastvec.nn.parameters import Parameters
from fastvec.training.convergence import diverged, require_finite
from fastvec.training.loop import LossStats, run_epochs
from fastvec.training.progress import Progress

Task = TypeVar("Task")

# Step t weighs t ** this in the average, which so forgets the early weights however long the run.
AVERAGING_POWER = 3
WILD_LOSS = 25
FULL_TREEBANK, SMALLEST_BATCH = 200_000, 8


@dataclass(frozen=True)
class TrainConfig:
    epochs: int
    patience: int  # epochs without a better dev score before training ends
    batch: int
    rate: float
    dropout: float = 0
    input_dropout: float = 0
    l2: float = 0
    epsilon: float = 1e-6  # where AdaGrad's sums start
    clip: float = 1
    averaged: bool = True
    # In networks over trees, the words' tables have this multiple of the rate, and an L2 of their own.
    table_rate: float = 1
    table_l2: float = 0

    def scaled(self, words: int) -> "TrainConfig":
        """For a treebank of this many words. A small one gets more epochs of smaller batches."""
        share = min(words / FULL_TREEBANK, 1)
        longer, batch = min(share**-0.3, 4), max(round(self.batch * share**0.5), SMALLEST_BATCH)
        return replace(self, batch=batch, epochs=round(self.epochs * longer), patience=round(self.patience * longer))


@dataclass(frozen=True)
class DevScore:
    name: str
    measure: Callable[[], float]  # of the result's present weights; higher is better


@dataclass
class Training:
    """What the trainers of one `fit` share."""

    threads: int
    progress: Progress
    random: np.random.Generator


class EarlyStopping:
    """Keeps `result` at the average of the live weights, and remembers its best version."""

    def __init__(self, live: Parameters, result: Parameters, schedule: TrainConfig, dev: DevScore | None) -> None:
        self._live, self._result, self._schedule, self._dev = live.flat, result.flat, schedule, dev
        self._samples, self._epochs_since_best = 0, 0
        self._best_score, self._best = -math.inf, self._result
        self.history: list[float] = []

    def sample(self) -> None:
        self._samples += 1
        share = (AVERAGING_POWER + 1) / (AVERAGING_POWER + self._samples) if self._schedule.averaged else 1
        with np.errstate(all="ignore"):  # divergence is reported at the end of the epoch
            change = self._live - self._result
            change *= share
            self._result += change

    def assess(self) -> str:
        self.sample()
        require_finite(self._result[None])
        if self._dev is None:
            return ""
        score = self._dev.measure()
        # A tie goes to the later weights: a small dev set stops telling epochs apart long before learning ends.
        self._epochs_since_best = 0 if score >= self._best_score else self._epochs_since_best + 1
        if not self._epochs_since_best:
            self._best_score, self._best = score, self._result.copy()
        return f", dev {self._dev.name} {score:.2f}"

    def should_stop(self, loss: float) -> bool:
        self.history.append(loss)
        return self._epochs_since_best >= self._schedule.patience

    def restore_best(self) -> None:
        self._result[:] = self._best


def train_epochs(
    name: str,
    live: Parameters,
    result: Parameters,
    workers: Sequence[Callable[[Task], LossStats]],
    tasks_of: Callable[[int], Iterable[Task]],
    *,
    size: int,
    unit: str,
    untrained_loss: float,
    schedule: TrainConfig,
    dev: DevScore | None,
    progress: Progress,
) -> list[float]:
    """The workers train `live` without locks. Leaves `result` at the weights with the best dev score, or with no dev
    set at the last ones, and returns each epoch's mean loss."""
    keeper = EarlyStopping(live, result, schedule, dev)

    def sampled_tasks(epoch: int) -> Iterator[Task]:
        for number, task in enumerate(tasks_of(epoch), 1):
            if schedule.averaged and number % (2 * len(workers)) == 0:
                keeper.sample()
            yield task

    run_epochs(
        workers,
        sampled_tasks,
        epochs=schedule.epochs,
        size=size,
        unit=unit,
        progress=progress,
        after_epoch=keeper.should_stop,
        title=f"{name} epoch",
        assess=keeper.assess,
    )
    keeper.restore_best()
    # Huge weights may fit a tiny training set in the end, so an earlier epoch counts too if it was wild.
    bound, worst = 1 + 2 * untrained_loss, max(keeper.history)
    if (loss := worst if worst > WILD_LOSS * bound else keeper.history[-1]) > bound:
        raise diverged(f"the {name}'s loss rose to {loss:.3g}, from about {untrained_loss:.3g} before training")
    return keeper.history
