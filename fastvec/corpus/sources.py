"""Every kind of corpus, as a stream of blocks."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END, TokenTable
from fastvec._runtime.options import BOOLEANS, NAMES, Configurable, Values, option
from fastvec.corpus.blocks import SENTENCES, UNNAMED, Block, Separators
from fastvec.corpus.files import FileReader
from fastvec.corpus.id_sequences import IdBlock, Sequences, array_blocks
from fastvec.corpus.in_memory import documents_of, memory_blocks
from fastvec.errors import OptionError
from fastvec.io.paths import list_files, matching
from fastvec.io.read import ENCODING, ERRORS, FilePath, chosen_decoding, display_name
from fastvec.io.urls import is_url, local_path
from fastvec.tables.reader import check_delimiter
from fastvec.text.normalize import normalize_text

Corpus = FilePath | Sequence[FilePath] | Iterable[Any] | Sequences

_LIKE_A_PATH = re.compile(r"\S{1,4096}|.{1,4096}\.[A-Za-z][A-Za-z0-9]{1,7}")


LOWERCASE = option(False, BOOLEANS, "lower-case the text")
TOKENIZE = option(False, BOOLEANS, "split punctuation from words")
TEXT_FIELD = option(None, NAMES, "column or field of the text in CSV, TSV, JSON or Parquet, by name or number")
DELIMITER = option(
    None,
    Values(check_delimiter, metavar="CHAR"),
    "what separates a table's fields; with no text field, each field is a token",
    "found from the first lines",
)


@dataclass
class Source:
    """An open corpus: its blocks, which can be read once, and how to split them into tokens."""

    name: str
    separators: Separators
    blocks: Iterable[Block | IdBlock]
    has_ids: bool = False
    size: int = 0  # The blocks will hold about this many bytes or more.
    lowercase: bool = False
    tokenize: bool = False
    _digests: list[tuple[str, Any]] = field(default_factory=list)

    def split(self, block: Block | IdBlock) -> tuple[TokenTable, NDArray[np.uint32]]:
        """The block's distinct tokens with their counts, and the block as their ids."""
        table, ids = block.split(self.separators)
        return self._normalize(table, ids, block.origin) if self.lowercase or self.tokenize else (table, ids)

    def hashed(self) -> "Source":
        """The same source, which has `hashes` once it is read."""
        return replace(self, blocks=map(self._hash, self.blocks))

    def hashes(self) -> list[tuple[str, str]]:
        """The name of each file, and the hash of its text."""
        return [(name, digest.hexdigest()) for name, digest in self._digests]

    def _hash(self, block: Block | IdBlock) -> Block | IdBlock:
        if not self._digests or self._digests[-1][0] != block.origin:
            self._digests.append((block.origin, hashlib.sha256()))
        self._digests[-1][1].update(block.content())
        return block

    def _normalize(
        self, raw: TokenTable, ids: NDArray[np.uint32], origin: str
    ) -> tuple[TokenTable, NDArray[np.uint32]]:
        """Gives the block that normalized text would give. Only its distinct tokens meet the rules of Unicode."""
        space, line_end = (chr(each[0]) for each in self.separators)
        text = line_end.encode().join([*raw.tokens(np.arange(len(raw))), b""]).decode("utf-8", "surrogateescape")
        text = normalize_text(text, self.lowercase, self.tokenize, space, line_end)
        table, pieces = Block(text.encode("utf-8", "surrogateescape"), origin).split(self.separators)

        # Raw token k became the k-th line of pieces. A line end of the block stands for the last piece, which is one.
        pieces = np.append(pieces, np.uint32(LINE_END))
        stops = np.flatnonzero(pieces == LINE_END)
        starts = np.append(0, stops[:-1] + 1)
        stops[-1] += 1
        lengths = (stops - starts).take(ids, mode="clip")
        shifts = starts.take(ids, mode="clip") - (np.cumsum(lengths) - lengths)
        normalized = pieces[np.arange(lengths.sum()) + np.repeat(shifts, lengths)]
        table.set_counts(np.bincount(normalized[normalized != LINE_END], minlength=len(table)))
        return table, normalized


class ReadOptions(Configurable):
    """The options that say how a corpus is read."""

    encoding: str = ENCODING
    errors: str = ERRORS
    lowercase: bool = LOWERCASE
    tokenize: bool = TOKENIZE
    text_field: str | None = TEXT_FIELD
    delimiter: str | None = DELIMITER

    @classmethod
    def of(cls, model: object) -> Self:
        """A model's own reading options, and the defaults of those that it lacks."""
        return cls(**{name: getattr(model, name) for name in cls.options() if hasattr(model, name)})

    def open(self, corpus: Corpus) -> Source:
        """Tells what kind of `Corpus` this is. No file is read until the blocks are."""
        if found := array_blocks(corpus):
            blocks, size = found
            source = Source(
                UNNAMED, SENTENCES, blocks, has_ids=not isinstance(getattr(corpus, "_keys", None), list), size=size
            )
        elif paths := named_paths(corpus):
            source = self._open_files(paths)
        else:
            source = Source(UNNAMED, *memory_blocks(documents_of(corpus, self.text_field)))
        return self.normalized(source)

    def normalized(self, source: Source) -> Source:
        """The same source, with its tokens normalized as these options say."""
        if source.has_ids and (self.lowercase or self.tokenize):
            raise OptionError("lowercase" if self.lowercase else "tokenize", "does not apply to integer ids")
        return replace(source, lowercase=self.lowercase, tokenize=self.tokenize)

    def file_reader(self) -> FileReader:
        return FileReader(chosen_decoding(self.encoding, self.errors), self.text_field, self.delimiter)

    def _open_files(self, paths: Sequence[FilePath]) -> Source:
        files = list_files(paths)
        reader = self.file_reader()
        size = 0 if self.text_field else sum(os.path.getsize(path) for path in files if os.path.isfile(path))
        names = _distinct_names(files)
        blocks = chain.from_iterable(reader.blocks(path, names[path]) for path in files)
        return Source(corpus_name(files), reader.separators, blocks, size=size)


def named_paths(corpus: object) -> Sequence[FilePath]:
    """The paths of a corpus that is a path or a list of them. Any other corpus has none.

    A list of strings is text if one of them has spaces and is no file, unless the first is a file.
    """
    if isinstance(corpus, str | os.PathLike):
        return [corpus]
    if not isinstance(corpus, list | tuple) or not corpus or not isinstance(corpus[0], str | os.PathLike):
        return []
    starts_with_file = os.path.isfile(local_path(corpus[0]))
    are_paths = all(isinstance(item, str | os.PathLike) and (starts_with_file or _is_path(item)) for item in corpus)
    return corpus if are_paths else []


def _is_path(item: FilePath) -> bool:
    if not isinstance(item, str) or _LIKE_A_PATH.fullmatch(item):
        return True
    return len(item) < 4096 and "\0" not in item and (is_url(item) or bool(matching(local_path(item))))


def _distinct_names(files: list[str]) -> dict[str, str]:
    """URLs may differ only in the query, which their names leave out."""
    names = {path: display_name(path) for path in files}
    uses = Counter(names.values())
    return {
        path: name if uses[name] == 1 else f"{name} (file {number})"
        for number, (path, name) in enumerate(names.items(), 1)
    }


def corpus_name(files: list[str]) -> str:
    return display_name(files[0]) if len(files) == 1 else UNNAMED
