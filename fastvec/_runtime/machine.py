"""What this process may use: cores and instruction sets."""

import math
import os
from pathlib import Path, PurePosixPath

from fastvec._native import simd
from fastvec._runtime.errors import FastvecError, OptionError
from fastvec._runtime.options import whole

MAX_THREADS = 1024


def instruction_set() -> str:
    """The fastest one that runs here, unless FASTVEC_ISA names another."""
    usable = simd.usable()
    chosen = os.environ.get("FASTVEC_ISA", "").lower() or usable[0]
    if chosen not in usable:
        raise FastvecError(f"FASTVEC_ISA is {chosen!r}, but this machine can only run {', '.join(usable)}")
    return chosen


def check_threads(threads: object) -> int:
    """A positive count, or -1 for every core."""
    count = whole("threads", threads, -1, MAX_THREADS)
    if count == 0:
        raise OptionError("threads", "must be at least 1, or -1 for all cores, not 0")
    return count


def thread_count(threads: int) -> int:
    return usable_cores() if check_threads(threads) == -1 else threads


def usable_cores(root: Path = Path("/")) -> int:
    """The cores in this process's affinity mask, or fewer if its container has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for quota in _cpu_quotas(root))])


def _cpu_quotas(root: Path) -> list[float]:
    """The quotas, in cores, of this process's control groups and their ancestors."""
    quotas = []
    for membership in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = membership.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
        for level in (PurePosixPath(group), *PurePosixPath(group).parents):
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            fields = " ".join(_read(mount / level.relative_to("/") / name) for name in names).split()
            if len(fields) == 2 and fields[0].isdigit():
                quotas.append(int(fields[0]) / int(fields[1]))
    return quotas


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
