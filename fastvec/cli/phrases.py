"""`fastvec phrases train`, `apply` and `list`."""

import argparse
from collections.abc import Iterator

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, add_command
from fastvec.io.terminal import print_table


def register(commands: Commands) -> None:
    example = "phrases train corpus.txt -o phrases.safetensors"
    group = tasks.add_group(commands, "phrases", "find phrases such as new_york, and join them in any text", example)

    train = tasks.with_common(add_command(group, "train", "find the phrases of a corpus", example, _train))
    add = train.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="text files, folders or patterns, or - for standard input")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file, in safetensors format")
    add("--min-count", type=int, default=5, metavar="N", help="rarer words and pairs make no phrase (default: 5)")
    add("--threshold", type=float, default=100.0, help="higher gives fewer phrases (default: 100)")
    add("--memory", default="2G", metavar="SIZE", help="the budget for counting pairs (default: 2G)")
    add("-q", "--quiet", action="store_true", help="show no progress")

    tasks.add_filter(group, "apply", "join the phrases in a text", "phrases apply phrases.safetensors new.txt", _apply)
    listing = add_command(group, "list", "list the phrases, best first", "phrases list phrases.safetensors", _list)
    listing.add_argument("model", metavar="MODEL")


def _train(arguments: argparse.Namespace) -> None:
    from fastvec.io.modelfile import check_model_output
    from fastvec.io.paths import list_files

    names = ("min_count", "threshold", "memory", "threads", "encoding", "errors")
    phrases, files = fastvec.Phrases(**{name: getattr(arguments, name) for name in names}), list_files(arguments.corpus)
    check_model_output(arguments.output, files)
    phrases.fit(files, progress=not arguments.quiet).save(arguments.output)


def _apply(arguments: argparse.Namespace) -> Iterator[bytes]:
    return tasks.load(fastvec.Phrases, arguments)._join_file(arguments.input, arguments.encoding, arguments.errors)


def _list(arguments: argparse.Namespace) -> None:
    scores = fastvec.Phrases._load(arguments.model).scores
    print_table((f"{first}_{second}", f"{score:.1f}") for (first, second), score in scores.items())
