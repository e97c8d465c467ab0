"""The originals' command lines: `-name value` pairs in any order."""

import os
import secrets
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

from fastvec._runtime.options import MIN_MEMORY, positive_float
from fastvec._runtime.system import STANDARD_OUTPUT
from fastvec.errors import FastvecError, OptionError
from fastvec.io.read import STDIN, display_name
from fastvec.io.terminal import printable
from fastvec.io.write import check_output
from fastvec.training.progress import Progress


class Flag(NamedTuple):
    """A flag of a stand-in. `option` is the library's name for it, if that differs."""

    name: str
    type: Callable[[str], object]
    default: object
    help: str
    option: str = ""


VERBOSE = Flag("verbose", int, 2, "0 shows no progress")
VOCAB_FILE = Flag("vocab-file", str, "vocab.txt", "words and counts, as vocab_count writes them")
SEED = Flag("seed", int, 0, "0 picks a new one each time")


@dataclass
class Tool:
    """A stand-in's command line. A `filter` reads standard input, and so can run without arguments."""

    name: str
    flags: list[Flag]
    example: str
    run: Callable[[SimpleNamespace], None]
    filter: bool = False

    def main(self, arguments: list[str]) -> None:
        idle = not arguments and (not self.filter or os.isatty(0))
        if idle or arguments[:1] in (["-h"], ["-help"], ["--help"]):
            self._print_help()
            return
        try:
            self.run(self._parse(arguments))
        except OptionError as error:
            spelled = {flag.option: flag.name for flag in self.flags}.get(error.option, error.option.replace("_", "-"))
            raise FastvecError(f"-{spelled} {error.problem}") from None

    def _parse(self, arguments: list[str]) -> SimpleNamespace:
        """As in the originals, the first of a repeated flag wins and unknown ones are passed over, but not silently."""
        flags = {f"-{flag.name}": flag for flag in self.flags}
        given: dict[str, object] = {}
        ignored = []
        words = iter(arguments)
        for word in words:
            if word not in flags:
                ignored.append(word)
            elif (value := next(words, None)) is None or value in flags:
                raise OptionError(word[1:], "needs a value")
            elif word in given:
                ignored += [word, value]
            else:
                given[word] = _convert(flags[word], value)
        if ignored:
            warnings.warn(f"ignoring unknown or repeated arguments: {' '.join(map(_shown, ignored))}", stacklevel=1)
        return SimpleNamespace(**{f.name.replace("-", "_"): given.get(word, f.default) for word, f in flags.items()})

    def _print_help(self) -> None:
        print(f"usage: fastvec {self.name} [-name value]...\n")
        for flag in self.flags:
            print(f"  -{flag.name:<19} {flag.help}" + ("" if flag.default is None else f" (default: {flag.default})"))
        print(f"\nexample: fastvec {self.name} {self.example}")


def gigabytes(amount: float) -> int:
    return max(int(positive_float("memory", amount, below=2**30) * 2**30), MIN_MEMORY)


def choose_seed(seed: int, progress: Progress) -> int:
    chosen = seed % 2**63 or 1 + secrets.randbelow(2**31 - 1)
    progress.note(f"Using random seed {chosen}")
    return chosen


def check_standard_output(inputs: Sequence[str]) -> None:
    """Refuses an input that is also standard output. The readers check that too late for a tool that prints first."""
    check_output(STANDARD_OUTPUT, inputs)


def _shown(argument: str) -> str:
    return argument if argument == STDIN else display_name(argument)


def _convert(flag: Flag, value: str) -> object:
    try:
        return flag.type(value)
    except ValueError:
        kind = "whole number" if flag.type is int else "number"
        raise OptionError(flag.name, f"must be a {kind}, not {_shown(value)!r}") from None


class PrintedProgress(Progress):
    """Progress on standard output, where word2vec's tools report."""

    def note(self, message: str) -> None:
        if self.shown:
            print(printable(message), flush=True)
