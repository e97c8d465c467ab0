"""The errors that a user can cause, and so can mend. Failures of the operating system stay OSError."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from fastvec.redaction import redact


class FastvecError(Exception):
    """Base of fastvec's errors. The command prints these as one line."""

    def __init__(self, *parts: object) -> None:
        super().__init__(*(redact(part) if isinstance(part, str) else part for part in parts))


class OptionError(FastvecError, ValueError):
    """An option has an impossible value."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(option, problem)
        self.option = option
        self.problem = redact(problem)

    def __str__(self) -> str:
        return f"{self.option} {self.problem}"


class UnknownOptionError(OptionError, TypeError):
    """A class or a function has no option of this name. As in any Python call, that is a TypeError."""


class InputError(FastvecError, ValueError):
    """A corpus, a vector file or other input cannot be used."""


class TrainingError(FastvecError, RuntimeError):
    """Training gave no usable model, or a model was used before training."""


class NoPairsError(InputError, TrainingError):
    """No two words of the vocabulary share a line."""


class ClusterError(FastvecError, RuntimeError):
    """A cluster cannot be reached, or its workers cannot do the job."""


class UnknownWordError(FastvecError, KeyError):
    """A word has no vector. As with any KeyError, args[0] is the key."""

    def __init__(self, key: object, suggest: Callable[[], list[str]] = list) -> None:
        super().__init__()
        self.args = (key,)  # as it is, even if it is a URL
        self._suggest = suggest  # called late, since most of these errors are caught unread

    @property
    def suggestions(self) -> list[str]:
        """Keys with a close spelling."""
        return self._suggest()

    def __str__(self) -> str:
        close = " or ".join(map(repr, self.suggestions))
        return f"{self.args[0]!r} is not in the vocabulary" + (close and f"; did you mean {close}?")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], partial(list, self.suggestions))


class MissingPackageError(FastvecError, ImportError):
    """An optional package is not installed."""


@contextmanager
def needs_package(what: str, packages: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MissingPackageError(f"{what} cannot be imported ({error}); run: pip install {packages}") from None


def line_error(path: str | os.PathLike[str], line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def excerpt(text: str) -> str:
    """Quotes a piece of the user's input, short enough for a one-line message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
