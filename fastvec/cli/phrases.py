"""`fastvec phrases train`, `apply` and `list`."""

from collections.abc import Iterator

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser
from fastvec.io.terminal import print_table


def declare(group: CommandParser) -> None:
    example = "phrases train corpus.txt -o phrases.safetensors"
    tasks.add_train(group, fastvec.Phrases, "find the phrases of a corpus", example, "text, or tables")
    example = "phrases apply phrases.safetensors new.txt"
    command = tasks.add_filter(group, "apply", "join the phrases in a text, read as the corpus was", example, _apply)
    command.add_options(fastvec.Phrases, "text_field", "delimiter")
    command = group.add_command("list", "list the phrases, best first").runs(_list, "phrases list phrases.safetensors")
    command.add_argument("model", metavar="MODEL")


def _apply(arguments: Arguments) -> Iterator[bytes]:
    decoding = {"encoding": "utf-8", "errors": "strict"} | tasks.decoding(arguments)
    yield from tasks.load(fastvec.Phrases, arguments).transform_batches(arguments.input, **decoding)


def _list(arguments: Arguments) -> None:
    phrases = fastvec.Phrases.load(arguments.model)
    digits = 4 if phrases.scoring == "npmi" else 1
    print_table((f"{first}_{second}", f"{score:.{digits}f}") for (first, second), score in phrases.scores.items())
