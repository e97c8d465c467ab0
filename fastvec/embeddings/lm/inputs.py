"""The sentences and n-best lists that a caller gives a language model to score."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from numbers import Real
from typing import Any

from fastvec.errors import InputError, excerpt
from fastvec.formats.examples import BATCH_SENTENCES, warn_if_file
from fastvec.formats.nbest import Candidate, Group, is_moses, read_nbest
from fastvec.io.read import FilePath, display_name, line_blocks, plain_text, stream_text
from fastvec.tables.frames import column_values, is_frame

Inputs = str | os.PathLike[str] | Iterable[Any]
LineBlocks = Iterator[tuple[int, list[str]]]

_BATCH_GROUPS = 64


def file_lines(path: FilePath, encoding: str, errors: str) -> tuple[str, LineBlocks]:
    """A file's name, and its lines as they arrive."""
    name = display_name(path)
    return name, line_blocks(name, stream_text(path, encoding, errors))


def sentence_batches(given: Inputs, encoding: str, errors: str) -> Iterator[Sequence[Any]]:
    """The lines of a string or a file, or the items of a list."""
    if isinstance(given, str):
        warn_if_file(given)
    if isinstance(given, str | os.PathLike):
        name, blocks = _lines(given, encoding, errors)
    else:
        items: list[Any] = list(_items(given, "sentences"))
        name, blocks = "the list", iter([(1, items)])
    is_nbest, blocks = sniff_moses(blocks)
    if is_nbest:
        raise InputError(f"{name} is an n-best list in Moses's format; pass it to rescore")
    return (lines for _, lines in blocks)


def sniff_moses(blocks: LineBlocks) -> tuple[bool, LineBlocks]:
    """Whether the first lines to arrive start an n-best list in Moses's format, and all the blocks again."""
    start = list(islice((block for block in blocks if block[1]), 1))
    filled = (line for _, lines in start for line in lines if not isinstance(line, str) or line.strip())
    first = next(filled, None)
    return isinstance(first, str) and is_moses(first), chain(start, blocks)


def group_batches(given: Inputs, encoding: str, errors: str) -> Iterator[list[Group]]:
    """The groups of a string, a file or a list of its lines, or those of a list of groups."""
    if isinstance(given, str) and os.path.isfile(given):
        raise InputError(f"a string is read as text; to read the file {excerpt(given)}, pass a Path")
    if isinstance(given, str | os.PathLike):
        return read_nbest(*_lines(given, encoding, errors))
    items = _items(given, "groups of candidates")
    first = list(islice(items, 1))
    numbered = enumerate(chain(first, items), 1)
    if first and isinstance(first[0], str):
        lines = (_as_line(*each) for each in numbered)
        texts = iter(lambda: "".join(islice(lines, BATCH_SENTENCES)), "")
        return read_nbest("the list", line_blocks("the list", texts))
    groups = (_as_group(*each) for each in numbered)
    return iter(lambda: list(islice(groups, _BATCH_GROUPS)), [])


def _lines(given: FilePath, encoding: str, errors: str) -> tuple[str, LineBlocks]:
    if isinstance(given, str):
        return "the text", line_blocks("the text", [plain_text(given)])
    return file_lines(given, encoding, errors)


def _items(given: Any, what: str) -> Iterator[Any]:
    if not _is_list(given) or is_frame(given):
        raise InputError(f"pass a string, a Path or a list of {what}, not {type(given).__name__}")
    return column_values(given)


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _as_line(number: int, given: object) -> str:
    if not isinstance(given, str):
        raise InputError(
            f"item {number} is not a string, as the first is; pass only lines, or only lists of candidates"
        )
    return plain_text(given).removesuffix("\n") + "\n"


def _as_group(number: int, given: Any) -> Group:
    if not _is_list(given):
        raise InputError(f"group {number} is not a list of candidates")
    group = [_as_candidate(number, each) for each in given]
    if len({each.score is None for each in group}) > 1:
        raise InputError(f"only some candidates of group {number} have a score; give one to all or to none")
    return group


def _as_candidate(number: int, given: Any) -> Candidate:
    if isinstance(given, Candidate | str):
        return given if isinstance(given, Candidate) else Candidate(given)
    if not _is_list(given):
        raise InputError(f"group {number}: a candidate must be a string, a list of words, or a pair of one and a score")
    parts: list[Any] = list(given)
    if len(parts) != 2 or not isinstance(parts[0], Iterable) or not isinstance(parts[1], Real):
        return Candidate(parts)
    text, score = parts
    if not math.isfinite(score):
        raise InputError(f"group {number}: a score must be a number, not {score}")
    return Candidate(text if isinstance(text, str) else list(text), float(score))
