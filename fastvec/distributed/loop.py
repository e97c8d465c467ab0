"""The epoch loop on a cluster. The client keeps a recent copy of the weights, from which a new team can go on."""

import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, Protocol

from numpy.typing import NDArray

from fastvec.distributed.cluster import Cluster
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerLost
from fastvec.training.loop import CheckpointHook, LossStats, TrainState, run_epochs
from fastvec.training.progress import Progress

Arrays = dict[str, NDArray[Any]]

# A lost worker costs the training since the last copy. Copies are rarer if they would take a twentieth of the time.
COPY_SECONDS, COPY_COST_RATIO = 30, 20
COPIES_PER_TEAM = 4  # at least, if the next team lasts as long as the one that was lost


class DistributedTrainer(Protocol):
    """The client's side of a model. It holds the copy of the weights."""

    unit: str

    def set_up(self, team: WorkerGroup, position: TrainState) -> int:
        """Gives the team its data and the weights, and returns the size of an epoch. It may move the position back."""

    def tasks(self, epoch: int) -> Iterable[Any]: ...

    def run(self, task: Any) -> LossStats:
        """Trains on all the workers, and waits for them."""

    def fetch(self) -> None:
        """Renews the copy, whole or not at all."""

    def state(self) -> Arrays:
        """The copy, for a checkpoint."""

    def views(self) -> Arrays:
        """The copy as the arrays of a model."""

    def take(self, losses: list[float]) -> Arrays:
        """The same at the end, checked."""


class DistributedLoop:
    def __init__(self, cluster: Cluster, trainer: DistributedTrainer, start: TrainState) -> None:
        self._cluster, self._trainer = cluster, trainer
        self._copied_at, self._position = start, start
        self._copy_is_current, self._next_copy = True, 0.0
        self._copy_seconds: float = COPY_SECONDS

    def train(
        self, epochs: int, progress: Progress, after_epoch: Callable[[list[float]], bool], saving: CheckpointHook | None
    ) -> list[float]:
        """`after_epoch` gets all the losses so far, since a lost worker can take back epochs that were not copied."""

        def attempt(team: WorkerGroup) -> list[float]:
            self._position, self._copy_is_current = deepcopy(self._copied_at), True
            size = self._trainer.set_up(team, self._position)
            started = time.monotonic()
            self._next_copy = started + self._copy_seconds
            try:
                losses = run_epochs(
                    [self._run],
                    self._trainer.tasks,
                    epochs=epochs,
                    size=size,
                    unit=self._trainer.unit,
                    progress=progress,
                    after_epoch=lambda _: after_epoch(self._position.losses),
                    start=self._position,
                    saving=saving,
                )
                self.fetch()
            except WorkerLost:
                # Workers with a short lifetime would otherwise always leave before the first copy.
                self._copy_seconds = min(COPY_SECONDS, (time.monotonic() - started) / COPIES_PER_TEAM)
                raise
            return losses

        return self._cluster.with_team(attempt)

    def fetch(self) -> DistributedTrainer:
        """The trainer, once its copy is current."""
        if not self._copy_is_current:
            started = time.monotonic()
            self._trainer.fetch()
            self._next_copy = started + max(self._copy_seconds, COPY_COST_RATIO * (time.monotonic() - started))
            self._cluster.note_progress()
        self._copied_at, self._copy_is_current = deepcopy(self._position), True
        return self._trainer

    def _run(self, task: Any) -> LossStats:
        if time.monotonic() >= self._next_copy:
            self.fetch()
        self._copy_is_current = False
        return self._trainer.run(task)
