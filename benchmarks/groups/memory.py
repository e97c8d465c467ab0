"""Time and memory as a corpus grows: in tokens, and in distinct words."""

import shutil

from benchmarks.bench import Bench

COPIES, MIN_COUNT, DISTINCT_TOKENS = 10, 5, 50_000_000


def memory(bench: Bench) -> None:
    """One epoch on the corpus, on ten copies of it, and with 50 million more tokens that occur once each."""
    table, path, output = bench.table("memory", "One epoch"), bench.folder / "large.txt", bench.folder / "vectors.bin"
    path.write_bytes(bench.data.corpus().read_bytes() * COPIES)
    for model in ("skipgram", "glove"):
        options = "--model", model, "--epochs", 1
        table.add(f"`{model}`, the corpus", bench.train(output, *options))
        # Min-count grows with the corpus, to keep the vocabulary equal.
        figures = bench.train(output, *options, "--min-count", COPIES * MIN_COUNT, corpus=path)
        table.add(f"`{model}`, ten copies", figures)
    shutil.copy(bench.data.corpus(), path)
    with open(path, "a") as file:
        for first in range(0, DISTINCT_TOKENS // (500 if bench.quick else 1), 1000):
            print(*(f"id{number:x}" for number in range(first, first + 1000)), file=file)
    for budget in ("2G", "256M"):
        figures = bench.train(output, "--epochs", 1, "--memory", budget, corpus=path)
        table.add(f"`skipgram`, rare tokens, `--memory {budget}`", figures)
    path.unlink()
