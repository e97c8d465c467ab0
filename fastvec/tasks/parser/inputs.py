"""Every kind of input to the parser, as batches of sentences that come as soon as their text has."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from fastvec.errors import InputError, line_error
from fastvec.formats.conllu import Sentence, looks_like_conllu, read_conllu, sentence_of
from fastvec.io.compression import format_suffix
from fastvec.io.read import line_blocks, peek_text, plain_text, plain_texts
from fastvec.tasks.parser.source import SourceText
from fastvec.tasks.parser.tokenizer import Tokenizer
from fastvec.text.segmentation import graphemes, without_wrapping
from fastvec.text.tokenize import MAX_WORDS, composed, pretokenized_words

FORMATS = ("conllu", "tokens", "lines", "text")
# Raw text is split this many characters at a time, so no sentence in it can be longer.
PIECE_CHARACTERS = 2 * MAX_WORDS

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
_FIRST_LINE = re.compile(r"^[ \t]*[^#\s\ufeff].*\n", re.MULTILINE)


def detect_format(name: str, texts: Iterator[str]) -> tuple[str, Iterable[str]]:
    """The format, which is CoNLL-U or raw text, and the texts from their start again."""
    start, source = peek_text(texts, _FIRST_LINE.search)
    is_conllu = format_suffix(name) == ".conllu" or looks_like_conllu(plain_text(start))
    return "conllu" if is_conllu else "text", source


def read_batches(
    name: str, texts: Iterable[str], format: str, offsets: bool, tokenizer: Tokenizer, threads: int
) -> Iterator[list[Sentence]]:
    """The texts have their own line ends, which count in the offsets."""
    if format == "conllu":
        return read_conllu(name, plain_texts(texts))
    source = SourceText(name, offsets)
    texts = plain_texts(source.recorded(texts))
    if format == "text":
        return source.placed(_numbered(_split_text(texts, tokenizer, threads)))
    return source.placed(_numbered(_read_lines(name, texts, format, tokenizer, threads)))


def split_sentences(texts: Mapping[int, str], offsets: bool, tokenizer: Tokenizer, threads: int) -> dict[int, Sentence]:
    """Each text is one sentence, and has its number in a caller's list."""
    spaced = {number: _single_spaced(plain_text(text)) for number, text in texts.items()}
    if long := [number for number, text in spaced.items() if len(text) > PIECE_CHARACTERS]:
        remedy = "pass a longer text as one string, not in a list"
        raise InputError(f"sentence {long[0]} is past the limit of {PIECE_CHARACTERS:,} characters; {remedy}")
    found = {number: Sentence([]) for number in texts}
    sentences = tokenizer.split(list(filter(None, spaced.values())), threads, whole=True)
    for number, sentence in zip(filter(spaced.__getitem__, spaced), sentences, strict=True):
        source = SourceText(f"sentence {number}", offsets)
        deque(source.recorded([texts[number]]), 0)
        (found[number],) = chain.from_iterable(source.placed([[sentence]]))
    return found


def _single_spaced(paragraph: str) -> str:
    return composed(" ".join(without_wrapping(paragraph).split()))


def _numbered(batches: Iterable[list[Sentence]]) -> Iterator[list[Sentence]]:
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
    """A blank line ends a sentence. The result does not depend on the blocks."""
    unfinished = ""
    for text in chain(texts, ["\n\n"]):
        *ended, rest = _PARAGRAPH_BREAK.split(unfinished + text)
        ready: list[str] = []
        for index, paragraph in enumerate([*ended, rest]):
            words = _single_spaced(paragraph)
            while len(words) > PIECE_CHARACTERS:
                settled, words = _split_piece(words, tokenizer, threads)
                yield tokenizer.split(ready, threads) + settled
                ready = []
            if words and index < len(ended):
                ready.append(words)
        trailing = rest[len(rest.rstrip()) :]
        unfinished = words + (trailing if trailing == "\n" else " \n" if "\n" in trailing else trailing[:1])
        yield tokenizer.split(ready, threads)


def _split_piece(words: str, tokenizer: Tokenizer, threads: int) -> tuple[list[Sentence], str]:
    """The sentences at the start of a long paragraph, and the rest of it."""
    if (stop := words.rfind(" ", PIECE_CHARACTERS // 2, PIECE_CHARACTERS)) < 0:
        stop = sum(map(len, graphemes(words[: PIECE_CHARACTERS + 1])[:-1])) or PIECE_CHARACTERS
    piece = words[:stop].rstrip(" ")
    sentences = tokenizer.split([piece], threads)
    # The last sentence goes on past the piece. It is split again with the rest, unless that would gain too little.
    again = len(sentences[-1].text)
    if again > PIECE_CHARACTERS // 2:
        return sentences, words[len(piece) :].lstrip(" ")
    return sentences[:-1], words[len(piece) - again :]
