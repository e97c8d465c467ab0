"""AdaGrad for the models in which an example reaches few of the parameters."""

from collections.abc import Callable

import numpy as np

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._runtime.arrays import aligned_zeros
from fastvec._runtime.hardware import instruction_set
from fastvec.nn.learning import starting_sums
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.nn.trainer import Learner, Loss, Order, TrainConfig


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
    """For `Objective.new_learner`. `learn(optimizer, order, seed)` steps after each whole batch."""
    sums = starting_sums(parameters, config)

    def new_learner() -> Learner:
        optimizer = new_optimizer(parameters, sums, config, random)

        def learn_and_step(shard: None, order: Order, seed: int) -> Loss:
            loss = learn(optimizer, order, seed)
            optimizer.step()  # The last batch may not be whole.
            return loss

        return learn_and_step

    return new_learner
