"""Every kind of corpus, as a stream of blocks."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END, TokenTable
from fastvec._runtime.options import BOOLEANS, NAMES, Configurable, option
from fastvec.corpus.blocks import (
    SENTENCES,
    SPLIT_THEM,
    TEXT,
    UNNAMED,
    Block,
    Separators,
    as_list,
    sentence_blocks,
    token_blocks,
)
from fastvec.corpus.id_sequences import IdBlock, Sequences, array_blocks, list_blocks
from fastvec.corpus.jsonlines import field_texts, unless_json
from fastvec.errors import InputError, OptionError, excerpt
from fastvec.io.paths import list_files, matching
from fastvec.io.read import ENCODING, ENCODING_REMEDY, ERRORS, FilePath, display_name, read_text
from fastvec.io.urls import is_url
from fastvec.text.normalize import normalize_text

Corpus = FilePath | Sequence[FilePath] | Iterable[Iterable[str]] | Iterable[Iterable[int]] | Sequences

LOWERCASE = option(False, BOOLEANS, "lower-case the text")
TOKENIZE = option(False, BOOLEANS, "split punctuation from words")
TEXT_FIELD = option(None, NAMES, "read JSON Lines, and take the text from this field")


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

    @classmethod
    def of(cls, model: object) -> Self:
        """A model's own reading options, and the defaults of those that it lacks."""
        return cls(**{name: getattr(model, name) for name in cls.options() if hasattr(model, name)})

    def open(self, corpus: Corpus) -> Source:
        """Tells what kind of `Corpus` this is. No file is read until the blocks are."""
        if found := array_blocks(corpus):
            blocks, size = found
            source = Source(UNNAMED, SENTENCES, blocks, has_ids=True, size=size)
        elif paths := named_paths(corpus):
            source = self._open_files(paths)
        else:
            source = _open_sentences(corpus)
        return self.normalized(source)

    def normalized(self, source: Source) -> Source:
        """The same source, with its tokens normalized as these options say."""
        if source.has_ids and (self.lowercase or self.tokenize):
            raise OptionError("lowercase" if self.lowercase else "tokenize", "does not apply to integer ids")
        return replace(source, lowercase=self.lowercase, tokenize=self.tokenize)

    def file_blocks(self, path: str, part: range | None = None, name: str = "") -> Iterator[Block]:
        """The text of a file, or of the range of its bytes in `part`."""
        name = name or display_name(path, part)
        texts = read_text(path, self.encoding, self.errors, ENCODING_REMEDY, part=part)
        if self.text_field:
            texts = field_texts(name, texts, self.text_field, self.errors)
        elif not (part and part.start):
            texts = unless_json(name, texts)
        return token_blocks(name, chain(texts, "\n"), TEXT)

    def _open_files(self, paths: Sequence[FilePath]) -> Source:
        first = paths[0]
        is_sentence = len(paths) > 1 and isinstance(first, str) and " " in first.strip()
        if is_sentence and not (is_url(first) or matching(str(first))):
            raise InputError(f"{excerpt(str(first))} is not a file. If it is a sentence, split it: {SPLIT_THEM}")
        files = list_files(paths)
        size = 0 if self.text_field else sum(os.path.getsize(path) for path in files if os.path.isfile(path))
        names = _distinct_names(files)
        blocks = chain.from_iterable(self.file_blocks(path, name=names[path]) for path in files)
        return Source(corpus_name(files), TEXT, blocks, size=size)


def named_paths(corpus: object) -> Sequence[FilePath]:
    """The paths of a corpus that is a path or a list of them. Any other corpus has none."""
    listed: Sequence[Any] = corpus if isinstance(corpus, list | tuple) else [corpus]
    return listed if all(isinstance(item, str | os.PathLike) for item in listed) else []


def _open_sentences(corpus: object) -> Source:
    """The first token says whether the corpus holds words or ids."""
    if not isinstance(corpus, Iterable) or isinstance(corpus, bytes | Mapping):
        raise InputError(f"cannot train on {type(corpus).__name__}: {SPLIT_THEM}")
    sentences = iter(corpus)
    for number, sentence in enumerate(sentences, 1):
        if tokens := as_list(sentence.compressed() if hasattr(sentence, "compressed") else sentence, number):
            whole = chain(repeat([], number - 1), [tokens], sentences)
            has_ids = isinstance(tokens[0], Integral)
            return Source(UNNAMED, SENTENCES, list_blocks(whole) if has_ids else sentence_blocks(whole), has_ids)
    return Source(UNNAMED, SENTENCES, [])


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
