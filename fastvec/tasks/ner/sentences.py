"""The sentences of raw text, each as a list of its words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from fastvec.text.ptb_tokenizer import PTBTokenizer, Word, fold
from fastvec.text.segmentation import is_unspaced
from fastvec.text.tokenize import MAX_WORDS

# Running text is split this many characters at a time, so no sentence in it can be much longer.
PIECE_CHARACTERS = 2 * MAX_WORDS

_LINE = re.compile(r"(?!\A\ufeff)[^\r\n]+")
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
_SPACE = re.compile(r"\s+")
# Full stops, question marks and exclamation marks, in the scripts that have their own.
_TERMINALS = frozenset(".!?\u0589\u061f\u06d4\u0964\u0965\u104b\u1362\u17d4\u3002\uff01\uff0e\uff1f\uff61")


def sentences_in(text: str, tokenizer: PTBTokenizer) -> Iterator[list[Word]]:
    """A sentence ends with its line, or at a full stop before a capital or a letter of a script without case."""
    for line in _LINE.finditer(text):
        words: list[Word] = []
        for spelling, start, stop in tokenizer.cut(line[0]):
            word = Word(spelling, line.start() + start, line.start() + stop)
            if words and (len(words) == MAX_WORDS or _ends_sentence(words[-1], word, tokenizer)):
                yield words
                words = []
            words.append(word)
        if words:
            yield words


def form_of(text: str, word: Word, tokenizer: PTBTokenizer) -> str:
    """The word as the text has it, unless the training data spells it otherwise."""
    own = text[word.start : word.stop]
    return word.spelling if own != word.spelling and fold(word.spelling) in tokenizer.known else own


def running_sentences(texts: Iterable[str], tokenizer: PTBTokenizer) -> Iterator[list[tuple[str, list[Word]]]]:
    """Batches of sentences, each with its own text. A blank line ends one, and any other line end is a space."""
    unfinished = ""
    for text in chain(texts, ["\n\n"]):
        *ended, unfinished = _PARAGRAPH_BREAK.split(unfinished + text)
        sentences = [sentence for paragraph in ended for sentence in _split(paragraph, tokenizer)]
        if len(unfinished) > PIECE_CHARACTERS:
            trailing = unfinished[len(unfinished.rstrip()) :]
            found = _split(unfinished, tokenizer)
            # The last sentence may go on in the next block.
            unfinished = found.pop()[0] if found and len(found[-1][0]) < PIECE_CHARACTERS else ""
            unfinished += "\n" if "\n" in trailing else trailing[:1]
            sentences += found
        yield sentences


def _split(paragraph: str, tokenizer: PTBTokenizer) -> list[tuple[str, list[Word]]]:
    text = _SPACE.sub(_unwrapped, paragraph.strip())
    sentences = []
    for words in sentences_in(text, tokenizer):
        start = words[0].start
        moved = [Word(word.spelling, word.start - start, word.stop - start) for word in words]
        sentences.append((text[start : words[-1].stop], moved))
    return sentences


def _unwrapped(space: re.Match[str]) -> str:
    """In a script without spaces, a line may end in the middle of a word."""
    sides = space.string[space.start() - 1], space.string[space.end()]
    return "" if "\n" in space[0] and all(map(is_unspaced, sides)) else " "


def _ends_sentence(word: Word, following: Word, tokenizer: PTBTokenizer) -> bool:
    if word.spelling not in _TERMINALS:
        return False
    # Where every character is a word, so is the full stop inside an abbreviation or a name.
    if tokenizer.by_character and word.spelling == "." and word.stop == following.start:
        return False
    return unicodedata.category(following.spelling[0]) in ("Lu", "Lt", "Lo")
