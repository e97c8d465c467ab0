"""Training by AdaGrad on shuffled batches, for models in which an example reaches few of the parameters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._runtime.arrays import aligned_zeros
from fastvec._runtime.hardware import instruction_set
from fastvec.nn.learning import dropout_pools, starting_sums, task_size
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training, train_epochs
from fastvec.training.loop import LossStats

Order = NDArray[np.uint32]


@dataclass(frozen=True)
class Objective:
    """`learn(descent, examples, seed)` steps after each whole batch, and returns its loss and the terms in that."""

    learn: Callable[[SparseAdaGrad, Order, int], tuple[float, int]]
    count: int
    unit: str
    products: int  # the multiply-adds that take about as long as one example
    untrained_loss: float


def new_optimizer(
    parameters: Parameters, sums: NDArray[np.float32], schedule: TrainConfig, random: np.random.Generator
) -> SparseAdaGrad:
    gradient, pools = aligned_zeros(len(sums)), dropout_pools(schedule, random)
    return SparseAdaGrad(
        instruction_set(), parameters.flat, sums, gradient, schedule.rate, schedule.clip, schedule.l2, *pools
    )


def train_sparsely(
    name: str,
    live: Parameters,
    result: Parameters,
    lessons: Objective,
    schedule: TrainConfig,
    dev: DevScore | None,
    training: Training,
) -> list[float]:
    """See `train_epochs`."""
    random, sums = training.random, starting_sums(live, schedule)
    step = task_size(lessons.count, schedule.batch, lessons.products)

    def tasks_of(epoch: int) -> Iterator[tuple[Order, int]]:
        order = random.permutation(lessons.count).astype(np.uint32)
        for start in range(0, len(order), step):
            yield order[start : start + step], int(random.integers(2**63))

    def work(descent: SparseAdaGrad, task: tuple[Order, int]) -> LossStats:
        tally = LossStats(len(task[0]), *lessons.learn(descent, *task))
        descent.step()
        return tally

    threads = min(training.threads, -(-lessons.count // step))
    return train_epochs(
        name,
        live,
        result,
        [partial(work, new_optimizer(live, sums, schedule, random)) for _ in range(threads)],
        tasks_of,
        size=lessons.count,
        unit=lessons.unit,
        untrained_loss=lessons.untrained_loss,
        schedule=schedule,
        dev=dev,
        progress=training.progress,
    )
