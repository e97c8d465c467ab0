"""Keeping the replicas of weight matrices together, whose rows go from the busiest to the rarest.

In a round, every worker trains, and then they exchange the changes of the touched rows among the first ones. The rows
are split among owners, each of which merges its share for all. Every replica then adds the same merged changes, so they
all agree on those rows to the last bit. The last round of a cycle covers all rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.exchange import Replicated
from fastvec._runtime.threads import on_threads
from fastvec.distributed.loop import total_stats
from fastvec.distributed.merging import Change, Curvature, merge
from fastvec.distributed.worker_group import Future, WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.training.loop import LossStats

Matrices = dict[str, NDArray[np.float32]]
Changes = dict[str, Change]

SHARES = (1 / 64, 1 / 16, 1 / 64, 1 / 4, 1 / 64, 1 / 16, 1 / 64, 1)  # of the rows, in each round of a cycle
ROUNDS = len(SHARES)
LEAST_ROWS = 1024
_OWNER_FLOATS = 1 << 21  # a smaller share is not worth a task from every worker


@dataclass
class Replicas:
    """A worker's data: its copy of the matrices, which `learn` trains for one round."""

    matrices: Matrices
    dim: int
    curvatures: dict[str, Curvature]
    learn: Callable[..., LossStats]
    replicated: dict[str, Replicated] = field(default_factory=dict)
    stats: list[LossStats] = field(default_factory=list)  # of this cycle's rounds

    def apply(self, merged: Sequence[Changes], threads: int) -> None:
        parts = [part for changes in merged for part in changes.items()]
        on_threads(lambda part: self.replicated[part[0]].apply(part[1]), parts, threads)


def send(group: WorkerGroup, matrices: Matrices) -> None:
    """Each worker gets a piece, and the rest from the others."""
    pieces = [group.send(index, _piece(matrices, index, group.size)) for index in range(group.size)]
    group.wait(group.steps(_receive, *pieces))


def fetch(group: WorkerGroup, matrices: Matrices) -> None:
    _join(matrices, group.results([group.compute(index, _own_piece) for index in range(group.size)]))


def run_cycle(
    group: WorkerGroup, matrices: Matrices, rounds: Sequence[tuple[Any, ...]], pace: float, epochs: float
) -> LossStats:
    """`rounds` has the arguments of `learn`, and `pace` is the rate times a round's share of an epoch, after
    so many `epochs`.

    All the tasks are submitted at once, so none waits for the client.
    """
    merged: list[Future] = []
    earlier: list[dict[str, int]] = []
    owners = cycle(range(group.size))
    for share, arguments in zip(SHARES, rounds, strict=True):
        stops = {name: max(int(share * len(each)), min(LEAST_ROWS, len(each))) for name, each in matrices.items()}
        floats = sum(stop * matrices[name].shape[1] for name, stop in stops.items())
        parts = min(floats // _OWNER_FLOATS + 1, group.size)
        taken = group.steps(_train, *merged, arguments=arguments, stops=stops, parts=parts)
        pieces = (group.items(taken, part) for part in range(parts))
        merged = [
            group.compute(next(owners), _merge, *own, earlier=earlier, pace=pace, epochs=epochs) for own in pieces
        ]
        earlier = [stops, *earlier]
    last = group.steps(_finish, *merged)
    del taken, merged  # so that Dask frees each part once it is used
    return total_stats(group.results(last))


def _piece(matrices: Matrices, index: int, size: int) -> Matrices:
    return {name: np.array_split(matrix, size)[index] for name, matrix in matrices.items()}


def _join(matrices: Matrices, pieces: Sequence[Matrices]) -> None:
    for name, matrix in matrices.items():
        np.concatenate([piece[name] for piece in pieces], out=matrix)


def _own_piece(worker: WorkerState) -> Matrices:
    return _piece(worker.data.matrices, worker.index, worker.group_size)


def _receive(worker: WorkerState, *pieces: Matrices) -> None:
    own: Replicas = worker.data
    _join(own.matrices, pieces)
    own.replicated = {name: Replicated(matrix, own.dim) for name, matrix in own.matrices.items()}


def _train(
    worker: WorkerState, *merged: Changes, arguments: tuple[Any, ...], stops: dict[str, int], parts: int
) -> list[Changes]:
    own: Replicas = worker.data
    own.apply(merged, worker.threads)
    own.stats.append(own.learn(*arguments))

    def take(part: int) -> Changes:
        return {name: matrix.take(part, parts, stops[name]) for name, matrix in own.replicated.items()}

    return on_threads(take, range(parts), worker.threads)


def _merge(worker: WorkerState, *taken: Changes, earlier: list[dict[str, int]], pace: float, epochs: float) -> Changes:
    """`earlier` has the stops of the cycle's rounds before this one, the latest first."""
    own: Replicas = worker.data

    def merged(name: str) -> Change:
        curvature = own.curvatures[name]
        reached = np.maximum.accumulate([stops[name] for stops in earlier])

        def exposures(rows: NDArray[np.uint32]) -> NDArray[np.float32]:
            rounds = 1 + np.searchsorted(reached, rows, "right")
            return np.asarray(pace * rounds * curvature.stiffness(rows, epochs), np.float32)

        with np.errstate(all="ignore"):  # divergence shows in the loss
            return merge([each[name] for each in taken], exposures, *curvature.directions(own.matrices, own.dim))

    return dict(zip(taken[0], on_threads(merged, taken[0], worker.threads), strict=True))


def _finish(worker: WorkerState, *merged: Changes) -> LossStats:
    own: Replicas = worker.data
    own.apply(merged, worker.threads)
    total = total_stats(own.stats)
    own.stats.clear()
    return total
