"""Corpora that a program holds: strings, lists of tokens or of ids, columns and DataFrames."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from fastvec.corpus.blocks import (
    SENTENCES,
    TEXT,
    UNNAMED,
    Block,
    Separators,
    as_list,
    not_a_sentence,
    sentence_blocks,
    text_blocks,
)
from fastvec.corpus.id_sequences import IdBlock, list_blocks
from fastvec.errors import InputError, excerpt
from fastvec.io.compression import format_suffix
from fastvec.tables.frames import column_at, column_names, column_values, is_frame
from fastvec.tables.reader import DELIMITED_SUFFIXES, JSON_SUFFIXES
from fastvec.tables.records import field_values, split_path
from fastvec.tables.rows import listed_names

_KINDS = "a corpus is a path, a list of paths, or an iterable of strings or of token lists"
_FRAME_REMEDIES = (
    "For text, pass its column, or name that with text_field. For events, pass Sequences.from_events(table, group=, "
    "item=, order=), and for edges Walks(table). For a sequence in each row, pass table.to_numpy()"
)


class MemoryBlocks(NamedTuple):
    separators: Separators
    blocks: Iterable[Block | IdBlock]
    has_ids: bool = False


def documents_of(corpus: Any, text_field: str | None) -> Iterator[Any]:
    """Each string or list of tokens, or None for a missing one. Rows and records give their `text_field`."""
    if is_frame(corpus):
        return _frame_documents(corpus, text_field)
    if not (isinstance(corpus, Iterable) or hasattr(corpus, "slice")) or isinstance(corpus, bytes | Mapping):
        raise InputError(f"cannot train on {type(corpus).__name__}: {_KINDS}")
    name = getattr(corpus, "name", None) if isinstance(corpus, io.IOBase) else None
    if isinstance(name, str) and format_suffix(name) in (*DELIMITED_SUFFIXES, *JSON_SUFFIXES):
        raise InputError(f"the open file {name} would be read as plain text; pass its path, with text_field")
    is_one_column = isinstance(corpus, np.ndarray) and corpus.shape[1:] == (1,) and corpus.dtype.kind in "OU"
    return _item_documents(column_values(corpus[:, 0] if is_one_column else corpus), text_field)


def _item_documents(items: Iterable[Any], text_field: str | None) -> Iterator[Any]:
    """A large table comes in chunks. A model keeps its `text_field`, and may later be given plain sentences."""
    for number, item in enumerate(items, 1):
        if isinstance(item, str | list) or item is None:
            yield item
        elif is_frame(item):
            yield from _frame_documents(item, text_field)
        else:
            yield from (
                _field_documents(item, text_field, number) if text_field and isinstance(item, Mapping) else [item]
            )


def memory_blocks(documents: Iterator[Any]) -> MemoryBlocks:
    """The first document that is not empty says whether the corpus holds text, tokens or ids."""
    passed: list[Any] = []
    for document in documents:
        if isinstance(document, str):
            if len(document) < 4096 and os.path.isfile(document) and "." in document:
                raise InputError(f"{excerpt(document)} is a file; pass the paths as a list")
            texts = _checked_texts(chain(passed, [document.removeprefix("\ufeff")], documents))
            return MemoryBlocks(TEXT, text_blocks(UNNAMED, texts))
        if tokens := as_list(document.compressed() if hasattr(document, "compressed") else document, len(passed) + 1):
            whole = chain(passed, [tokens], documents)
            has_ids = isinstance(tokens[0], Integral)
            return MemoryBlocks(SENTENCES, list_blocks(whole) if has_ids else sentence_blocks(whole), has_ids)
        passed.append(None if document is None else ())
    return MemoryBlocks(SENTENCES, sentence_blocks(passed))


def _checked_texts(documents: Iterable[Any]) -> Iterator[str | None]:
    for number, document in enumerate(documents, 1):
        if not (document is None or isinstance(document, str)):
            raise not_a_sentence(number, document)
        yield document


def _frame_documents(frame: Any, text_field: str | None) -> Iterator[Any]:
    names = column_names(frame)
    if not text_field and len(names) != 1:
        raise InputError(f"the corpus is a table with the columns {listed_names(names)}. {_FRAME_REMEDIES}")
    try:
        name, rest = split_path(names, text_field) if text_field else (names[0], "")
    except ValueError as error:
        raise InputError(f"the table: {error}") from None
    values = column_values(column_at(frame, names.index(name)))
    if not rest:
        return values
    return (each for number, value in enumerate(values, 1) for each in _field_documents(value, rest, number))


def _field_documents(record: Any, path: str, number: int) -> list[Any]:
    try:
        return field_values(record, path)
    except ValueError as error:
        raise InputError(f"the corpus, row {number}: {error}") from None
