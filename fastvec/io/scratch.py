"""Temporary files for data that may not fit in memory."""

import mmap
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from numpy.typing import NDArray

_folder: ContextVar[str | None] = ContextVar("scratch_folder", default=None)


@contextmanager
def scratch_in(folder: str | None) -> Iterator[None]:
    """Chooses the folder of the temporary files that this thread opens within the block."""
    former = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(former)


def scratch_folder() -> str:
    return _folder.get() or tempfile.gettempdir()


class ScratchFile:
    """A file with no name, so the system removes it however the process ends. Threads may share it."""

    def __init__(self) -> None:
        self._folder = _folder.get()
        with self._explained():
            self._file = tempfile.TemporaryFile(prefix="fastvec-", buffering=0, dir=self._folder)  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0

    def append(self, array: NDArray[Any]) -> int:
        """Returns the offset at which the array now lies."""
        with self._lock:
            offset = self.size
            self.size += array.nbytes
        self.write(offset, array)
        return offset

    def write(self, offset: int, array: NDArray[Any]) -> None:
        rest = array.reshape(-1).view("u1").data
        with self._lock, self._explained():
            self._file.seek(offset)
            while rest:
                rest = rest[self._file.write(rest) :]

    def read_into(self, offset: int, array: NDArray[Any]) -> None:
        rest = array.reshape(-1).view("u1").data
        with self._lock:
            self._file.seek(offset)
            while rest:
                if not (count := self._file.readinto(rest)):
                    raise EOFError("read past the end of a temporary file")
                rest = rest[count:]

    def truncate(self, size: int) -> None:
        self.size = self._file.truncate(size)

    def map(self) -> mmap.mmap:
        """A read-only mapping, which stays valid after `close`."""
        return mmap.mmap(self._file.fileno(), self.size, access=mmap.ACCESS_READ)

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "free some space or use another folder (--temp-dir or TMPDIR)"
            problem = f"Cannot write a temporary file ({error.strerror}); {remedy}"
            raise OSError(error.errno, problem, self._folder or tempfile.tempdir) from None
