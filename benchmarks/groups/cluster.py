"""Worker processes on loopback against threads in one process: quality, overhead and traffic."""

from itertools import product

import fastvec
from benchmarks.bench import Bench
from benchmarks.groups.curves import mean_score
from fastvec.errors import needs_package


def clusters(bench: Bench) -> None:
    """Skip-gram and GloVe on 2 and 16 workers of one thread."""
    table, output = bench.table("clusters", "Model"), bench.folder / "model.safetensors"
    sizes = (0, 2) if bench.quick else (0, 2, 16)
    models = ("skipgram",) if bench.quick else ("skipgram", "glove")
    for model, workers in product(models, sizes):
        before, cluster = _loopback_bytes(), ["--cluster", f"local:{workers}", "--threads", 1] * bool(workers)
        seconds = bench.train(output, "--model", model, *cluster)["Seconds"]
        sent, trained = _loopback_bytes() - before, fastvec.load(output)
        traffic = sent / (trained.counts.sum() * len(trained.history)) if workers else ""
        # More workers than cores say nothing about speed.
        cells = {"Seconds": seconds if workers <= bench.threads else "", "MB per million words": traffic}
        name = f"{workers} workers" if workers else f"{bench.threads} threads"
        table.add(f"`{model}`, {name}", cells | mean_score(bench.scores(trained.vectors)))


def _loopback_bytes() -> int:
    """Everything that the client, the scheduler and the workers send, so the machine should be otherwise quiet."""
    with needs_package("Dask", '"dask[distributed]"'):
        import psutil
    counters = psutil.net_io_counters(pernic=True)
    return sum(counter.bytes_sent for name, counter in counters.items() if name.startswith("lo"))
