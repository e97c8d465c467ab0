"""word2vec against gensim's corpus_file mode at equal settings: whole processes, from text to saved vectors."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks.measure import FASTVEC, Run, log_run, new_parser, open_bench, print_table

MODES = ["skipgram", "cbow", "skipgram-hs", "cbow-hs"]
WINDOW, SAMPLE, MIN_COUNT = 5, 1e-3, 5


@dataclass
class Job:
    corpus: Path
    output: Path
    cbow: bool
    hs: bool
    dim: int
    epochs: int
    threads: int
    seed: int

    @property
    def rate(self) -> float:
        return 0.05 if self.cbow else 0.025

    @property
    def negative(self) -> int:
        return 0 if self.hs else 5


def gensim(job: Job) -> list[object]:
    options = {"sg": not job.cbow, "hs": job.hs, "negative": job.negative, "vector_size": job.dim, "window": WINDOW}
    schedule = {"sample": SAMPLE, "min_count": MIN_COUNT, "epochs": job.epochs, "alpha": job.rate}
    everything = json.dumps({**options, **schedule, "workers": job.threads, "seed": job.seed})
    return [sys.executable, Path(__file__).with_name("gensim_word2vec.py"), job.corpus, job.output, everything]


def defaults(job: Job) -> list[object]:
    common = ["--dim", job.dim, "--threads", job.threads, "--seed", job.seed]
    return [*FASTVEC, "train", job.corpus, "-o", job.output, *common]


def train(job: Job) -> list[object]:
    model = ["--model", "cbow" if job.cbow else "skipgram", "--negative", job.negative, *["--hs"] * job.hs]
    schedule = ["--sample", SAMPLE, "--min-count", MIN_COUNT, "--epochs", job.epochs, "--rate", job.rate]
    return [*defaults(job), *model, "--window", WINDOW, *schedule]


def classic(job: Job) -> list[object]:
    files = ["-train", job.corpus, "-output", job.output, "-binary", 1]
    model = ["-cbow", int(job.cbow), "-hs", int(job.hs), "-negative", job.negative, "-size", job.dim, "-window", WINDOW]
    schedule = ["-sample", SAMPLE, "-min-count", MIN_COUNT, "-iter", job.epochs, "-alpha", job.rate]
    return [*FASTVEC, "word2vec", *files, *model, *schedule, "-threads", job.threads, "-seed", job.seed]


def contenders(mode: str) -> dict[str, Callable[[Job], list[object]]]:
    try:
        peer = f"gensim {version('gensim')}"
    except PackageNotFoundError:
        sys.exit('gensim is missing: pip install ".[benchmark]"')
    listed = {peer: gensim, "fastvec train": train, "fastvec word2vec": classic}
    listed["fastvec train, 16 threads"] = lambda job: train(replace(job, threads=16))
    if mode == "skipgram":
        listed["fastvec train, 1 thread"] = lambda job: train(replace(job, threads=1))
        listed["fastvec train, its defaults"] = defaults
    return listed


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="hs is hierarchical softmax alone")
    parser.add_argument("--epochs", type=int, default=5, help="for both sides")
    parser.add_argument("--dim", type=int, default=100, help="for both sides")
    arguments = parser.parse_args()
    with open_bench(arguments) as bench:
        output = bench.folder / "vectors.bin"
        for mode in arguments.modes:
            runs: dict[str, list[Run]] = {}
            for seed in arguments.seeds:
                kind = "cbow" in mode, mode.endswith("-hs")
                job = Job(bench.corpus, output, *kind, arguments.dim, arguments.epochs, arguments.threads, seed)
                for name, command in contenders(mode).items():
                    runs.setdefault(name, []).append(bench.scored(bench.time(command(job)), output))
                    log_run(f"{mode}, seed {seed}, {name}", runs[name][-1])
            print_table(mode, runs)


if __name__ == "__main__":
    main()
