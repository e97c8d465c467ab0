"""What the commands' argument parsers share."""

import argparse
import json
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import fastvec
from fastvec.io.terminal import printable
from fastvec.redaction import redact

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction["CommandParser"]
else:
    Commands = Any

FORMAT_HELP = "word2vec-binary, word2vec-text, glove-text, projector or safetensors (default: by suffix)"


class CommandParser(argparse.ArgumentParser):
    """Ends its help with an example, and reports a mistake in one line."""

    def __init__(self, *, example: str = "", **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds an option.
        super().__init__(epilog=example and f"example: fastvec {example}", allow_abbrev=False, **settings)
        self._intermixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:  # type: ignore[override, unused-ignore]
        """Lets an option stand before an optional input, which plain parsing has by then passed over."""
        if self._subparsers or self._intermixing or "--" in (args or ()):
            return super().parse_known_args(args, namespace)
        self._intermixing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._intermixing = False

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastvec: error: {printable(redact(message))} (see `{self.prog} --help`)\n")


class ShowVersion(argparse.Action):
    def __init__(self, option_strings: list[str], dest: str) -> None:
        super().__init__(option_strings, argparse.SUPPRESS, 0, help="show the version and the instruction set")

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from fastvec._runtime.hardware import instruction_set

        print(f"fastvec {fastvec.__version__} ({instruction_set()})")
        parser.exit()


def add_command(commands: Commands, name: str, summary: str, example: str, run: object) -> CommandParser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", example=example)
    parser.set_defaults(run=run)
    return parser


def add_vectors(parser: CommandParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="a word2vec, GloVe or .safetensors file")


def load_vectors(arguments: argparse.Namespace) -> "fastvec.Vectors":
    """With ids spelled out, as they are on a command line."""
    return fastvec.Vectors.load(arguments.vectors)._spelled()


def add_raw_text(parser: CommandParser) -> None:
    add = parser.add_argument
    add("--lowercase", action="store_true", help="put the text in lower case")
    add("--tokenize", action="store_true", help="split punctuation from words")
    add("--text-field", metavar="NAME", help="read JSON Lines, and take the text from this field")


def add_limit(parser: CommandParser, meaning: str) -> None:
    def rows(text: str) -> int | None:
        return int(text) or None

    parser.add_argument("--limit", type=rows, metavar="N", help=f"{meaning} (default: 0, all rows)")


def add_json(parser: CommandParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(result: object) -> None:
    print(json.dumps(result, allow_nan=False))


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")
