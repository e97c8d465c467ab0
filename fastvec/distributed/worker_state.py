"""A worker's side of a run: its state, which Dask holds as the result of a task and so frees with the client.

Dask pickles a result to spill it to disk, to rebalance, and before it retires a worker. The state cannot leave its
process, so what Dask gets is a reference, which turns into the state again in that process and nowhere else.
"""

import asyncio
import hashlib
import pickle
import secrets
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from fastvec.errors import FastvecError, TrainingError
from fastvec.io.scratch import scratch_in
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate, readable

Item = TypeVar("Item")

_PAUSING_SHARE = 0.8  # of its memory limit, at which a Dask worker stops running tasks
_HOLD_SECONDS = 1
_states: "weakref.WeakValueDictionary[str, WorkerState]" = weakref.WeakValueDictionary()


class WorkerLost(FastvecError):
    """A worker's state is gone. The run goes on with a new group. The argument, if there is one, names the worker."""


class WorkerState:
    """What one worker holds for its group. Each step gets it, and may replace its `data`."""

    def __init__(self, group: str, index: int, group_size: int, threads: int, temp_dir: str | None) -> None:
        from distributed import get_worker

        self._worker = get_worker()
        self._key = self._worker.get_current_task()
        self._held = False
        self.id = secrets.token_hex(8)
        self.group = group
        self.index = index
        self.group_size = group_size
        self.threads = threads
        self.data: Any = None
        self.resources = ExitStack()
        self.stopped = threading.Event()
        self._temp_dir = temp_dir
        self._steps = 0
        weakref.finalize(self, self.resources.close)
        _states[self.id] = self

    def __call__(self, id: str, step: int | None, call: bytes, *inputs: Any) -> Any:
        """Runs a function of the state and the inputs. It comes pickled, so that the scheduler needs no fastvec.

        Dask repeats the tasks that led to a lost result. A numbered step changes the state, and must not be repeated.
        A state that Dask made again, on a worker that restarted at the same address, is empty and has another `id`.
        """
        if self.stopped.is_set() or id != self.id or step not in (None, self._steps):
            raise WorkerLost
        if step is not None:
            self._steps += 1
        with scratch_in(self._temp_dir):
            return pickle.loads(call)(self, *inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._held:
            self._held = True
            self._worker.loop.add_callback(self._hold)
        return _find_state, (self.id,)

    def until_stopped(self, items: Iterable[Item]) -> Iterator[Item]:
        """Dask cannot interrupt a task, so a long one goes through this."""
        for item in items:
            if self.stopped.is_set():
                raise WorkerLost
            yield item

    def require(self, needs: ResourceEstimate, remedy: str) -> None:
        limit = self._worker.memory_manager.memory_limit
        if limit and needs.memory > _PAUSING_SHARE * limit:
            problem = f"training needs {readable(needs.memory)} of memory, but Dask's limit is {readable(limit)}"
            raise TrainingError(f"{problem}; raise the worker's --memory-limit, or {remedy}")
        needs.require(Progress(False), None, remedy)

    async def _hold(self) -> None:
        """Keeps the state alive for as long as Dask has a reference to it, on disk or on another worker."""
        with suppress(OSError, RuntimeError):  # the worker is closing
            while self._key in self._worker.data or await self._holders():
                await asyncio.sleep(_HOLD_SECONDS)

    async def _holders(self) -> list[str]:
        return list((await self._worker.scheduler.who_has(keys=[self._key]))[self._key])


@dataclass
class _StateReference:
    """Stands for a `WorkerState` in any process but its own."""

    id: str

    def __call__(self, *_: object) -> NoReturn:
        raise WorkerLost

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_state, (self.id,)


def _find_state(id: str) -> WorkerState | _StateReference:
    return _states.get(id) or _StateReference(id)


def stop_group(group: str) -> None:
    for state in list(_states.values()):
        if state.group == group:
            state.stopped.set()


def source_hash() -> str:
    """Tells apart two builds that have one version number."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update((package / name).read_text("utf-8").encode())
    return digest.hexdigest()[:8]
