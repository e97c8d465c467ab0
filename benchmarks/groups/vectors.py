"""Vector files, analogies and phrases against gensim. Each job runs in a fresh process, and is timed after imports."""

import json
import sys
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.bench import Bench
from benchmarks.data import WORD_SETS

ROWS, DIM = 400_000, 300

# Each side's set-up, which is not timed, and its job. What a job leaves in `result` is shown.
_RUNNER = """
import json, sys, time
{imports}
source, output, questions, corpus = sys.argv[1:]
result = ""
{setup}
started = time.perf_counter()
{job}
print(json.dumps([time.perf_counter() - started, str(result)]))
"""
_IMPORTS = {
    "gensim": "from gensim.models import KeyedVectors as V, Phrases; from gensim.models.word2vec import LineSentence",
    "fastvec": "from fastvec import Phrases, Vectors as V, evaluate",
}
_OPENED = {
    "gensim": "v = V.load_word2vec_format(source + '.bin', binary=True)",
    "fastvec": "v = V.load(source + '.bin')",
}
_GENSIM_PHRASES = """
found = Phrases(LineSentence(corpus), min_count=5)
# Its score has the size of its vocabulary where word2phrase has the number of tokens.
found.threshold = 100 * len(found.vocab) / found.corpus_word_count
found = found.freeze()
with open(output, "w", encoding="utf-8") as file:
    file.writelines(" ".join(found[line]) + "\\n" for line in LineSentence(corpus))
result = f"{len(found.phrasegrams):,} phrases"
"""
JOBS = {
    "Load text": {
        "gensim": ("", "V.load_word2vec_format(source + '.vec')"),
        "fastvec": ("", "V.load(source + '.vec')"),
    },
    "Save text": {
        "gensim": (_OPENED["gensim"], "v.save_word2vec_format(output)"),
        "fastvec": (_OPENED["fastvec"], "v.save(output, format='word2vec-text')"),
    },
    "Load binary": {side: ("", job) for side, job in _OPENED.items()},
    "Open the native file, and one query": {
        "gensim": ("", "v = V.load(source + '.kv', mmap='r'); result = v.most_similar(v.index_to_key[99])[0][0]"),
        "fastvec": ("", "v = V.load(source + '.safetensors'); result = v.most_similar(v.keys[99])[0][0]"),
    },
    "Analogies": {
        "gensim": (
            _OPENED["gensim"],
            "result = f\"{len(v.evaluate_word_analogies(questions)[1][-1]['correct'])} right\"",
        ),
        "fastvec": (_OPENED["fastvec"], "result = f\"{evaluate(v, questions, limit=300_000)['correct']} right\""),
    },
    "Find and apply phrases": {
        "gensim": ("", _GENSIM_PHRASES),
        "fastvec": (
            "",
            "p = Phrases().fit(corpus); p.transform_file(corpus, output); result = f'{len(p.scores):,} phrases'",
        ),
    },
}


def files(bench: Bench) -> None:
    """Loading and saving vectors, analogies and phrases, against gensim."""
    table = bench.table("files", "Job")
    present = bench.has("gensim")
    questions = bench.data.find(f"wordeval/{WORD_SETS['Google']}")
    _write_sources(bench.vectors(dim=DIM), 0 if bench.quick else ROWS, bench.folder / "source", present)
    for name, sides in JOBS.items():
        for side, repeats in {"gensim": bench.peer_repeats if present else 0, "fastvec": bench.repeats}.items():
            table.add(name, {} if repeats else {f"{side}, s": "missing"})
            for _ in range(repeats):
                table.add(name, _run_job(bench, questions, side, *sides[side]))
        if present:
            table.add(name, {"Speed": table.median(name, "gensim, s") / table.median(name, "fastvec, s")})


def _write_sources(given: fastvec.Vectors, rows: int, stem: Path, for_gensim: bool) -> None:
    """The given vectors, so that the analogies have answers, and then random ones up to `rows`, in every format."""
    shape = max(rows - len(given), 0), given.dim
    filler = np.random.default_rng(1).standard_normal(shape, np.float32) * given.matrix.std()
    keys = [*given.keys, *(f"filler#{k}" for k in range(len(filler)))]
    vectors = fastvec.Vectors(keys, np.vstack([given.matrix, filler]))
    for suffix in (".vec", ".bin", ".safetensors"):
        vectors.save(stem.with_suffix(suffix))
    if for_gensim:
        vectors.to_gensim().save(str(stem.with_suffix(".kv")))


def _run_job(bench: Bench, questions: Path, side: str, setup: str, job: str) -> dict[str, float | str]:
    code = _RUNNER.format(imports=_IMPORTS[side], setup=setup, job=job)
    printed = bench.folder / "printed"
    (output := bench.folder / "output").unlink(missing_ok=True)
    paths = bench.folder / "source", output, questions, bench.data.corpus()
    peak = bench.time([sys.executable, "-c", code, *paths], stdout=printed)["Peak MB"]
    seconds, result = json.loads(printed.read_text())
    return {f"{side}, s": seconds, f"Peak MB, {side}": peak, f"Result, {side}": result}
