"""Node vectors: their scores on real graphs, node2vec against PecanPy, and the memory for a large graph."""

import sys
from itertools import product

import numpy as np

import fastvec
from benchmarks.bench import Bench, Figures

GRAPHS = {
    "BlogCatalog": ("blogcatalog/*adjlist*", "blogcatalog/*labels*"),
    "Cora": ("cora/*edgelist*", "cora/*labels*"),
    "Wiki": ("wiki/*edgelist*", "wiki/*category*"),
}
PECANPY, MODE = "PecanPy", "SparseOTF"
NODES, EDGES = 1_000_000, 10_000_000

_WALK = """
import sys, fastvec
walks = fastvec.Walks(sys.argv[1], walks=1, walk_length=80, p=0.5, q=2)
sum(len(block.values) for block in walks._keyed_blocks())
"""


def nodes(bench: Bench) -> None:
    """The labels of three graphs' nodes, with no option given."""
    table, output = bench.table("nodes", "Graph"), bench.folder / "nodes.bin"
    for name, seed in product(["Cora"] if bench.quick else GRAPHS, bench.seeds):
        graph, labels = GRAPHS[name]
        figures = bench.train(output, "--graph", seed=seed, corpus=bench.data.whole(f"graphs/{graph}"))
        table.add(name, figures | _scores(bench, output, labels))


def node2vec(bench: Bench) -> None:
    """From BlogCatalog's edges to vectors, against PecanPy at its defaults."""
    graph, labels = GRAPHS["Cora" if bench.quick else "BlogCatalog"]
    rows = [line.split() for line in bench.data.whole(f"graphs/{graph}").read_text().splitlines()]
    pairs = {tuple(sorted((row[0], other))) for row in rows for other in row[1:]}
    (edges := bench.folder / "edges.tsv").write_text("".join(f"{first}\t{second}\n" for first, second in sorted(pairs)))
    table, output = bench.table("node2vec", "p = 0.5, q = 2", "Seconds"), bench.folder / "nodes.vec"
    for seed in bench.seeds:
        if bench.takes_turn(PECANPY, seed, table, row := f"{PECANPY}, {MODE}"):
            files, bias = ("--input", edges, "--output", output), ("--p", 0.5, "--q", 2)
            figures = bench.time(
                [bench.peers.paths[PECANPY], *files, "--mode", MODE, *bias, "--workers", bench.threads]
            )
            table.add(row, figures | _scores(bench, output, labels))
        options = "--graph", "--p", 0.5, "--q", 2, "--walks", 10, "--walk-length", 80, "--dim", 128, "--window", 10
        figures = bench.train(output, *options, "--epochs", 1, "--sample", 1e-3, seed=seed, corpus=edges)
        table.add("fastvec", figures | _scores(bench, output, labels))


def large_graph(bench: Bench) -> None:
    """Reading a million nodes and ten million edges, and one biased walk from each node."""
    size, random = EDGES // (10_000 if bench.quick else 1), np.random.default_rng(0)
    with open(path := bench.folder / "large.txt", "w") as file:
        for _ in range(10):
            edges = (random.random((size // 10, 2)) ** [1, 3] * size * NODES / EDGES).astype(int)
            file.write("%d %d\n" * len(edges) % tuple(edges.ravel().tolist()))
    bench.table("large-graph", "Whole process").add("`Walks`", bench.time([sys.executable, "-c", _WALK, path]))


def _scores(bench: Bench, vectors: object, labels: str) -> Figures:
    scores = fastvec.evaluate_nodes(fastvec.Vectors.load(vectors), bench.data.whole(f"graphs/{labels}"))
    return {"Micro-F1": scores["micro_f1"], "Macro-F1": scores["macro_f1"]}
