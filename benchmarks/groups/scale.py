"""Large and oddly shaped corpora: ten copies, short lines, one line, arrays, iterables, checkpoints, rare tokens."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np

import fastvec
from benchmarks.bench import Bench, timed
from benchmarks.groups.word2vec import Job
from benchmarks.loops import encoded, predictions_per_second, word2vec_run
from fastvec._native.text import LINE_END

COPIES, DISTINCT_TOKENS = 10, 50_000_000


def copies(bench: Bench) -> None:
    """Time and memory on ten copies of the corpus.

    Min-count grows with the corpus, to keep the vocabulary equal.
    """
    table, large, output = bench.table("copies", "Model"), bench.folder / "copies.txt", bench.folder / "vectors.bin"
    large.write_bytes(bench.data.corpus().read_bytes() * COPIES)
    for model, seed in product(("skipgram", "glove"), bench.seeds):
        one = bench.train(output, "--model", model, "--min-count", Job.min_count, seed=seed)
        ten = bench.train(output, "--model", model, "--min-count", COPIES * Job.min_count, seed=seed, corpus=large)
        times = {"One copy, s": one["Seconds"], "Ten, s": ten["Seconds"], "Ratio": ten["Seconds"] / one["Seconds"]}
        table.add(f"`{model}`", times | {"Peak MB, one": one["Peak MB"], "Peak MB, ten": ten["Peak MB"]})
    large.unlink()


def checkpoints(bench: Bench) -> None:
    """The cost of checkpoints.

    A run of this corpus ends before the default interval does, so a thirtieth of that is timed too.
    """
    table, folder = bench.table("checkpoints", "Model"), bench.folder / "checkpoint"
    intervals = {"No saves, s": [], "Every 300 s, s": ["--checkpoint", folder]}
    intervals["Every 10 s, s"] = ["--checkpoint", folder, "--checkpoint-every", 10]
    for model, seed, (column, options) in product(("skipgram", "glove"), bench.seeds, intervals.items()):
        figures = bench.train(bench.folder / "vectors.bin", "--model", model, *options, seed=seed)
        table.add(f"`{model}`", {column: figures["Seconds"]})
        shutil.rmtree(folder, ignore_errors=True)


def lines(bench: Bench) -> None:
    """The same tokens in short lines, and in one line.

    Pairs are the unit of work, so the training loop is timed alone.
    """
    with open(bench.data.scored_corpus(), "rb") as file:
        text = np.frombuffer(bytearray(b" ").join(b" ".join(line.split()) for line in file if line.strip()), np.uint8)
    gaps = np.flatnonzero(text == ord(" "))
    ends = np.cumsum(np.random.default_rng(0).integers(3, 9, len(gaps) // 3)) - 1
    paths = {
        "As they are": bench.data.corpus(),
        "3 to 8 words": bench.folder / "short",
        "One line": bench.folder / "one",
    }
    text.tofile(paths["One line"])
    text[gaps[ends[ends < len(gaps)]]] = ord("\n")
    text.tofile(paths["3 to 8 words"])
    table, output = bench.table("lines", "Lines", "Million pairs/s"), bench.folder / "vectors.bin"
    job, corpora = _job(bench), {name: encoded(path) for name, path in paths.items()}
    for _, (name, corpus) in product(range(3 * bench.repeats), corpora.items()):
        table.add(name, {"Million pairs/s": predictions_per_second(word2vec_run(corpus, job)) / 1e6})
    for name, path in paths.items():
        bench.train(output, *job.flags(), corpus=path)
        table.add(name, bench.scores(output))


def inputs(bench: Bench) -> None:
    """Iterables and arrays of ids, against gensim's iterable mode.

    `fit` alone, in this process. The ids are those of all tokens, the rare ones too.
    """
    table, path = bench.table("inputs", "Input", "Seconds"), bench.data.scored_corpus()
    everything = encoded(path, 1)
    ids, words, ends = everything.ids, everything.vocabulary.words, np.flatnonzero(everything.ids == LINE_END)
    values, offsets = ids[ids != LINE_END].astype(np.int64), np.append(0, ends - np.arange(len(ends)))
    with open(path, encoding="utf-8") as file:
        corpora: dict[str, Callable[[], object]] = {
            "Text file": lambda: path,
            "Iterable of token lists": lambda: file.seek(0) or map(str.split, file),
            "Integer values and offsets": lambda: fastvec.Sequences(values, offsets),
            "List of integer arrays": lambda: np.split(values, offsets[1:-1]),
        }
        for seed in bench.seeds:
            job = replace(_job(bench), seed=seed)
            if bench.takes_turn("gensim", seed, table):
                from gensim.models.word2vec import LineSentence, Word2Vec

                started, peer = perf_counter(), Word2Vec(LineSentence(str(path)), **job.gensim_options())
                seconds = perf_counter() - started
                table.add("gensim", {"Seconds": seconds} | bench.scores(fastvec.Vectors.from_gensim(peer)))
            for name, corpus in corpora.items():
                model = fastvec.Word2Vec(**job.options())
                seconds = timed(partial(model.fit, corpus(), progress=False))
                keys = [key if isinstance(key, str) else words[key] for key in model.vectors]
                table.add(name, {"Seconds": seconds} | bench.scores(fastvec.Vectors(keys, model.vectors.matrix)))


def distinct(bench: Bench) -> None:
    """One epoch on the corpus and 50 million more tokens that occur once each."""
    table, path, output = bench.table("distinct", "Run"), bench.folder / "distinct.txt", bench.folder / "vectors.bin"
    shutil.copy(bench.data.corpus(), path)
    with open(path, "a") as file:
        for first in range(0, DISTINCT_TOKENS // (500 if bench.quick else 1), 1000):
            print(*(f"id{number:x}" for number in range(first, first + 1000)), file=file)
    for seed in bench.seeds:
        flags = replace(_job(bench), epochs=1, seed=seed).flags()
        table.add("The corpus alone", bench.train(output, *flags))
        for memory in ("2G", "256M"):
            table.add(f"`--memory {memory}`", bench.train(output, *flags, "--memory", memory, corpus=path))
    path.unlink()


def _job(bench: Bench) -> Job:
    return Job(threads=bench.threads, **bench.short())
