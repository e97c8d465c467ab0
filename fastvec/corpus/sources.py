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

from fastvec._native.text import TokenTable
from fastvec._runtime.options import (
    BOOLEANS,
    NAMES,
    Configurable,
    option,
)
from fastvec.corpus.blocks import SENTENCES, SPLIT_THEM, TEXT, Block, Separators, as_list, sentence_blocks, token_blocks
from fastvec.corpus.id_sequences import IdBlock, Sequences, as_sequences, list_blocks
from fastvec.corpus.jsonlines import field_texts, unless_json
from fastvec.corpus.normalize import Normalizer
from fastvec.errors import InputError, OptionError, excerpt
from fastvec.io.paths import list_files, matching
from fastvec.io.read import ENCODING, ENCODING_REMEDY, ERRORS, FilePath, display_name, read_text
from fastvec.io.urls import is_url

Corpus = FilePath | Sequence[FilePath] | Iterable[Iterable[str]] | Iterable[Iterable[int]] | Sequences


@dataclass
class Source:
    name: str
    syntax: Separators
    blocks: Iterable[Block | IdBlock]
    has_ids: bool = False
    respelling: Normalizer | None = None
    size: int = 0  # the blocks will hold about this many bytes or more
    _digests: list[tuple[str, Any]] = field(default_factory=list)

    def split(self, block: Block | IdBlock) -> tuple[TokenTable, NDArray[np.uint32]]:
        """The block's distinct tokens with their counts, and the block as their ids."""
        table, ids = block.split(self.syntax)
        return self.respelling.apply(table, ids, self.syntax, block.origin) if self.respelling else (table, ids)

    def hashed(self) -> "Source":
        """The same source, which has `hashes` once it is read."""

        def blocks() -> Iterator[Block | IdBlock]:
            for block in self.blocks:
                if not self._digests or self._digests[-1][0] != block.origin:
                    self._digests.append((block.origin, hashlib.sha256()))
                self._digests[-1][1].update(block.content())
                yield block

        return replace(self, blocks=blocks())

    def hashes(self) -> list[tuple[str, str]]:
        """The name of each file, and the hash of its text."""
        return [(name, digest.hexdigest()) for name, digest in self._digests]


LOWERCASE = option(False, BOOLEANS, "lower-case the text")
TOKENIZE = option(False, BOOLEANS, "split punctuation from words")
TEXT_FIELD = option(None, NAMES, "read JSON Lines, and take the text from this field")


class ReadOptions(Configurable):
    """The options that say how a corpus is read."""

    encoding: str = ENCODING
    errors: str = ERRORS
    lowercase: bool = LOWERCASE
    tokenize: bool = TOKENIZE
    text_field: str | None = TEXT_FIELD

    @classmethod
    def of(cls, owner: object) -> Self:
        """Those of them that a model has."""
        return cls(**{name: getattr(owner, name) for name in cls.options() if hasattr(owner, name)})

    def open(self, corpus: Corpus) -> Source:
        return self.respelled(self._open(corpus))

    def respelled(self, source: Source) -> Source:
        if self.lowercase or self.tokenize:
            if source.has_ids:
                raise OptionError("lowercase" if self.lowercase else "tokenize", "does not apply to integer ids")
            source.respelling = Normalizer(self.lowercase, self.tokenize)
        return source

    def file_blocks(self, path: str, part: range | None = None, name: str = "") -> Iterator[Block]:
        name = name or display_name(path, part)
        texts = read_text(path, self.encoding, self.errors, ENCODING_REMEDY, part=part)
        if self.text_field:
            texts = field_texts(name, texts, self.text_field, self.errors)
        elif not (part and part.start):
            texts = unless_json(name, texts)
        return token_blocks(name, chain(texts, "\n"), TEXT)

    def _open(self, corpus: Any) -> Source:
        if (sequences := as_sequences(corpus)) is not None:
            return Source("the corpus", SENTENCES, sequences._blocks(), True, size=8 * sequences._least_tokens())
        if isinstance(corpus, str | os.PathLike):
            corpus = [corpus]
        if not isinstance(corpus, Iterable) or isinstance(corpus, bytes | Mapping):
            raise InputError(f"cannot train on {type(corpus).__name__}: {SPLIT_THEM}")
        if not (
            isinstance(corpus, list | tuple) and corpus and all(isinstance(item, str | os.PathLike) for item in corpus)
        ):
            return _open_sentences(iter(corpus))
        if (
            isinstance(corpus[0], str)
            and len(corpus) > 1
            and " " in corpus[0].strip()
            and not (is_url(corpus[0]) or matching(corpus[0]))
        ):
            raise InputError(f"{excerpt(corpus[0])} is not a file. If it is a sentence, split it: {SPLIT_THEM}")
        files = list_files(corpus)
        size = 0 if self.text_field else sum(os.path.getsize(path) for path in files if os.path.isfile(path))
        names = _distinct_names(files)
        blocks = chain.from_iterable(self.file_blocks(path, name=names[path]) for path in files)
        return Source(corpus_name(files), TEXT, blocks, size=size)


def _open_sentences(sentences: Iterator[Any]) -> Source:
    """The first token says whether the corpus holds words or ids."""
    for number, sentence in enumerate(sentences, 1):
        if tokens := as_list(sentence.compressed() if hasattr(sentence, "compressed") else sentence, number):
            whole = chain(repeat([], number - 1), [tokens], sentences)
            if isinstance(tokens[0], Integral):
                return Source("the corpus", SENTENCES, list_blocks(whole), True)
            return Source("the corpus", SENTENCES, sentence_blocks(whole))
    return Source("the corpus", SENTENCES, [])


def _distinct_names(files: list[str]) -> dict[str, str]:
    """URLs may differ only in the query, which their names leave out."""
    names = {path: display_name(path) for path in files}
    uses = Counter(names.values())
    return {
        path: name if uses[name] == 1 else f"{name} (file {number})"
        for number, (path, name) in enumerate(names.items(), 1)
    }


def corpus_name(files: list[str]) -> str:
    return display_name(files[0]) if len(files) == 1 else "the corpus"
