"""Runs groups of benchmarks, prints their tables and records them as JSON."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import records, report
from benchmarks.bench import Bench, BenchmarkError
from benchmarks.data import Data
from benchmarks.groups import GROUPS
from benchmarks.peers.finding import COMPILED, Peers
from fastvec import FastvecError

FAILURES = (BenchmarkError, FastvecError, OSError)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def new_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:16}{(group.__doc__ or '').splitlines()[0]}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"groups:\n{listing}\n\nexample: python -m benchmarks skipgram --data data/ --quick",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help="(default: all, which takes hours)")
    add("--data", type=Path, metavar="DIR", help="the data sets, laid out as in docs/benchmarks.md")
    add("--quick", action="store_true", help="one short run on a sample of each data set, to check the set-up")
    add(
        "--threads",
        type=positive,
        default=2,
        metavar="N",
        help="for both sides, but `files` uses all cores (default: 2)",
    )
    add("--epochs", type=positive, metavar="N", help="of word2vec and GloVe against their peers (default: the group's)")
    add("--repeats", type=positive, default=3, metavar="N", help="runs of fastvec, each with a new seed (default: 3)")
    add("--peer-repeats", type=positive, metavar="N", help="runs of a peer (default: as many)")
    add("--word2vec", type=Path, metavar="PATH", help="word2vec.c's program, at revision d83ccfb")
    add("--pword2vec", type=Path, metavar="PATH", help="Intel's pWord2Vec program")
    add("--fasttext", type=Path, metavar="PATH", help="fastText's program, built by its own Makefile")
    add("--pecanpy", type=Path, metavar="PATH", help="PecanPy's program, which needs an environment of its own")
    add("--glove", type=Path, metavar="DIR", help="the folder of Stanford GloVe's four programs")
    for name, option in COMPILED.items():
        add(f"--{option}-flags", metavar="TEXT", help=f"the compiler and flags that built {name}, for the record")
    add("--models", type=Path, metavar="DIR", help="keeps the models that groups share, for later runs (default: none)")
    add("--results", type=Path, default=Path("build/benchmarks"), metavar="DIR", help="(default: build/benchmarks)")
    add("--publish", action="store_true", help="record in benchmarks/results, and write the docs' tables and chart")
    return parser


def run_groups(arguments: argparse.Namespace) -> list[str]:
    """Returns the errors. One group's failure does not cost the others their turn."""
    given = vars(arguments)
    programs = {name: given[option] for name, option in COMPILED.items()} | {"PecanPy": arguments.pecanpy}
    peers = Peers.find(programs, {name: given[f"{option}_flags"] for name, option in COMPILED.items()})
    commit = records.clean_commit(report.ROOT)
    names, errors = arguments.groups or list(GROUPS), []
    if arguments.publish:
        report.require_complete_record(names, peers, commit)
    results = report.RESULTS if arguments.publish else arguments.results
    repeats = 1 if arguments.quick else arguments.repeats
    counts = arguments.threads, repeats, min(arguments.peer_repeats or repeats, repeats), arguments.epochs
    with TemporaryDirectory(prefix="fastvec-benchmark-") as folder:
        # Models from a sample must never stand in for real ones.
        models = Path(folder) if arguments.quick or not arguments.models else arguments.models.resolve()
        for made in (results, models):
            made.mkdir(parents=True, exist_ok=True)
        for name in names:
            data = Data(arguments.data, Path(folder), arguments.quick)
            bench = Bench(data, peers, Path(folder), models, arguments.quick, *counts)
            try:
                GROUPS[name](bench)
                records.write(results / f"{name}.json", bench, commit)
            except (*FAILURES, ImportError) as error:
                errors.append(f"error: {name}: {error}")
                name = f"{name}, which failed"
            print(f"## {name}\n", *(table.markdown() for table in bench.tables.values()), sep="\n", flush=True)
    return errors


def main(argv: list[str] | None = None) -> None:
    parser = new_parser()
    arguments = parser.parse_args(argv)
    if unknown := [name for name in arguments.groups if name not in GROUPS]:
        parser.error(f"there is no group {unknown[0]}; choose from {', '.join(GROUPS)}")
    if arguments.quick and arguments.publish:
        parser.error("a quick run's figures are not for publishing")
    if not arguments.data and (arguments.groups or not arguments.publish):
        parser.error("--data is required")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if (arguments.peer_repeats or 0) > arguments.repeats:
        parser.error("--peer-repeats cannot exceed --repeats")
    try:
        errors = run_groups(arguments) if arguments.data else []
        if arguments.publish:
            report.publish()
        if errors:
            sys.exit("\n".join(errors))
    except FAILURES as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted; the finished groups are recorded")


if __name__ == "__main__":
    main()
