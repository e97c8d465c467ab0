"""Keeping the replicas of weight matrices together, whose rows go from the busiest to the rarest.

In a round, every worker trains, and then they exchange the changes of the touched rows among the first ones. The rows
are dealt to owners, each of which merges its share for all. Every replica then adds the same merged changes, so they
all agree on those rows to the last bit. The last round of a cycle covers all rows.
"""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.exchange import Replicated
from fastvec._runtime.threads import on_threads
from fastvec.distributed.merging import Change, Curvature, merge
from fastvec.distributed.worker_group import Future, WorkerGroup
from fastvec.distributed.worker_state import WorkerState

Matrices = dict[str, NDArray[np.float32]]
Changes = dict[str, Change]

SHARES = (1 / 64, 1 / 16, 1 / 64, 1 / 4, 1 / 64, 1 / 16, 1 / 64, 1)  # of the rows, in each round of a cycle
ROUNDS = len(SHARES)
LEAST_ROWS = 1024
_OWNER_FLOATS = 1 << 21  # a smaller share is not worth a task from every worker


class Replicas:
    """A seat's state. `learn` trains the matrices for a round, and returns its loss and the number of terms in it."""

    def __init__(
        self, matrices: Matrices, dim: int, curvatures: dict[str, Curvature], learn: Callable[..., tuple[float, int]]
    ) -> None:
        self.matrices, self.dim, self.curvatures, self.learn = matrices, dim, curvatures, learn
        self.replicated: dict[str, Replicated] = {}
        self.tallies: list[tuple[float, int]] = []

    def apply(self, merged: Sequence[Changes], threads: int) -> None:
        parts = [part for changes in merged for part in changes.items()]
        on_threads(lambda part: self.replicated[part[0]].apply(part[1]), parts, threads)


def send(team: WorkerGroup, matrices: Matrices) -> None:
    """Each worker gets a piece, and the rest from the others."""
    pieces = [team.send(index, _piece(matrices, index, team.size)) for index in range(team.size)]
    team.wait(team.steps(_receive, *pieces))


def fetch(team: WorkerGroup, matrices: Matrices) -> None:
    _join(matrices, team.results([team.compute(index, _own_piece) for index in range(team.size)]))


def run_cycle(
    team: WorkerGroup, matrices: Matrices, rounds: Sequence[tuple[Any, ...]], pace: float
) -> tuple[float, int]:
    """`rounds` has the arguments of `learn`, and `pace` is the rate times a round's share of an epoch.

    All the tasks are submitted at once, so none waits for the client.
    """
    merged: list[Future] = []
    earlier: list[dict[str, int]] = []
    owners = cycle(range(team.size))
    for share, arguments in zip(SHARES, rounds, strict=True):
        stops = {name: max(int(share * len(each)), min(LEAST_ROWS, len(each))) for name, each in matrices.items()}
        floats = sum(stop * matrices[name].shape[1] for name, stop in stops.items())
        parts = min(floats // _OWNER_FLOATS + 1, team.size)
        taken = team.steps(_train, *merged, arguments=arguments, stops=stops, parts=parts)
        pieces = ([team.item(k, each, part) for k, each in enumerate(taken)] for part in range(parts))
        merged = [team.compute(next(owners), _merge, *own, earlier=earlier, pace=pace) for own in pieces]
        earlier = [stops, *earlier]
    last = team.steps(_finish, *merged)
    del taken, merged  # so that Dask frees each part once it is used
    losses, terms = zip(*team.results(last), strict=True)
    return sum(losses), sum(terms)


def _piece(matrices: Matrices, index: int, size: int) -> Matrices:
    return {name: np.array_split(matrix, size)[index] for name, matrix in matrices.items()}


def _join(matrices: Matrices, pieces: Sequence[Matrices]) -> None:
    for name, matrix in matrices.items():
        np.concatenate([piece[name] for piece in pieces], out=matrix)


def _own_piece(seat: WorkerState) -> Matrices:
    return _piece(seat.state.matrices, seat.index, seat.size)


def _receive(seat: WorkerState, *pieces: Matrices) -> None:
    state: Replicas = seat.state
    _join(state.matrices, pieces)
    state.replicated = {name: Replicated(matrix, state.dim) for name, matrix in state.matrices.items()}


def _train(
    seat: WorkerState, *merged: Changes, arguments: tuple[Any, ...], stops: dict[str, int], parts: int
) -> list[Changes]:
    state: Replicas = seat.state
    state.apply(merged, seat.threads)
    state.tallies.append(state.learn(*arguments))

    def take(part: int) -> Changes:
        return {name: matrix.take(part, parts, stops[name]) for name, matrix in state.replicated.items()}

    return on_threads(take, range(parts), seat.threads)


def _merge(seat: WorkerState, *taken: Changes, earlier: list[dict[str, int]], pace: float) -> Changes:
    """`earlier` has the stops of the cycle's rounds before this one, the latest first."""
    state: Replicas = seat.state

    def merged(name: str) -> Change:
        curvature, reached = state.curvatures[name], np.maximum.accumulate([stops[name] for stops in earlier])

        def exposures(rows: NDArray[np.uint32]) -> NDArray[np.float32]:
            rounds = 1 + np.searchsorted(reached, rows, "right")
            return np.asarray(pace * rounds * curvature.weights[rows], np.float32)

        with np.errstate(all="ignore"):  # divergence shows in the loss
            return merge([each[name] for each in taken], exposures, *curvature.directions(state.matrices, state.dim))

    return dict(zip(taken[0], on_threads(merged, taken[0], seat.threads), strict=True))


def _finish(seat: WorkerState, *merged: Changes) -> tuple[float, int]:
    state: Replicas = seat.state
    state.apply(merged, seat.threads)
    tallies, state.tallies = state.tallies, []
    return sum(loss for loss, _ in tallies), sum(terms for _, terms in tallies)
