"""Sharing out the files of a corpus among readers, so that each line is read once."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import IO, NamedTuple

from fastvec.corpus.blocks import Block
from fastvec.corpus.files import FileReader
from fastvec.errors import InputError
from fastvec.io.paths import list_files
from fastvec.io.read import MAX_LINE_CHARACTERS, display_name, open_bytes
from fastvec.io.urls import is_url, list_url

# A longer line may be cut between two tokens, or a corpus of one line would go to one reader.
LONGEST_WHOLE_LINE = 1 << 20
_RUN_BYTES = 1 << 15
_GOLDEN_RATIO = 0.6180339887498949  # Its multiples spread evenly over any interval, modulo 1.
_RENUMBERED_BYTES = 1 << 28  # Up to this offset, a file is quickly read again to find an error's true line.


class File(NamedTuple):
    """A file of a corpus. Its size is None if it can only be read from the start."""

    path: str
    size: int | None


class Shard(NamedTuple):
    """The part of a file between two fractions."""

    file: File
    low: float
    high: float


def sized_files(paths: Iterable[str]) -> list[File]:
    files: list[File] = []
    for path in paths:
        files += map(File._make, list_url(path).items()) if is_url(path) else map(_local_file, list_files([path]))
    return files


def share_out(files: list[File], weights: list[int]) -> list[list[Shard]]:
    """Lays the files end to end, and gives each reader a stretch in proportion to its weight."""
    sizes = [max(file.size or 0, 1) for file in files]
    # Scaled by the other's total, the bounds of the files and of the readers are whole numbers on one axis.
    file_bounds = _bounds(sizes, sum(weights))
    return [
        [
            Shard(file, max(low - start, 0) / (stop - start), min((high - start) / (stop - start), 1))
            for file, (start, stop) in zip(files, file_bounds, strict=True)
            if start < high and low < stop
        ]
        for low, high in _bounds(weights, sum(sizes))
    ]


def require_readable(file: File) -> None:
    with open_bytes(file.path) as stream:
        stream.read(1)
        if file.size is not None and stream.seekable() and (size := stream.seek(0, os.SEEK_END)) != file.size:
            raise InputError(f"{display_name(file.path)} has {size:,} bytes here, and {file.size:,} on another worker")


def shard_blocks(shard: Shard, reader: FileReader) -> Iterator[Block]:
    """A shard's text. That is a range of bytes if the reader can start there, and otherwise a share of the lines."""
    path = shard.file.path
    if (shard.low, shard.high) == (0, 1):
        yield from reader.blocks(path)
    elif (part := _byte_range(shard, reader)) is None:
        yield from _interleaved(reader.blocks(path), reader.separators.line_ends[:1], shard.low, shard.high)
    else:
        try:
            yield from reader.part_blocks(path, part)
        except InputError:
            if 0 < part.start < _RENUMBERED_BYTES:
                deque(reader.blocks(path), maxlen=0)
            raise


def _bounds(lengths: list[int], scale: int) -> list[tuple[int, int]]:
    return list(pairwise(scale * end for end in accumulate(lengths, initial=0)))


def _local_file(path: str) -> File:
    size = os.path.getsize(path)
    if not os.path.isfile(path):
        raise InputError(f"{path} is not a regular file, so workers cannot share it")
    return File(path, size)


def _byte_range(shard: Shard, reader: FileReader) -> range | None:
    if (size := shard.file.size) is None:
        return None
    with open_bytes(shard.file.path) as stream:
        if not reader.reads_parts(stream):
            return None
        whole = 4 * MAX_LINE_CHARACTERS if reader.text_field else LONGEST_WHOLE_LINE
        return range(*(_cut_near(stream, int(size * share), size, whole) for share in (shard.low, shard.high)))


def _cut_near(stream: IO[bytes], at: int, size: int, whole: int) -> int:
    """The first line end from there, or in a line too long to keep whole, the first space after that length.

    A later place never gives an earlier cut, so the ranges of neighbours cannot overlap.
    """
    if not at:
        return 0
    stream.seek(at)
    for done in range(0, size - at, _RUN_BYTES):
        block = stream.read(_RUN_BYTES)
        strict = max(whole - done, 0)
        if found := re.compile(rb"\n").search(block, 0, strict) or re.compile(rb"\s").search(block, strict):
            return at + done + found.start()
    return size


def _interleaved(blocks: Iterable[Block], line_end: bytes, low: float, high: float) -> Iterator[Block]:
    """Every reader cuts the text into the same runs of lines, and each run falls into one reader's interval."""
    run = run_bytes = 0
    for text, origin, missing in blocks:
        kept = []
        start = 0
        while start < len(text):
            cut = text.find(line_end, start + max(_RUN_BYTES - run_bytes, 0)) + 1
            stop = cut or len(text)
            run_bytes += stop - start
            is_finished = cut > 0 or run_bytes > _RUN_BYTES + LONGEST_WHOLE_LINE
            if low <= run * _GOLDEN_RATIO % 1 < high:
                kept += [text[start:stop], line_end if is_finished else b""]
            if is_finished:
                run += 1
                run_bytes = 0
            start = stop
        if kept or (missing and not low):
            yield Block(b"".join(kept), origin, 0 if low else missing)
