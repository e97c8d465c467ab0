"""word2vec against its peers at equal settings: whole processes, from text to saved vectors."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.bench import FASTVEC, Bench
from benchmarks.chart import EQUAL, OWN

_SCRIPTS = Path(__file__).resolve().parents[1] / "peers"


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

    def fasttext_options(self) -> dict[str, object]:
        model = {"model": self.model, "loss": "hs" if self.hs else "ns", "neg": self.negative, "dim": self.dim}
        schedule = {"t": self.sample, "minCount": self.min_count, "epoch": self.epochs, "lr": self.rate}
        return {**model, "ws": self.window, **schedule, "thread": self.threads}


def skipgram(bench: Bench) -> None:
    """Skip-gram against gensim, word2vec.c, fastText and pWord2Vec."""
    peers = ["gensim", "word2vec.c", "fastText", "pWord2Vec"]
    own = [OWN, EQUAL, "16 threads", "1 thread"]
    _compare(bench, "skipgram", "Skip-gram", Job(), [*peers, *own])


def cbow(bench: Bench) -> None:
    """CBOW against gensim, word2vec.c and fastText."""
    _compare(bench, "cbow", "CBOW", Job(cbow=True), ["gensim", "word2vec.c", "fastText", OWN, "16 threads"])


def hierarchical(bench: Bench) -> None:
    """Both with hierarchical softmax alone, against gensim."""
    for job, title in _both(Job(hs=True, negative=0)):
        _compare(bench, f"{job.model}-hs", f"{title}, hierarchical", job, ["gensim", OWN, "16 threads"])


def wide(bench: Bench) -> None:
    """Both at dim 300, against gensim and pWord2Vec."""
    for job, title in _both(Job(dim=300)):
        _compare(bench, f"{job.model}-300", f"{title}, dim 300", job, ["gensim", *["pWord2Vec"] * (not job.cbow), OWN])


def _both(job: Job) -> list[tuple[Job, str]]:
    return [(job, "Skip-gram"), (replace(job, cbow=True), "CBOW")]


def commands(bench: Bench, output: Path, text: Path | None = None) -> dict[str, Callable[[Job], list[object]]]:
    corpus, programs = text or bench.data.scored_corpus(), bench.peers.paths
    train = [*FASTVEC, "train", corpus, "-o", output]

    def script(name: str, options: dict[str, object]) -> list[object]:
        return [sys.executable, _SCRIPTS / f"{name}_word2vec.py", corpus, output, json.dumps(options)]

    return {
        "gensim": lambda job: script("gensim", job.gensim_options()),
        # On under ten threads fastText leaves part of its matrix unset, so glibc is told to hand out zeros.
        "fastText": lambda job: ["env", "MALLOC_PERTURB_=255", *script("fasttext", job.fasttext_options())],
        "word2vec.c": lambda job: [programs["word2vec.c"], *job.original_flags(corpus, output)],
        "pWord2Vec": lambda job: [programs["pWord2Vec"], *job.original_flags(corpus, output)],
        OWN: lambda job: [*train, *job.flags()],
        EQUAL: lambda job: [*FASTVEC, *job.original_flags(corpus, output), "-seed", job.seed],
        "16 threads": lambda job: [*train, *replace(job, threads=16).flags()],
        "1 thread": lambda job: [*train, *replace(job, threads=1).flags()],
    }


def _compare(bench: Bench, name: str, title: str, job: Job, contenders: list[str]) -> None:
    """The contenders take turns, so that a change in the machine's speed meets them all."""
    job, output = replace(job, epochs=bench.epochs(job.epochs), threads=bench.threads), bench.folder / "vectors.bin"
    table = bench.table(name, f"{title}, {job.epochs} epoch{'s' * (job.epochs > 1)}", "Seconds")
    programs = commands(bench, output)
    for seed in bench.seeds:
        for contender in contenders[: contenders.index(OWN) + 1 if bench.quick else None]:
            if bench.takes_turn(contender, seed, table):
                output.unlink(missing_ok=True)
                figures = bench.time(programs[contender](replace(job, seed=seed)))
                table.add(contender, figures | bench.scores(output))
