"""The client's side of a run: a `WorkerState` on each worker, tasks pinned to them, and notice of a loss."""

import asyncio
import concurrent.futures
import operator
import pickle
import pkgutil
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

import fastvec
from fastvec.distributed.worker_state import WorkerLost, source_hash, stop_group
from fastvec.errors import ClusterError, InputError, MissingPackageError, TrainingError
from fastvec.io.read import display_name
from fastvec.redaction import redact

Future = Any  # Dask is optional, and is imported only where it is needed

# A worker that has been paused or retiring for so long, with no task to finish, counts as lost.
PAUSE_SECONDS = 10
_POLL_SECONDS = 0.25


class WorkerInfo(NamedTuple):
    threads: int
    status: str  # Dask starts tasks only on a worker that is "running"
    executing: bool


class WorkerPaused(WorkerLost):
    """Dask pauses a worker that is short of memory, and never resumes one whose memory its `WorkerState` takes."""


@dataclass
class _Parcel:
    """Dask would go through a list item by item."""

    value: object


class WorkerGroup:
    """The workers that train together until one of them is lost. `workers` maps each one's address to its threads."""

    def __init__(self, client: Any, workers: dict[str, int]) -> None:
        self.size = len(workers)
        self.threads = list(workers.values())
        self._addresses = list(workers)
        self._client = client
        self._name = f"fastvec-{secrets.token_hex(6)}"
        self._states: list[Future] = []
        self._state_ids: list[str] = []
        self._stalled_since: dict[str, float] = {}
        self._steps = [0] * self.size
        self._last_steps: list[Future] = [None] * self.size
        self._homes: dict[str, int] = {}  # of the tasks since the last wait
        self._futures: WeakSet[Future] = WeakSet()
        self._submitted = 0

    def start(self, temp_dir: str | None) -> None:
        """Makes a `WorkerState` on each worker, once all are known to have this build."""
        self._require_same("fastvec", fastvec.__version__, self._resolve("fastvec:__version__"))
        hashes = self._resolve("fastvec.distributed.worker_state:source_hash")
        theirs = [self._submit(index, operator.call, function) for index, function in enumerate(hashes)]
        self._require_same("the build", source_hash(), theirs)
        self._states = [
            self._submit(index, operator.call, state_class, self._name, index, self.size, self.threads[index], temp_dir)
            for index, state_class in enumerate(self._resolve("fastvec.distributed.worker_state:WorkerState"))
        ]
        self._state_ids = self.results([self._submit(k, getattr, each, "id") for k, each in enumerate(self._states)])

    def step(self, index: int, function: Callable[..., Any], *inputs: Future, **options: Any) -> Future:
        """Calls `function(worker_state, *inputs, **options)` on one worker, after its earlier steps."""
        last = self._last_steps[index]
        # Depending on a finished step too would keep every task of the run alive in the scheduler.
        earlier = [last] if last is not None and last.status != "finished" else []
        call = pickle.dumps(partial(_after, len(earlier), function, options))
        future = self._call(index, self._steps[index], call, *earlier, *inputs)
        self._steps[index] += 1
        self._last_steps[index] = future
        return future

    def steps(self, function: Callable[..., Any], *inputs: Future, **options: Any) -> list[Future]:
        return [self.step(index, function, *inputs, **options) for index in range(self.size)]

    def compute(self, index: int, function: Callable[..., Any], *inputs: Future, **options: Any) -> Future:
        """Like `step`, for a function that leaves the worker's state as it is."""
        call = pickle.dumps(partial(_computed, function, options))
        return self._call(index, None, call, *inputs)

    def item(self, index: int, future: Future, key: object) -> Future:
        """A part of a worker's result, so that another worker can fetch it without the rest."""
        return self._submit(index, operator.getitem, future, key)

    def items(self, futures: Sequence[Future], key: object) -> list[Future]:
        """The same part of every worker's result."""
        return [self.item(index, future, key) for index, future in enumerate(futures)]

    def send(self, index: int, value: object) -> Future:
        """Sends a large value once. Any other worker that needs it fetches it from this one."""
        address = self._addresses[index]
        # The scheduler refuses to send to a paused worker.
        while self._require_alive()[address].status != "running":
            time.sleep(_POLL_SECONDS)
        try:
            (future,) = self._client.scatter([_Parcel(value)], [address], direct=False, hash=False, timeout=2)
        except (OSError, KeyError, CancelledError) as error:
            raise WorkerLost(address) from error
        self._futures.add(future)
        return future

    def results(self, futures: Sequence[Future]) -> list[Any]:
        self.wait(futures)
        # Fetching has no time limit of its own, and would wait for ever for the result of a worker that has just died.
        fetching = asyncio.run_coroutine_threadsafe(self._fetch(futures), self._client.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([fetching], _POLL_SECONDS).done:
                self._require_alive()
            return list(map(_unpacked, fetching.result()))
        except (Exception, CancelledError) as error:
            self._require_alive()
            raise WorkerLost from error
        finally:
            fetching.cancel()

    def wait(self, futures: Sequence[Future]) -> None:
        """Raises the first error at once, without waiting for the other tasks."""
        from distributed import wait

        while pending := [future for future in futures if future.status != "finished"]:
            for future in pending:
                if future.status not in ("pending", "finished"):  # Dask may finish it at any moment.
                    self._raise_failure(future)
            try:
                with self._client.as_current():
                    wait(pending, _POLL_SECONDS)
            except (TimeoutError, CancelledError):
                self._require_alive()
        self._homes.clear()
        self._stalled_since.clear()

    def close(self) -> None:
        """Stops the running tasks, and frees the workers' states."""
        if any(step is not None and step.status != "finished" for step in self._last_steps):
            with suppress(Exception, CancelledError):
                alive = list(self._addresses & workers_of(self._client).keys())
                self._client.run(stop_group, self._name, workers=alive, on_error="ignore")
        for future in list(self._futures):
            future.release()

    async def _fetch(self, futures: Sequence[Future]) -> Any:
        return await self._client.gather(list(futures), asynchronous=True)

    def _call(self, index: int, step: int | None, call: bytes, *inputs: Future) -> Future:
        return self._submit(index, operator.call, self._states[index], self._state_ids[index], step, call, *inputs)

    def _submit(self, index: int, function: Callable[..., Any], *arguments: object) -> Future:
        self._submitted += 1
        key = f"{self._name}-{self._submitted}"
        self._homes[key] = index
        future = self._client.submit(function, *arguments, key=key, workers=[self._addresses[index]])
        self._futures.add(future)
        return future

    def _resolve(self, name: str) -> list[Future]:
        return [self._submit(index, pkgutil.resolve_name, name) for index in range(self.size)]

    def _require_same(self, what: str, ours: str, futures: Sequence[Future]) -> None:
        for address, theirs in zip(self._addresses, self.results(futures), strict=True):
            if theirs != ours:
                problem = f"the worker {address} has a different fastvec: {what} {theirs}, where this is {ours}"
                raise ClusterError(f"{problem}; install the same on every machine, and restart the workers")

    def _raise_failure(self, future: Future) -> None:
        from distributed import KilledWorker
        from distributed.scheduler import NoValidWorkerError

        self._require_alive()
        if future.status != "error":
            raise WorkerLost
        error = future.exception()
        worker = f"the worker {self._addresses[self._homes[future.key]]}" if future.key in self._homes else "a worker"
        if isinstance(error, WorkerLost | KilledWorker | NoValidWorkerError):
            raise WorkerLost
        if isinstance(error, ImportError | AttributeError) and not self._states:
            remedy = f"install fastvec {fastvec.__version__} on every worker"
            raise ClusterError(f"{worker} lacks this fastvec ({error}); {remedy}")
        if isinstance(error, OSError):
            problem = f"{display_name(str(error.filename))}: {error.strerror}" if error.filename else str(error)
            raise ClusterError(f"on {worker}: {redact(problem)}")
        if type(error) in (InputError, MissingPackageError, TrainingError):
            raise type(error)(f"on {worker}: {error}")
        raise error

    def _require_alive(self) -> dict[str, WorkerInfo]:
        workers = workers_of(self._client)
        if lost := self._addresses - workers.keys():
            raise WorkerLost(min(lost))
        now = time.monotonic()
        self._stalled_since = {
            address: self._stalled_since.get(address, now)
            for address in self._addresses
            if workers[address].status != "running" and not workers[address].executing
        }
        for address, since in self._stalled_since.items():
            if now - since > PAUSE_SECONDS:
                raise WorkerPaused(address) if workers[address].status == "paused" else WorkerLost(address)
        return workers


def workers_of(client: Any) -> dict[str, WorkerInfo]:
    """By address. The client's own `scheduler_info` would list only the first few."""
    try:
        if client.status == "running":
            workers = client.sync(client.scheduler.identity)["workers"]
            return {address: _worker_info(identity) for address, identity in workers.items()}
    except (OSError, AttributeError, CancelledError):
        pass
    raise ClusterError("the connection to the scheduler was lost")


def _worker_info(identity: dict[str, Any]) -> WorkerInfo:
    tasks = identity["metrics"].get("task_counts", {})
    return WorkerInfo(identity["nthreads"], identity["status"], bool(tasks.get("executing")))


def _after(earlier: int, function: Callable[..., Any], options: dict[str, Any], worker: Any, *inputs: Any) -> Any:
    return function(worker, *map(_unpacked, inputs[earlier:]), **options)


def _computed(function: Callable[..., Any], options: dict[str, Any], worker: Any, *inputs: Any) -> Any:
    result = _after(0, function, options, worker, *inputs)
    return _Parcel(result) if isinstance(result, list) else result


def _unpacked(value: Any) -> Any:
    return value.value if isinstance(value, _Parcel) else value
