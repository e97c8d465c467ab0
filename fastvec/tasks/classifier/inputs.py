"""The forms in which a caller gives a classifier its texts and labels."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any
from unicodedata import normalize

import numpy as np

from fastvec.corpus.sources import corpus_name, named_paths
from fastvec.errors import InputError, OptionError, excerpt
from fastvec.formats.examples import warn_if_file
from fastvec.formats.label_lines import LABEL_PREFIX, Labelled, as_lines, text_of
from fastvec.formats.labelled import BATCH_ROWS, LabelledReader
from fastvec.io.paths import list_files
from fastvec.io.read import FilePath, plain_text
from fastvec.tables.frames import column_at, column_names, column_values, is_frame
from fastvec.tables.reader import sniff_text
from fastvec.tables.rows import explained
from fastvec.tasks.classifier.features import line_spans
from fastvec.tasks.classifier.streams import Texts, content_texts, read_texts
from fastvec.text.tokenize import composed

_RANKED_TOGETHER = 1 << 20
_SAMPLED_ITEMS = 100


@dataclass(frozen=True)
class InputReader:
    """Turns files, DataFrames, strings and lists into batches."""

    reader: LabelledReader

    def labelled(self, texts: Any, labels: Iterable[Any] | None = None) -> tuple[str, Iterator[Labelled]]:
        """A name for messages, and the batches."""
        if is_frame(labels) and len(column_names(labels)) == 1:
            labels = column_at(labels, 0)
        name, batches = self._as_read(texts, labels)
        return name, _checked(name, batches)

    def development(self, dev: Any) -> tuple[str, Iterator[Labelled]]:
        """This set may also be a tuple of texts and labels."""
        is_split = isinstance(dev, tuple) and len(dev) == 2 and not isinstance(dev[0], str | os.PathLike)
        return self.labelled(*dev) if is_split else self.labelled(dev)

    def of_file(self, path: FilePath, format: str | None = None) -> Iterator[Texts]:
        return read_texts(path, self.reader.decoding, self.reader.columns, self.reader.delimiter, format)

    def unlabelled(self, texts: Any, topn: int) -> Iterator[Texts]:
        """A list comes in smaller batches if each text gets many labels."""
        if isinstance(texts, os.PathLike):
            return self.of_file(texts)
        if isinstance(texts, str):
            warn_if_file(texts)
            content = sniff_text("the text", iter([plain_text(texts)]))
            return content_texts(content, self.reader.columns, self.reader.delimiter)
        values, size = map(text_of, self._in_memory(texts)), min(BATCH_ROWS, 1 + _RANKED_TOGETHER // topn)
        return (Texts(as_lines(batch)) for batch in iter(lambda: list(islice(values, size)), []))

    def _as_read(self, texts: Any, labels: Iterable[Any] | None) -> tuple[str, Iterator[Labelled]]:
        reader = self.reader
        if labels is not None:
            if isinstance(texts, str | os.PathLike) or isinstance(labels, str | os.PathLike) or is_frame(labels):
                raise OptionError("labels", "must be one list or column, as the texts are; for a file, leave them out")
            return "the data", reader.of_lists(self._in_memory(texts), labels)
        if is_frame(texts):
            return "the table", reader.of_frame(texts)
        if files := list_files(paths) if (paths := named_paths(texts)) else []:
            return corpus_name(files), chain.from_iterable(map(reader.of_file, files))
        start, items = _peeked(self._in_memory(texts))
        if start and _is_example(start[0]):
            return "the data", reader.of_pairs(items)
        return "the data", reader.of_lists(items, None)

    def _in_memory(self, texts: Any) -> Iterator[Any]:
        if not isinstance(texts, Iterable) and not is_frame(texts):
            raise InputError(f"expected texts, not a {type(texts).__name__}")
        if not is_frame(texts):
            return column_values(texts)
        with explained("the table"):
            columns = self.reader.columns.text_columns(column_names(texts))
        parts = (map(text_of, column_values(column_at(texts, column))) for column in columns)
        return map(" ".join, zip(*parts, strict=True))


def split_arguments(texts: Any, second: Any) -> tuple[Any, Any, Any]:
    """The texts, labels and development set of `fit(texts, labels)` or `fit(train, dev)`.

    The second argument is a development set if both hold texts with their labels.
    """
    if second is None:
        return texts, None, None
    is_as_long = is_frame(texts) and isinstance(second, Sized) and len(second) == len(texts)
    first_items, texts = _peeked(texts)
    second_items, second = _peeked(second)
    is_dev = _is_labelled(texts, first_items) and _is_labelled(second, second_items)
    # What looks like examples may be two labels for each row, or for each text of two tokens.
    if is_dev and _are_examples(second_items):
        is_dev = _are_surely_examples(first_items, second_items) if _are_examples(first_items) else not is_as_long
    return (texts, None, second) if is_dev else (texts, second, None)


def _peeked(given: Any) -> tuple[list[Any], Any]:
    """The first items of any iterable, and something that still has them all."""
    if not isinstance(given, Iterable) or isinstance(given, str) or is_frame(given):
        return [], given
    items = column_values(given)
    start = list(islice(items, _SAMPLED_ITEMS))
    return start, given if isinstance(given, list | tuple) else chain(start, items)


def _is_labelled(given: Any, start: list[Any]) -> bool:
    if is_frame(given):
        return len(column_names(given)) > 1
    if not start:
        return isinstance(given, str | os.PathLike)
    if isinstance(start[0], str):
        marks = {word.startswith(LABEL_PREFIX) for word in start[0].split()}
        return marks == {True, False} or all(isinstance(each, str) and os.path.isfile(each) for each in start)
    return isinstance(start[0], os.PathLike) or _are_examples(start)


def _is_example(item: Any) -> bool:
    """Whether it can be a text and its label. Two tokens can also be a `__label__` line."""
    return isinstance(item, list | tuple) and len(item) == 2 and not str(item[0]).startswith(LABEL_PREFIX)


def _are_examples(items: list[Any]) -> bool:
    return bool(items) and all(map(_is_example, items))


def _are_surely_examples(first: list[Any], second: list[Any]) -> bool:
    """Whether a text is more than a token, or both sets have a label in common."""
    has_text = any(not isinstance(text, str) or " " in text for text, _ in first)
    return has_text or not {str(label) for _, label in first}.isdisjoint(str(label) for _, label in second)


def _checked(name: str, batches: Iterator[Labelled]) -> Iterator[Labelled]:
    """Composes the labels' accents, and counts the empty texts."""
    empty = total = 0
    for batch in batches:
        sizes = np.diff(line_spans(batch.text))
        empty += int((sizes == 1).sum())
        total += len(sizes)
        yield batch._replace(names=[composed(label) if isinstance(label, str) else label for label in batch.names])
    if empty == total > 0:
        raise InputError(f"{name}: all the texts are empty; check the column of the text")
    if empty:
        warnings.warn(f"{name}: {empty:,} of {total:,} texts are empty", stacklevel=1)


def warn_of_similar_labels(labels: list[Any]) -> None:
    firsts: dict[str, str] = {}
    for label in (label for label in labels if isinstance(label, str)):
        if (first := firsts.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)) != label:
            warnings.warn(
                f"{excerpt(first)} and {excerpt(label)} are two labels; if not, spell them alike", stacklevel=3
            )
            return
