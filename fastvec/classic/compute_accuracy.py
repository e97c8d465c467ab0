"""`fastvec compute-accuracy`: a stand-in for word2vec's tool."""

import numpy as np

from fastvec.classic.prompts import FileTool, typed_lines
from fastvec.errors import InputError, excerpt, line_error
from fastvec.io.terminal import printable
from fastvec.vectors.search import solve_analogies
from fastvec.vectors.vectors import Vectors

SEMANTIC_SECTIONS = 5


def run(path: str, limit: str = "0") -> None:
    if not (limit.isascii() and limit.isdigit() and len(limit) < 19):
        raise InputError(f"the limit must be a whole number, or 0 for all rows, not {excerpt(limit)}")
    vectors, (names, asked) = Vectors.load(path, limit=int(limit) or None).with_string_keys(), _read_questions()
    earliest: dict[bytes, int] = {}
    stand_ins = np.array([earliest.setdefault(_upper(key), row) for row, key in enumerate(vectors.keys)])
    rows = np.array([[section, *(earliest.get(_upper(word), -1) for word in words)] for section, words in asked])
    seen = rows[(rows[:, 1:] >= 0).all(axis=1)]
    # Only the three rows themselves are left out, so another case of one of them may win.
    best = solve_analogies(vectors.matrix, seen[:, 1:4], np.arange(len(vectors)))
    right = (best["score"] > 0) & (stand_ins.take(best["row"], mode="clip") == seen[:, 4])
    counts = np.array([np.bincount(seen[:, 0], weights, len(names)) for weights in (right, None)], int)
    totals = np.zeros((2, 2), int)  # semantic and syntactic; right and tried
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
    for number, words in enumerate(typed_lines(), 1):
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
    """Of ASCII letters alone, as in C."""
    return word.encode("utf-8", "surrogateescape").upper()


def _percent(part: int, whole: int) -> str:
    return f"{np.float32(part) / np.float32(whole) * np.float32(100):.2f}" if whole else "-nan"


TOOL = FileTool(
    "compute-accuracy",
    "FILE [LIMIT] < QUESTIONS",
    "Scores analogies on the first LIMIT rows (default: 0, all rows).",
    "vectors.bin 30000 < questions-words.txt",
    run,
)
