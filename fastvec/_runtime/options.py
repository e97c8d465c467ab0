"""Checks for option values. Each returns the value as a plain Python one, fit for a model file."""

import math
import numbers
import os
import re
from collections.abc import Collection

from fastvec.errors import OptionError

MAX_DIM = 65_536
MAX_WINDOW = 100_000
MAX_EPOCHS = 1_000_000
MAX_INTEGER = 2**63 - 1
MIN_MEMORY = 1 << 20
DEFAULT_MEMORY = "2G"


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
