"""Python threads around kernels that release the GIL. No thread outlives the call that started it."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from queue import SimpleQueue
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_tasks(
    workers: Sequence[Callable[[Task], Result]],
    tasks: Iterable[Task],
    collect: Callable[[Result], object],
    resources: Callable[[Task], Iterable[Hashable]] = lambda task: (),
) -> None:
    """Gives each worker a thread, on which it takes tasks until none is left.

    A task waits for the earlier ones that use any of its `resources`. `collect` gets the results on the calling thread,
    in the order of the tasks. If it or a worker raises, or on Ctrl-C, the workers stop after their current task, so
    tasks should last well under a second.
    """
    if len(workers) == 1:  # here Ctrl-C also reaches a task that waits
        for task in tasks:
            collect(workers[0](task))
        return
    pending = enumerate(tasks)
    taking = threading.Lock()
    stop = threading.Event()
    last_uses: dict[Hashable, threading.Event] = {}
    # Holds a task's number and result, or the exception or None for a worker that has ended.
    reports: SimpleQueue[tuple[int, Result] | BaseException | None] = SimpleQueue()

    def serve(worker: Callable[[Task], Result]) -> None:
        done = threading.Event()
        try:
            while not stop.is_set():
                with taking:
                    number, task = next(pending)
                    own = dict.fromkeys(resources(task), done := threading.Event())
                    earlier = [last_uses[each] for each in own if each in last_uses]
                    last_uses.update(own)
                for other in earlier:
                    other.wait()
                if not stop.is_set():
                    reports.put((number, worker(task)))
                done.set()
        except StopIteration:
            reports.put(None)
        except BaseException as error:
            reports.put(error)
        finally:
            done.set()

    early: dict[int, Result] = {}
    collected = 0
    with ThreadPoolExecutor(len(workers), "fastvec") as pool:
        try:
            running = len([pool.submit(serve, worker) for worker in workers])
            while running:
                report = reports.get()
                if report is None:
                    running -= 1
                elif isinstance(report, BaseException):
                    raise report
                else:
                    early[report[0]] = report[1]
                while collected in early:
                    collect(early.pop(collected))
                    collected += 1
        finally:
            stop.set()


def map_in_order(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Generator[Result, None, None]:
    """Like `map`, on several threads. Tasks are read on the calling thread, only a few ahead of the results.

    The work sees the caller's context, such as its temporary folder. Close the generator when leaving it early.
    """
    pool = ThreadPoolExecutor(threads, "fastvec")
    try:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(pool.submit(copy_context().run, work, task))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def on_threads(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> list[Result]:
    listed = list(tasks)
    if min(threads, len(listed)) <= 1:
        return list(map(work, listed))
    with closing(map_in_order(work, listed, threads)) as results:
        return list(results)
