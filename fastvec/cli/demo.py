"""`fastvec demo`: train on the English that is already on this machine."""

import importlib.util
import os
import re
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser
from fastvec.io.write import atomic_output

EPOCHS = 20
WORDS = ("integer", "matrix", "file", "socket", "error", "gaussian", "fast", "thread")
ANALOGIES = (("row", "rows", "column"), ("min", "minimum", "max"), ("read", "reading", "write"))

_SKIPPED_FOLDERS = {"test", "tests", "idle_test", "site-packages", "dist-packages", "__pycache__"}
_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)
_WORD = re.compile(r"\b[a-z]{2,}\b")


def declare(parser: CommandParser) -> None:
    parser.runs(run, "demo")
    parser.add_argument("--corpus", metavar="FILE", help="only write the text to this file, to train on it yourself")


def run(arguments: Arguments) -> None:
    paragraphs = [text.split() for text in dict.fromkeys(_paragraphs())]
    if arguments.corpus:
        with atomic_output(arguments.corpus) as file:
            file.write("".join(" ".join(words) + "\n" for words in paragraphs if words).encode())
        return
    tokens = sum(map(len, paragraphs))
    print(f"Training skip-gram on {tokens:,} words from the docstrings of Python, NumPy and SciPy.", flush=True)
    model = fastvec.Word2Vec(epochs=EPOCHS, sample=1e-3, rate=0.025)
    started = time.perf_counter()
    vectors = model.fit(paragraphs, progress=False).vectors
    seconds = time.perf_counter() - started

    print("\nNearest words:")
    for word in filter(vectors.__contains__, WORDS):
        print(f"  {word:<9}", ", ".join(found for found, _ in vectors.most_similar(word, topn=6, limit=3000)))
    print("\nAnalogies:")
    for a, b, c in (words for words in ANALOGIES if all(word in vectors for word in words)):
        print(f"  {a} is to {b} as {c} is to {vectors.analogy(a, b, c, topn=1, limit=3000)[0][0]}")
    speed = f"{EPOCHS * tokens / seconds:,.0f} words/s on {fastvec.usable_cores()} threads"
    print(f"\n{EPOCHS} epochs in {seconds:.1f} s: {speed} ({fastvec.instruction_set()}).")


def _paragraphs() -> Iterator[str]:
    """Lowercased prose, without the examples' code."""
    for path in _source_files():
        for docstring in _DOCSTRING.findall(path.read_text("utf-8", "replace")):
            for paragraph in docstring.lower().split("\n\n"):
                if ">>>" not in paragraph:
                    yield " ".join(_WORD.findall(paragraph))


def _source_files() -> Iterator[Path]:
    packages = filter(None, map(importlib.util.find_spec, ("numpy", "scipy")))
    for root in [sysconfig.get_path("stdlib"), *(os.path.dirname(spec.origin or "") for spec in packages)]:
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)
            yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
