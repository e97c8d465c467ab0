"""What this process may use: cores and instruction sets."""

import os

from fastvec._native import simd
from fastvec._runtime.options import Values, integer, option
from fastvec._runtime.system import allowed_cores
from fastvec.errors import FastvecError, OptionError

MAX_THREADS = 1024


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


def usable_cores() -> int:
    """Counts the threads that `threads=-1` stands for.

    Returns:
        The cores in this process's affinity mask, or fewer if its container has a CPU quota.

    Example:
        >>> fastvec.usable_cores() >= 1
        True
    """
    return allowed_cores()
