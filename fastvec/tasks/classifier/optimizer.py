"""Epochs of gradient steps on a classifier."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fastvec._native.word2vec import AliasTable
from fastvec.tasks.classifier.examples import Examples, Numbers
from fastvec.tasks.classifier.network import Network
from fastvec.training.convergence import require_finite
from fastvec.training.loop import LossStats, run_epochs
from fastvec.training.progress import Progress

_COPIED_FLOATS = 1 << 18  # Larger outputs are not in any core's cache anyway.
_HOT_WORDS = 16
_TASK_FLOATS = 1 << 14  # A task is smaller by this share of the outputs that each text meets.


@dataclass
class Optimizer:
    """AdaGrad, with an `initial_accumulator`. Without, SGD at a rate that falls linearly to zero, as in fastText."""

    rate: float
    threads: int
    seed: int
    progress: Progress
    initial_accumulator: float | None = None
    dropout: float = 0.0
    negative: int = 5
    held_out: Numbers = field(default_factory=lambda: np.empty(0, np.int64))

    def run(
        self,
        network: Network,
        examples: Examples,
        epochs: int,
        assess: Callable[[], str] = str,
        should_stop: Callable[[], bool] = bool,
    ) -> list[float]:
        """Returns each epoch's mean loss."""
        kernel, size = network.kernel, len(examples) - len(self.held_out)
        dense = network.outputs.size if network.outputs is not None and network.loss in ("softmax", "ova") else 0
        sums = [
            np.full(len(rows), self.initial_accumulator, np.float32) if self.initial_accumulator else None
            for rows in (network.inputs, network.labels)
        ]
        noise = AliasTable(np.sqrt(network.counts)).entries if network.loss == "ns" else None
        # fastText's words go by falling count, and its first is in every line.
        hot = 0 if network.features.rule.tfidf or self.threads == 1 else min(len(network.features.words), _HOT_WORDS)

        def tasks_of(epoch: int) -> Iterator[tuple[Numbers, float, int]]:
            random, done = np.random.default_rng([self.seed, epoch]), epoch * size
            for chosen in examples.shuffled(random, self.held_out, 1 + dense // _TASK_FLOATS):
                left = 1 if self.initial_accumulator else 1 - (done + len(chosen) / 2) / (epochs * size)
                yield chosen, self.rate * left, int(random.integers(2**63))
                done += len(chosen)

        def train(work: tuple[Numbers, float, int]) -> LossStats:
            chosen, rate, seed = work
            task = examples.task(chosen)
            loss = kernel.train(
                examples.text,
                *task,
                rate,
                seed,
                dropout=self.dropout,
                input_sums=sums[0],
                output_sums=sums[1],
                noise=noise,
                negative=self.negative,
                hot_inputs=hot,
                hot_outputs=self.threads > 1 and 0 < dense <= _COPIED_FLOATS,
                damping=max(1 - 2 / self.threads, 0),
            )
            return LossStats(len(chosen), loss, len(task.spans))

        losses = run_epochs(
            [train] * self.threads,
            tasks_of,
            epochs=epochs,
            size=size,
            unit="texts",
            progress=self.progress,
            assess=assess,
            after_epoch=lambda _: should_stop(),
        )
        require_finite(network.inputs[: 1 << 16] if network.outputs is None else network.outputs)
        return losses
