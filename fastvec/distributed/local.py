"""`local:N`: a scheduler in this process and N worker processes, all on loopback.

Every user of a machine can connect to loopback, and whoever is connected to Dask can run code. So each connection has
to present a certificate that is made for the run, and there is no HTTP server.
"""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from fastvec._runtime.system import detached_options
from fastvec.errors import ClusterError, needs_package
from fastvec.io.scratch import scratch_folder

_LOOPBACK = {"host": "127.0.0.1", "protocol": "tls://", "dashboard": False}
_CONFIG: dict[str, Any] = {
    # Monitors would take time from the kernels, and nobody looks at them.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # The user's own settings are meant for other clusters. A preload may name a file in the current folder.
    "distributed.client.preload": [],
    "distributed.client.preload-argv": [],
    "distributed.scheduler.preload": [],
    "distributed.scheduler.preload-argv": [],
    "distributed.worker.preload": [],
    "distributed.worker.preload-argv": [],
    "distributed.scheduler.contact-address": None,
    "distributed.scheduler.idle-timeout": None,
    "distributed.worker.lifetime.duration": None,
}


@contextmanager
def local_cluster(workers: int, threads: int) -> Iterator[Any]:
    """Yields a client once all the workers have joined."""
    import dask
    from distributed import Client, Scheduler, Security, SpecCluster

    try:
        with needs_package("cryptography", "cryptography"):
            security = Security.temporary()
    except ValueError as error:
        raise ClusterError(f"Dask's configuration cannot be used: {error}") from None
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="fastvec-", dir=scratch_folder()))
        scheduler = {"cls": _without_http(Scheduler), "options": {**_LOOPBACK, "port": 0, "security": security}}
        with dask.config.set({**_CONFIG, "temporary-directory": folder}):
            cluster = stack.enter_context(SpecCluster({}, scheduler, security=security, silence_logs=logging.CRITICAL))
            client = stack.enter_context(Client(cluster, set_as_default=False))
        options = {
            "scheduler_ip": cluster.scheduler_address,
            "security": security,
            "nthreads": threads,
            "local_directory": folder,
        }
        processes = [stack.enter_context(_worker_process(options)) for _ in range(workers)]
        while len(client.nthreads()) < sum(process.poll() is None for process in processes):
            time.sleep(0.02)
        if not client.nthreads():
            raise ClusterError(f"the local workers did not start (status {processes[0].poll()})")
        yield client


def run_worker() -> None:
    """The body of a worker process. It ends when the scheduler does, however that happens."""
    import dask
    from distributed import Worker

    async def work(options: dict[str, Any]) -> None:
        async with _without_http(Worker)(memory_limit=0, death_timeout=60, **_LOOPBACK, **options) as worker:
            await worker.finished()

    dask.config.set(_CONFIG)
    logging.disable()
    asyncio.run(work(pickle.load(sys.stdin.buffer)))


@contextmanager
def _worker_process(options: dict[str, Any]) -> Iterator[subprocess.Popen[bytes]]:
    """Dask's own way of starting a worker would import the user's script again."""
    import distributed

    flags = ["-P"]  # keeps the program's folder out of the search path
    if sys.flags.ignore_environment:
        flags.append("-E")
    if sys.flags.no_user_site:
        flags.append("-s")
    program = Path(__file__).with_name("worker_main.py")
    site_packages = Path(distributed.__file__).parents[1]
    with subprocess.Popen(
        [sys.executable, *flags, program, site_packages],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=_worker_environment(),
        # It misses the terminal's Ctrl-C, and so is still there for the last save.
        **detached_options(),
    ) as process:
        try:
            assert process.stdin
            # The options hold the key, and other users can read a command line.
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(pickle.dumps(options))
            yield process
        finally:
            process.kill()


def _worker_environment() -> dict[str, str]:
    """This process's own, without the entries of PYTHONPATH that depend on the current folder or name it."""
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    kept = [entry for entry in entries if os.path.isabs(entry) and not _is_current_folder(entry)]
    return os.environ | {"PYTHONPATH": os.pathsep.join(kept), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def _is_current_folder(path: str) -> bool:
    try:
        return os.path.samefile(path, os.curdir)
    except OSError:
        return False


def _without_http(server: type) -> Any:
    """Dask opens an HTTP port even with no dashboard, and serves logs and task names there to anyone."""
    return type(server.__name__, (server,), {"start_http_server": lambda *_, **__: None})
