"""What this process may use: cores, instruction sets and memory."""

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fastvec._native import simd
from fastvec._runtime.options import Values, integer, option
from fastvec.errors import FastvecError, OptionError

MAX_THREADS = 1024

_CACHE = {
    True: ("active_file", "inactive_file", "slab_reclaimable"),
    False: ("total_active_file", "total_inactive_file"),
}


def instruction_set() -> str:
    """Names the kernels' instruction set: the fastest that runs here, unless FASTVEC_ISA names another.

    Returns:
        "avx512", "avx2", "neon" or "baseline".

    Example:
        >>> fastvec.instruction_set() in ("avx512", "avx2", "neon", "baseline")
        True
    """
    usable = simd.usable()
    chosen = os.environ.get("FASTVEC_ISA", "").lower() or usable[0]
    if chosen not in usable:
        raise FastvecError(f"FASTVEC_ISA is {chosen!r}, but this machine can only run {', '.join(usable)}")
    return chosen


def _check_threads(option: str, threads: object) -> int:
    count = integer(option, threads, -1, MAX_THREADS)
    if count == 0:
        raise OptionError(option, "must be at least 1, or -1 for all cores, not 0")
    return count


THREADS = option(
    -1,
    Values(_check_threads, f"1 to {MAX_THREADS:,}", "N", int),
    "threads to use, or -1 for every core that affinity and the container's quota allow",
)


def thread_count(threads: int) -> int:
    return usable_cores() if _check_threads("threads", threads) == -1 else threads


def usable_cores(root: Path = Path("/")) -> int:
    """Counts the threads that `threads=-1` stands for.

    Args:
        root: the folder that holds /proc and /sys.

    Returns:
        The cores in this process's affinity mask, or fewer if its container has a CPU quota.

    Example:
        >>> fastvec.usable_cores() >= 1
        True
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for quota in _cpu_quotas(root))])


def available_memory(root: Path = Path("/")) -> int | None:
    """The bytes that this process can still take, by the system's, its container's and its own limit, if known."""
    system, own = (_kilobyte_fields(root / "proc" / name) for name in ("meminfo", "self/status"))
    memory = [system["MemAvailable"]] if "MemAvailable" in system else []
    swap = [system.get("SwapFree", 0)]
    rooms = []
    for folder, unified in _control_groups(root, "memory"):
        # Usage counts the cached pages of files, which the system gives up when it must.
        stat = dict(re.findall(r"(\w+) (\d+)", _read(folder / "memory.stat")))
        cache = sum(int(stat.get(name, 0)) for name in _CACHE[unified])
        if unified:
            memory += _room(folder / "memory.max", folder / "memory.current", cache, own)
            swap += _room(folder / "memory.swap.max", folder / "memory.swap.current", 0, {})
        else:
            memory += _room(folder / "memory.limit_in_bytes", folder / "memory.usage_in_bytes", cache, own)
            rooms += _room(folder / "memory.memsw.limit_in_bytes", folder / "memory.memsw.usage_in_bytes", cache, own)
    if memory:
        rooms.append(min(memory) + min(swap))
    if limited := re.search(r"Max address space +(\d+)", _read(root / "proc/self/limits")):
        rooms.append(int(limited[1]) - own.get("VmSize", 0))
    return max(min(rooms), 0) if rooms else None


def _room(limit: Path, usage: Path, cache: int, own: dict[str, int]) -> list[int]:
    """What is left under a control group's limit, if it has one. Its usage is at least this process's own."""
    most = _read(limit).strip()
    used = _read(usage).strip()
    return [max(int(most) - max(int(used or 0) - cache, own.get("RssAnon", 0)), 0)] if most.isdigit() else []


def _cpu_quotas(root: Path) -> Iterator[float]:
    for folder, unified in _control_groups(root, "cpu"):
        names = ("cpu.max",) if unified else ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        fields = " ".join(_read(folder / name) for name in names).split()
        if len(fields) == 2 and fields[0].isdigit():
            yield int(fields[0]) / int(fields[1])


def _control_groups(root: Path, controller: str) -> Iterator[tuple[Path, bool]]:
    """The folders of this process's control groups and their ancestors, and whether each is of version 2."""
    for membership in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = membership.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            for level in (PurePosixPath(group), *PurePosixPath(group).parents):
                yield mount / level.relative_to("/"), not controllers


def _kilobyte_fields(path: Path) -> dict[str, int]:
    return {name: int(size) * 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", _read(path))}


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def release_freed_memory() -> None:
    """glibc keeps freed arrays of up to 32 MB for later ones, so they would add to the peak of a large model."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
