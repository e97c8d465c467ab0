"""What the commands that train a model and then run text through it share."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from itertools import chain
from typing import Any

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, Run, given, note, print_json
from fastvec.errors import OptionError
from fastvec.io.modelfile import SUFFIX, check_model_output, is_model_path
from fastvec.io.paths import list_files
from fastvec.io.terminal import print_table
from fastvec.io.write import atomic_output, check_output, standard_output

Texts = Callable[[Arguments], Iterable[str | bytes]]
ResultText = Callable[[Any, Arguments], str]

DEV = "a development set, to pick the best epoch and stop early"
PARSER = "a model from `fastvec parser train`"
VECTORS = "pretrained word vectors"
JSON_LINES = "write a JSON object on each line"
TREE_FORMAT_HELP = (
    "input format: trees, lines (a raw sentence on each line) or tokens (the same, with spaces between its words) "
    "(default: trees or lines, by content)"
)


def add_train(group: CommandParser, model: Any, summary: str, example: str, format: str, **inputs: str) -> None:
    """`inputs` explains each further file that the model's `fit` takes."""
    group.show_example(example)
    parser = group.add_command("train", summary).runs(partial(_train, model, list(inputs)), example)
    add = parser.add_argument
    add("train", nargs="+", metavar="TRAIN", help=f"files of {format}")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write, in safetensors format")
    for name, meaning in inputs.items():
        parameter = signature(model.fit).parameters[name]
        add(f"--{name}", required=parameter.default is parameter.empty, metavar="FILE", help=meaning)
    parser.add_options(model)
    parser.add_quiet()


def add_filter(
    group: CommandParser, name: str, summary: str, example: str, texts_of: Texts, *before: str
) -> CommandParser:
    """A command that reads an input with a model, and writes each text of `texts_of` as it comes."""
    parser = group.add_command(name, summary).runs(partial(write, texts_of, ["model"]), example)
    for argument in ("model", *before):
        parser.add_argument(argument, metavar=argument.upper())
    return with_streams(parser)


def add_predict(group: CommandParser, kind: Any, summary: str, example: str, text_of: ResultText) -> CommandParser:
    """A command that writes `text_of` each result, or with --draw svg one picture of them all."""
    return add_filter(group, "predict", summary, example, partial(_predictions, kind, text_of))


def with_streams(parser: CommandParser) -> CommandParser:
    parser.add_argument("input", nargs="?", default="-", metavar="INPUT", help="file to read (default: standard input)")
    parser.add_argument("-o", "--output", metavar="OUT", help="file to write (default: standard output)")
    return _with_common(parser)


def add_evaluate(group: CommandParser, summary: str, example: str, run: Run, format: str) -> CommandParser:
    parser = group.add_command("evaluate", summary).runs(run, example)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("test", metavar="TEST", help=f"the gold file of {format}")
    parser.add_json()
    return _with_common(parser)


def load(kind: Any, arguments: Arguments, path: str | None = None) -> Any:
    """The model, with those of its options changed that the command was given."""
    changes = given(arguments, *kind.options().keys() - {"model", "encoding", "errors"})
    kind(**changes)  # checks them before a long load
    model = kind.load(path or arguments.model)
    vars(model).update(changes)
    return model


def decoding(arguments: Arguments) -> dict[str, Any]:
    return given(arguments, "encoding", "errors")


def scores_of(kind: Any, arguments: Arguments, **settings: Any) -> Any:
    """A class that can `compare` also takes another tool's output in a model's place, though with no `settings`."""
    if not hasattr(kind, "compare") or is_model_path(arguments.model) or arguments.model.endswith(SUFFIX):
        return load(kind, arguments).evaluate(arguments.test, **settings, **decoding(arguments))
    if settings:
        raise OptionError(next(iter(settings)), f"needs a model, and {arguments.model} is not one")
    return kind.compare(arguments.test, arguments.model, **decoding(arguments))


def evaluate(kind: Any, report: Callable[[dict[str, Any]], None], arguments: Arguments) -> None:
    """Without --json, `report` prints the scores."""
    (print_json if arguments.json else report)(scores_of(kind, arguments))


def print_scores(scores: dict[str, Any]) -> None:
    print_table((name, f"{score:.2f}" if isinstance(score, float) else score) for name, score in scores.items())


def json_lines(results: Iterable[object]) -> str:
    return "".join(json.dumps(result) + "\n" for result in results)


def write(texts_of: Texts, files: Iterable[str], arguments: Arguments) -> None:
    """`files` names the arguments that are read besides the input, and so must not be the output."""
    if arguments.output:
        check_output(arguments.output, filter(None, given(arguments, *files, "input").values()))
    with atomic_output(arguments.output) if arguments.output else standard_output() as output:
        for text in texts_of(arguments):
            output.write(text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text)
            output.flush()


def _with_common(parser: CommandParser) -> CommandParser:
    # Every model declares these alike, and this class is the quickest to import.
    parser.add_options(fastvec.Phrases, "threads", "encoding", "errors")
    return parser


def _predictions(kind: Any, text_of: ResultText, arguments: Arguments) -> Iterable[str]:
    draw = getattr(arguments, "draw", None)
    if draw and getattr(arguments, "json", False):
        raise OptionError("draw", "cannot go with --json")
    settings = given(arguments, "format", "keep_tags", "beam", "topn") | decoding(arguments)
    if getattr(arguments, "offsets", False):
        settings["offsets"] = True
    batches = load(kind, arguments).predict_batches(arguments.input, **settings)
    if draw == "svg":
        return [fastvec.to_svg(chain.from_iterable(batches))]
    return ("".join(text_of(result, arguments) for result in batch) for batch in batches)


def _train(kind: Any, input_names: list[str], arguments: Arguments) -> None:
    model = kind(**given(arguments, *kind.options()))
    inputs = given(arguments, *input_names)
    files = list_files(arguments.train)
    check_model_output(arguments.output, [*files, *filter(None, inputs.values())])
    model.fit(files, **inputs, progress=not arguments.quiet).save(arguments.output)
    note(arguments, f"saved the model in {arguments.output}")
