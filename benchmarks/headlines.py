"""The README's table: for each job and peer, the range of the recorded speed-ups, and the quality at the weakest."""

from collections.abc import Iterator, Mapping
from statistics import mean
from typing import NamedTuple

from benchmarks.chart import DEFAULTS, EQUAL, OWN, SCORE, STAND_INS
from benchmarks.peers.finding import FASTTEXT, STANFORD
from benchmarks.tables import Table

# A table's quality is the first of these columns that it has.
QUALITIES = {SCORE: "score", "Purity": "purity", "Accuracy": "accuracy", "LAS": "LAS"}
QUALITIES |= {"German, %": "accuracy", "Micro-F1": "F1", "Test F1": "F1"}


class Comparison(NamedTuple):
    job: str
    peer: str  # its first row in each table counts
    tables: str
    own: tuple[str, ...] = (OWN, EQUAL)  # how fastvec's rows start


_WORD2VEC = "skipgram cbow skipgram-hs cbow-hs skipgram-300 cbow-300 skipgram-large cbow-large"
COMPARISONS = [
    Comparison("Skip-gram, each at its defaults", "gensim", "skipgram", (DEFAULTS,)),
    Comparison("CBOW, each at its defaults", "gensim", "cbow", (DEFAULTS,)),
    Comparison("word2vec, at equal settings", "gensim", _WORD2VEC),
    Comparison("word2vec, at equal settings", "word2vec.c", "skipgram cbow"),
    Comparison("Skip-gram, at equal settings", "pWord2Vec", "skipgram skipgram-300"),
    Comparison("GloVe", STANFORD, "glove", (DEFAULTS, STAND_INS)),
    Comparison("Subwords", FASTTEXT, "skipgram-subwords cbow-subwords small-subwords", (DEFAULTS,)),
    Comparison("Text classifier", FASTTEXT, "supervised supervised-bigrams identifying", ("`fastvec fasttext`",)),
    Comparison("node2vec", "PecanPy", "node2vec", ("fastvec",)),
    Comparison("Tagging, lemmatizing and parsing", "UDPipe", "udpipe", ("fastvec",)),
    Comparison("Training NER", "CRFsuite", "crfsuite", ("fastvec",)),
]


def headlines(tables: Mapping[str, Table]) -> Table:
    summary = Table("Job")
    for comparison in COMPARISONS:
        if results := sorted(_results(comparison, tables)):
            speeds = dict.fromkeys(f"{speed:.{int(speed < 9.95)}f}×" for speed, _ in (results[0], results[-1]))
            cells = {"Speed": " to ".join(speeds), "Quality at the lowest speed: fastvec, the other": results[0][1]}
            summary.add(f"{comparison.job}, against {comparison.peer}", cells)
    return summary


def _results(comparison: Comparison, tables: Mapping[str, Table]) -> Iterator[tuple[float, str]]:
    for table in (tables[name] for name in comparison.tables.split() if name in tables):
        peer = next((row for row, cells in table.rows.items() if cells and row.startswith(comparison.peer)), None)
        if peer is None:
            continue
        for row in (row for row in table.rows if row.startswith(comparison.own)):
            column = next(column for column in QUALITIES if column in table.rows[row])
            scores = (f"{mean(table.rows[each][column]):.1f}" for each in (row, peer))
            yield table.speed_over(row, peer), f"{QUALITIES[column]} {', '.join(scores)}"
