"""Each of `fastvec train`'s models at its defaults: time, memory and word scores."""

from benchmarks.bench import COUNT_MODELS, Bench
from benchmarks.data import PART_TOKENS
from benchmarks.groups.curves import with_mean

MODELS = ["skipgram", "cbow", "ivlbl", "vlbl", "glove", *COUNT_MODELS, "nnlm", "rnnlm", "hlbl", "cw", "huang"]


def models(bench: Bench) -> None:
    """Every model of word vectors at its defaults, on five million tokens."""
    table, output = bench.table("models", "`--model`"), bench.folder / "vectors.bin"
    corpus = bench.data.first_tokens(PART_TOKENS)
    for model in ["skipgram", "ppmi"] if bench.quick else MODELS:
        table.add(f"`{model}`", bench.train(output, "--model", model, corpus=corpus) | with_mean(bench.scores(output)))
