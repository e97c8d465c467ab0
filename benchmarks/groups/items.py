"""Item vectors as a recommender, beside other recommenders, and the cost of grouping a large log."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import fastvec
from benchmarks.bench import Bench, Figures, timed

FIELDS = {"group": "userId", "item": "movieId", "order": "timestamp"}
TOPN, MIN_COUNT, EVENTS = 20, 5, 20_000_000


def items(bench: Bench) -> None:
    """The next film of each user's last fifth, against gensim, item-to-item cosine and ALS."""
    table = bench.table("items", "MovieLens small", digits=2)
    train, test = fastvec.Sequences.from_events(bench.data.corpus("events/ml-*/ratings.csv*"), **FIELDS).split(0.2)
    histories = list(train)
    for seed in bench.seeds:
        ours = fastvec.Word2Vec(threads=bench.threads, seed=seed).fit(train, progress=False).vectors
        seen = _seen(histories, ours)
        contenders: dict[str, Callable[[], Any]] = {
            "fastvec": partial(np.array, ours.matrix),
            "gensim": partial(_gensim, histories, ours.keys, bench.threads, seed),
            "implicit": partial(_als, seen, seed),
            "Item-to-item cosine": seen.T.toarray,
        }
        for name, matrix_of in contenders.items():
            if bench.takes_turn(name, seed, table):
                scores = fastvec.evaluate_next(fastvec.Vectors(ours.keys, matrix_of()), test, TOPN)
                table.add(name, _cells(scores, scores["coverage"]))
        table.add("Popularity", _cells(scores["popularity"], scores["coverage"]))


def events(bench: Bench) -> None:
    """Grouping and ordering 20 million events, against one epoch of training on them."""
    import pandas

    size, random = EVENTS // (2000 if bench.quick else 1), np.random.default_rng(0)
    columns = (
        random.integers(size // 100, size=size),
        random.zipf(1.1, size) % 50_000,
        10**9 + random.integers(10**8, size=size),
    )
    frame = pandas.DataFrame(dict(zip(FIELDS.values(), columns, strict=True)))
    _write_csv(frame, path := bench.folder / "events.csv")
    table, sequences = bench.table("events", "Step", "Seconds"), fastvec.Sequences.from_events(frame, **FIELDS)
    for seed in bench.seeds:
        model = fastvec.Word2Vec(epochs=1, threads=bench.threads, seed=seed)
        table.add("One epoch of `fit`", {"Seconds": timed(partial(model.fit, sequences, progress=False))})
        for name, log in {"From a DataFrame": frame, "From a CSV file": path}.items():
            table.add(name, {"Seconds": timed(partial(fastvec.Sequences.from_events, log, **FIELDS))})


def _write_csv(frame: Any, path: Path) -> None:
    """pandas would take a minute."""
    import pyarrow
    from pyarrow import csv

    csv.write_csv(pyarrow.table(frame), path)


def _cells(scores: dict[str, Any], coverage: float) -> Figures:
    return {
        f"Recall@{TOPN}": scores["recall"],
        "MRR": scores["mrr"],
        "Recall of all steps": scores["recall"] * coverage / 100,
    }


def _seen(histories: list[list[int]], vectors: fastvec.Vectors) -> Any:
    """A row for each user, and a column for each item that has a vector."""
    pairs = (
        [(user, vectors.index(item)) for item in history if item in vectors] for user, history in enumerate(histories)
    )
    users, rows = np.array(list(chain.from_iterable(pairs))).T
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (users, rows)))


def _gensim(histories: list[list[int]], keys: list[int], threads: int, seed: int) -> Any:
    from gensim.models import Word2Vec

    trained = Word2Vec(
        [list(map(str, each)) for each in histories], sg=1, min_count=MIN_COUNT, workers=threads, seed=seed
    )
    return trained.wv[list(map(str, keys))]


def _als(seen: Any, seed: int) -> Any:
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=seed)
        model.fit(seen, show_progress=False)
    return model.item_factors
