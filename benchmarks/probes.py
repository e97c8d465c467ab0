"""Compiles probes.c for this machine, and times it."""

import ctypes
import os
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import BenchmarkError, timed
from fastvec._runtime.hardware import instruction_set
from fastvec._runtime.threads import on_threads

_HERE = Path(__file__).resolve().parent
_TARGETS = {"avx512": ["-mavx512f", "-mfma"], "avx2": ["-mavx2", "-mfma"]}


class Probes:
    def __init__(self, folder: Path) -> None:
        isa, library = instruction_set(), folder / "probes.so"
        flags = ["-O2", "-shared", "-fPIC", *_TARGETS.get(isa, []), f"-I{_HERE.parent / 'csrc'}"]
        command = [*shlex.split(os.environ.get("CC", "cc")), *flags, f'-DVECTORS="simd/{isa}.h"', _HERE / "probes.c"]
        if subprocess.call([*command, "-o", library]):
            raise BenchmarkError("the probes of the machine's limits did not compile")
        self._library = ctypes.CDLL(str(library))
        self._library.multiply_add.restype = ctypes.c_double

    def multiply_adds_per_second(self, threads: int, rounds: int) -> float:
        def work(_: int) -> float:
            return float(self._library.multiply_add(ctypes.c_size_t(rounds), np.full(16, 0.5, np.float32).ctypes))

        started = time.perf_counter()
        return sum(on_threads(work, range(threads), threads)) / (time.perf_counter() - started)

    def seconds_for_rows(self, matrix: NDArray[np.float32], rows: NDArray[np.integer], threads: int = 1) -> float:
        def work(share: NDArray[np.uint32]) -> None:
            sizes = ctypes.c_size_t(matrix.shape[1]), ctypes.c_size_t(len(share))
            self._library.touch_rows(matrix.ctypes, sizes[0], share.ctypes, sizes[1])

        shares = np.array_split(rows.astype(np.uint32), threads)
        return timed(lambda: on_threads(work, shares, threads))
