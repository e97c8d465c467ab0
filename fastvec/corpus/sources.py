"""Every kind of corpus, as blocks of UTF-8 that no token straddles."""

import errno
import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, cast

from fastvec._native.text import MAX_TOKEN_BYTES
from fastvec._runtime.errors import InputError, excerpt
from fastvec._runtime.reading import ENCODING_REMEDY, STDIN, FilePath, check_decoding, display_name, read_text

Corpus = FilePath | Sequence[FilePath] | Iterable[Iterable[str]]

_SENTENCE_BLOCK_CHARACTERS = 1 << 20
_SPLIT_THEM = "a corpus is a path, a list of paths, or an iterable of token lists such as line.split()"


class Syntax(NamedTuple):
    spaces: bytes
    line_ends: bytes


TEXT = Syntax(b" \t\v\f\0", b"\n\r")
ORIGINAL_TOOLS = Syntax(b" \t\0", b"\n")
# Tokens that arrive already split may hold white space, so two control characters part them.
SENTENCES = Syntax(b"\0", b"\x01")


class Block(NamedTuple):
    text: bytes
    origin: str


@dataclass
class Source:
    name: str
    syntax: Syntax
    blocks: Iterable[Block]


def open_source(corpus: Corpus, encoding: str = "utf-8", errors: str = "strict") -> Source:
    check_decoding(encoding, errors)
    if isinstance(corpus, str | os.PathLike):
        corpus = [corpus]
    if not isinstance(corpus, Iterable) or isinstance(corpus, bytes | Mapping):
        raise InputError(f"cannot train on {type(corpus).__name__}: {_SPLIT_THEM}")
    if not (
        isinstance(corpus, list | tuple) and corpus and all(isinstance(item, str | os.PathLike) for item in corpus)
    ):
        return Source("the corpus", SENTENCES, sentence_blocks(cast(Iterable[Iterable[str]], corpus)))
    if isinstance(corpus[0], str) and len(corpus) > 1 and " " in corpus[0].strip() and not _matches(corpus[0]):
        raise InputError(f"{excerpt(corpus[0])} is not a file. If it is a sentence, split it: {_SPLIT_THEM}")
    files = list_files(corpus)
    return Source(
        _corpus_name(files), TEXT, (block for path in files for block in _file_blocks(path, encoding, errors))
    )


@dataclass
class OriginalText:
    """Files as word2vec.c and GloVe read them: bytes in any encoding, with every CR deleted."""

    files: list[str]
    line_feeds: int = 0  # seen so far

    def source(self) -> Source:
        return Source(_corpus_name(self.files), ORIGINAL_TOOLS, self._blocks())

    def _blocks(self) -> Iterator[Block]:
        for path in self.files:
            for text, origin in _file_blocks(path, "utf-8", "surrogateescape", ORIGINAL_TOOLS):
                self.line_feeds += text.count(b"\n")
                yield Block(text.replace(b"\r", b""), origin)
            self.line_feeds -= 1  # the one that closes every file is ours


def list_files(paths: Iterable[FilePath]) -> list[str]:
    """Expands patterns and folders, in sorted order. Hidden files inside a folder are not part of a corpus."""
    files: list[str] = []
    for path in (os.fspath(each) for each in paths):
        matches = _matches(path)
        if not matches:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        found = [file for match in matches for file in (_folder_files(match) if os.path.isdir(match) else [match])]
        if not found:
            raise InputError(f"{path} holds no files")
        files += dict.fromkeys(found)  # a pattern with ** matches a folder and its files too
    return files


def token_too_long(origin: str) -> InputError:
    return InputError(f"{origin} has a token of over {MAX_TOKEN_BYTES:,} bytes; tokens must be parted by white space")


def _corpus_name(files: list[str]) -> str:
    return display_name(files[0]) if len(files) == 1 else "the corpus"


def _matches(path: str) -> list[str]:
    return [path] if path == STDIN or os.path.exists(path) else sorted(glob.glob(path, recursive=True))


def _folder_files(folder: str, ancestors: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in ancestors:
        raise InputError(f"{folder} is a link to a folder that contains it")
    for name in sorted(name for name in os.listdir(folder) if not name.startswith(".")):
        path = os.path.join(folder, name)
        yield from _folder_files(path, (*ancestors, real)) if os.path.isdir(path) else [path]


def _file_blocks(path: str, encoding: str, errors: str, syntax: Syntax = TEXT) -> Iterator[Block]:
    return token_blocks(display_name(path), chain(read_text(path, encoding, errors, ENCODING_REMEDY), "\n"), syntax)


def token_blocks(origin: str, texts: Iterable[str], syntax: Syntax) -> Iterator[Block]:
    unfinished = b""
    for text in texts:
        block = unfinished + _utf8(text, origin)
        cut = 0
        for separator in syntax.spaces + syntax.line_ends:
            cut = max(cut, block.rfind(separator, cut) + 1)
        unfinished = block[cut:]
        if len(unfinished) > MAX_TOKEN_BYTES:
            raise token_too_long(origin)
        if cut:
            yield Block(block[:cut], origin)
    if unfinished:
        yield Block(unfinished, origin)


def sentence_blocks(sentences: Iterable[Iterable[str]]) -> Iterator[Block]:
    lines: list[str] = []
    size = 0
    for number, sentence in enumerate(sentences, 1):
        lines.append(_join_tokens(sentence, number))
        size += len(lines[-1]) + 1
        if size >= _SENTENCE_BLOCK_CHARACTERS:
            yield Block(_utf8("\x01".join([*lines, ""]), "the corpus"), "the corpus")
            lines, size = [], 0
    yield Block(_utf8("\x01".join([*lines, ""]), "the corpus"), "the corpus")


def _join_tokens(sentence: Iterable[str], number: int) -> str:
    if not isinstance(sentence, list):
        if isinstance(sentence, os.PathLike):
            raise InputError(f"sentence {number} is a path; pass the paths as a list")
        if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
            raise InputError(f"sentence {number} is a {type(sentence).__name__}; split it: {_SPLIT_THEM}")
        sentence = list(sentence)
    try:
        line = "\0".join(sentence)
    except TypeError:
        wrong = next(token for token in sentence if not isinstance(token, str))
        raise InputError(f"sentence {number} has a token of type {type(wrong).__name__}; convert it to str") from None
    if "\x01" in line or line.count("\0") >= max(len(sentence), 1):
        raise InputError(f"sentence {number} has a token with the control character U+0000 or U+0001; remove it")
    return line


def _utf8(text: str, origin: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"{origin} holds the lone surrogate {text[error.start]!r}, which is not text") from None
