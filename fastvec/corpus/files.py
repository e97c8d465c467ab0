"""Reading the examples in a user's files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from fastvec.errors import InputError
from fastvec.io.paths import list_files
from fastvec.io.read import FilePath, display_name, stream_text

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
