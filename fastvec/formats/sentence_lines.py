"""Reading files with a sentence on each line."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from fastvec.errors import InputError
from fastvec.formats.examples import batched
from fastvec.formats.pair_tables import is_pairs_header, read_pair_text, sentences_of
from fastvec.io.read import FilePath, SizeLimit, display_name, line_blocks, peek_text, stream_text
from fastvec.tables.rows import parse_score


def read_sentences(
    path: FilePath, encoding: str = "utf-8", errors: str = "strict", *, whole: bool = False
) -> Iterator[Sequence[str]]:
    """Reads a file with a sentence on each line, in batches as they arrive.

    Args:
        path: a file or URL, or "-" for standard input.
        encoding, errors: how to decode it, as in Python's `open`.
        whole: refuse a file that is too large to hold in memory, before the first batch.

    Returns:
        Lists of sentences, with "" for a blank line.

    Raises:
        InputError: if the file starts as a file of pairs does.

    Example:
        >>> next(fastvec.read_sentences("sentences.txt"))
        ['The cat sees the dog.', 'A man plays the guitar.']
    """
    name = display_name(path)
    texts = stream_text(path, encoding, errors)
    if whole:
        texts = SizeLimit(remedy="fit on a part of it").checked(name, texts)
    yield from _line_batches(name, *_with_first_row(texts))


def load_sentences(path: FilePath, encoding: str = "utf-8", errors: str = "strict") -> list[str]:
    """Reads all the sentences of a file that has one on each line, or of a file of pairs.

    Args:
        path: a file or URL, or "-" for standard input. Its first line shows whether it holds pairs.
        encoding, errors: how to decode it, as in Python's `open`.

    Returns:
        The sentences that are not blank, with both of each pair.

    Example:
        >>> fastvec.load_sentences("sentences.txt")
        ['The cat sees the dog.', 'A man plays the guitar.']
    """
    name = display_name(path)
    first_row, texts = _with_first_row(SizeLimit().checked(name, stream_text(path, encoding, errors)))
    if "\t" in first_row or is_pairs_header(first_row):
        batches: Iterable[Sequence[Any]] = map(sentences_of, read_pair_text(name, iter(texts)))
    else:
        batches = _line_batches(name, first_row, texts)
    if not (sentences := list(filter(None, chain.from_iterable(batches)))):
        raise InputError(f"{name} is empty: it holds no sentences")
    return sentences


def _with_first_row(texts: Iterator[str]) -> tuple[str, Iterable[str]]:
    """The first line that is not blank, and the texts again."""
    start, source = peek_text(texts, lambda text: "\n" in text.lstrip())
    return start.lstrip().partition("\n")[0].strip(), source


def _line_batches(name: str, first_row: str, texts: Iterable[str]) -> Iterator[Sequence[str]]:
    has_score = any(parse_score(field) is not None for field in first_row.split("\t", 4)[2:4])
    if has_score or is_pairs_header(first_row):
        raise InputError(f"{name} starts as a file of pairs does; give one sentence on each line")
    for _, lines in line_blocks(name, texts):
        yield from batched(list(map(str.strip, lines)))
