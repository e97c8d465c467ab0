"""Corpora in tables, and searching for many neighbours at once."""

import csv
import json
import sys

import numpy as np

import fastvec
from benchmarks.bench import Bench, Figures
from benchmarks.groups.curves import mean_score

ITEMS = 12_000

# These run in a new process, and report the time and the growth of the peak memory of their last step.
_MEASURED = """
import json, resource, sys, time
import fastvec
def measure(work):
    if sys.platform == "linux":
        open("/proc/self/clear_refs", "w").write("5")
    def peak():
        if sys.platform != "linux":
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 2**10
    before, started = peak(), time.perf_counter()
    work()
    print(json.dumps({"Seconds": time.perf_counter() - started, "Added MB": peak() - before}))
"""
_FIT = """
path, output, epochs, threads, seed = sys.argv[1:]
model = fastvec.Word2Vec(epochs=int(epochs), threads=int(threads), seed=int(seed))
import pandas
corpus = pandas.read_parquet(path)["text"]
measure(lambda: model.fit(corpus, progress=False).vectors.save(output))
"""
_SEARCH = """
vectors = fastvec.Vectors.load(sys.argv[1])
vectors.matrix.sum()
measure(lambda: vectors.search(vectors.keys, 100))
"""


def tables(bench: Bench) -> None:
    """Training from CSV, JSON Lines, Parquet and a Series, against plain text."""
    import pandas

    plain, output = bench.data.scored_corpus(), bench.folder / "vectors.bin"
    paths = {name: bench.folder / f"table.{name.split()[0].lower()}" for name in ("CSV", "JSON Lines", "Parquet")}
    frame = pandas.DataFrame({"text": plain.read_text("utf-8").splitlines()})
    frame.to_csv(paths["CSV"], index_label="id", quoting=csv.QUOTE_NONNUMERIC)
    frame.to_json(paths["JSON Lines"], orient="records", lines=True, force_ascii=False)
    frame.to_parquet(paths["Parquet"])
    del frame
    table, epochs = bench.table("tables", "Input", "Seconds"), bench.epochs(1)
    for seed in bench.seeds:
        for name, path in {"Plain text": plain, **paths}.items():
            options = "--epochs", epochs, *["--text-field", "text"] * (path != plain)
            figures = bench.train(output, *options, seed=seed, corpus=path)
            table.add(name, figures | mean_score(bench.scores(output)))
        figures = _measured(bench, _FIT, paths["Parquet"], output, epochs, bench.threads, seed)
        table.add("`fit` on a Series", figures | mean_score(bench.scores(output)))


def search(bench: Bench) -> None:
    """The time and memory of the top 100 for each of 12,000 items."""
    items, path = ITEMS // (20 if bench.quick else 1), bench.folder / "items.safetensors"
    fastvec.Vectors([f"item{k}" for k in range(items)], np.random.default_rng(0).normal(size=(items, 100))).save(path)
    for _ in bench.seeds:
        bench.table("search", "Call", digits=2).add("`search`", _measured(bench, _SEARCH, path))


def _measured(bench: Bench, program: str, *arguments: object) -> Figures:
    bench.time([sys.executable, "-c", _MEASURED + program, *arguments], stdout=(report := bench.folder / "report"))
    return dict(json.loads(report.read_text()))
