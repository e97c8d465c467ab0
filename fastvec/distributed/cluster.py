"""Reaching a cluster, and keeping a group of its workers."""

import logging
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from fastvec._runtime.hardware import usable_cores
from fastvec.distributed.local import local_cluster
from fastvec.distributed.worker_group import WorkerGroup, WorkerPaused, workers_of
from fastvec.distributed.worker_state import WorkerLost
from fastvec.errors import ClusterError, OptionError, needs_package
from fastvec.io.read import display_name
from fastvec.redaction import redact
from fastvec.training.progress import Progress

Result = TypeVar("Result")

MAX_LOCAL_WORKERS = 256
CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 3
JOINING_SECONDS = 10
REPLACEMENT_SECONDS = 30
MOST_FRUITLESS_LOSSES = 5
_PAUSE_REMEDY = "Dask pauses a worker that is short of memory, so raise its --memory-limit, or lower --memory"


@dataclass
class Cluster:
    """A Dask client, and the group of its workers that the run uses at present."""

    _client: Any
    _threads: int
    _temp_dir: str | None
    _progress: Progress
    _patience: float  # the seconds to wait for a worker to replace the last one
    _group: WorkerGroup | None = None
    _losses: int = 0  # of workers, since the run last made progress

    def with_group(self, work: Callable[[WorkerGroup], Result]) -> Result:
        """Calls `work`. If a worker is lost, it calls `work` again with a group of those that are there by then."""
        while True:
            try:
                if self._group is None:
                    self._group = WorkerGroup(self._client, self._wait_for_workers())
                    self._group.start(self._temp_dir)
                    self._progress.note(f"workers: {self._group.size}, threads in all: {sum(self._group.threads)}")
                return work(self._group)
            except WorkerLost as loss:
                which = f"the worker {loss.args[0]}" if loss.args else "a worker"
                paused = isinstance(loss, WorkerPaused)
            self.close()
            self._losses += 1
            if self._losses > MOST_FRUITLESS_LOSSES:
                remedy = _PAUSE_REMEDY if paused else "see the workers' logs"
                raise ClusterError(f"lost {which}, the last of many with no progress between; {remedy}")
            cause = ", which stayed paused" if paused else ""
            self._progress.note(f"lost {which}{cause}; going on without it")

    def note_progress(self) -> None:
        self._losses = 0

    def close(self) -> None:
        if self._group:
            self._group.close()
        self._group = None

    def _wait_for_workers(self) -> dict[str, int]:
        """The threads of each worker that takes tasks, by its address."""
        started = time.monotonic()
        adaptive = getattr(self._client.cluster, "_adaptive", None) is not None
        demand = None
        while True:
            workers = workers_of(self._client)
            # The scheduler lists a new worker before it is running, and it cannot be added to the group later.
            joining = any(worker.status == "init" for worker in workers.values())
            if joining and time.monotonic() - started < JOINING_SECONDS:
                time.sleep(0.02)
                continue
            if running := sorted(address for address, worker in workers.items() if worker.status == "running"):
                return {each: workers[each].threads if self._threads == -1 else self._threads for each in running}
            # An adaptive cluster starts a worker only for a task that is waiting.
            demand = demand or self._client.submit(int, key=f"fastvec-{secrets.token_hex(6)}")
            patience = self._patience if self._losses or workers or adaptive else FIRST_WORKER_SECONDS
            if time.monotonic() - started > patience:
                demand.release()
                raise self._no_workers(paused=any(worker.status == "paused" for worker in workers.values()))
            time.sleep(0.1)

    def _no_workers(self, *, paused: bool) -> ClusterError:
        address = display_name(self._client.scheduler.address)
        if paused:
            return ClusterError(f"every worker of the cluster at {address} is paused; {_PAUSE_REMEDY}")
        problem = "has lost all its workers" if self._losses else "has no workers"
        return ClusterError(f"the cluster at {address} {problem}; start some with `dask worker {address}`")


def check_cluster(given: Any) -> Any:
    if isinstance(given, str) and given.lower().startswith("local:"):
        if not (re.fullmatch("[0-9]{1,3}", given[6:]) and 1 <= int(given[6:]) <= MAX_LOCAL_WORKERS):
            raise OptionError("cluster", f"must be local:N with N from 1 to {MAX_LOCAL_WORKERS}, not {given!r}")
    elif isinstance(given, str):
        if re.search("[@?#]", given):
            problem = "must be an address with no user, password or query, such as tls://host:8786"
            raise OptionError("cluster", f"{problem}; Dask takes its certificates from its configuration")
        if not re.fullmatch(r"([a-z]+://)?[^\s/]+:[0-9]{1,5}", given):
            raise OptionError("cluster", f"must be local:N or an address such as tcp://host:8786, not {given!r}")
    elif given is not None and not (hasattr(given, "submit") or hasattr(given, "scheduler_address")):
        raise OptionError("cluster", f"must be a Dask client or cluster, or a scheduler's address, not {given!r}")
    elif getattr(given, "asynchronous", False):
        raise OptionError("cluster", "must not be asynchronous")
    return given


@contextmanager
def open_cluster(given: Any, threads: int, temp_dir: str | None, progress: Progress) -> Iterator[Cluster]:
    """A client that the caller made stays open."""
    with needs_package("Dask", '"dask[distributed]"'):
        from distributed import Client
    with ExitStack() as stack:
        patience = REPLACEMENT_SECONDS
        if isinstance(given, str) and given.lower().startswith("local:"):
            workers = int(given[6:])
            patience = 0
            given = stack.enter_context(local_cluster(workers, max(usable_cores() // workers, 1)))
        elif not isinstance(given, Client):
            # The client would log tracebacks of the losses that a run reports by itself.
            logger = logging.getLogger("distributed")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            given = stack.enter_context(_connect(given))
        yield stack.enter_context(closing(Cluster(given, threads, temp_dir, progress, patience)))


def _connect(given: Any) -> Any:
    """A new client for an address or a cluster object."""
    from distributed import Client

    if isinstance(given, str):
        given = _secured(given)
    try:
        return Client(given, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise ClusterError(redact(f"cannot reach a Dask scheduler at {given}: {error}")) from None


def _secured(address: str) -> str:
    """The address, checked against Dask's TLS settings. Dask's own errors name neither the setting nor the file."""
    import dask

    if dask.config.get("distributed.comm.require-encryption"):
        if address.startswith(("tcp://", "ws://")):
            problem = f"Dask's configuration sets require-encryption, and {address} is not encrypted"
            raise ClusterError(f"{problem}; start the scheduler with TLS, and give its tls:// address")
        address = address if "://" in address else f"tls://{address}"
    if not address.startswith("tls://") or dask.config.get("distributed.client.security-loader"):
        return address
    for name in ("ca-file", "client.cert", "client.key"):
        setting = f"distributed.comm.tls.{name}"
        value = dask.config.get(setting)
        if not value and name != "client.key":  # the key may be in the certificate's file
            raise ClusterError(f"{address} needs certificates; set {setting} in Dask's configuration")
        if value and "\n" not in value and not os.access(value, os.R_OK):  # a value of many lines is the content
            raise ClusterError(f"{value} cannot be read; correct {setting} in Dask's configuration")
    return address
