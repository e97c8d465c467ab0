"""Python threads around kernels that release the GIL. No thread outlives the call that started it."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from queue import SimpleQueue
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_tasks(
    workers: Sequence[Callable[[Task], Result]], tasks: Iterable[Task], collect: Callable[[Result], object]
) -> None:
    """Gives each worker a thread, on which it takes tasks until none is left.

    `collect` gets the results on the calling thread as they come. If it or a worker raises, or on Ctrl-C, the
    workers stop after their current task, so tasks should last well under a second.
    """
    if len(workers) == 1:  # here Ctrl-C also reaches a task that waits
        for task in tasks:
            collect(workers[0](task))
        return
    pending = iter(tasks)
    taking = threading.Lock()
    stop = threading.Event()
    # Holds (result,) for a task, and the exception or None for a worker that has ended.
    reports: SimpleQueue[tuple[Result] | BaseException | None] = SimpleQueue()

    def serve(worker: Callable[[Task], Result]) -> None:
        try:
            while not stop.is_set():
                with taking:
                    task = next(pending)
                reports.put((worker(task),))
        except StopIteration:
            reports.put(None)
        except BaseException as error:
            reports.put(error)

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
                    collect(report[0])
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
