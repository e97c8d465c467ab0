"""The tokens by which corpora for language models spell out a sentence's bounds and the unknown word."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, product

from fastvec.corpus.blocks import Block
from fastvec.corpus.id_sequences import IdBlock
from fastvec.corpus.sources import ReadOptions, Source
from fastvec.text.normalize import normalized_words

START = "<s>"
END = "</s>"
UNKNOWN_WORD = "<unk>"
# While a corpus is counted, this private-use character stands for <unk>, which the tokenizer would cut in three.
UNKNOWN_PLACEHOLDER = "\U0010fffd"

_MARKERS = {START, END, UNKNOWN_WORD}
_MARKERS_IN_ANY_CASE = {
    "".join(letters) for marker in _MARKERS for letters in product(*zip(marker, marker.upper(), strict=True))
}


def bounds_of(words: Collection[object]) -> set[str]:
    """The markers that bound a sentence for a model of these words. Its file may have them as ordinary words."""
    return {marker for marker in (START, END) if marker not in words}


def marked_source(source: Source, reading: ReadOptions, bounds: Collection[str] = (START, END)) -> Source:
    """The source with a line end for each of the `bounds`, and the placeholder for each <unk>."""
    separators = re.escape(source.syntax.spaces + source.syntax.line_ends)
    replacements = {marker.encode(): source.syntax.line_ends[:1] for marker in bounds}
    replacements[UNKNOWN_WORD.encode()] = UNKNOWN_PLACEHOLDER.encode()
    # The bracket comes before the look at what precedes it, so that the search can skip to the next one.
    pattern = rb"<(?<![^%b]<)(?:/?s|unk)>(?![^%b])" % (separators, separators)
    markers = re.compile(pattern, re.IGNORECASE if reading.lowercase else re.NOFLAG)

    def replaced(block: Block | IdBlock) -> Block | IdBlock:
        if not isinstance(block, Block):
            return block
        return block._replace(text=markers.sub(lambda found: replacements.get(found[0].lower(), found[0]), block.text))

    return replace(source, blocks=(replaced(block) for block in source.blocks))


def marked_words(tokens: Iterable[str], lowercase: bool, tokenize: bool) -> Iterator[str]:
    """Normalizes what lies between the markers."""
    markers = _MARKERS_IN_ANY_CASE if lowercase else _MARKERS
    for are_markers, run in groupby(tokens, markers.__contains__):
        text = " ".join(run)
        yield from text.lower().split() if are_markers else normalized_words(text, lowercase, tokenize)
