"""GloVe against Stanford's four tools at equal settings: from text to saved vectors."""

from collections.abc import Callable

from benchmarks.bench import FASTVEC, Bench, Figures
from benchmarks.chart import OWN
from benchmarks.peers.finding import STANFORD

DIM, WINDOW, X_MAX, MIN_COUNT, EPOCHS = 100, 10, 10, 5, 15
RATE = 0.05
GIGABYTES = 4  # as in Stanford's demo


def glove(bench: Bench) -> None:
    """GloVe against Stanford's tools."""
    epochs, output = bench.epochs(EPOCHS), bench.folder / "vectors.txt"
    whole = bench.table("glove", f"GloVe, {epochs} epoch{'s' * (epochs > 1)}", "Seconds")
    counting = bench.table("glove-counting", "Counting and shuffling", "Seconds")
    programs: dict[str, Callable[[str], list[object]]] = {
        STANFORD: stanford_program(bench),
        "fastvec's stand-ins": lambda tool: [*FASTVEC, tool],
    }
    options = "--model", "glove", "--dim", DIM, "--window", WINDOW, "--x-max", X_MAX, "--min-count", MIN_COUNT
    for seed in bench.seeds:
        for name, program in programs.items():
            counting.add(name, {})
            if bench.takes_turn(name, seed, whole):
                steps = pipeline(bench, program, epochs, seed)
                counting.add(name, in_sequence(steps[:3]))
                whole.add(name, in_sequence(steps) | bench.scores(output))
        for name, budget in {OWN: f"{GIGABYTES}G", "`--memory 256M`": "256M"}.items():
            figures = bench.train(output, *options, "--rate", RATE, "--epochs", epochs, "--memory", budget, seed=seed)
            whole.add(name, figures | bench.scores(output))
        figures = bench.train(output, *options, "--epochs", 1, "--memory", f"{GIGABYTES}G", seed=seed)
        counting.add(f"{OWN}, with one epoch and saving", figures)


def stanford_program(bench: Bench) -> Callable[[str], list[object]]:
    return lambda tool: [bench.peers.paths[STANFORD] / tool]


def pipeline(
    bench: Bench, program: Callable[[str], list[object]], epochs: int, seed: int, *more: object
) -> list[Figures]:
    vocabulary, records, shuffled = (bench.folder / name for name in ("vocab.txt", "records.bin", "shuffled.bin"))
    corpus, memory = bench.data.scored_corpus(), ["-memory", 0.1 if bench.quick else GIGABYTES]
    files = ["-input-file", shuffled, "-vocab-file", vocabulary, "-save-file", "vectors"]
    model = ["-vector-size", DIM, "-x-max", X_MAX, "-iter", epochs, *more]
    steps = [
        bench.time([*program("vocab_count"), "-min-count", MIN_COUNT], corpus, vocabulary),
        bench.time([*program("cooccur"), "-vocab-file", vocabulary, "-window-size", WINDOW, *memory], corpus, records),
        bench.time([*program("shuffle"), *memory, "-seed", seed], records, shuffled),
        bench.time([*program("glove"), *files, *model, "-threads", bench.threads, "-seed", seed]),
    ]
    records.unlink()
    shuffled.unlink()
    return steps


def in_sequence(steps: list[Figures]) -> Figures:
    return {"Seconds": sum(step["Seconds"] for step in steps), "Peak MB": max(step["Peak MB"] for step in steps)}
