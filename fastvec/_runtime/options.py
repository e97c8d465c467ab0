"""Options, each declared once with its default, its range and its help.

The constructor's checks, the docstring, the command's flag and the line in the reference all follow from an `Option`.
The plain checks below also serve the arguments of methods. Each returns a plain Python value, fit for a model file.
"""

import inspect
import math
import numbers
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, dataclass_transform

from fastvec.errors import OptionError

MAX_DIM = 65_536
MAX_WINDOW = 100_000
MAX_EPOCHS = 1_000_000
MAX_INTEGER = 2**63 - 1
MIN_MEMORY = 1 << 20


def integer(option: str, value: object, low: int, high: int = MAX_INTEGER) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise OptionError(option, f"must be a whole number, not {value!r}")
    if int(value) < low:
        raise OptionError(option, f"must be at least {low}, not {value}")
    if int(value) > high:
        raise OptionError(option, f"must be at most {high:,}, not {value}")
    return int(value)


def cap(option: str, value: object) -> int | None:
    """A positive whole number. None and 0 mean no limit."""
    return None if value is None else integer(option, value, 0) or None


def folder(option: str, value: object) -> str | None:
    if value is not None and not (isinstance(value, str | os.PathLike) and os.fspath(value)):
        raise OptionError(option, f"must name a folder, not {value!r}")
    if "://" in str(value):
        raise OptionError(option, "must be a local folder, not a URL")
    return None if value is None else os.fspath(value)


