"""The codecs: gzip, bzip2, xz and zstd. An input's content says which it has, and an output's suffix which it gets."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Codec = Callable[[IO[bytes]], Any]

COMPRESSORS: dict[str, Codec] = {
    # No name or time in the header, so that equal content gives equal files.
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
    ".zst": lambda file: zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1}),
}
DECOMPRESSION_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
    # The parallel compressor starts with a frame that holds no text. Published corpora are often packed with the
    # longest window, which a decompressor refuses by default.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(
        zstd.ZstdDecompressor, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
_COMPRESSED_BYTES = 1 << 16


def compression_of(start: bytes) -> Codec | None:
    """What opens a file with these first bytes, or None if it is not compressed."""
    if start.startswith(b"\x1f\x8b\x08"):
        return gzip.open
    new = next((each for magic, each in _DECOMPRESSORS.items() if re.match(magic, start)), None)
    return None if new is None else lambda file: io.BufferedReader(_AllStreams(file, new))


def compressor_for(path: str | os.PathLike[str]) -> Codec | None:
    return COMPRESSORS.get(Path(path).suffix.lower())


def format_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix in lower case, behind any suffix of compression."""
    return Path(Path(path).stem if compressor_for(path) else path).suffix.lower()


class _AllStreams(io.RawIOBase):
    """Reads a file of several streams, as `cat` and parallel compressors make them.

    Python's own readers take a later stream that is damaged, or that follows xz's padding, for the end of the file.
    """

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
