"""Every kind of input to the parser, as batches of sentences that come as soon as their text has."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from fastvec.errors import line_error
from fastvec.formats.conllu import Sentence, looks_like_conllu, read_conllu, sentence_of
from fastvec.io.compression import format_suffix
from fastvec.io.read import line_blocks, peek_text
from fastvec.tasks.parser.tokenizer import Tokenizer
from fastvec.text.tokenize import MAX_WORDS, composed, pretokenized_words

FORMATS = ("conllu", "tokens", "lines", "text")
# Raw text is split this many characters at a time, so no sentence in it can be longer.
PIECE_CHARACTERS = 2 * MAX_WORDS

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
_FIRST_LINE = re.compile(r"^[ \t]*[^#\s].*\n", re.MULTILINE)


def detect_format(name: str, texts: Iterator[str]) -> tuple[str, Iterable[str]]:
    """The format, which is CoNLL-U or raw text, and the texts from their start again."""
    start, source = peek_text(texts, _FIRST_LINE.search)
    is_conllu = format_suffix(name) == ".conllu" or looks_like_conllu(start)
    return "conllu" if is_conllu else "text", source


def read_batches(
    name: str, texts: Iterable[str], format: str, tokenizer: Tokenizer, threads: int
) -> Iterator[list[Sentence]]:
    if format == "conllu":
        yield from read_conllu(name, texts)
        return
    if format == "text":
        batches = _split_text(texts, tokenizer, threads)
    else:
        batches = _read_lines(name, texts, format, tokenizer, threads)
    number = 0
    for batch in batches:
        for sentence in batch:
            number += 1
            comments = [f"# sent_id = {number}", f"# text = {sentence.text}"]
            sentence.other_lines[0] = comments + sentence.other_lines.get(0, [])
        yield batch


def _read_lines(
    name: str, texts: Iterable[str], format: str, tokenizer: Tokenizer, threads: int
) -> Iterator[list[Sentence]]:
    for first, lines in line_blocks(name, texts):
        chunks = list(map(pretokenized_words if format == "tokens" else str.split, map(composed, lines)))
        for number, (line, words) in enumerate(zip(lines, chunks, strict=True), first):
            if len(words) > MAX_WORDS or (format == "lines" and len(line) > PIECE_CHARACTERS):
                limit = f"{MAX_WORDS:,} words" if format == "tokens" else f"{PIECE_CHARACTERS:,} characters"
                raise line_error(name, number, f"a sentence is past the limit of {limit}; use the format text")
        if format == "tokens":
            yield [sentence_of(words) for words in chunks if words]
        else:
            yield tokenizer.split([" ".join(words) for words in chunks if words], threads, whole=True)


def _split_text(texts: Iterable[str], tokenizer: Tokenizer, threads: int) -> Iterator[list[Sentence]]:
    """A blank line ends a sentence, and any other line end is a space. The result does not depend on the blocks."""
    unfinished = ""
    for text in chain(texts, ["\n\n"]):
        *ended, rest = _PARAGRAPH_BREAK.split(unfinished + text)
        ready: list[str] = []
        for index, paragraph in enumerate([*ended, rest]):
            words = composed(" ".join(paragraph.split()))
            while len(words) > PIECE_CHARACTERS:
                settled, words = _split_piece(words, tokenizer, threads)
                yield tokenizer.split(ready, threads) + settled
                ready = []
            if words and index < len(ended):
                ready.append(words)
        trailing = rest[len(rest.rstrip()) :]
        unfinished = words + ("\n" if "\n" in trailing else trailing[:1])
        yield tokenizer.split(ready, threads)


def _split_piece(words: str, tokenizer: Tokenizer, threads: int) -> tuple[list[Sentence], str]:
    """The sentences at the start of a long paragraph, and the rest of it."""
    piece = words[: max(words.rfind(" ", PIECE_CHARACTERS // 2, PIECE_CHARACTERS), 0) or PIECE_CHARACTERS].rstrip(" ")
    sentences = tokenizer.split([piece], threads)
    # The last sentence goes on past the piece. It is split again with the rest, unless that would gain too little.
    again = len(sentences[-1].text)
    if again > PIECE_CHARACTERS // 2:
        return sentences, words[len(piece) :].lstrip(" ")
    return sentences[:-1], words[len(piece) - again :]