def positive_float(option: str, value: object, *, zero: bool = False, below: float = math.inf) -> float:
    """A finite number above 0, or also 0 itself."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise OptionError(option, f"must be a number, not {value!r}")
    if not (0 < float(value) < below or (zero and value == 0)):
        upper = "finite" if below == math.inf else f"below {below:g}"
        raise OptionError(option, f"must be {'at least' if zero else 'above'} 0 and {upper}, not {value}")
    return float(value)


def between(option: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise OptionError(option, f"must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def size(option: str, value: object) -> int:
    """A number of bytes, or text such as "256M" or "1.5 GiB", in powers of 1024."""
    parts = re.fullmatch(r"(\d{1,19}(?:\.\d*)?|\.\d+) ?(?:([kmgt])i?)?b?", str(value).strip().lower())
    amount = float(parts[1]) * 1024 ** " kmgt".index(parts[2] or " ") if parts else 0
    if amount < MIN_MEMORY:
        raise OptionError(option, f"must be a size of at least 1M, such as 512M or 4G, not {value!r}")
    return min(int(amount), 2**62)


def choice(option: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(option, f"must be one of {', '.join(choices)}, not {value!r}")
    return value


def boolean(option: str, value: object) -> bool:
    if value not in (False, True):
        raise OptionError(option, f"must be True or False, not {value!r}")
    return bool(value)


def _text(option: str, value: object) -> str | None:
    if not isinstance(value, str):
        raise OptionError(option, f"must be a string, not {value!r}")
    return value or None


@dataclass(frozen=True)
class Values:
    """What an option may hold: its check, the same in words, and how the command line spells one."""

    check: Callable[[str, Any], Any]
    description: str = ""
    metavar: str = "NAME"
    parse: Callable[[str], Any] = str
    choices: Mapping[str, str] = field(default_factory=dict)  # each with its explanation


BOOLEANS = Values(boolean, parse=bool)
CAPS = Values(cap, "0 or more", "N", int)
FOLDERS = Values(folder, metavar="DIR")
NAMES = Values(_text)
SIZES = Values(size, "1M or more", "SIZE")


def integers(low: int, high: int = MAX_INTEGER) -> Values:
    description = f"{low} or more" if high == MAX_INTEGER else f"{low} to {high:,}"
    return Values(partial(integer, low=low, high=high), description, "N", int)


def positive_floats(*, zero: bool = False, below: float = math.inf) -> Values:
    description = ("0 or more" if zero else "above 0") + (f", below {below:g}" if below < math.inf else "")
    return Values(partial(positive_float, zero=zero, below=below), description, "X", float)


def floats(low: float, high: float) -> Values:
    return Values(partial(between, low=low, high=high), f"{low:g} to {high:g}", "X", float)


def one_of(**choices: str) -> Values:
    """Each choice comes with its explanation."""
    return Values(partial(choice, choices=choices), choices=choices)


@dataclass(frozen=True)
class Option:
    """One option of a class, as its `options` method lists them.

    Args:
        default: its value if none is given. With None, it may be left unset.
        values: its check, and its range or `choices`.
        help: what it means.
        note: more about the default, or what happens if it is left unset.
        stored: whether the model file keeps it. One that concerns a single run on a single machine is not kept.
        by_model: where the default depends on the model, that of each model to which the option applies.

    Example:
        >>> fastvec.Word2Vec.options()["rate"].by_model["cbow"]
        0.05
    """

    default: Any
    values: Values
    help: str
    note: str = ""
    stored: bool = True
    by_model: Mapping[str, Any] = field(default_factory=dict)

    def shown_default(self) -> str:
        """The default in words."""
        values = _list_by_model({name: _shown(value) for name, value in self.by_model.items()}) or _shown(self.default)
        return "; ".join(filter(None, (values, self.note)))

    def describe(self) -> str:
        """The help, with the choices or the range, and the default."""
        choices = "; ".join(f"{name}, {meaning}" for name, meaning in self.values.choices.items())
        default = self.shown_default()
        facts = "; ".join(filter(None, (self.values.description, default and f"default: {default}")))
        return self.help + (choices and f": {choices}") + (facts and f" ({facts})")


def option(default: Any, values: Values, help: str, note: str = "", *, stored: bool = True) -> Any:
    """Declares an option, as the value of an annotated attribute of a `Configurable`."""
    return Option(default, values, help, note, stored)


def variant(of: Option, **changes: Any) -> Any:
    """An option that several classes share, with another default or range."""
    return replace(of, **changes)


def _list_by_model(defaults: Mapping[str, str]) -> str:
    """The first model's default, and then those that differ: "25; lstm, conv: 10"."""
    models: dict[str, list[str]] = {}
    for model, default in defaults.items():
        models.setdefault(default, []).append(model)
    return "; ".join(f"{', '.join(models[each])}: {each}" if place else each for place, each in enumerate(models))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Configurable:
    """A subclass is a keyword-only dataclass, whose options are checked in its constructor.

    A class with several models lists each one's own defaults in `_model_defaults`. An option that is named there
    applies only to the models that give it a default other than None.
    """

    _options: ClassVar[dict[str, Option]] = {}
    _model_defaults: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Option)}
        for name, declared in own.items():
            setattr(cls, name, field(default=declared.default, repr=declared.stored))
        inherited = cls._options
        cls._options = {}
        for name, declared in (inherited | own).items():
            defaults = {model: row[name] for model, row in cls._model_defaults.items() if row.get(name) is not None}
            cls._options[name] = replace(declared, by_model=defaults)
        dataclass(kw_only=True, eq=False)(cls)
        cls.__doc__ = _with_arguments(cls.__doc__ or "", cls._options)

    def __post_init__(self) -> None:
        self._check_options()

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Lists the options that the constructor takes.

        Returns:
            Each option by its name, with its `default`, its `help` and the `values` that it may have.

        Example:
            >>> fastvec.Word2Vec.options()["dim"].describe()
            'dimension of the word vectors (1 to 65,536; default: 100)'
        """
        return dict(cls._options)

    def _check_options(self) -> None:
        """Options are plain attributes that may be set at any time, so `fit` checks them again."""
        for name, declared in self._options.items():
            if (value := getattr(self, name)) is not None or declared.default is not None:
                setattr(self, name, declared.values.check(name, value))
        for name, declared in self._options.items():
            if declared.by_model and self._model not in declared.by_model and getattr(self, name) != declared.default:
                raise OptionError(name, f"does not apply to the model {self._model}")
        self._check_combinations()

    def _check_combinations(self) -> None:
        """Raises if options that are each valid do not go together."""

    @property
    def _model(self) -> str:
        return str(getattr(self, "model", None) or next(iter(self._model_defaults)))

    def _setting(self, name: str) -> Any:
        """The option's value if it was given, or else the model's default."""
        value = getattr(self, name)
        return self._options[name].by_model.get(self._model) if value is None else value

    def _stored_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name, declared in self._options.items() if declared.stored}


def _with_arguments(docstring: str, options: Mapping[str, Option]) -> str:
    """Lists the options before the example, after any other arguments."""
    summary, heading, example = inspect.cleandoc(docstring).partition("\n\nExample:")
    lines = "".join(f"\n    {name}: {declared.describe()}" for name, declared in options.items())
    return summary + ("" if "\nArgs:" in summary or not lines else "\n\nArgs:") + lines + heading + example
