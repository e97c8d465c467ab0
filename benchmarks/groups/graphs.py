"""Small, flat vocabularies against gensim: random walks over graphs with planted communities."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

import fastvec
from benchmarks.bench import Bench

GRAPHS = [
    (34, 2, 0.3),
    (1000, 20, 0.4),
    (1000, 20, 0.5),
    (6000, 60, 0.5),
]  # nodes, communities, and the share of edges between them
EDGES_PER_NODE, WALKS_PER_NODE, WALK_LENGTH = 6, 10, 40
DIM, WINDOW, EPOCHS, SAMPLE = 32, 5, 5, 1e-3


def planted_walks(nodes: int, communities: int, mixing: float, seed: int) -> NDArray[np.int64]:
    """A walk in each row. Node k belongs to community k modulo their number."""
    random, starts = np.random.default_rng(seed), np.repeat(np.arange(nodes), EDGES_PER_NODE)
    shifts = random.integers(1, communities, len(starts)) * (random.random(len(starts)) < mixing)
    ends = (starts + shifts + communities * random.integers(1, nodes // communities, len(starts))) % nodes
    edges = np.unique(np.concatenate([np.stack([starts, ends], 1), np.stack([ends, starts], 1)]), axis=0)
    firsts = np.searchsorted(edges[:, 0], np.arange(nodes + 1))
    steps = [random.permutation(np.tile(np.arange(nodes), WALKS_PER_NODE))]
    while len(steps) < WALK_LENGTH:
        steps.append(edges[random.integers(firsts[steps[-1]], firsts[steps[-1] + 1]), 1])
    return np.stack(steps, 1)


def community_purity(vectors: fastvec.Vectors, communities: int) -> float:
    """The percentage of each node's five nearest nodes that are in its community."""
    nearest = np.array([[node for node, _ in found] for found in vectors.neighbours(vectors.keys, 5)])
    return 100 * float(np.mean((nearest - np.array(vectors.keys)[:, None]) % communities == 0))


def gensim(walks: NDArray[np.int64], model: str, threads: int, seed: int) -> fastvec.Vectors:
    from gensim.models import Word2Vec

    options = {"vector_size": DIM, "window": WINDOW, "epochs": EPOCHS, "sample": SAMPLE, "workers": threads}
    kind = {"sg": model == "skipgram", "alpha": 0.025 if model == "skipgram" else 0.05}
    return fastvec.Vectors.from_gensim(Word2Vec(walks.tolist(), **options, **kind, seed=seed), ids=True)


def equal(walks: NDArray[np.int64], model: str, threads: int, seed: int) -> fastvec.Vectors:
    options = {"window": WINDOW, "epochs": EPOCHS, "sample": SAMPLE, "rate": 0.025 if model == "skipgram" else 0.05}
    return defaults(walks, model, threads, seed, **options)


def defaults(walks: NDArray[np.int64], model: str, threads: int, seed: int, **options: float) -> fastvec.Vectors:
    return (
        fastvec.Word2Vec(model=model, dim=DIM, threads=threads, seed=seed, **options).fit(walks, progress=False).vectors
    )


def graphs(bench: Bench) -> None:
    """Random walks over small graphs, against gensim."""
    table = bench.table("graphs", "Nodes, and edges between communities")
    contenders = {"gensim": (gensim, bench.threads), "fastvec": (equal, bench.threads)}
    contenders |= {"16 threads": (equal, 16), "64 threads": (equal, 64), "Its defaults": (defaults, bench.threads)}
    graphs = GRAPHS[:1] if bench.quick else GRAPHS
    for (nodes, communities, mixing), model, seed in product(graphs, ("skipgram", "cbow"), bench.seeds):
        walks, row = planted_walks(nodes, communities, mixing, seed), f"{nodes:,}, {mixing:.0%}, `{model}`"
        for name, (train, threads) in contenders.items():
            runs = name != "gensim" or bench.has(name)
            table.add(
                row, {name: community_purity(train(walks, model, threads, seed), communities) if runs else "missing"}
            )
