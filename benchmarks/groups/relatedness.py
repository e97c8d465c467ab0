"""How well the models of sentence meaning follow SICK's relatedness scores."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.groups.parser import english_parser
from fastvec import SentenceVectors
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.sentence_pairs import load_pairs, sentences_of
from fastvec.vectors.search import unit_rows

SCORES = {"Pearson": "pearson", "Spearman": "spearman", "MSE": "mse"}


def relatedness(bench: Bench) -> None:
    """The child-sum Tree-LSTM against mean word vectors under the same head."""
    table, (train, dev, test) = bench.table("relatedness", "Model", digits=3), _sick(bench)
    parser = fastvec.load(english_parser(bench))
    for dim, name, seed in product((100, 300), ("mean", "lstm"), bench.seeds):
        model = fastvec.Relatedness(model=name, seed=seed, threads=bench.threads, **bench.short())
        seconds = timed(partial(model.fit, train, dev, vectors=bench.vectors(dim=dim), parser=parser, progress=False))
        scores = model.evaluate(test)
        table.add(
            f"`{name}`, dim {dim}", {"Training, s": seconds} | {col: scores[key] or 0 for col, key in SCORES.items()}
        )


def sentences(bench: Bench) -> None:
    """Each weighting of sentence vectors, by the cosine of a pair."""
    train, _, test = (load_pairs(path, scored=True) for path in _sick(bench))
    vectors, tagger = bench.vectors(), fastvec.load(english_parser(bench))
    table, scores = bench.table("sentences", "Correlation", digits=3), np.array([pair.score for pair in test])
    for weighting in SentenceVectors.options()["weighting"].values.choices:
        model = fastvec.SentenceVectors(vectors, weighting=weighting, tagger=tagger, pairs=train)
        units = unit_rows(model.fit(sentences_of(train)).transform(sentences_of(test)))
        for name, measure in {"Pearson": pearson, "Spearman": spearman}.items():
            table.add(name, {f"`{weighting}`": measure((units[::2] * units[1::2]).sum(axis=1), scores) or 0})


def _sick(bench: Bench) -> list[Path]:
    return bench.data.splits("sick/SICK_{}*", ("train", "trial", "test"))
