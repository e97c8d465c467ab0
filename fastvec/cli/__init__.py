"""The `fastvec` command: arguments in and text out, around the library's public names.

A command's module is imported only when it is chosen, so that `fastvec --help` does not wait for NumPy.
"""

import argparse
import os
import pkgutil
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import fastvec
from fastvec.classic import TOOLS
from fastvec.cli._arguments import CommandParser, flag_of, listing, report
from fastvec.errors import FastvecError, OptionError

# By purpose: each command, the function that declares its arguments, and what it does.
COMMANDS = {
    "train word vectors": {
        "train": ("train:declare", "train vectors on a corpus, an event log or a graph"),
        "phrases": ("phrases:declare", "find phrases such as new_york, and join them in any text"),
        "ratios": ("ratios:declare", "compare how likely words are near A and near B"),
        "demo": ("demo:declare", "train on the docstrings of Python, NumPy and SciPy"),
    },
    "query vectors": {
        "similar": ("query:declare_similar", "list the words nearest to a word"),
        "analogy": ("query:declare_analogy", "answer: A is to B as C is to what"),
        "neighbours": ("query:declare_neighbours", "list the nearest words of each word in a file"),
        "recommend": ("query:declare_recommend", "list the items that suit a history"),
        "similarity": ("query:declare_similarity", "give the cosine between two words"),
        "odd-one-out": ("query:declare_odd_one_out", "name the word least like the others"),
    },
    "inspect and use vectors": {
        "evaluate": ("evaluate:declare", "score vectors on analogies, similarity, next items or labels"),
        "plot": ("plot:declare", "draw words in two dimensions"),
        "cluster": ("query:declare_cluster", "group words by k-means"),
        "align": ("align:declare", "map one language's vectors onto another's, and translate"),
        "embed": ("embed:declare", "give the sentence on each line a vector"),
        "convert": ("files:declare_convert", "write vectors in another format"),
        "info": ("files:declare_info", "describe a vector or model file"),
    },
    "train and run sentence models": {
        "classifier": ("classifier:declare", "learn and predict labels for texts"),
        "parser": ("parser:declare", "tokenize, tag and parse into Universal Dependencies"),
        "constituency": ("constituency:declare", "parse into phrases, each with a vector"),
        "ner": ("ner:declare", "find named entities"),
        "sentiment": ("sentiment:declare", "label sentences and their phrases by sentiment"),
        "relatedness": ("relatedness:declare", "score how related two sentences are"),
        "lm": ("lm:declare", "give the probability of sentences and of next words"),
        "kb": ("kb:declare", "judge and complete the triples of a knowledge base"),
    },
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        _prepare_process()
        if (program := Path(sys.argv[0]).stem) in TOOLS:
            arguments.insert(0, program)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: report("warning", message)
            _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("fastvec: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _abandon_output()  # the reader has left, as `head` does
        return 141
    except OptionError as error:
        report("error", f"{flag_of(error.option)} {error.problem}")
        return 2
    except FastvecError as error:
        report("error", error)
    except OSError as error:
        report("error", f"{error.filename}: {error.strerror}" if error.filename is not None else error)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_output()
    except MemoryError as error:
        report("error", f"out of memory ({error or 'an allocation failed'}); use fewer words or a lower dimension")
    else:
        return 0
    return 1


def _run(arguments: list[str]) -> None:
    if arguments and arguments[0][:1] == "-" and arguments[0][1:2].isalpha() and arguments[0] != "-h":
        arguments = ["word2vec", *arguments]
    name = arguments[0] if arguments else "--help"
    parsed = None if name in TOOLS else new_parser(only=name).parse_args(arguments or [name])
    from fastvec.io.read import never_reading_standard_output

    with never_reading_standard_output():
        if parsed:
            parsed.run(parsed)
        else:
            fastvec.run_tool(name, arguments[1:])


def new_parser(only: str | None = None) -> CommandParser:
    """With the arguments of every command, or `only` of one."""
    groups = {title: {name: summary for name, (_, summary) in group.items()} for title, group in COMMANDS.items()}
    groups["stand in for the original tools, with their flags"] = TOOLS
    lists = (listing(title, summaries, 18) for title, summaries in groups.items())
    description = "\n\n".join(["Train and use word vectors.", *lists])
    parser = CommandParser(prog="fastvec", usage="fastvec COMMAND ...", description=description, example="demo")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and the instruction set")
    for group in COMMANDS.values():
        for name, (function, summary) in group.items():
            command = parser.add_command(name, summary, listed=False)
            if only in (None, name):
                pkgutil.resolve_name(f"fastvec.cli.{function}")(command)
    return parser


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"fastvec {fastvec.__version__} ({fastvec.instruction_set()})")
        parser.exit()


def _prepare_process() -> None:
    def terminate(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)  # unwinds, so that no draft of an output is left

    signal.signal(signal.SIGTERM, terminate)
    _fill_closed_descriptors()
    # Keys are UTF-8, and keep any bytes that are not, except on a terminal, which may take those for commands.
    errors = "backslashreplace" if sys.stdout.isatty() else "surrogateescape"
    sys.stdout.reconfigure(encoding="utf-8", errors=errors, newline="\n")  # type: ignore[union-attr]


def _abandon_output() -> None:
    """Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fill_closed_descriptors() -> None:
    """A file that took the number of a closed one would get its writes. Using standard output stays an error."""
    if sys.stdin is None:
        os.open(os.devnull, os.O_WRONLY)
    if sys.stdout is None:
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
