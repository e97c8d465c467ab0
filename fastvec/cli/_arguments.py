"""What the commands' argument parsers and reports share."""

import argparse
import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import fastvec
from fastvec.io.terminal import print_table, printable
from fastvec.redaction import redact

Arguments = argparse.Namespace
Run = Callable[[Arguments], None]

FORMAT_HELP = "word2vec-binary, word2vec-text, glove-text, projector, safetensors or fasttext (default: by suffix)"


class CommandParser(argparse.ArgumentParser):
    """Ends its help with an example, and reports a mistake in one line."""

    def __init__(self, *, example: str = "", **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds an option.
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings)
        self._commands: Any = None
        self._intermixing = False
        self.show_example(example)

    @property
    def commands(self) -> "dict[str, CommandParser]":
        return dict(self._commands.choices) if self._commands else {}

    def show_example(self, example: str) -> None:
        self.epilog = f"example: fastvec {example}"

    def runs(self, run: Run, example: str) -> "CommandParser":
        self.set_defaults(run=run)
        self.show_example(example)
        return self

    def add_command(self, name: str, summary: str, *, listed: bool = True) -> "CommandParser":
        if self._commands is None:
            shown: dict[str, Any] = {"title": "commands"} if listed else {"help": argparse.SUPPRESS}
            self._commands = self.add_subparsers(metavar="COMMAND", required=True, prog=self.prog, **shown)
        description = textwrap.fill(f"{summary[0].upper()}{summary[1:]}.", 79)
        command: CommandParser = self._commands.add_parser(name, help=summary, description=description)
        return command

    def add_options(self, owner: Any, *names: str) -> None:
        """Adds the flags of these options of a class, or of all its options."""
        for name, option in owner.options().items():
            if name in names or not names:
                add_option(self, name, option, option.describe())

    def add_vectors(self) -> None:
        self.add_argument("vectors", metavar="VECTORS", help="a word2vec, GloVe, fastText or .safetensors file")

    def add_limit(self, meaning: str) -> None:
        def rows(text: str) -> int | None:
            return int(text) or None

        self.add_argument("--limit", type=rows, metavar="N", help=f"{meaning} (default: 0, all rows)")

    def add_topn(self, what: str, default: int = 10) -> None:
        self.add_argument("-n", "--topn", type=int, default=default, metavar="N", help=f"{what} (default: {default})")

    def add_switch(self, flag: str, meaning: str) -> None:
        self.add_argument(flag, action="store_true", help=meaning)

    def add_json(self, meaning: str = "print the result as JSON") -> None:
        self.add_switch("--json", meaning)

    def add_quiet(self) -> None:
        self.add_argument("-q", "--quiet", action="store_true", help="show no progress")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:  # type: ignore[override, unused-ignore]
        """Lets an option stand before an optional input, which plain parsing has by then passed over."""
        if self._commands or self._intermixing or "--" in (args or ()):
            return super().parse_known_args(args, namespace)
        self._intermixing = True
        try:
            # An unknown argument is refused here, so that the error points to this command's help.
            return self.parse_intermixed_args(args, namespace), []
        finally:
            self._intermixing = False

    def error(self, message: str) -> NoReturn:
        report("error", f"{message} (see `{self.prog} --help`)")
        self.exit(2)


def add_option(group: Any, name: str, option: "fastvec.Option", help: str) -> None:
    """The class owns the default, so an option that was not given stays absent."""
    values = option.values
    kind = {"action": "store_true"} if values.parse is bool else {"type": values.parse, "metavar": values.metavar}
    group.add_argument(flag_of(name), default=argparse.SUPPRESS, help=help.replace("%", "%%"), **kind)


def given(arguments: Arguments, *names: str) -> dict[str, Any]:
    """Those of these arguments that are present."""
    return {name: getattr(arguments, name) for name in names if name in arguments}


def load_vectors(arguments: Arguments) -> "fastvec.Vectors":
    """With ids spelled out, as they are on a command line."""
    return fastvec.Vectors.load(arguments.vectors).with_string_keys()


def listing(title: str, meanings: Mapping[str, str], width: int) -> str:
    rows = (f"  {name:<{width}}{meaning}" for name, meaning in meanings.items())
    return "\n".join([f"{title}:", *(textwrap.fill(row, 79, subsequent_indent=" " * (width + 2)) for row in rows)])


def flag_of(option: str) -> str:
    return "-k" if option == "count" else "--" + option.replace("_", "-")


def print_json(result: object) -> None:
    print(json.dumps(result, allow_nan=False))


def print_result(arguments: Arguments, result: object, rows: Iterable[Iterable[object]]) -> None:
    """Prints the result with --json, and otherwise the rows that show it."""
    if arguments.json:
        print_json(result)
    else:
        print_table(rows)


def note(arguments: Arguments, message: str) -> None:
    if not getattr(arguments, "quiet", False):
        print(printable(message), file=sys.stderr)


def note_lost_subwords(arguments: Arguments, vectors: "fastvec.Vectors", format: str) -> None:
    if vectors.subwords and format not in ("safetensors", "fasttext"):
        note(
            arguments,
            f"{format} has no subwords, so only known words; to keep them, write .safetensors or --format fasttext",
        )


def report(level: str, message: object) -> None:
    print(f"fastvec: {level}: {printable(redact(str(message)))}", file=sys.stderr)
