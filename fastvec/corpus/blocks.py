"""Text as blocks of UTF-8 that no token straddles."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import MAX_TOKEN_BYTES, TokenTable
from fastvec.errors import InputError

UNNAMED = "the corpus"  # Messages say this where no single file can be named.
_BLOCK_CHARACTERS = 1 << 20


class Separators(NamedTuple):
    """The bytes that end a token, and those that also end a line."""

    spaces: bytes
    line_ends: bytes


TEXT = Separators(b" \t\v\f\0", b"\n\r")
# Tokens that arrive already split may hold white space, so two control characters separate them.
SENTENCES = Separators(b"\0", b"\x01")


class Block(NamedTuple):
    """Whole tokens in UTF-8, and the name of the file that they came from."""

    text: bytes
    origin: str
    missing: int = 0  # rows that had no text

    def split(self, separators: Separators) -> tuple[TokenTable, NDArray[np.uint32]]:
        """The distinct tokens with their counts, and the text as their ids."""
        table = TokenTable()
        try:
            return table, table.split(self.text, *separators)
        except OverflowError:
            raise _token_too_long(self.origin) from None

    def content(self) -> bytes:
        return self.text


def token_blocks(origin: str, texts: Iterable[str], separators: Separators) -> Iterator[Block]:
    """Cuts each text after its last separator, and carries the rest over to the next."""
    unfinished = b""
    for text in texts:
        block = unfinished + _utf8(text, origin)
        cut = 0
        for separator in separators.spaces + separators.line_ends:
            cut = max(cut, block.rfind(separator, cut) + 1)
        unfinished = block[cut:]
        if len(unfinished) > MAX_TOKEN_BYTES:
            raise _token_too_long(origin)
        if cut:
            yield Block(block[:cut], origin)
    if unfinished:
        yield Block(unfinished, origin)


def text_blocks(origin: str, documents: Iterable[str | None]) -> Iterator[Block]:
    """Each document ends a line. Those that are None or empty are counted."""
    missing = 0

    def texts() -> Iterator[str]:
        nonlocal missing
        lines: list[str] = []
        size = 0
        for document in documents:
            missing += not document
            lines.append(document or "")
            size += len(lines[-1]) + 1
            if size >= _BLOCK_CHARACTERS:
                text = "\n".join([*lines, ""])
                yield from (text[at : at + 2 * _BLOCK_CHARACTERS] for at in range(0, size, 2 * _BLOCK_CHARACTERS))
                lines.clear()
                size = 0
        yield "\n".join([*lines, ""])

    yield from token_blocks(origin, texts(), TEXT)
    if missing:
        yield Block(b"", origin, missing)


def sentence_blocks(sentences: Iterable[Iterable[str] | None], origin: str = UNNAMED) -> Iterator[Block]:
    """Joins lists of tokens with the separators of SENTENCES. Those that are None are counted."""
    lines: list[str] = []
    size = missing = 0
    for number, sentence in enumerate(sentences, 1):
        missing += sentence is None
        lines.append(_join_tokens(sentence, number))
        size += len(lines[-1]) + 1
        if size >= _BLOCK_CHARACTERS:
            yield Block(_utf8("\x01".join([*lines, ""]), origin), origin)
            lines.clear()
            size = 0
    yield Block(_utf8("\x01".join([*lines, ""]), origin), origin, missing)


def as_list(sentence: Iterable[Any] | None, number: int) -> list[Any]:
    """The tokens of the sentence that a caller passed as this `number`."""
    if isinstance(sentence, list):
        return sentence
    if sentence is None:
        return []
    if isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
        raise not_a_sentence(number, sentence)
    return list(sentence)


def not_a_sentence(number: int, given: object) -> InputError:
    if isinstance(given, os.PathLike):
        return InputError(f"sentence {number} is a path; pass the paths as a list")
    if isinstance(given, Mapping):
        return InputError(f"sentence {number} is a record; name the field of its text with text_field")
    problem = f"sentence {number} is a {type(given).__name__}"
    return InputError(f"{problem}; the sentences must be all strings, or all lists of tokens such as line.split()")


def _join_tokens(tokens: Iterable[str] | None, number: int) -> str:
    sentence = as_list(tokens, number)
    try:
        line = "\0".join(sentence)
    except TypeError:
        wrong = next(token for token in sentence if not isinstance(token, str))
        raise mixed_tokens(number, wrong) from None
    if "\x01" in line or line.count("\0") >= max(len(sentence), 1):
        raise InputError(f"sentence {number} has a token with the control character U+0000 or U+0001; remove it")
    return line


def _utf8(text: str, origin: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"{origin} holds the lone surrogate {text[error.start]!r}, which is not text") from None


def _token_too_long(origin: str) -> InputError:
    problem = f"{origin} has a token of over {MAX_TOKEN_BYTES:,} bytes"
    return InputError(f"{problem}; tokens must be separated by white space")


def mixed_tokens(number: int, wrong: object) -> InputError:
    problem = f"sentence {number} has a token of type {type(wrong).__name__}"
    return InputError(f"{problem}; a corpus holds only strings or only integers")
