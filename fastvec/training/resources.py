"""Saying what a job needs, and refusing it before the work if the machine lacks that."""

import operator
import os
import shutil
from dataclasses import astuple, dataclass

from fastvec._runtime.system import available_memory
from fastvec.errors import TrainingError
from fastvec.io.read import FilePath
from fastvec.io.scratch import scratch_folder
from fastvec.training.progress import Progress


@dataclass
class ResourceEstimate:
    """The bytes that a job will need."""

    memory: int
    disk_in_use: int = 0  # temporary files that are already written
    more_disk: int = 0
    checkpoint: int = 0

    def __add__(self, other: "ResourceEstimate") -> "ResourceEstimate":
        return ResourceEstimate(*map(operator.add, astuple(self), astuple(other)))

    def require(self, progress: Progress, checkpoint: FilePath | None, memory_remedy: str) -> None:
        folder = scratch_folder()
        disk = f"{readable(self.disk_in_use + self.more_disk)} of temporary disk in {folder}"
        saved = f", and {readable(self.checkpoint)} for the checkpoint" if checkpoint else ""
        progress.note(f"training needs about {readable(self.memory)} of memory and {disk}{saved}")
        require_memory(self.memory, "training", memory_remedy)
        require_disk(folder, self.more_disk, "training", "choose another folder with --temp-dir")
        if checkpoint:
            beside = self.more_disk if os.stat(folder).st_dev == os.stat(checkpoint).st_dev else 0
            written = sum(entry.stat().st_size for entry in os.scandir(checkpoint) if entry.is_file())
            require_disk(checkpoint, self.checkpoint + beside - written, "the checkpoint", "choose another folder")


def require_memory(size: int, job: str, remedy: str) -> None:
    if (available := available_memory()) is not None and size > available:
        raise TrainingError(f"{job} needs {readable(size)} of memory, but {readable(available)} is available; {remedy}")


def require_disk(folder: FilePath, size: int, job: str, remedy: str) -> None:
    usage = shutil.disk_usage(folder)
    if usage.total and size > usage.free:  # some network file systems report no sizes
        raise TrainingError(f"{job} needs {readable(size)} of disk, but {folder} has {readable(usage.free)}; {remedy}")


def readable(size: int) -> str:
    power = min(max((int(size).bit_length() - 1) // 10, 1), 4)
    amount = size / 1024**power
    return f"{amount:,.{int(0 < amount < 10)}f} {' KMGT'[power]}B"
