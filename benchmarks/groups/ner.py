"""The CRF against CRFsuite on the same discrete features, and with several kinds of word vectors."""

from functools import partial
from itertools import pairwise, product
from pathlib import Path
from statistics import mean

import fastvec
from benchmarks.bench import Bench, Figures, timed
from benchmarks.tables import Cells
from fastvec._native.crf import NO_FEATURE
from fastvec.evaluation.entities import entity_scores
from fastvec.formats.bio import Span, spans_of, tags_of
from fastvec.tasks.ner.tagger import Words

Items = list[list[list[str]]]

SUBWORDS = "skipgram --subwords"
KINDS = "skipgram", "cbow", SUBWORDS, "glove", "coals", "svd"
PENALTIES = (0.01, 0.1, 1)
# L-BFGS takes many times as long to converge, so its speed is taken at this many steps, and its score at both ends.
STEPS, NO_LIMIT = 100, 2**31 - 1


def crfsuite(bench: Bench) -> None:
    """The CRF against CRFsuite, on the same discrete features."""
    table = bench.table("crfsuite", "Universal NER", "Training, s")
    bench.has("CRFsuite", table)
    for seed in bench.seeds:
        for threads in sorted({1, bench.threads}):
            model, figures = _own(bench, _files(bench), threads, seed)
            table.add(f"fastvec, {threads} thread{'s' * (threads > 1)}", figures)
        if bench.takes_turn("CRFsuite", seed, table):
            for name, figures in zip(("CRFsuite", "CRFsuite, converged"), _peer(bench, model), strict=True):
                table.add(name, figures)


def entities(bench: Bench) -> None:
    """The F1 that several kinds of word vectors add to the CRF's."""
    for name, files in {"entities": _files(bench), "entities-wnut": _wnut_files(bench)}.items():
        table = bench.table(name, "Vectors")
        for kind, seed in product([None, *KINDS], bench.seeds):
            _, figures = _own(bench, files, 1, seed, _vectors(bench, kind) if kind else None)
            scores = {column: figures[column] for column in ("Dev F1", "Test F1")}
            if kind:
                scores["Gain on test"] = figures["Test F1"] - mean(map(float, table.rows["none"]["Test F1"]))
            table.add(f"`{kind}`" if kind else "none", scores)


def _files(bench: Bench) -> list[Path]:
    return bench.data.splits("ner/uner-ewt/*-{}.iob2*", end=b"\n\n")


def _wnut_files(bench: Bench) -> list[Path]:
    return bench.data.splits("ner/wnut17/*{}.*", end=b"\n\n")


def _vectors(bench: Bench, kind: str) -> fastvec.Vectors:
    if kind != SUBWORDS:
        return bench.vectors(kind)
    if not (path := bench.vectors_path("subwords")).exists():
        bench.train(path, "--subwords")
    return fastvec.Vectors.load(path)


def _own(
    bench: Bench, files: list[Path], threads: int, seed: int, vectors: fastvec.Vectors | None = None
) -> tuple[fastvec.NER, Figures]:
    """All of `fit` is timed: reading, features, and scoring dev after each epoch."""
    (train, dev, test), model = files, fastvec.NER(threads=threads, seed=seed, **bench.short())
    seconds = timed(partial(model.fit, train, dev, vectors=vectors, progress=False))
    return model, {"Training, s": seconds, "Dev F1": model.evaluate(dev)["f1"], "Test F1": model.evaluate(test)["f1"]}


def _peer(bench: Bench, model: fastvec.NER) -> tuple[Cells, Cells]:
    """L-BFGS with the L2 penalty that is best on dev, after STEPS and converged. A time is that of one `train`."""
    import pycrfsuite

    train, *others = (_featured(model, path) for path in _files(bench))
    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    for items, spans in zip(*train, strict=True):
        trainer.append(items, tags_of(spans, len(items), "BIOES"))

    def run(penalty: float, steps: int) -> Cells:
        trainer.set_params({"c2": penalty, "max_iterations": steps})
        seconds = timed(partial(trainer.train, path := str(bench.folder / "crfsuite")))
        with tagger.open(path):
            dev, test = (entity_scores(gold, [spans_of(tagger.tag(each)) for each in items]) for items, gold in others)
        return {"Training, s": seconds, "Dev F1": dev["f1"], "Test F1": test["f1"], "L2 penalty": str(penalty)}

    runs = {penalty: run(penalty, STEPS) for penalty in PENALTIES}
    best = max(runs, key=lambda penalty: runs[penalty]["Dev F1"])
    return runs[best], run(best, NO_LIMIT)


def _featured(model: fastvec.NER, path: Path) -> tuple[Items, list[list[Span]]]:
    """The model's own features as CRFsuite's attributes, and the gold entities."""
    tagger = model._require_fitted()
    sentences = model._read(path, "utf-8", "strict").items
    data = tagger.crf_input(tagger.encoder.encode(Words.of_tagged(sentences), 1))
    rows = [[str(feature) for feature in row if feature != NO_FEATURE] for row in data.features.tolist()]
    return [rows[start:stop] for start, stop in pairwise(data.starts)], [each.spans for each in sentences]
