"""Training a network over trees by AdaGrad on shuffled batches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.trees import CLASSES, TreeLearner
from fastvec._runtime.arrays import aligned_zeros
from fastvec.nn.learning import dropout_pools, starting_sums, task_size
from fastvec.nn.trainer import DevScore, TrainConfig, Training, train_epochs
from fastvec.nn.trees import TreeNetwork, Trees
from fastvec.training.loop import LossStats

UNKNOWN_WORD = 0


class Targets(NamedTuple):
    """For each node. A pair's are those of its first root."""

    classes: NDArray[np.float32]  # a fraction is shared out between two classes
    weights: NDArray[np.float32]


class _Task(NamedTuple):
    words: NDArray[np.uint32]
    order: NDArray[np.uint32]
    seed: int


def train_trees(
    name: str,
    network: TreeNetwork,
    data: Trees,
    targets: Targets,
    schedule: TrainConfig,
    dev: DevScore | None,
    training: Training,
    word_dropout: float = 0,
) -> list[float]:
    """Returns each epoch's mean loss. `word_dropout` works as it does for the parser's stages."""
    live, random, together = network.copy(), training.random, 2 if network.design.hidden else 1
    groups = np.arange(len(data.forest), dtype=np.uint32).reshape(-1, together)
    batch, sums = min(schedule.batch, len(groups)), starting_sums(live.parameters, schedule)
    layers = sum(rows * width for rows, width in network.design.layer_shapes().values())
    step = task_size(len(groups), batch, layers * len(data.words) // len(groups))
    tree_weights = np.add.reduceat(targets.weights, data.forest.starts[:-1])
    forgetting = (word_dropout / (word_dropout + np.bincount(data.words).clip(1)))[data.words]

    def new_learner() -> TreeLearner:
        pools = dropout_pools(schedule, random)
        for_tables = schedule.rate * schedule.table_rate, schedule.clip, schedule.table_l2
        return TreeLearner(
            live.native, aligned_zeros, sums, (schedule.rate, schedule.clip, schedule.l2), for_tables, *pools
        )

    def tasks_of(epoch: int) -> Iterator[_Task]:
        words = np.where(random.random(len(data.words)) < forgetting, UNKNOWN_WORD, data.words)
        order = random.permutation(groups)
        for start in range(0, len(order), step):
            yield _Task(words, order[start : start + step].ravel(), int(random.integers(2**63)))

    def work(learner: TreeLearner, task: _Task) -> LossStats:
        loss = learner.train(data.forest, task.words, *targets, task.order, batch * together, task.seed)
        return LossStats(len(task.order) // together, loss, round(tree_weights[task.order].sum()))

    workers = [partial(work, new_learner()) for _ in range(min(training.threads, math.ceil(len(groups) / step)))]
    return train_epochs(
        name,
        live.parameters,
        network.parameters,
        workers,
        tasks_of,
        size=len(groups),
        unit="pairs" if network.design.hidden else "trees",
        untrained_loss=math.log(CLASSES),
        schedule=schedule,
        dev=dev,
        progress=training.progress,
    )


@dataclass(frozen=True)
class TreePreset:
    composer: str
    dim: int
    largest_dim: int
    schedule: TrainConfig
    word_dropout: float = 0
    pretrained_deviation: float = 0.2  # of the numbers in a pretrained word vector, once it is scaled
