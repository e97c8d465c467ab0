"""GloVe against Stanford's four tools: from text to saved vectors."""

from collections.abc import Callable

from benchmarks.bench import FASTVEC, Bench, Figures
from benchmarks.chart import STAND_INS, row_name
from benchmarks.groups.curves import own_curve, with_mean
from benchmarks.peers.finding import STANFORD

DIM, WINDOW, X_MAX, MIN_COUNT, EPOCHS = 100, 10, 10, 5, 15
CHECKPOINT_EPOCHS = 5
GIGABYTES = 4  # as in Stanford's demo


def glove(bench: Bench) -> None:
    """GloVe's score against time, beside Stanford's tools."""
    epochs, output = bench.epochs(EPOCHS), bench.folder / "vectors.txt"
    table = bench.table("glove", "GloVe", "Seconds")
    counting = bench.table("glove-counting", "Counting and shuffling", "Seconds")
    counting.add(STANFORD, {})
    for seed in bench.seeds:
        if bench.takes_turn(STANFORD, seed, table, row_name(STANFORD, epochs)):
            _stanford(bench, epochs, seed)
        steps = _pipeline(bench, lambda tool: [*FASTVEC, tool], epochs, seed)
        counting.add(STAND_INS, _in_sequence(steps[:3]))
        table.add(row_name(STAND_INS, epochs), _in_sequence(steps) | with_mean(bench.scores(output)))
        own_curve(bench, "glove", seed)
    figures = bench.train(output, "--model", "glove", "--memory", "256M")
    table.add("`--memory 256M`", figures | with_mean(bench.scores(output)))


def _stanford(bench: Bench, epochs: int, seed: int) -> None:
    """AdaGrad has no schedule, so one run's checkpoints are the results of shorter runs."""
    tools, last = bench.peers.paths[STANFORD], bench.folder / "vectors.txt"
    steps = _pipeline(bench, lambda tool: [tools / tool], epochs, seed, "-checkpoint-every", CHECKPOINT_EPOCHS)
    bench.tables["glove-counting"].add(STANFORD, _in_sequence(steps[:3]))
    shorter = range(CHECKPOINT_EPOCHS, epochs, CHECKPOINT_EPOCHS)
    files = {epochs: last} | {each: bench.folder / f"vectors.{each:03}.txt" for each in reversed(shorter)}
    for each, path in files.items():
        figures = _in_sequence(steps)
        figures["Seconds"] -= last.stat().st_mtime - path.stat().st_mtime
        bench.tables["glove"].add(row_name(STANFORD, each), figures | with_mean(bench.scores(path)))


def _pipeline(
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


def _in_sequence(steps: list[Figures]) -> Figures:
    return {"Seconds": sum(step["Seconds"] for step in steps), "Peak MB": max(step["Peak MB"] for step in steps)}
