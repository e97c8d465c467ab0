"""Reading the examples in a user's files."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from fastvec.errors import InputError
from fastvec.io.paths import list_files
from fastvec.io.read import FilePath, display_name, stream_text, zstd

Files = FilePath | Sequence[FilePath]
Example = TypeVar("Example")


def files_of(given: Files) -> list[str]:
    return list_files([given] if isinstance(given, str | os.PathLike) else given)


def read_examples(
    files: Files, read: Callable[[str, Iterator[str]], Iterable[list[Example]]], what: str, encoding: str, errors: str
) -> list[Example]:
    """`read` turns a file's name and text into batches. No file may be empty."""
    examples = []
    for path in files_of(files):
        found = list(chain.from_iterable(read(display_name(path), stream_text(path, encoding, errors))))
        if not found:
            raise InputError(f"{display_name(path)} is empty: it holds no {what}")
        examples += found
    if not examples:
        raise InputError(f"no file of {what} was given")
    return examples


Item = TypeVar("Item")

MAX_BYTES = 512 << 20
MAX_LINES = 10_000_000
MAX_SENTENCE_CHARACTERS = 1 << 22
BATCH_SENTENCES = 4096


class SizeLimit:
    """For files that are held in memory together. With `brackets`, each opening one counts as a line does."""

    def __init__(self, remedy: str = "use a part of it", *, brackets: bool = False) -> None:
        self._remedy = remedy
        self._counts_brackets = brackets
        self._bytes = self._lines = self._brackets = 0

    def checked(self, name: str, texts: Iterable[str]) -> Iterator[str]:
        """Measures the whole text before any is parsed, since parsed text is far larger and slower to make."""
        blocks = deque[bytes]()
        for text in texts:
            block = text.encode("utf-8", "surrogatepass")
            blocks.append(zstd.compress(block, 1))  # so that a refusal takes little memory
            self._bytes += len(block)
            self._lines += block.count(b"\n")
            if self._counts_brackets:
                self._brackets += block.count(b"(")
            if limit := self._passed():
                raise InputError(f"{name} is past the limit of {limit} for text that is read whole; {self._remedy}")
        while blocks:
            yield zstd.decompress(blocks.popleft()).decode("utf-8", "surrogatepass")

    def _passed(self) -> str | None:
        if self._bytes > MAX_BYTES:
            return f"{MAX_BYTES >> 20} MB"
        if self._lines > MAX_LINES:
            return f"{MAX_LINES:,} lines"
        return f"{MAX_LINES:,} nodes" if self._brackets > MAX_LINES else None


def batched(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """A block of text can hold so many short lines that their results would not fit in memory together."""
    return (items[start : start + BATCH_SENTENCES] for start in range(0, len(items), BATCH_SENTENCES))
