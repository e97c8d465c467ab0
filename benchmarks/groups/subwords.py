"""Subwords against fastText's own program, its model files, and quantized files."""

import json
import struct
import sys
from pathlib import Path

import numpy as np

import fastvec
from benchmarks.bench import FASTVEC, Bench, Figures
from benchmarks.chart import DEFAULTS
from benchmarks.groups.curves import with_mean
from benchmarks.peers.finding import FASTTEXT

EPOCHS, SMALL_TOKENS = 5, 1_000_000
PUBLISHED = 2_000_000, 2_000_000, 300  # the words, buckets and dimension of fastText's Common Crawl models

_GENSIM = Path(__file__).resolve().parents[1] / "peers" / "gensim_fasttext.py"
_OPEN = """
import sys, fastvec
vectors = fastvec.Vectors.load(sys.argv[1])
vectors["unknownword"]
status = open("/proc/self/status").read() if sys.platform == "linux" else "RssAnon: 0"
print(int(status.split("RssAnon:")[1].split()[0]) / 2**10)
"""


def subwords(bench: Bench) -> None:
    """Skip-gram with subwords, against fastText at its defaults."""
    _compare(bench, "skipgram-subwords", "Skip-gram with subwords", bench.data.scored_corpus(), "skipgram")


def subwords_cbow(bench: Bench) -> None:
    """CBOW with subwords, against fastText."""
    _compare(bench, "cbow-subwords", "CBOW with subwords", bench.data.scored_corpus(), "cbow")


def subwords_small(bench: Bench) -> None:
    """Subwords on a million tokens, against fastText and gensim."""
    small = bench.data.first_tokens(SMALL_TOKENS)
    _compare(bench, "small-subwords", "Skip-gram, a million tokens", small, "skipgram", with_gensim=True)


def model_files(bench: Bench) -> None:
    """Opening a fastText file of the published size, and the cost of float16 and int8."""
    words, buckets, dim = (size // 1000 if bench.quick and size > 1000 else size for size in PUBLISHED)
    _write_sparse_model(path := bench.folder / "published.bin", words, buckets, dim)
    for _ in bench.seeds:
        figures = bench.time([sys.executable, "-c", _OPEN, path], stdout=(report := bench.folder / "report"))
        cells = {"Seconds": figures["Seconds"], "MB outside the map": float(report.read_text())}
        bench.table("fasttext-file", "Whole process", digits=2).add("Open, and compose one word", cells)
    path.unlink()

    bench.train(model := bench.folder / "model.safetensors", "--subwords", corpus=bench.data.scored_corpus())
    for dtype in ("float32", "float16", "int8"):
        bench.time([*FASTVEC, "convert", model, "-o", (path := bench.folder / "v.safetensors"), "--dtype", dtype])
        bench.table("dtypes", "`--dtype`", digits=2).add(
            dtype, {"MB": path.stat().st_size / 2**20} | _scores(bench, path)
        )


def _compare(bench: Bench, name: str, title: str, corpus: Path, model: str, *, with_gensim: bool = False) -> None:
    table, epochs = bench.table(name, title, "Seconds"), bench.epochs(EPOCHS)
    theirs, ours = bench.folder / "theirs.bin", bench.folder / "ours.safetensors"
    for seed in bench.seeds:
        if bench.takes_turn(FASTTEXT, seed, table):
            flags = "-input", corpus, "-output", theirs.with_suffix(""), "-epoch", epochs, "-thread", bench.threads
            # On under ten threads fastText leaves part of its matrix unset, so glibc is told to hand out zeros.
            figures = bench.time(
                ["env", "MALLOC_PERTURB_=255", bench.peers.paths[FASTTEXT], model, *flags, "-seed", seed]
            )
            table.add(FASTTEXT, figures | _scores(bench, theirs))
        if with_gensim and bench.takes_turn("gensim", seed, table):
            options = {"sg": 1, "alpha": 0.05, "sample": 1e-4, "epochs": epochs, "workers": bench.threads, "seed": seed}
            figures = bench.time([sys.executable, _GENSIM, corpus, theirs, json.dumps(options)])
            table.add("gensim", figures | _scores(bench, theirs))
        theirs.unlink(missing_ok=True)
        ours.unlink(missing_ok=True)
        figures = bench.train(ours, "--subwords", "--model", model, seed=seed, corpus=corpus)
        table.add(DEFAULTS, figures | _scores(bench, ours))


def _scores(bench: Bench, path: Path) -> Figures:
    """The usual scores are those of known words. The last has all the pairs of Rare Words."""
    vectors = fastvec.Vectors.load(path)
    rare = bench.data.word_sets().get("RW")
    whole = {"RW, all": 100 * fastvec.evaluate(vectors, rare)["spearman"]} if rare else {}
    vectors.subwords = None
    return with_mean(bench.scores(vectors)) | whole


def _write_sparse_model(path: Path, words: int, buckets: int, dim: int) -> None:
    """Its matrices are holes in the file, which read as zeros and take no disk."""
    lengths = np.random.default_rng(0).integers(2, 9, words).tolist()
    with open(path, "wb") as file:
        file.write(struct.pack("<14id", 793712314, 12, dim, 5, 1, 5, 10, 1, 2, 1, buckets, 5, 5, 100, 1e-4))
        file.write(struct.pack("<3iqq", words, words, 0, words, -1))
        file.writelines(b"%b%x" % (b"w" * length, row) + struct.pack("<xqx", 1) for row, length in enumerate(lengths))
        for rows in (words + buckets, words):
            file.write(struct.pack("<xqq", rows, dim))
            file.seek(4 * rows * dim, 1)
        file.truncate()
