"""Timing whole processes, and scoring the vectors that they save."""

import argparse
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import fastvec
from fastvec._runtime.machine import instruction_set, usable_cores
from fastvec._runtime.reading import open_input

FASTVEC = [sys.executable, "-m", "fastvec"]
WORD_SETS = {
    "Google": "questions-words.txt*",
    "MSR": "msr.csv*",
    "MEN": "EN-MEN-TR-3k.txt*",
    "RW": "EN-RW-STANFORD.txt*",
    "SimLex": "simlex999.txt*",
    "WS353": "wordsim353.tsv*",
}

# A child's peak memory starts from its parent's, so a small process stands between us and the command.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(f"{seconds} {peak / (2**20 if sys.platform == 'darwin' else 2**10)}")
sys.exit(status)
"""


@dataclass
class Run:
    seconds: float
    peak_mb: float
    scores: dict[str, float] = field(default_factory=dict)


@dataclass
class Bench:
    corpus: Path  # plain text
    word_sets: dict[str, Path]
    folder: Path

    def time(self, command: Sequence[object], stdin: Path | None = None, stdout: Path | None = None) -> Run:
        """Peak memory is the largest resident set, mapped pages included."""
        report = self.folder / "stopwatch"
        with ExitStack() as files:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _STOPWATCH, report, *map(str, command)],
                stdin=files.enter_context(open(stdin or os.devnull, "rb")),
                stdout=files.enter_context(open(stdout or os.devnull, "wb")),
                stderr=subprocess.PIPE,
                cwd=self.folder,
            )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
        seconds, peak_mb = map(float, report.read_text().split())
        return Run(seconds, peak_mb)

    def scored(self, run: Run, vectors_path: Path) -> Run:
        """Adds analogy accuracy in percent on the top 30,000 words, and Spearman x 100."""
        vectors = fastvec.Vectors.load(vectors_path)
        for name, path in self.word_sets.items():
            result = fastvec.evaluate(vectors, path)
            run.scores[name] = (result.get("accuracy") or 0) + 100 * (result.get("spearman") or 0)
        return run


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_sequence(runs: Sequence[Run]) -> Run:
    return Run(sum(run.seconds for run in runs), max(run.peak_mb for run in runs))


def new_parser(description: str | None, *, training: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a text file; a compressed one is unpacked before timing")
    parser.add_argument("word_sets", type=Path, help=f"a folder with any of {', '.join(WORD_SETS.values())}")
    if training:
        parser.add_argument("--threads", type=int, default=2, help="for both sides")
        parser.add_argument(
            "--seeds", type=int, nargs="+", default=[1, 2, 3], help="one run of each contender per seed"
        )
    return parser


@contextmanager
def open_bench(arguments: argparse.Namespace) -> Iterator[Bench]:
    word_sets = {name: path for name, pattern in WORD_SETS.items() for path in arguments.word_sets.glob(pattern)}
    if not word_sets:
        sys.exit(f"{arguments.word_sets} holds none of {', '.join(WORD_SETS.values())}")
    describe_machine()
    with TemporaryDirectory(prefix="fastvec-benchmark-") as folder:
        corpus = Path(folder, "corpus.txt")
        with open_input(arguments.corpus) as source, open(corpus, "wb") as plain:
            shutil.copyfileobj(source, plain)
        yield Bench(corpus, word_sets, Path(folder))


def log_run(name: str, run: Run) -> None:
    scores = " ".join(f"{word_set} {score:.1f}" for word_set, score in run.scores.items())
    print(f"{name}: {run.seconds:.1f} s, {run.peak_mb:.0f} MB {scores}", file=sys.stderr, flush=True)


def print_table(title: str, runs: dict[str, list[Run]]) -> None:
    """Median time with its range, the highest peak and mean scores. Speed is relative to the first row."""
    first = next(iter(runs.values()))
    rows = []
    for name, repeats in runs.items():
        times = [run.seconds for run in repeats]
        spread = f" ({min(times):.1f} to {max(times):.1f})" if len(times) > 1 else ""
        speed = statistics.median(run.seconds for run in first) / statistics.median(times)
        scores = (f"{statistics.mean(run.scores[word_set] for run in repeats):.1f}" for word_set in first[0].scores)
        peak = max(run.peak_mb for run in repeats)
        rows.append([name, f"{statistics.median(times):.1f}{spread}", f"{speed:.1f}x", f"{peak:.0f}", *scores])
    print_rows([title, "Seconds", "Speed", "Peak MB", *first[0].scores], rows)


def print_rows(columns: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(cells), "|")
    print(flush=True)


def describe_machine() -> None:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = named[1] if named else platform.machine()
    print(f"{processor}, {usable_cores()} cores, fastvec {fastvec.__version__} ({instruction_set()})\n", flush=True)
