"""Temporary files for data that may not fit in memory."""

import mmap
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray


class ScratchFile:
    """A file with no name, so the system removes it however the process ends. Threads may share it."""

    def __init__(self) -> None:
        with self._explained():
            self._file = tempfile.TemporaryFile(prefix="fastvec-", buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0

    def append(self, array: NDArray[Any]) -> int:
        """Returns the offset at which the array now lies."""
        with self._lock:
            offset, self.size = self.size, self.size + array.nbytes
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
            problem = (
                f"Cannot write a temporary file ({error.strerror}); free some space or use another folder (TMPDIR)"
            )
            raise OSError(error.errno, problem, tempfile.tempdir) from None
