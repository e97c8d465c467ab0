"""Reading the examples in a user's files: whole and within limits, or in batches."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from fastvec.errors import InputError, excerpt
from fastvec.io.paths import list_files
from fastvec.io.read import FilePath, SizeLimit, display_name, stream_text

Files = FilePath | Sequence[FilePath]
Example = TypeVar("Example")

MAX_SENTENCE_CHARACTERS = 1 << 22
BATCH_SENTENCES = 4096


def read_examples(
    files: Files,
    read: Callable[[str, Iterator[str]], Iterable[Iterable[Example]]],
    what: str,
    encoding: str,
    errors: str,
    limit: SizeLimit | None = None,
    keep: Callable[[Example], object] = bool,
) -> list[Example]:
    """`read` turns a file's name and text into batches of `what`, of which each file must have some to `keep`."""
    examples: list[Example] = []
    for path in list_files([files] if isinstance(files, str | os.PathLike) else files):
        name = display_name(path)
        texts = stream_text(path, encoding, errors)
        batches = read(name, limit.checked(name, texts) if limit else texts)
        if not (found := list(filter(keep, chain.from_iterable(batches)))):
            raise InputError(f"{name} is empty: it holds no {what}")
        examples += found
    if not examples:
        raise InputError(f"no file of {what} was given")
    return examples


def warn_if_file(text: str, stacklevel: int = 3) -> None:
    """For a model to which any string is valid text, even a file's name."""
    if os.path.isfile(text):
        problem = f"a string is read as text; to read the file {excerpt(text)}, pass a Path"
        warnings.warn(problem, stacklevel=stacklevel)


def batched(items: Sequence[Example]) -> Iterator[Sequence[Example]]:
    """A block of text can hold so many short lines that their results would not fit in memory together."""
    return (items[start : start + BATCH_SENTENCES] for start in range(0, len(items), BATCH_SENTENCES))
