"""Bracketed trees, such as (3 (2 not) (1 bad)), and the sentences that a model takes in their place.

Nothing here recurses, so a tree may have any depth.
"""

import re
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from numbers import Integral
from typing import Any, Self

from fastvec._runtime.options import choice
from fastvec.errors import InputError, excerpt, line_error
from fastvec.formats.examples import MAX_SENTENCE_CHARACTERS, batched
from fastvec.io.read import as_guessed, line_blocks, peek_text, plain_text
from fastvec.text.ptb_tokenizer import PTBTokenizer
from fastvec.text.tokenize import MAX_WORDS, checked_words, pretokenized_words

MAX_NODES = 4 * MAX_WORDS

# An opening bracket and its label, which with a word is a whole leaf; a closing bracket; or a stray word.
_PART = re.compile(r"\(\s*+([^\s()]*+)\s*+(?:([^\s()]++)\s*+\))?|(\))|([^\s()]++)", re.ASCII)
WRAPPERS = ("", "ROOT", "TOP", "S1")
_SPACES = " \t\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # which would end a word or a line
_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"} | dict.fromkeys(_SPACES, "\xa0"))
_CLOSING = object()

FORMATS = ("trees", "lines", "tokens")

# A sentence may start with a bracket too, but hardly with two, and is not a single leaf.
_TREE = re.compile(
    r"\s*+\(\s*+([^\s()]*+\s*+\([^\s()]*+[\s(]|[0-4]\s++[^\s()]++\s*+\)[ \t)]*+$)", re.ASCII | re.MULTILINE
)
_TREEBANK_LABEL = re.compile(r"[^a-z\x80-\U0010ffff]*")
_LABELLED_NODES = re.compile(r"\(\d \(\d |\([A-Z][-A-Z\d=]* \([A-Z]+ [^\s()]+\)")


@dataclass
class Tree:
    """A tree whose nodes are listed children first, so the root is last. Node k covers words[firsts[k]:stops[k]]."""

    words: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    firsts: list[int] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)
    child_counts: list[int] = field(default_factory=list)
    origin: str = field(default="the input", compare=False)
    line: int = field(default=1, compare=False)
    wrapper: str | None = field(default=None, compare=False)  # the label of an outer bracket that is not a node

    @classmethod
    def binary(cls, words: Sequence[str], closings: Sequence[int]) -> Self:
        """The unlabelled tree in which closings[k] inner nodes end at word k."""
        tree = cls(list(words))
        stack = []
        for position, closing in enumerate(closings):
            stack.append(position)
            tree.firsts += stack[: -closing - 2 : -1]
            tree.stops += [position + 1] * (closing + 1)
            tree.child_counts += [0] + [2] * closing
            del stack[len(stack) - closing :]
        tree.labels = [""] * len(tree.stops)
        return tree

    def binarised(self) -> "Tree":
        """The tree without its nodes of one child, and with those of many branching to the right."""
        if {0, 2}.issuperset(self.child_counts):
            return self
        closings = [0] * len(self.words)
        for stop, children in zip(self.stops, self.child_counts, strict=True):
            closings[stop - 1] += max(children - 1, 0)
        return Tree.binary(self.words, closings)

    def __str__(self) -> str:
        openings: list[list[str]] = [[] for _ in self.words]
        closings = [0] * len(self.words)
        for label, first, stop in zip(self.labels, self.firsts, self.stops, strict=True):
            openings[first].append(f"({label} ")
            closings[stop - 1] += 1
        parts = zip(openings, self.words, closings, strict=True)
        return " ".join("".join(reversed(opened)) + escaped(word) + ")" * closed for opened, word, closed in parts)

    def add(self, label: str, first: int, stop: int, children: int) -> None:
        self.labels.append(label)
        self.firsts.append(first)
        self.stops.append(stop)
        self.child_counts.append(children)

    def nodes(self) -> Iterator[tuple[str, int, int, int]]:
        """Each node's label, first and stop word, and number of children."""
        return zip(self.labels, self.firsts, self.stops, self.child_counts, strict=True)

    def error(self, problem: str) -> InputError:
        return line_error(self.origin, self.line, problem)


class TreeResult:
    """A prediction whose `str` is its bracketed tree, so that models take it wherever they take a tree."""


Input = Tree | Sequence[str]  # a blank line is a list of no words


def escaped(word: str) -> str:
    return word.translate(_ESCAPES)


