"""Stand-ins for word2vec's tools that query a vector file: `distance`, `word-analogy` and `compute-accuracy`."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fastvec.classic.tool import check_standard_output
from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.read import STDIN, line_blocks, stream_text
from fastvec.io.terminal import printable
from fastvec.vectors.queries import Neighbours
from fastvec.vectors.search import solve_analogies
from fastvec.vectors.vectors import Vectors

ANSWERS = 40
SEMANTIC_SECTIONS = 5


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


def _typed_lines() -> Iterator[list[str]]:
    for _, lines in line_blocks("standard input", stream_text(STDIN, errors="surrogateescape")):
        yield from (re.findall("[^ \t]+", line) for line in lines)


def _questions(prompt: str) -> Iterator[list[str]]:
    """Prompts for lines of words until EXIT, or the end of the input. A blank line is passed over."""
    ask = f"{prompt} (EXIT to break): "
    print(ask, end="", flush=True)
    for words in _typed_lines():
        if words == ["EXIT"]:
            return
        if words:
            yield words
        if words or sys.stdin.isatty():
            print(ask, end="", flush=True)


def _all_known(vectors: Vectors, words: list[str], missing: int) -> bool:
    """Prints each word's position up to the first unknown word, for which it shows `missing`."""
    for word in words:
        position = vectors.index(word) if word in vectors else missing
        print(f"\nWord: {printable(word)}  Position in vocabulary: {position}")
        if word not in vectors:
            print("Out of dictionary word!")
            return False
    return True


def _answers(vectors: Vectors, positive: list[str], negative: list[str], count: int) -> Neighbours:
    """The nearest words. A query of zeros has none, and must not end the questions."""
    try:
        return vectors.most_similar(positive, negative, count)
    except InputError as error:
        warnings.warn(str(error), stacklevel=1)
        return []


def _print_answers(title: str, found: Neighbours) -> None:
    print(f"\n{'Word':>50}{title:>22}\n{'-' * 72}")
    for key, cosine in found:
        word = printable(key)
        print(f"{' ' * (50 - len(word.encode('utf-8', 'surrogateescape')))}{word}\t\t{cosine:f}")


def _distance(path: str) -> None:
    vectors = Vectors.load(path).with_string_keys()
    for words in _questions("Enter word or sentence"):
        if _all_known(vectors, words, -1):
            _print_answers("Cosine distance", _answers(vectors, words, [], ANSWERS))


DISTANCE = FileTool(
    "distance", "FILE", "Lists the nearest words to each line of standard input.", "vectors.bin", _distance
)


def _word_analogy(path: str) -> None:
    vectors = Vectors.load(path).with_string_keys()
    for words in _questions("Enter three words"):
        if len(words) < 3:
            remedy = "three words are needed at the input to perform the calculation"
            print(f"Only {len(words)} words were entered.. {remedy}")
        elif _all_known(vectors, words, 0):
            found = _answers(vectors, words[1:3], words[:1], ANSWERS + len(words))
            kept = [(word, cosine) for word, cosine in found if cosine > 0 and word not in words]
            _print_answers("Distance", kept[:ANSWERS])


WORD_ANALOGY = FileTool(
    "word-analogy", "FILE", "Completes the three words on each line of standard input.", "vectors.bin", _word_analogy
)


def _compute_accuracy(path: str, limit: str = "0") -> None:
    if not (limit.isascii() and limit.isdigit() and len(limit) < 19):
        raise InputError(f"the limit must be a whole number, or 0 for all rows, not {excerpt(limit)}")
    vectors = Vectors.load(path, limit=int(limit) or None).with_string_keys()
    names, asked = _read_questions()
    earliest: dict[bytes, int] = {}
    earliest_rows = np.array([earliest.setdefault(_upper(key), row) for row, key in enumerate(vectors.keys)])
    rows = np.array([[section, *(earliest.get(_upper(word), -1) for word in words)] for section, words in asked])
    seen = rows[(rows[:, 1:] >= 0).all(axis=1)]
    # Only the three rows themselves are left out, so another case of one of them may win.
    best = solve_analogies(vectors.matrix, seen[:, 1:4], np.arange(len(vectors)))
    right = (best["score"] > 0) & (earliest_rows.take(best["row"], mode="clip") == seen[:, 4])
    counts = np.array([np.bincount(seen[:, 0], weights, len(names)) for weights in (right, None)], int)
    totals = np.zeros((2, 2), int)  # The rows are semantic and syntactic, and the columns right and tried.
    for section, (name, (correct, tried)) in enumerate(zip(names, counts.T.tolist(), strict=True)):
        totals[int(section >= SEMANTIC_SECTIONS)] += correct, tried
        everything, semantic, syntactic = (_percent(*pair) for pair in (totals.sum(axis=0), *totals))
        print(f"{name}:\nACCURACY TOP1: {_percent(correct, tried or 1)} %  ({correct} / {tried or 1})")
        print(f"Total accuracy: {everything} %   Semantic accuracy: {semantic} %   Syntactic accuracy: {syntactic} % ")
    print(f"Questions seen / total: {len(seen)} {len(rows)}   {_percent(len(seen), len(rows))} % ")


def _read_questions() -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The sections' names, and each question with its section."""
    names: list[str] = []
    asked = []
    for number, words in enumerate(_typed_lines(), 1):
        if words == ["EXIT"]:
            break
        if words and words[0].startswith(":"):
            names.append(printable(" ".join(words).lstrip(": ")))
        elif len(words) == 4:
            names = names or ["questions"]
            asked.append((len(names) - 1, words))
        elif words:
            raise line_error("standard input", number, f"expected four words, found {excerpt(' '.join(words))}")
    if not asked:
        raise InputError("standard input holds no questions")
    return names, asked


def _upper(word: str) -> bytes:
    """The word with only its ASCII letters in upper case, as in C."""
    return word.encode("utf-8", "surrogateescape").upper()


def _percent(part: int, whole: int) -> str:
    return f"{np.float32(part) / np.float32(whole) * np.float32(100):.2f}" if whole else "-nan"


COMPUTE_ACCURACY = FileTool(
    "compute-accuracy",
    "FILE [LIMIT] < QUESTIONS",
    "Scores analogies on the first LIMIT rows (default: 0, all rows).",
    "vectors.bin 30000 < questions-words.txt",
    _compute_accuracy,
)
