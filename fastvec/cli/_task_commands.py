"""What the commands that train a model and then run text through it share."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import fastvec
from fastvec.cli._arguments import CommandParser, Commands, add_command, add_json, print_json
from fastvec.errors import InputError
from fastvec.io.terminal import print_table

if TYPE_CHECKING:
    from fastvec.training import model

Model = TypeVar("Model", bound="model.Model[Any]")
Item = TypeVar("Item")
Texts = Callable[[argparse.Namespace], Iterator[str | bytes]]

MOST_SVG_SENTENCES = 1000
TREE_FORMAT_HELP = (
    "of the input: trees, lines (a raw sentence on each line) or tokens (the same, already split into words by spaces) "
    "(default: trees or lines, by content)"
)
_SCHEDULE = {
    "epochs": (int, "N", "passes over the data"),
    "batch": (int, "N", "examples in a step"),
    "dropout": (float, "SHARE", "of the units or features that a step drops"),
    "rate": (float, None, "AdaGrad's learning rate"),
}


def scaled(epochs: str, batch: str, dropout: str, rate: str) -> dict[str, str]:
    """The defaults of a schedule that follows the size of the data."""
    return {"epochs": f"{epochs}; more for little data", "batch": f"up to {batch}", "dropout": dropout, "rate": rate}


def add_group(commands: Commands, name: str, summary: str, example: str) -> Commands:
    group = add_command(commands, name, summary, example, None)
    return group.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_train(
    group: Commands, model: str, summary: str, example: str, format: str, schedule: dict[str, str]
) -> CommandParser:
    """`model` names a public class. A further flag goes to its constructor if that takes it, or else to `fit`.

    `schedule` spells out the defaults, since importing the model would slow every command.
    """
    parser = add_command(group, "train", summary, example, partial(_train, model))
    add = parser.add_argument
    add("train", nargs="+", metavar="TRAIN", help=f"files of {format}")
    add(
        "--dev",
        help="another such file, " + ("to pick the best epoch" + " and stop early" * ("batch" in schedule)),
    )
    add("-o", "--output", required=True, metavar="MODEL", help="the model file, in safetensors format")
    for name, default in schedule.items():
        kind, metavar, meaning = _SCHEDULE[name]
        add(f"--{name}", type=kind, metavar=metavar, help=f"{meaning} (default: {default})")
    add("--seed", type=int, default=1, metavar="N", help="with one thread, a seed repeats exactly (default: 1)")
    add("-q", "--quiet", action="store_true", help="show no progress")
    return with_common(parser)


def add_filter(group: Commands, name: str, summary: str, example: str, texts_of: Texts, *before: str) -> CommandParser:
    """A command that reads an input with a model, and writes each text of `texts_of` as it comes."""
    parser = add_command(group, name, summary, example, partial(write, texts_of, ["model"]))
    for argument in ("model", *before):
        parser.add_argument(argument, metavar=argument.upper())
    return with_streams(parser)


def with_streams(parser: CommandParser) -> CommandParser:
    parser.add_argument("input", nargs="?", default="-", metavar="INPUT", help="(default: standard input)")
    parser.add_argument("-o", "--output", metavar="OUT", help="(default: standard output)")
    return with_common(parser)


def add_evaluate(group: Commands, summary: str, example: str, run: object, format: str) -> CommandParser:
    parser = add_command(group, "evaluate", summary, example, run)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("test", metavar="TEST", help=f"the gold file of {format}")
    add_json(parser)
    return with_common(parser)


def load(kind: type[Model], arguments: argparse.Namespace) -> Model:
    from fastvec._runtime.hardware import check_threads

    threads = check_threads(arguments.threads)
    model = kind._load(arguments.model)
    model.threads = threads
    return model


def names_model(path: str) -> bool:
    """Some commands also take another tool's output in a model's place."""
    from fastvec.io.modelfile import SUFFIX, is_model_path

    return is_model_path(path) or path.endswith(SUFFIX)


def input_of(arguments: argparse.Namespace) -> tuple[str, Iterator[str]]:
    """Its name and its text."""
    from fastvec.io.read import display_name, stream_text

    return display_name(arguments.input), stream_text(arguments.input, arguments.encoding, arguments.errors)


def evaluate(name: str, report: Callable[[dict[str, Any]], None], arguments: argparse.Namespace) -> None:
    """Scores a model of the public class `name`. Without --json, `report` prints the scores."""
    model = load(getattr(fastvec, name), arguments)
    scores = model.evaluate(arguments.test, encoding=arguments.encoding, errors=arguments.errors)
    (print_json if arguments.json else report)(scores)


def print_scores(scores: dict[str, Any]) -> None:
    print_table((name, f"{score:.2f}" if isinstance(score, float) else score) for name, score in scores.items())


def for_one_picture(name: str, sentences: Iterable[Item]) -> list[Item]:
    listed = list(islice(sentences, MOST_SVG_SENTENCES + 1))
    if len(listed) > MOST_SVG_SENTENCES:
        raise InputError(f"{name} has more than the {MOST_SVG_SENTENCES:,} sentences that one SVG can hold")
    return listed


def with_common(parser: CommandParser) -> CommandParser:
    add = parser.add_argument
    add("--threads", type=int, default=-1, metavar="N", help="(default: -1, every core that the process may use)")
    add("--encoding", default="utf-8", help="of the input (default: utf-8)")
    add("--errors", default="strict", help="for undecodable bytes: strict, replace or ignore (default: strict)")
    return parser


def _train(name: str, arguments: argparse.Namespace) -> None:
    from fastvec.io.modelfile import check_model_output
    from fastvec.io.paths import list_files
    from fastvec.training.progress import Progress

    kind, given = getattr(fastvec, name), dict(vars(arguments))
    model = kind(**{option.name: given.pop(option.name) for option in fields(kind)})
    inputs = {flag: path for flag, path in given.items() if flag not in ("run", "train", "output", "quiet")}
    files = list_files(arguments.train)
    check_model_output(arguments.output, [*files, *filter(None, inputs.values())])
    model.fit(files, **inputs, progress=not arguments.quiet).save(arguments.output)
    Progress(not arguments.quiet).note(f"saved the model in {arguments.output}")


def write(texts_of: Texts, files: Iterable[str], arguments: argparse.Namespace) -> None:
    """`files` names the arguments that are read besides the input, and so must not be the output."""
    from fastvec.io.write import atomic_output, check_output, standard_output

    if arguments.output:
        check_output(arguments.output, filter(None, (getattr(arguments, name) for name in (*files, "input"))))
    with atomic_output(arguments.output) if arguments.output else standard_output() as output:
        for text in texts_of(arguments):
            output.write(text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text)
            output.flush()
