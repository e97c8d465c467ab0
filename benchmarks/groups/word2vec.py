"""word2vec against its peers: whole processes, from text to saved vectors."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from benchmarks.bench import FASTVEC, Bench, Figures
from benchmarks.chart import EQUAL, OWN, row_name
from benchmarks.groups.curves import own_curve, with_mean

# gensim's usual number comes first, since speeds are ratios to the first row.
GENSIM_EPOCHS, SHORT_EPOCHS = (5, 2, 1), 2

_GENSIM = Path(__file__).resolve().parents[1] / "peers" / "gensim_word2vec.py"


@dataclass(frozen=True)
class Job:
    cbow: bool = False
    hs: bool = False
    dim: int = 100
    window: int = 5
    negative: int = 5
    sample: float = 1e-3
    epochs: int = 5
    min_count: int = 5
    threads: int = 2
    seed: int = 1

    @property
    def rate(self) -> float:
        return 0.05 if self.cbow else 0.025

    @property
    def model(self) -> str:
        return "cbow" if self.cbow else "skipgram"

    def options(self) -> dict[str, object]:
        """For `fastvec.Word2Vec`."""
        shared = {name: value for name, value in vars(self).items() if name != "cbow"}
        return shared | {"model": self.model, "rate": self.rate}

    def flags(self) -> list[object]:
        """For `fastvec train`."""
        valued = [f"--{name.replace('_', '-')}={value}" for name, value in self.options().items() if name != "hs"]
        return [*valued, *["--hs"] * self.hs]

    def original_flags(self, corpus: Path, output: Path) -> list[object]:
        files = ["-train", corpus, "-output", output, "-binary", 1]
        model = ["-cbow", int(self.cbow), "-hs", int(self.hs), "-negative", self.negative, "-size", self.dim]
        schedule = ["-sample", self.sample, "-min-count", self.min_count, "-iter", self.epochs, "-alpha", self.rate]
        return [*files, *model, "-window", self.window, *schedule, "-threads", self.threads]

    def gensim_options(self) -> dict[str, object]:
        model = {"sg": not self.cbow, "hs": self.hs, "negative": self.negative, "vector_size": self.dim}
        schedule = {"sample": self.sample, "min_count": self.min_count, "epochs": self.epochs, "alpha": self.rate}
        return {**model, "window": self.window, **schedule, "workers": self.threads, "seed": self.seed}


def skipgram(bench: Bench) -> None:
    """Skip-gram's score against time, beside gensim, word2vec.c and pWord2Vec."""
    _score_against_time(bench, "Skip-gram", Job(), ["word2vec.c", "pWord2Vec"])


def cbow(bench: Bench) -> None:
    """CBOW's score against time, beside gensim and word2vec.c."""
    _score_against_time(bench, "CBOW", Job(cbow=True), ["word2vec.c"])


def hierarchical(bench: Bench) -> None:
    """Both with hierarchical softmax alone, against gensim."""
    for job, title in _both(Job(hs=True, negative=0, epochs=SHORT_EPOCHS)):
        _compare(bench, f"{job.model}-hs", f"{title}, hierarchical", job, ["gensim"])


def wide(bench: Bench) -> None:
    """Both at dim 300, against gensim and pWord2Vec."""
    for job, title in _both(Job(dim=300, epochs=SHORT_EPOCHS)):
        _compare(bench, f"{job.model}-300", f"{title}, dim 300", job, ["gensim", *["pWord2Vec"] * (not job.cbow)])


def _both(job: Job) -> list[tuple[Job, str]]:
    return [(job, "Skip-gram"), (replace(job, cbow=True), "CBOW")]


def commands(bench: Bench, output: Path, text: Path | None = None) -> dict[str, Callable[[Job], list[object]]]:
    corpus, programs = text or bench.data.scored_corpus(), bench.peers.paths
    return {
        "gensim": lambda job: [sys.executable, _GENSIM, corpus, output, json.dumps(job.gensim_options())],
        "word2vec.c": lambda job: [programs["word2vec.c"], *job.original_flags(corpus, output)],
        "pWord2Vec": lambda job: [programs["pWord2Vec"], *job.original_flags(corpus, output)],
        OWN: lambda job: [*FASTVEC, "train", corpus, "-o", output, *job.flags()],
        EQUAL: lambda job: [*FASTVEC, *job.original_flags(corpus, output), "-seed", job.seed],
    }


def _score_against_time(bench: Bench, title: str, job: Job, programs: list[str]) -> None:
    """The contenders take turns, so that a change in the machine's speed meets them all."""
    table = bench.table(job.model, title, "Seconds")
    runs = [("gensim", epochs) for epochs in GENSIM_EPOCHS] + [(name, job.epochs) for name in (*programs, EQUAL)]
    runs = list(dict.fromkeys((name, bench.epochs(epochs)) for name, epochs in runs))
    for seed in bench.seeds:
        for name, epochs in runs:
            if bench.takes_turn(name, seed, table, row := row_name(name, epochs)):
                table.add(row, _run(bench, name, replace(job, epochs=epochs, seed=seed)))
        own_curve(bench, job.model, seed)


def _compare(bench: Bench, name: str, title: str, job: Job, peers: list[str]) -> None:
    job = replace(job, epochs=bench.epochs(job.epochs))
    table = bench.table(name, row_name(title, job.epochs), "Seconds")
    for seed, contender in product(bench.seeds, (*peers, EQUAL)):
        if bench.takes_turn(contender, seed, table):
            table.add(contender, _run(bench, contender, replace(job, seed=seed)))


def _run(bench: Bench, contender: str, job: Job) -> Figures:
    (output := bench.folder / "vectors.bin").unlink(missing_ok=True)
    figures = bench.time(commands(bench, output)[contender](replace(job, threads=bench.threads)))
    return figures | with_mean(bench.scores(output))
