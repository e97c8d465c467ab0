"""What AdaGrad remembers between steps."""

from fastvec._runtime.arrays import aligned_zeros
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.nn.trainer import TrainConfig


def starting_sums(parameters: Parameters, config: TrainConfig) -> Matrix:
    """The sums of squared gradients, which all workers share."""
    sums = aligned_zeros(len(parameters.flat))
    sums += config.epsilon
    return sums
