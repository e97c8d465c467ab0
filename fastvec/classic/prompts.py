"""What `distance` and `word-analogy` share: a loop of questions on standard input, with the originals' prompts."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fastvec.classic.tool import check_standard_output
from fastvec.errors import InputError
from fastvec.io.read import STDIN, line_blocks, stream_text
from fastvec.io.terminal import printable
from fastvec.vectors.vectors import Neighbours, Vectors

ANSWERS = 40


@dataclass
class FileTool:
    """A tool whose arguments are a vector file and perhaps more, and have no flags."""

    name: str
    usage: str
    about: str
    example: str
    run: Callable[..., None]

    def main(self, arguments: list[str]) -> None:
        if not arguments or arguments[0] in ("-h", "-help", "--help"):
            print(f"usage: fastvec {self.name} {self.usage}\n\n{self.about}")
            print(f"\nexample: fastvec {self.name} {self.example}")
        elif len(arguments) > 1 + self.usage.count("["):
            raise InputError(f"too many arguments; usage: fastvec {self.name} {self.usage}")
        else:
            check_standard_output([arguments[0], STDIN])
            self.run(*arguments)


def typed_lines() -> Iterator[list[str]]:
    for _, lines in line_blocks("standard input", stream_text(STDIN, errors="surrogateescape")):
        yield from (re.findall("[^ \t]+", line) for line in lines)


def questions(prompt: str) -> Iterator[list[str]]:
    """Until EXIT, or the end of the input. A blank line is passed over."""
    ask = f"{prompt} (EXIT to break): "
    print(ask, end="", flush=True)
    for words in typed_lines():
        if words == ["EXIT"]:
            return
        if words:
            yield words
        if words or sys.stdin.isatty():
            print(ask, end="", flush=True)


def all_known(vectors: Vectors, words: list[str], missing: int) -> bool:
    """`missing` is the position to show for an unknown word."""
    for word in words:
        position = vectors.index(word) if word in vectors else missing
        print(f"\nWord: {printable(word)}  Position in vocabulary: {position}")
        if word not in vectors:
            print("Out of dictionary word!")
            return False
    return True


def answers(vectors: Vectors, positive: list[str], negative: list[str], count: int) -> Neighbours:
    """A query of zeros has none, and must not end the questions."""
    try:
        return vectors.most_similar(positive, negative, count)
    except InputError as error:
        warnings.warn(str(error), stacklevel=1)
        return []


def print_answers(title: str, found: Neighbours) -> None:
    print(f"\n{'Word':>50}{title:>22}\n{'-' * 72}")
    for key, cosine in found:
        word = printable(key)
        print(f"{' ' * (50 - len(word.encode('utf-8', 'surrogateescape')))}{word}\t\t{cosine:f}")
