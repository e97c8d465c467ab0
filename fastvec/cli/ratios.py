"""`fastvec ratios`."""

import argparse
from dataclasses import fields
from typing import Any

from fastvec.cli._arguments import Commands, add_command, add_json, add_raw_text, print_json
from fastvec.errors import InputError
from fastvec.io.terminal import print_table


def register(commands: Commands) -> None:
    summary = "compare how likely words are near A and near B"
    parser = add_command(commands, "ratios", summary, "ratios corpus.txt ice steam solid gas water fashion", run)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a text file, folder or pattern, or - for standard input")
    add("first", metavar="A")
    add("second", metavar="B")
    add("probes", nargs="*", metavar="PROBE", help="the words to show (default: the most telling ones)")
    add("-n", "--topn", type=int, default=10, metavar="N", help="telling words for each side (default: 10)")
    add("--window", type=int, default=10, metavar="N", help="farthest context word (default: 10)")
    add("--weighting", default="harmonic", help="of a pair by its distance: harmonic, flat or ramp (default: harmonic)")
    add("--left-only", action="store_true", help="count preceding words only")
    add("--min-count", type=int, default=5, metavar="N", help="leave out rarer words (default: 5)")
    add("--memory", default="2G", metavar="SIZE", help="budget for counting (default: 2G)")
    add("--threads", type=int, default=-1, metavar="N", help="(default: -1, every core that the process may use)")
    add("--encoding", default="utf-8", help="of the corpus (default: utf-8)")
    add("--errors", default="strict", help="for undecodable bytes, as in train (default: strict)")
    add_raw_text(parser)
    add("-q", "--quiet", action="store_true", help="show no progress")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    results = _measure(arguments)
    if arguments.json:
        print_json(results)
        return
    rows = [("x", f"P(x|{arguments.first})", f"P(x|{arguments.second})", "ratio")]
    for result in results:
        ratio = f"{result['ratio']:.3g}" if result["ratio"] is not None else "inf" if result["first"] else "n/a"
        rows.append((result["word"], f"{result['first']:.2e}", f"{result['second']:.2e}", ratio))
    print_table(rows)


def _measure(arguments: argparse.Namespace) -> list[dict[str, Any]]:
    from fastvec._runtime import options
    from fastvec._runtime.hardware import thread_count
    from fastvec._runtime.keys import index_keys
    from fastvec.cooccurrence.counter import CellCounter, Window
    from fastvec.cooccurrence.ratios import dense_rows, telling_contexts
    from fastvec.corpus.scan import encode_corpus
    from fastvec.corpus.sources import ReadOptions
    from fastvec.training.progress import Progress

    if arguments.first == arguments.second:
        raise InputError(f"ratios needs two different words, not {arguments.first!r} twice")
    window = Window.checked(arguments.window, arguments.weighting, arguments.left_only)
    memory, each = options.size("memory", arguments.memory), options.integer("topn", arguments.topn, 1)
    threads, progress = thread_count(arguments.threads), Progress(not arguments.quiet)
    source = ReadOptions(**{option.name: getattr(arguments, option.name) for option in fields(ReadOptions)}).open(
        arguments.corpus
    )
    corpus = encode_corpus(source, arguments.min_count, threads, progress, memory)

    words, pair = corpus.vocabulary.words, (arguments.first, arguments.second)
    ids = index_keys(words)
    for word in (*pair, *arguments.probes):
        if word not in ids:
            raise InputError(f"{word!r} is not in {source.name}, or is rarer than min-count {arguments.min_count}")
    rows = [ids[word] for word in pair]
    counts = dense_rows(CellCounter(corpus, window, memory, threads).cells(progress), rows, len(words))
    for word, row in zip(pair, counts, strict=True):
        if not row.any():
            raise InputError(f"{word!r} has no context words in {source.name}")

    probes = [ids[word] for word in arguments.probes] or telling_contexts(counts, rows, each)
    shares = (counts / counts.sum(axis=1, keepdims=True))[:, probes].T.tolist()
    return [
        {"word": words[probe], "first": first, "second": second, "ratio": first / second if second else None}
        for probe, (first, second) in zip(probes, shares, strict=True)
    ]
