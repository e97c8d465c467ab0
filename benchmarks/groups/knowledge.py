"""The Neural Tensor Network's accuracy on labelled triples, and its filtered ranking of true ones."""

from functools import partial

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.data import PARTS
from fastvec.evaluation.ranking import HITS_AT


def knowledge(bench: Bench) -> None:
    """Triple classification on WN11, and link prediction on WN18RR."""
    _classification(bench)
    _link_prediction(bench)


def _classification(bench: Bench) -> None:
    train, dev, test = (bench.data.find(f"wn11/{part}.txt*") for part in PARTS)  # a sample would lack relations
    table = bench.table("knowledge", "Words start from")
    for name, vectors in {"random vectors": None, "`skipgram`": bench.vectors()}.items():
        for seed in bench.seeds:
            model = fastvec.KnowledgeBase(threads=bench.threads, seed=seed, **bench.short())
            table.add(name, {"Training, s": timed(partial(model.fit, train, dev, vectors=vectors, progress=False))})
            for column, path in {"Dev accuracy": dev, "Test accuracy": test}.items():
                table.add(name, {column: model.evaluate(path)["accuracy"]})


def _link_prediction(bench: Bench) -> None:
    """WN18RR's entities are numbers, so word vectors have nothing to give them."""
    train, dev, test = (bench.data.find(f"wn18rr/{part}.txt*") for part in ("train", "valid", "test"))
    table = bench.table("link-prediction", "WN18RR")
    for seed in bench.seeds:
        model = fastvec.KnowledgeBase(threads=bench.threads, seed=seed, **bench.short())
        seconds = timed(partial(model.fit, train, dev, progress=False))
        for name, path in {"dev": dev, "test": test}.items():
            scores = model.evaluate(path)
            hits = {f"Hits@{limit}": scores[f"hits_at_{limit}"] for limit in HITS_AT}
            table.add(name, {"Training, s": seconds, "MRR": scores["mrr"]} | hits)
