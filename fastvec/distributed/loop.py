"""The epoch loop on a cluster. The client keeps a recent copy of the weights, from which a new group can go on."""

import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, Protocol

from numpy.typing import NDArray

from fastvec.distributed.corpus import ClusterCorpus
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerLost
from fastvec.training.loop import CheckpointHook, LossStats, TrainState, run_epochs
from fastvec.training.progress import Progress

# A lost worker costs the training since the last copy. Copies are rarer if they would take a twentieth of the time.
COPY_SECONDS = 30
COPY_COST_RATIO = 20
COPIES_PER_GROUP = 4  # at least, if the next group lasts as long as the one that was lost


class DistributedTrainer(Protocol):
    """The client's side of a model. It holds the copy of the weights."""

    corpus: ClusterCorpus
    unit: str

    def set_up(self, group: WorkerGroup, state: TrainState) -> tuple[int, TrainState]:
        """Gives the group its data and the weights. Returns the size of an epoch, and where this group goes on."""

    def tasks(self, epoch: int) -> Iterable[Any]: ...

    def run(self, task: Any) -> LossStats:
        """Trains on all the workers, and waits for them."""

    def fetch(self) -> None:
        """Renews the copy, whole or not at all."""

    def state(self) -> dict[str, NDArray[Any]]:
        """The copy, for a checkpoint."""


def total_stats(stats: Iterable[LossStats]) -> LossStats:
    return LossStats(*map(sum, zip(LossStats(0, 0.0, 0), *stats, strict=True)))


class DistributedLoop:
    """Runs a trainer's epochs, and goes back to its last copy of the weights whenever a worker is lost."""

    def __init__(self, trainer: DistributedTrainer, start: TrainState) -> None:
        self._trainer = trainer
        self._cluster = trainer.corpus.cluster
        self._state = self._copied_at = start
        self._copy_is_current = True
        self._copy_seconds: float = COPY_SECONDS
        self._next_copy = 0.0

    def train(
        self, epochs: int, progress: Progress, after_epoch: Callable[[list[float]], bool], saving: CheckpointHook | None
    ) -> list[float]:
        """`after_epoch` gets all the losses so far, since a lost worker can take back epochs that were not copied."""

        def attempt(group: WorkerGroup) -> list[float]:
            self._copy_is_current = True
            size, self._state = self._trainer.set_up(group, deepcopy(self._copied_at))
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
                    after_epoch=lambda _: after_epoch(self._state.losses),
                    start=self._state,
                    saving=saving,
                )
                self.fetch()
            except WorkerLost:
                # Workers with a short lifetime would otherwise always leave before the first copy.
                self._copy_seconds = min(COPY_SECONDS, (time.monotonic() - started) / COPIES_PER_GROUP)
                raise
            return losses

        return self._cluster.with_group(attempt)

    def fetch(self) -> None:
        """Makes the trainer's copy current."""
        if not self._copy_is_current:
            started = time.monotonic()
            self._trainer.fetch()
            self._next_copy = started + max(self._copy_seconds, COPY_COST_RATIO * (time.monotonic() - started))
            self._cluster.note_progress()
        self._copied_at = deepcopy(self._state)
        self._copy_is_current = True

    def _run(self, task: Any) -> LossStats:
        if time.monotonic() >= self._next_copy:
            self.fetch()
        self._copy_is_current = False
        return self._trainer.run(task)
