"""The constituency parser: its scores beside its own PCFG's, its training time and its speed on one thread."""

from functools import partial

import fastvec
from benchmarks.bench import Bench, timed
from fastvec.evaluation.brackets import SHORT_WORDS
from fastvec.formats.ptb import read_ptb_trees

SCORES = {"PCFG": "pcfg_f1", "F1": "f1", "Oracle": "oracle_f1", "F1 up to 40 words": "f1_up_to_40", "Tags": "tags"}


def constituency(bench: Bench) -> None:
    """The Compositional Vector Grammar on CRAFT."""
    table, (train, dev, test) = bench.table("constituency", "CRAFT", digits=2), bench.data.splits("craft/{}.ptb*")
    short = [tree.words for tree in read_ptb_trees(test) if len(tree.words) <= SHORT_WORDS]
    model = fastvec.Constituency(threads=bench.threads, **bench.short())
    seconds = timed(partial(model.fit, train, dev, progress=False))
    scores, model.threads = model.evaluate(test), 1
    speeds = {"Training, s": seconds, "Short sentences/s": len(short) / timed(partial(model.predict, short))}
    table.add("Its defaults", speeds | {column: scores[key] for column, key in SCORES.items()})
