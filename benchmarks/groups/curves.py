"""Score against time: each trainer at its own defaults, for several numbers of epochs."""

from statistics import mean

from benchmarks.bench import FASTVEC, Bench, Figures
from benchmarks.chart import DEFAULTS, EQUAL, SCORE, row_name
from benchmarks.groups import glove
from benchmarks.groups.word2vec import Job, commands
from benchmarks.peers.finding import STANFORD

SCORED_SETS = ("Google", "MSR", "MEN", "RW", "SimLex")
# A peer's usual number comes first, since speeds are ratios to the first row.
GENSIM_EPOCHS = (5, 2, 1)
OWN_EPOCHS = {"skipgram": (1, 2, 3, None), "cbow": (1, 2, 4, None), "glove": (3, 5, 8, None)}
STANFORD_EPOCHS = (15, 10, 5)


def curves(bench: Bench) -> None:
    """Skip-gram and CBOW against gensim, by the number of epochs."""
    output = bench.folder / "vectors.bin"
    programs = commands(bench, output)
    for model, title in (("skipgram", "Skip-gram"), ("cbow", "CBOW")):
        table = bench.table(f"{model}-curve", title, "Seconds")
        peer = [("gensim", epochs) for epochs in GENSIM_EPOCHS] if bench.has("gensim") else []
        equal = [*peer, (EQUAL, GENSIM_EPOCHS[0])]
        for seed in bench.seeds:
            for name, epochs in equal[len(peer) if seed > bench.peer_repeats else 0 :]:
                job = Job(cbow=model == "cbow", epochs=bench.epochs(epochs), threads=bench.threads, seed=seed)
                output.unlink(missing_ok=True)
                figures = bench.time(programs[name](job))
                table.add(row_name(name, epochs), figures | with_mean(bench.scores(output)))
            _own_curve(bench, model, seed)


def glove_curve(bench: Bench) -> None:
    """GloVe against Stanford's tools, by the number of epochs."""
    table = bench.table("glove-curve", "GloVe", "Seconds")
    for seed in bench.seeds:
        if bench.has(STANFORD) and seed <= bench.peer_repeats:
            # AdaGrad has no schedule, so one run's checkpoints are the results of shorter runs.
            program = glove.stanford_program(bench)
            steps = glove.pipeline(bench, program, STANFORD_EPOCHS[0], seed, "-checkpoint-every", STANFORD_EPOCHS[-1])
            whole = glove.in_sequence(steps)
            end = (bench.folder / "vectors.txt").stat().st_mtime
            for epochs in STANFORD_EPOCHS:
                saved = bench.folder / f"vectors.{epochs:03}.txt"
                seconds = {"Seconds": whole["Seconds"] - (end - saved.stat().st_mtime)}
                table.add(row_name(STANFORD, epochs), whole | seconds | with_mean(bench.scores(saved)))
        _own_curve(bench, "glove", seed)


def _own_curve(bench: Bench, model: str, seed: int) -> None:
    output = bench.folder / ("own.txt" if model == "glove" else "own.bin")  # the format that the peer writes
    train = [*FASTVEC, "train", bench.data.scored_corpus(), "-o", output, "--model", model]
    for epochs in OWN_EPOCHS[model][: 1 if bench.quick else None]:
        output.unlink(missing_ok=True)
        figures = bench.time([*train, "--threads", bench.threads, "--seed", seed, *["--epochs", epochs] * bool(epochs)])
        name = row_name("fastvec", epochs) if epochs else DEFAULTS
        bench.tables[f"{model}-curve"].add(name, figures | with_mean(bench.scores(output)))


def with_mean(scores: Figures) -> Figures:
    counted = {name: scores[name] for name in SCORED_SETS if name in scores} or scores
    return {SCORE: mean(counted.values())} | counted
