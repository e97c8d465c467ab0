"""Training the feed-forward network by AdaGrad on shuffled batches."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import MAX_WIDTH, RIGHT, FeedForwardLearner
from fastvec._runtime.arrays import aligned_zeros
from fastvec.nn.feedforward import FeedForward
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training, train_epochs
from fastvec.training.loop import LossStats

_DROPOUT_FACTORS = MAX_WIDTH + 4096
_TASK_PRODUCTS = 1 << 32  # multiply-adds in a task's plain forward pass: tens of milliseconds
_FEWEST_TASKS = 16


class Examples(NamedTuple):
    ids: NDArray[np.uint32]
    marks: NDArray[np.uint8]  # for each class: 0 if it is illegal, 1 if it is legal, or RIGHT


class _Task(NamedTuple):
    examples: Examples
    order: NDArray[np.uint32]
    seed: int


def one_right(classes: NDArray[np.integer], class_count: int) -> NDArray[np.uint8]:
    marks = np.ones((len(classes), class_count), np.uint8)
    marks[np.arange(len(classes)), classes] = RIGHT
    return marks


def starting_sums(parameters: Parameters, schedule: TrainConfig) -> NDArray[np.float32]:
    sums = aligned_zeros(len(parameters.flat))
    sums += schedule.epsilon
    return sums


def dropout_pools(schedule: TrainConfig, random: np.random.Generator) -> Iterator[NDArray[np.float32]]:
    """One learner's factors: for its hidden units, and then for its inputs."""
    for rate in (schedule.dropout, schedule.input_dropout):
        kept = random.permutation(_DROPOUT_FACTORS) >= rate * (_DROPOUT_FACTORS - 1)
        yield np.asarray(kept / kept.mean(), np.float32)


def task_size(examples: int, batch: int, products: int) -> int:
    """The examples in a task, in whole batches, if each takes this many multiply-adds."""
    return max(min(_TASK_PRODUCTS // products, examples // _FEWEST_TASKS) // batch, 1) * batch


def train_network(
    name: str,
    network: FeedForward,
    shards_of: Callable[[int], Iterable[Examples]],
    size: int,
    schedule: TrainConfig,
    dev: DevScore | None,
    training: Training,
) -> list[float]:
    """`shards_of(epoch)` gives that epoch's `size` examples, in parts that fit in memory. While it runs, `network`
    has the averaged weights so far. Returns each epoch's mean loss."""
    live, random, batch = network.copy(), training.random, min(schedule.batch, size)
    sums = starting_sums(live.parameters, schedule)
    step = task_size(size, batch, live.parameters["weights0"].size)

    def new_learner() -> FeedForwardLearner:
        pools = dropout_pools(schedule, random)
        return FeedForwardLearner(
            live.native, aligned_zeros, batch, sums, schedule.rate, schedule.clip, schedule.l2, *pools
        )

    def tasks_of(epoch: int) -> Iterator[_Task]:
        for examples in shards_of(epoch):
            order = random.permutation(len(examples.ids)).astype(np.uint32)
            for start in range(0, len(order), step):
                yield _Task(examples, order[start : start + step], int(random.integers(2**63)))

    workers = [partial(_work, new_learner()) for _ in range(min(training.threads, -(-size // step)))]
    return train_epochs(
        name,
        live.parameters,
        network.parameters,
        workers,
        tasks_of,
        size=size,
        unit="examples",
        untrained_loss=math.log(network.native.classes),
        schedule=schedule,
        dev=dev,
        progress=training.progress,
    )


def _work(learner: FeedForwardLearner, task: _Task) -> LossStats:
    return LossStats(len(task.order), learner.train(*task.examples, task.order, task.seed), len(task.order))