class _Reader:
    """Builds trees from lines, and checks their brackets."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._tree = Tree()
        self.opened: list[tuple[str, int, int]] = []  # each bracket's label, first word and earlier siblings
        self._children = 0  # so far, of the innermost open bracket
        self._word = ""  # of a leaf that is not closed on the line where it opened
        self._characters = 0  # since the last tree

    def read(self, number: int, line: str) -> Iterator[Tree]:
        self._characters += len(line) + 1
        if self._characters > MAX_SENTENCE_CHARACTERS:
            problem = f"a tree, with the lines before it, is past the limit of {MAX_SENTENCE_CHARACTERS:,} characters"
            raise line_error(self._name, number, problem)
        if not self.opened and line.isspace():
            return
        if line.startswith("("):  # the further lines of a tree are indented
            self.finish()
        tree, opened, children = self._tree, self.opened, self._children
        for label, word, closing, stray in _PART.findall(line):
            if not opened:
                tree = self._tree = Tree(origin=self._name, line=number)
            first = len(tree.words)
            own = 0  # the children of the node that closes here
            if self._word:
                if not closing:
                    raise line_error(self._name, number, self._misplaced(self._word))
                word, self._word = self._word, ""
                label, first, children = opened.pop()
            elif stray and opened and opened[-1][0] and not children:
                self._word = stray
                continue
            if word:
                tree.words.append(word)
            elif stray or (closing and not (opened and children)):
                raise line_error(self._name, number, self._misplaced(stray))
            elif closing:
                own = children
                label, first, children = opened.pop()
            else:
                opened.append((label, first, children))
                children = 0
                continue
            children += 1
            if opened or own != 1 or label not in WRAPPERS:
                tree.add(label, first, len(tree.words), own)
            else:
                tree.wrapper = label
            if not opened:
                self._check_size()
                self._characters = 0
                yield tree
        self._children = children
        self._check_size()

    def finish(self) -> None:
        if self.opened:
            raise self._tree.error(f"unbalanced brackets: the tree that starts here lacks {len(self.opened):,} ')'")

    def _misplaced(self, stray: str) -> str:
        if stray:
            return f"{excerpt(stray)} is not inside a leaf, such as (NN word), which holds a label and one word"
        return "a pair of brackets holds no word" if self.opened else "unbalanced brackets: a ')' closes nothing"

    def _check_size(self) -> None:
        if len(self._tree.words) > MAX_WORDS or len(self._tree.labels) + len(self.opened) > MAX_NODES:
            raise self._tree.error(f"this tree is past the limit of {MAX_WORDS:,} words or {MAX_NODES:,} nodes")


def read_trees(name: str, texts: Iterable[str]) -> Iterator[list[Tree]]:
    """The trees that each block of text completes, on one line or indented, without an outer ROOT bracket."""
    reader = _Reader(name)
    for first, lines in line_blocks(name, texts):
        yield [tree for number, line in enumerate(lines, first) for tree in reader.read(number, line)]
    reader.finish()


def _read_tree_lines(name: str, texts: Iterable[str]) -> Iterator[list[Input]]:
    """As `read_trees`, but while each tree has one line, a blank line gives a list of no words."""
    reader = _Reader(name)
    blank_lines = 0
    started = indented = False
    for first, lines in line_blocks(name, texts):
        trees: list[Input] = []
        for number, line in enumerate(lines, first):
            found = list(reader.read(number, line))
            indented = indented or bool(reader.opened)
            started = started or bool(found)
            blank_lines += not line.strip()
            # Blank lines at the start wait until the first tree shows how the file is laid out.
            if started and not indented:
                trees += [[] for _ in range(blank_lines)]
                blank_lines = 0
            trees += found
        yield trees
    reader.finish()
    if not indented:
        yield [[] for _ in range(blank_lines)]


def bracketed(given: object, origin: str) -> str:
    """The text of a tree in memory: a string, a prediction, an NLTK tree, or nested as (label, child, ...)."""
    if isinstance(given, str | TreeResult):
        return plain_text(str(given))
    parts: list[str] = []
    waiting = [given]
    while waiting:
        if (node := waiting.pop()) is _CLOSING:
            parts.append(")")
            continue
        label, children = _label_and_children(node, origin)
        if isinstance(children[0], str):
            parts.append(f"({label} {escaped(children[0])})")
        else:
            parts.append(f"({label} ")
            waiting += [_CLOSING, *reversed(children)]
        if len(parts) > 2 * MAX_NODES:  # A list may hold itself.
            raise InputError(f"{origin} is past the limit of {MAX_NODES:,} nodes")
    return "".join(parts)


def _label_and_children(node: Any, origin: str) -> tuple[str, Sequence[object]]:
    fields = [node.label(), *node] if _is_nltk_tree(node) else node
    if isinstance(fields, tuple | list) and len(fields) > 1 and isinstance(fields[0], str | Integral):
        label, children = str(fields[0]), fields[1:]
        words = [child for child in children if isinstance(child, str)]
        if label == escaped(label) and (not words or (len(children) == 1 and words[0])):
            return label, children
    expected = 'bracketed text, or nested as (label, child, ...) down to leaves such as ("NN", "word")'
    raise InputError(f"{origin} is not a tree, which is {expected}: it has {reprlib.repr(node)}")


def _is_nltk_tree(given: object) -> bool:
    return isinstance(given, list) and callable(getattr(given, "label", None))


def _starts_as_tree(text: str) -> bool:
    """A sentence may nest brackets too, so labels that could be words need three brackets and no stray word."""
    if not _TREE.match(text):
        return False
    line = text.lstrip().partition("\n")[0][:MAX_SENTENCE_CHARACTERS]
    parts = _PART.findall(line)
    if line.count("(") > line.count(")") or all(_TREEBANK_LABEL.fullmatch(label) for label, *_ in parts):
        return True
    return line.count("(") > 2 and not any(stray for *_, stray in parts)


def read_inputs(
    name: str, texts: Iterator[str], format: str | None, tokenizer: PTBTokenizer
) -> Iterator[Sequence[Input]]:
    """Without a `format`, the first line that is not blank says whether these are trees or raw sentences."""
    start, source = peek_text(texts, lambda text: "\n" in (rest := text.lstrip()) and (rest[0] != "(" or ")" in rest))
    guessed = "trees" if _starts_as_tree(start.lstrip()) else "lines"
    is_doubtful = bool(_TREE.match(start.lstrip()))
    chosen = guessed if format is None else choice("format", format, FORMATS)
    if chosen == "trees":
        trees = _read_tree_lines(name, source)
        for batch in trees if format else as_guessed(trees, "trees"):
            yield from batched(batch)
        return
    for first, lines in line_blocks(name, source):
        sentences = []
        for number, line in enumerate(lines, first):
            if format is None and (_LABELLED_NODES.search(line) or (is_doubtful and _starts_as_tree(line))):
                problem = "this looks like a tree, but the input does not start as one; name the format"
                raise line_error(name, number, problem)
            words = pretokenized_words(line) if chosen == "tokens" else _raw_words(line, tokenizer)
            if len(words) > MAX_WORDS:
                raise line_error(name, number, f"this sentence is past the limit of {MAX_WORDS:,} words")
            sentences.append(words)
        yield from batched(sentences)


def as_inputs(sentences: Iterable[Any], format: str | None, tokenizer: PTBTokenizer) -> list[Input]:
    """One input for each raw sentence, tree or list of words. A `format` says what the strings are."""
    if format is not None:
        choice("format", format, FORMATS)
    listed = list(sentences)
    inputs = [_as_input(given, number, format, tokenizer) for number, given in enumerate(listed, 1)]
    strings = [(given, read) for given, read in zip(listed, inputs, strict=True) if isinstance(given, str) and read]
    leaves = [given for given, read in strings if isinstance(read, Tree) and len(read.labels) == 1]
    if leaves and not all(isinstance(read, Tree) for _, read in strings):
        problem = f"strings among raw sentences that are read as a tree of one word: {len(leaves):,}"
        warnings.warn(f'{problem}, the first {excerpt(leaves[0])}; pass format="lines" for text', stacklevel=2)
    return inputs


def _as_input(given: Any, number: int, format: str | None, tokenizer: PTBTokenizer) -> Input:
    if isinstance(given, str):
        given = plain_text(given)
        if format == "tokens":
            return checked_words(pretokenized_words(given.replace("\n", " ")), number)
        if format == "lines" or (format is None and not _starts_as_tree(given)):
            return checked_words(_raw_words(given, tokenizer), number)
    elif not isinstance(given, TreeResult) and not _is_nltk_tree(given):
        return checked_words(given, number)
    origin = f"sentence {number}"
    trees = list(chain.from_iterable(read_trees(origin, [bracketed(given, origin)])))
    if len(trees) > 1:
        raise InputError(f"{origin} holds several trees")
    return trees[0] if trees else []


def _raw_words(sentence: str, tokenizer: PTBTokenizer) -> list[str]:
    """Tokenizes up to just past the limit, so that an endless sentence is refused quickly."""
    return [word.spelling for word in islice(tokenizer.cut(sentence), MAX_WORDS + 1)]
