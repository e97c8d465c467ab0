"""The `fastvec` command. Modules import NumPy and the kernels only once a command runs, so that help is instant."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from fastvec.classic import TOOLS
from fastvec.cli import (
    align,
    constituency,
    demo,
    embed,
    evaluate,
    phrases,
    query,
    ratios,
    relatedness,
    sentiment,
    train,
)
from fastvec.cli import convert as files
from fastvec.cli import kb as knowledge
from fastvec.cli import lm as language
from fastvec.cli import ner as entities
from fastvec.cli import parser as dependencies
from fastvec.cli import plot as pictures
from fastvec.cli._arguments import CommandParser, ShowVersion, flag_of
from fastvec.errors import FastvecError, OptionError
from fastvec.io.terminal import printable
from fastvec.redaction import redact


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        _prepare_process()
        if (program := Path(sys.argv[0]).stem) in TOOLS:
            arguments.insert(0, program)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("fastvec: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _abandon_output()  # the reader has left, as `head` does
        return 141
    except OptionError as error:
        _report("error", f"{flag_of(error.option)} {error.problem}")
        return 2
    except FastvecError as error:
        _report("error", error)
    except OSError as error:
        _report("error", f"{error.filename}: {error.strerror}" if error.filename is not None else error)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_output()
    except MemoryError as error:
        _report("error", f"out of memory ({error or 'an allocation failed'}); use fewer words or a lower dimension")
    else:
        return 0
    return 1


def _run(arguments: list[str]) -> None:
    if arguments and arguments[0][:1] == "-" and arguments[0][1:2].isalpha() and arguments[0] != "-h":
        arguments = ["word2vec", *arguments]
    if arguments and arguments[0] in TOOLS:
        tool = import_module(f"fastvec.classic.{arguments[0].replace('-', '_')}").TOOL
        run = partial(tool.main, arguments[1:])
    else:
        parsed = new_parser().parse_args(arguments or ["--help"])
        run = partial(parsed.run, parsed)
    from fastvec.io.read import never_reading_standard_output

    with never_reading_standard_output():
        run()


def new_parser() -> CommandParser:
    parser = CommandParser(prog="fastvec", description="Train and use word vectors.", example="demo")
    parser.add_argument("--version", action=ShowVersion)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    vector_groups = demo, train, query, evaluate, files, pictures, align, embed, phrases, ratios
    for group in (*vector_groups, dependencies, constituency, sentiment, relatedness, entities, language, knowledge):
        group.register(commands)
    for name, summary in TOOLS.items():
        commands.add_parser(name, help=summary)
    return parser


def _prepare_process() -> None:
    def terminate(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)  # unwinds, so that no draft of an output is left

    signal.signal(signal.SIGTERM, terminate)
    _fill_closed_descriptors()
    # Keys are UTF-8, and keep any bytes that are not, except on a terminal, which may take those for commands.
    errors = "backslashreplace" if sys.stdout.isatty() else "surrogateescape"
    sys.stdout.reconfigure(encoding="utf-8", errors=errors)  # type: ignore[union-attr]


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


def _report(level: str, message: object) -> None:
    print(f"fastvec: {level}: {printable(redact(str(message)))}", file=sys.stderr)
