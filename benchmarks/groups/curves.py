"""Score against time: fastvec at its own defaults, for several numbers of epochs."""

from statistics import mean

from benchmarks.bench import FASTVEC, Bench, Figures
from benchmarks.chart import DEFAULTS, SCORE, row_name

SCORED_SETS = ("Google", "MSR", "MEN", "RW", "SimLex")
OWN_EPOCHS = {"skipgram": (1, 2, 3, None), "cbow": (1, 2, 4, None), "glove": (3, 5, 8, None)}


def own_curve(bench: Bench, model: str, seed: int) -> None:
    """Adds to the table that has the model's name."""
    output = bench.folder / ("own.txt" if model == "glove" else "own.bin")  # the format that the peer writes
    train = [*FASTVEC, "train", bench.data.scored_corpus(), "-o", output, "--model", model]
    for epochs in OWN_EPOCHS[model][: 1 if bench.quick else None]:
        output.unlink(missing_ok=True)
        figures = bench.time([*train, "--threads", bench.threads, "--seed", seed, *["--epochs", epochs] * bool(epochs)])
        name = row_name("fastvec", epochs) if epochs else DEFAULTS
        bench.tables[model].add(name, figures | with_mean(bench.scores(output)))


def with_mean(scores: Figures) -> Figures:
    counted = {name: scores[name] for name in SCORED_SETS if name in scores} or scores
    return {SCORE: mean(counted.values())} | counted


def mean_score(scores: Figures) -> Figures:
    """For a table that leaves out the scores of the single sets."""
    return {SCORE: with_mean(scores)[SCORE]}
