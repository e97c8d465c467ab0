"""GloVe against Stanford's four tools at equal settings, and the count models: from text to saved vectors."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import FASTVEC, Bench, Run, in_sequence, log_run, new_parser, open_bench, print_table

TOOLS = ["vocab_count", "cooccur", "shuffle", "glove"]
COUNT_MODELS = ["lsa", "hal", "coals", "hpca", "ppmi", "svd"]
WINDOW, X_MAX, MIN_COUNT = 10, 10, 5
GIGABYTES = 4  # as in Stanford's demo


def pipeline(
    bench: Bench, program: Callable[[str], list[object]], arguments: argparse.Namespace, seed: int
) -> tuple[Run, Run]:
    """The first three tools, and all four."""
    vocabulary, records, shuffled = (bench.folder / name for name in ("vocab.txt", "records.bin", "shuffled.bin"))
    counting = ["-vocab-file", vocabulary, "-window-size", WINDOW, "-memory", GIGABYTES]
    files = ["-input-file", shuffled, "-vocab-file", vocabulary, "-save-file", "vectors"]
    model = ["-vector-size", arguments.dim, "-x-max", X_MAX, "-iter", arguments.epochs]
    steps = [
        bench.time([*program("vocab_count"), "-min-count", MIN_COUNT], bench.corpus, vocabulary),
        bench.time([*program("cooccur"), *counting], bench.corpus, records),
        bench.time([*program("shuffle"), "-memory", GIGABYTES, "-seed", seed], records, shuffled),
        bench.time([*program("glove"), *files, *model, "-threads", arguments.threads, "-seed", seed]),
    ]
    records.unlink()
    shuffled.unlink()
    return in_sequence(steps[:3]), bench.scored(in_sequence(steps), bench.folder / "vectors.txt")


def train(bench: Bench, arguments: argparse.Namespace, seed: int, *options: object) -> Run:
    output = bench.folder / "vectors.txt"
    common = ["--dim", arguments.dim, "--min-count", MIN_COUNT, "--threads", arguments.threads, "--seed", seed]
    return bench.scored(bench.time([*FASTVEC, "train", bench.corpus, "-o", output, *common, *options]), output)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("stanford", type=Path, help=f"the folder that holds Stanford's {', '.join(TOOLS)}")
    parser.add_argument("--epochs", type=int, default=15, help="for both sides")
    parser.add_argument("--dim", type=int, default=100, help="for every model")
    parser.add_argument("--count-models", nargs="*", choices=COUNT_MODELS, default=COUNT_MODELS, help="to run too")
    arguments = parser.parse_args()
    stanford = arguments.stanford.resolve()
    if missing := [tool for tool in TOOLS if not (stanford / tool).is_file()]:
        sys.exit(f"{stanford} lacks {', '.join(missing)}")
    programs: dict[str, Callable[[str], list[object]]] = {
        "Stanford GloVe": lambda tool: [stanford / tool],
        "fastvec's stand-ins": lambda tool: [*FASTVEC, tool],
    }
    glove = ["--model", "glove", "--window", WINDOW, "--x-max", X_MAX]
    tables: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))

    def record(table: str, name: str, run: Run) -> None:
        tables[table][name].append(run)
        log_run(f"{table}, {name}", run)

    with open_bench(arguments) as bench:
        for seed in arguments.seeds:
            for name, program in programs.items():
                prepared, whole = pipeline(bench, program, arguments, seed)
                record("GloVe", name, whole)
                record("Counting and shuffling", name, prepared)
            for budget in ([], ["--memory", "256M"]):
                whole = train(bench, arguments, seed, *glove, "--epochs", arguments.epochs, *budget)
                record("GloVe", " ".join(["fastvec train", *budget]), whole)
            one_epoch = train(bench, arguments, seed, *glove, "--epochs", 1)
            record("Counting and shuffling", "fastvec train, with one epoch and saving", one_epoch)
            for model in arguments.count_models:
                record("Count models", model, train(bench, arguments, seed, "--model", model))
    for title, runs in tables.items():
        print_table(title, runs)


if __name__ == "__main__":
    main()
