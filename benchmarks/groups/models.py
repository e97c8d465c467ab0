"""Each of `fastvec train`'s models at its defaults: time, memory and word scores."""

from benchmarks.bench import COUNT_MODELS, Bench

MODELS = ["skipgram", "cbow", "ivlbl", "vlbl", "glove", *COUNT_MODELS]
NETWORKS = ["nnlm", "rnnlm", "hlbl", "cw", "huang"]


def models(bench: Bench) -> None:
    """word2vec, its log-bilinear variants, GloVe and the count models, at their defaults."""
    _score(bench, "models", MODELS)


def networks(bench: Bench) -> None:
    """The language and ranking models' vectors, at their defaults."""
    _score(bench, "networks", NETWORKS)


def _score(bench: Bench, name: str, listed: list[str]) -> None:
    table = bench.table(name, "`--model`")
    for seed in bench.seeds:
        for model in listed:
            output = bench.vectors_path(model) if seed == 1 else bench.folder / "vectors.bin"
            table.add(f"`{model}`", bench.train(output, "--model", model, seed=seed) | bench.scores(output))
