"""The originals' command lines: `-name value` pairs in any order."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

from fastvec._runtime.errors import FastvecError, OptionError


class Flag(NamedTuple):
    name: str
    type: Callable[[str], object]
    default: object
    help: str
    option: str = ""  # the library's name for it, if that differs


@dataclass
class Tool:
    name: str
    flags: list[Flag]
    example: str
    run: Callable[[SimpleNamespace], None]
    needs_arguments: bool = True

    def main(self, arguments: list[str]) -> None:
        if arguments[:1] in (["-h"], ["-help"], ["--help"]) or (self.needs_arguments and not arguments):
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
            warnings.warn(f"ignoring unknown or repeated arguments: {' '.join(ignored)}", stacklevel=1)
        return SimpleNamespace(**{f.name.replace("-", "_"): given.get(word, f.default) for word, f in flags.items()})

    def _print_help(self) -> None:
        print(f"usage: fastvec {self.name} [-name value]...\n")
        for flag in self.flags:
            print(f"  -{flag.name:<19} {flag.help}" + ("" if flag.default is None else f" (default: {flag.default})"))
        print(f"\nexample: fastvec {self.name} {self.example}")


def _convert(flag: Flag, value: str) -> object:
    try:
        return flag.type(value)
    except ValueError:
        raise OptionError(flag.name, f"must be a {'whole ' * (flag.type is int)}number, not {value!r}") from None
