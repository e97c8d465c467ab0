"""Reading bzip2, xz and zstd files of several streams, as `cat` and parallel compressors make them.

Python's own readers take a later stream that is damaged, or that follows xz's padding, for the end of the file.
"""

import io
from collections.abc import Callable
from typing import IO, Any

_COMPRESSED_BYTES = 1 << 16


class AllStreams(io.RawIOBase):
    def __init__(self, file: IO[bytes], new_decompressor: Callable[[], Any]) -> None:
        self._file = file
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._decompressor.eof:
                more = self._decompressor.unused_data
                while not (more := more.lstrip(b"\0")):
                    if not (more := self._file.read(_COMPRESSED_BYTES)):
                        return 0
                self._decompressor = self._new_decompressor()
            elif not self._decompressor.needs_input:
                more = b""
            elif not (more := self._file.read(_COMPRESSED_BYTES)):
                raise EOFError("it ends in the middle of a stream")
            if data := self._decompressor.decompress(more, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
