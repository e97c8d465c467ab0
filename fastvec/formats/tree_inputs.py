"""Every kind of input to the models of bracketed trees, as batches of trees or of lists of words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from fastvec._runtime import options
from fastvec.errors import InputError, line_error
from fastvec.formats.examples import batched
from fastvec.formats.trees import Tree, read_tree_lines, read_trees
from fastvec.io.read import as_guessed, line_blocks, peek_text
from fastvec.text.ptb_tokenizer import PTBTokenizer
from fastvec.text.tokenize import MAX_WORDS, checked_words, pretokenized_words

FORMATS = ("trees", "lines", "tokens")

Input = Tree | Sequence[str]  # a blank line is a list of no words

# A sentence may start with a bracket too, but hardly with two, and is not a single leaf.
_TREE = re.compile(
    r"\s*+\(\s*+([^\s()]*+\s*+\([^\s()]*+[\s(]|\d++\s++[^\s()]++\s*+\)[ \t)]*+$)", re.ASCII | re.MULTILINE
)
_LABELLED_NODES = re.compile(r"\(\d \(\d |\([A-Z][-A-Z\d=]* \([A-Z]+ [^\s()]+\)")


def read_inputs(
    name: str, texts: Iterator[str], format: str | None, tokenizer: PTBTokenizer
) -> Iterator[Sequence[Input]]:
    """Without a `format`, the first line that is not blank says whether these are trees or raw sentences."""
    start, source = peek_text(texts, lambda text: "\n" in (rest := text.lstrip()) and (rest[0] != "(" or ")" in rest))
    guessed = "trees" if _TREE.match(start.lstrip()) else "lines"
    chosen = guessed if format is None else options.choice("format", format, FORMATS)
    if chosen == "trees":
        trees = read_tree_lines(name, source)
        for batch in trees if format else as_guessed(trees, "trees"):
            yield from batched([tree if tree.words else [] for tree in batch])
        return
    for first, lines in line_blocks(name, source):
        sentences = []
        for number, line in enumerate(lines, first):
            if format is None and _LABELLED_NODES.search(line):
                problem = "this looks like a tree, but the input does not start as one; name the format"
                raise line_error(name, number, problem)
            words = pretokenized_words(line) if chosen == "tokens" else _raw_words(line, tokenizer)
            if len(words) > MAX_WORDS:
                raise line_error(name, number, f"this sentence is past the limit of {MAX_WORDS:,} words")
            sentences.append(words)
        yield from batched(sentences)


def as_inputs(sentences: Iterable[str | Sequence[str]], tokenizer: PTBTokenizer) -> list[Input]:
    """One input for each raw sentence, bracketed tree or list of words."""
    inputs: list[Input] = []
    for number, given in enumerate(sentences, 1):
        if isinstance(given, str) and _TREE.match(given):
            trees = list(chain.from_iterable(read_trees(f"sentence {number}", [given])))
            if len(trees) > 1:
                raise InputError(f"sentence {number} holds several trees")
            inputs += trees
        else:
            inputs.append(checked_words(_raw_words(given, tokenizer) if isinstance(given, str) else given, number))
    return inputs


def _raw_words(sentence: str, tokenizer: PTBTokenizer) -> list[str]:
    """Tokenizes up to just past the limit, so that an endless sentence is refused quickly."""
    return [word.spelling for word in islice(tokenizer.cut(sentence), MAX_WORDS + 1)]
