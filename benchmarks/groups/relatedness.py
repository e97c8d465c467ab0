"""How well the models of sentence meaning follow the scores of SICK and of the STS benchmark."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.groups.parser import trained_parser
from fastvec import SentenceVectors
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.pair_tables import Pair, sentences_of
from fastvec.formats.sentence_pairs import load_pairs
from fastvec.vectors.search import unit_rows

SCORES = {"Pearson": "pearson", "Spearman": "spearman", "MSE": "mse"}


def relatedness(bench: Bench) -> None:
    """The child-sum Tree-LSTM against mean word vectors under the same head, on SICK and on the STS benchmark."""
    table, (train, dev, test) = bench.table("relatedness", "Model", digits=3), _sick(bench)
    parser = fastvec.load(trained_parser(bench))
    for dim, name, seed in product((100, 300), ("mean", "lstm"), bench.seeds):
        model = fastvec.Relatedness(model=name, seed=seed, threads=bench.threads, **bench.short())
        seconds = timed(partial(model.fit, train, dev, vectors=bench.vectors(dim=dim), parser=parser, progress=False))
        scores = model.evaluate(test)
        table.add(
            f"`{name}`, dim {dim}", {"Training, s": seconds} | {col: scores[key] or 0 for col, key in SCORES.items()}
        )
    _sts(bench, parser)


def sentences(bench: Bench) -> None:
    """Each weighting of sentence vectors, by the cosine of a pair."""
    train, _, test = (load_pairs(path, scored=True) for path in _sick(bench))
    vectors, tagger = bench.vectors(), fastvec.load(trained_parser(bench))
    table, scores = bench.table("sentences", "Correlation", digits=3), np.array([pair.score for pair in test])
    for weighting in SentenceVectors.options()["weighting"].values.choices:
        model = fastvec.SentenceVectors(vectors, weighting=weighting, tagger=tagger, pairs=train)
        cosines = _cosines(model.fit(sentences_of(train)), test)
        for name, measure in {"Pearson": pearson, "Spearman": spearman}.items():
            table.add(name, {f"`{weighting}`": measure(cosines, scores) or 0})


def _sts(bench: Bench, parser: fastvec.Parser) -> None:
    """Both networks, beside the cosines of sentence vectors."""
    table, vectors = bench.table("sts", "Model", digits=3), bench.vectors()
    train, dev, test = map(load_pairs, bench.data.splits("sts/sts-{}.csv*"))

    def record(row: str, predict: Callable[[list[Pair]], Any]) -> None:
        for part, pairs in {"Dev": dev, "Test": test}.items():
            found, wanted = np.array(predict(pairs)), np.array([pair.score for pair in pairs])
            cells = {f"{part} Pearson": pearson(found, wanted) or 0, f"{part} Spearman": spearman(found, wanted) or 0}
            table.add(row, cells)

    for weighting in ("mean", "sif", "learned"):
        embedder = SentenceVectors(vectors, weighting=weighting, tagger=parser, pairs=train).fit(sentences_of(train))
        record(f"Cosine, `--weighting {weighting}`", partial(_cosines, embedder))
    for name, seed in product(("mean", "lstm"), bench.seeds):
        model = fastvec.Relatedness(model=name, seed=seed, threads=bench.threads, **bench.short())
        record(f"`{name}`", model.fit(train, dev, vectors=vectors, parser=parser, progress=False).predict)


def _cosines(embedder: SentenceVectors, pairs: list[Pair]) -> NDArray[np.float32]:
    units = unit_rows(embedder.transform(sentences_of(pairs)))
    return np.asarray((units[::2] * units[1::2]).sum(axis=1))


def _sick(bench: Bench) -> list[Path]:
    return bench.data.splits("sick/SICK_{}*", ("train", "trial", "test"))
