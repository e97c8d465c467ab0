"""Vector files, analogies and phrases against gensim. Each job runs in a fresh process, and is timed after imports."""

import json
import statistics
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.measure import Bench, new_parser, open_bench, print_rows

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


def write_sources(path: Path, rows: int, stem: Path) -> None:
    """The given vectors, then random ones up to `rows`, in every format."""
    given = fastvec.Vectors.load(path, limit=rows)
    filler = np.random.default_rng(1).standard_normal((rows - len(given), given.dim), np.float32) * given.matrix.std()
    vectors = fastvec.Vectors(
        [*given.keys, *(f"filler#{k}" for k in range(len(filler)))], np.vstack([given.matrix, filler])
    )
    for suffix in (".vec", ".bin", ".safetensors"):
        vectors.save(stem.with_suffix(suffix))
    vectors.to_gensim().save(str(stem.with_suffix(".kv")))
    print(f"{rows:,} x {given.dim} vectors, a matrix of {vectors.matrix.nbytes / 2**20:.0f} MB\n")


def run_job(bench: Bench, side: str, setup: str, job: str, repeats: int) -> tuple[float, float, str]:
    """The median seconds, the peak MB and the result."""
    code, printed = _RUNNER.format(imports=_IMPORTS[side], setup=setup, job=job), bench.folder / "printed"
    paths = bench.folder / "source", bench.folder / "output", bench.word_sets["Google"].resolve(), bench.corpus
    runs = []
    for _ in range(repeats):
        paths[1].unlink(missing_ok=True)
        peak = bench.time([sys.executable, "-c", code, *paths], stdout=printed).peak_mb
        runs.append([peak, *json.loads(printed.read_text())])
    return statistics.median(run[1] for run in runs), max(run[0] for run in runs), runs[0][2]


def main() -> None:
    parser = new_parser(__doc__, training=False)
    parser.add_argument("vectors", type=Path, help="real vectors, so that the analogies have answers")
    parser.add_argument("--rows", type=int, default=400_000, help="random rows make up this many")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help="to run")
    parser.add_argument("--repeats", type=int, default=3, help="of fastvec's jobs")
    parser.add_argument("--peer-repeats", type=int, default=1, help="of gensim's, which take minutes")
    arguments = parser.parse_args()
    rows = []
    with open_bench(arguments) as bench:
        write_sources(arguments.vectors, arguments.rows, bench.folder / "source")
        for name in arguments.jobs:
            peer = run_job(bench, "gensim", *JOBS[name]["gensim"], arguments.peer_repeats)
            own = run_job(bench, "fastvec", *JOBS[name]["fastvec"], arguments.repeats)
            times = f"{peer[0]:.2f}", f"{own[0]:.2f}", f"{peer[0] / own[0]:.1f}x"
            rows.append([name, *times, f"{peer[1]:.0f}, {own[1]:.0f}", own[2] and f"{peer[2]}; {own[2]}"])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print_rows(["Job", f"gensim {version('gensim')}, s", "fastvec, s", "Speed", "Peak MB", "Results"], rows)


if __name__ == "__main__":
    main()
