"""The minibatch trainer of the task models: AdaGrad, shuffling, threads, averaged weights and early stopping."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.feedforward import MAX_WIDTH
from fastvec._runtime.arrays import aligned_zeros
from fastvec._runtime.hardware import instruction_set
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.training.convergence import EarlyStopping, require_converged, require_finite
from fastvec.training.loop import LossStats, run_epochs
from fastvec.training.progress import Progress

Order = NDArray[np.uint32]  # the indices of some examples in their shard
Loss = tuple[float, int]  # a sum of losses, and how many terms it has
Learner = Callable[[Any, Order, int], Loss]  # trains on a shard's examples in this order, given a random seed
Shards = Callable[[int], Iterable[tuple[Any, int]]]  # gives each shard of an epoch, with how many examples it has

# Step t weighs t ** this in the average, which so forgets the early weights however long the run.
AVERAGING_POWER = 3
FULL_TREEBANK = 200_000  # words
SMALLEST_BATCH = 8
_DROPOUT_FACTORS = MAX_WIDTH + 4096
_TASK_PRODUCTS = 1 << 32  # multiply-adds in a task's plain forward pass: tens of milliseconds
_FEWEST_TASKS = 16


@dataclass(frozen=True)
class TrainConfig:
    """The hyperparameters of training by AdaGrad."""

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
    word_dropout: float = 0  # the strength of a `WordDropout`

    def scaled(self, words: int) -> "TrainConfig":
        """The config for a treebank of this many words. A small one gets more epochs of smaller batches."""
        share = min(words / FULL_TREEBANK, 1)
        longer = min(share**-0.3, 4)
        batch = max(round(self.batch * share**0.5), SMALLEST_BATCH)
        return replace(self, batch=batch, epochs=round(self.epochs * longer), patience=round(self.patience * longer))

    def dropout_pools(self, random: np.random.Generator) -> Iterator[Matrix]:
        """One learner's dropout factors: for its hidden units, and then for its inputs."""
        for rate in (self.dropout, self.input_dropout):
            kept = random.permutation(_DROPOUT_FACTORS) >= rate * (_DROPOUT_FACTORS - 1)
            yield np.asarray(kept / kept.mean(), np.float32)


@dataclass(frozen=True)
class DevScore:
    """A score on held-out data."""

    name: str
    measure: Callable[[], float]  # of the averaged weights so far; higher is better


@dataclass
class Training:
    """What the trainers of one `fit` share."""

    threads: int
    progress: Progress
    random: np.random.Generator


@dataclass(frozen=True)
class Objective:
    """What a model tells the trainer: its examples, and how a thread learns from some of them."""

    name: str
    live: Parameters  # a copy of the model's, which the learners change without locks
    new_learner: Callable[[], Learner]  # is called once for each thread
    size: int  # examples in an epoch
    unit: str  # what an example is called
    products: int  # the multiply-adds that take about as long as one example
    untrained_loss: float
    allowance: float | None = None  # as for `require_converged`
    shards: Shards | None = None  # for examples that change with the epoch, or do not fit in memory together


def starting_sums(parameters: Parameters, config: TrainConfig) -> Matrix:
    """The sums of squared gradients, which all workers share."""
    sums = aligned_zeros(len(parameters.flat))
    sums += config.epsilon
    return sums


def new_optimizer(
    parameters: Parameters, sums: Matrix, config: TrainConfig, random: np.random.Generator
) -> SparseAdaGrad:
    gradient = aligned_zeros(len(sums))
    pools = config.dropout_pools(random)
    return SparseAdaGrad(
        instruction_set(), parameters.flat, sums, gradient, config.rate, config.clip, config.l2, *pools
    )


def sparse_learners(
    parameters: Parameters,
    learn: Callable[[SparseAdaGrad, Order, int], Loss],
    config: TrainConfig,
    random: np.random.Generator,
) -> Callable[[], Learner]:
    """An `Objective.new_learner` for the models in which an example reaches few of the parameters.

    `learn(optimizer, order, seed)` steps after each whole batch.
    """
    sums = starting_sums(parameters, config)

    def new_learner() -> Learner:
        optimizer = new_optimizer(parameters, sums, config, random)

        def learn_and_step(shard: None, order: Order, seed: int) -> Loss:
            loss = learn(optimizer, order, seed)
            optimizer.step()  # The last batch may not be whole.
            return loss

        return learn_and_step

    return new_learner


def minimize(
    objective: Objective, result: Parameters, config: TrainConfig, dev: DevScore | None, training: Training
) -> list[float]:
    """Trains on shuffled minibatches, and returns each epoch's mean loss.

    Meanwhile `result` is the running average of the live weights. It ends as the average with the best dev score, or
    with no dev set as the last one.
    """
    random = training.random
    task_batches = min(_TASK_PRODUCTS // objective.products, objective.size // _FEWEST_TASKS) // config.batch
    task_size = max(task_batches, 1) * config.batch
    threads = min(training.threads, math.ceil(objective.size / task_size))
    stopping = EarlyStopping(result.flat.copy, config.patience)
    samples = 0

    def update_average() -> None:
        nonlocal samples
        samples += 1
        with np.errstate(all="ignore"):  # Divergence is reported at the end of the epoch.
            change = objective.live.flat - result.flat
            change *= (AVERAGING_POWER + 1) / (AVERAGING_POWER + samples) if config.averaged else 1
            result.flat += change

    def tasks_of(epoch: int) -> Iterator[tuple[Any, Order, int]]:
        tasks = 0
        for shard, size in objective.shards(epoch) if objective.shards else [(None, objective.size)]:
            order = random.permutation(size).astype(np.uint32)
            for start in range(0, size, task_size):
                tasks += 1
                if config.averaged and tasks % (2 * threads) == 0:
                    update_average()
                yield shard, order[start : start + task_size], int(random.integers(2**63))

    def work(learner: Learner, task: tuple[Any, Order, int]) -> LossStats:
        return LossStats(len(task[1]), *learner(*task))

    def assess() -> str:
        update_average()
        require_finite(result.flat[None])
        if dev is None:
            return ""
        score = dev.measure()
        stopping.update(score)
        return f", dev {dev.name} {score:.2f}"

    history = run_epochs(
        [partial(work, objective.new_learner()) for _ in range(threads)],
        tasks_of,
        epochs=config.epochs,
        size=objective.size,
        unit=objective.unit,
        progress=training.progress,
        after_epoch=lambda loss: stopping.should_stop,
        title=f"{objective.name} epoch",
        assess=assess,
    )
    if stopping.best is not None:
        result.flat[:] = stopping.best
    require_converged(history, objective.untrained_loss, allowance=objective.allowance)
    return history
