"""The epoch loop of the lock-free trainers."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from fastvec._runtime.signals import HeldSignals
from fastvec._runtime.threads import run_tasks
from fastvec.training.convergence import diverged
from fastvec.training.progress import Progress

Task = TypeVar("Task")


class LossStats(NamedTuple):
    """What a worker reports for one task."""

    done: int  # in the unit of progress
    loss: float
    terms: int  # how many losses were summed


@dataclass
class TrainState:
    """How far a run has come: the mean losses of its finished epochs, and the totals of the current one."""

    losses: list[float] = field(default_factory=list)
    tasks: int = 0
    done: int = 0
    loss: float = 0.0
    terms: int = 0

    def add(self, stats: LossStats) -> None:
        if not math.isfinite(stats.loss):
            raise diverged(f"the loss stopped being finite in epoch {len(self.losses) + 1}")
        self.tasks += 1
        self.done += stats.done
        self.loss += stats.loss
        self.terms += stats.terms

    def finish_epoch(self) -> None:
        self.losses = [*self.losses, self.loss / max(self.terms, 1)]
        self.tasks = self.done = self.terms = 0
        self.loss = 0.0


class CheckpointHook(NamedTuple):
    """`save` is called while no worker runs. `is_due` is told whether the last epoch is over."""

    is_due: Callable[[bool], bool]
    save: Callable[[TrainState], None]


def run_epochs(
    workers: Sequence[Callable[[Task], LossStats]],
    tasks_of: Callable[[int], Iterable[Task]],
    *,
    epochs: int,
    size: int,
    unit: str,
    progress: Progress,
    after_epoch: Callable[[float], bool],
    title: str = "epoch",
    assess: Callable[[], str] = str,
    start: TrainState | None = None,
    saving: CheckpointHook | None = None,
    resources: Callable[[Task], Iterable[Hashable]] = lambda task: (),
) -> list[float]:
    """Runs epochs of `size` units each, and returns their mean losses.

    `assess` gives the end of each epoch's line in the log. Then `after_epoch` gets its mean loss, and returns
    True to end the run. The run goes on from `start`, and moves it along. With `saving`, Ctrl-C and SIGTERM take
    effect only after a save. `resources` is as in `run_tasks`.
    """
    state = start or TrainState()
    signals = HeldSignals()

    def must_save() -> bool:
        return bool(saving and (signals.pending or saving.is_due(len(state.losses) == epochs)))

    def save_if_due() -> None:
        if saving and must_save():
            saving.save(state)
            if signals.pending:
                progress.note("saved the checkpoint; go on with --resume")
                signals.deliver()

    def run_epoch(index: int, advance: Callable[[int], object]) -> None:
        def collect(stats: LossStats) -> None:
            state.add(stats)
            advance(stats.done)

        tasks = _Interruptible(islice(tasks_of(index), state.tasks, None), must_save, len(workers))
        while not tasks.finished:
            run_tasks(workers, tasks, collect, resources)
            if not tasks.finished:
                save_if_due()

    with signals if saving else nullcontext():
        for index in range(len(state.losses), epochs):
            label = f"{title} {index + 1}/{epochs}"
            started = time.perf_counter()
            left = size - state.done
            with progress.bar(label, unit, epochs * size, index * size + state.done) as advance:
                run_epoch(index, advance)
            state.finish_epoch()
            seconds = time.perf_counter() - started
            loss = state.losses[-1]
            progress.note(f"{label}: loss {loss:.4f}, {left / seconds:,.0f} {unit}/s, {seconds:.1f} s{assess()}")
            if after_epoch(loss):
                break
            save_if_due()
    return state.losses


@dataclass
class _Interruptible(Generic[Task]):
    """Each iteration goes on from the last, and takes at least `least` tasks so that even constant pauses end."""

    tasks: Iterator[Task]
    should_pause: Callable[[], bool]
    least: int
    finished: bool = False

    def __iter__(self) -> Iterator[Task]:
        for taken, task in enumerate(self.tasks, 1):
            yield task
            if taken >= self.least and self.should_pause():
                return
        self.finished = True
