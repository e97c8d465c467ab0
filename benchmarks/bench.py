"""What a group of benchmarks works with: data, peers, a stopwatch, scores and tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import fastvec
from benchmarks.data import CORPUS, Data
from benchmarks.peers.finding import PEERS, Peers
from benchmarks.tables import Table

FASTVEC = [sys.executable, "-m", "fastvec"]

# A child's peak memory starts from its parent's, so a small process stands between us and the command.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
try:
    status = subprocess.call(sys.argv[2:])
except OSError as error:
    sys.exit(str(error))
seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(f"{seconds} {peak / (2**20 if sys.platform == 'darwin' else 2**10)}")
sys.exit(status and (f"exit status {status}" if status > 0 else f"ended by signal {-status}"))
"""

Figures = dict[str, float]


class BenchmarkError(Exception):
    pass


@dataclass
class Bench:
    data: Data
    peers: Peers
    folder: Path
    models: Path
    quick: bool
    threads: int
    repeats: int
    peer_repeats: int
    given_epochs: int | None
    tables: dict[str, Table] = field(default_factory=dict)
    peers_used: set[str] = field(default_factory=set)

    @property
    def seeds(self) -> range:
        return range(1, self.repeats + 1)

    def epochs(self, usual: int) -> int:
        return self.given_epochs or (1 if self.quick else usual)

    def short(self) -> dict[str, int]:
        """The options that cut a model's own schedule short in a quick run."""
        return {"epochs": 1} if self.quick else {}

    def table(self, name: str, heading: str, speed: str = "", digits: int = 1) -> Table:
        """`name` is that of its mark in the docs."""
        return self.tables.setdefault(name, Table(heading, speed, digits))

    def has(self, peer: str, table: Table | None = None, row: str = "") -> bool:
        """Gives the peer its row in the table, which stays empty if it is missing."""
        if table:
            table.add(row or peer, {})
        if peer in self.peers.versions:
            self.peers_used.add(peer)
        return peer in self.peers.versions

    def takes_turn(self, contender: str, seed: int, table: Table, row: str = "") -> bool:
        return contender not in PEERS or (self.has(contender, table, row) and seed <= self.peer_repeats)

    def time(self, command: Sequence[object], stdin: Path | None = None, stdout: Path | None = None) -> Figures:
        """Of a whole process. Peak memory is the largest resident set, mapped pages included."""
        report, words = self.folder / "stopwatch", list(map(str, command))
        with ExitStack() as files:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _STOPWATCH, report, *words],
                stdin=files.enter_context(open(stdin or os.devnull, "rb")),
                stdout=files.enter_context(open(stdout, "wb")) if stdout else subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.folder,
            )
        if done.returncode:
            printed = ((done.stdout or b"")[-500:] + done.stderr[-2000:]).decode(errors="replace")
            raise BenchmarkError(f"{' '.join(words)} failed:\n{printed}")
        figures = dict(zip(("Seconds", "Peak MB"), map(float, report.read_text().split()), strict=True))
        print(f"{figures['Seconds']:.1f} s: {' '.join(words).splitlines()[0]}", file=sys.stderr, flush=True)
        return figures

    def scores(self, vectors: fastvec.Vectors | Path) -> Figures:
        """Analogy accuracy in percent on the top 30,000 words, and Spearman x 100."""
        loaded = fastvec.Vectors.load(vectors) if isinstance(vectors, Path) else vectors
        results = {name: fastvec.evaluate(loaded, path) for name, path in self.data.word_sets().items()}
        return {name: (each.get("accuracy") or 0) + 100 * (each.get("spearman") or 0) for name, each in results.items()}

    def train(self, output: Path, *options: object, seed: int = 1, corpus: Path | None = None) -> Figures:
        """Times `fastvec train`. The options override the common ones."""
        common = "--threads", self.threads, "--seed", seed, *["--epochs", 1] * (self.quick and _has_epochs(options))
        return self.time([*FASTVEC, "train", corpus or self.data.corpus(), "-o", output, *common, *options])

    def vectors_path(self, model: str, dim: int = 100, corpus: str = CORPUS) -> Path:
        return self.models / f"{self.data.corpus(corpus).stem}-{model}-{dim}.bin"

    def vectors(self, model: str = "skipgram", dim: int = 100, corpus: str = CORPUS) -> fastvec.Vectors:
        """Those of `fastvec train` at its defaults, trained once for all groups."""
        if not (path := self.vectors_path(model, dim, corpus)).exists():
            self.train(path, "--model", model, "--dim", dim, corpus=self.data.corpus(corpus))
        return fastvec.Vectors.load(path)


COUNT_MODELS = ["lsa", "hal", "coals", "hpca", "ppmi", "svd"]


def _has_epochs(options: Sequence[object]) -> bool:
    return not any(option in COUNT_MODELS for option in options)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
