"""The times of events, as numbers or ISO dates, and the pause that ends a sequence."""

import re
import warnings
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import parse_integers
from fastvec._runtime.options import positive_float
from fastvec.errors import InputError, OptionError
from fastvec.tables.rows import Cells

Times = NDArray[np.float64]

_UNITS = {"ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(rf"(\d{{1,15}}(?:\.\d*)?) ?({'|'.join(_UNITS)})?")
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_YEAR_1980, _YEAR_2200 = 3.15e8, 7.26e9  # as Unix times


def are_dates(values: Any) -> bool:
    """By the first."""
    return bool(_ISO_DATE.match(str(values[0])))


def origin_of(values: Any) -> int:
    """What to take from whole numbers that are too large for a float to tell apart, such as nanoseconds."""
    return int(values[0]) if re.fullmatch("[0-9]{17,19}", str(values[0])) and int(values[0]) < 2**63 else 0


def parse_times(values: Any, dates: bool, origin: int) -> Times | None:
    """Dates become Unix times. Returns None if any value is unreadable."""
    if not dates and isinstance(values, Cells) and (integers := parse_integers(values.joined, len(values))) is not None:
        values = integers
    try:
        if origin:
            return (np.array(values, np.int64) - origin).astype(np.float64)
        if not dates:
            has_comma = isinstance(values[0], str) and "," in "".join(values)
            times = np.array([value.replace(",", ".") for value in values] if has_comma else values, np.float64)
            return times if np.isfinite(times).all() else None
        if not isinstance(values[0], str | date | np.datetime64):  # NumPy would take only the day of a pandas Period.
            values = list(map(str, values))
        if isinstance(values[0], str) and not all(map(_ISO_DATE.match, values)):  # NumPy takes a number for a year.
            return None
        if isinstance(values[0], str) and values[0].endswith(" UTC"):
            values = [value.removesuffix(" UTC") for value in values]
        with warnings.catch_warnings(action="ignore"):  # It warns that it applies a time zone and then forgets it.
            moments = np.array(values, "datetime64[us]")
        return None if np.isnat(moments).any() else moments.view(np.int64) / 1e6
    except (ValueError, TypeError, OverflowError):
        return None


def parse_gap(gap: Any) -> tuple[float, bool]:
    """The pause, and whether that is in seconds, or else in the column's own unit."""
    if isinstance(gap, timedelta | np.timedelta64):
        return positive_float("gap", float(np.timedelta64(gap) / np.timedelta64(1, "s")), zero=True), True
    if not isinstance(gap, str):
        return positive_float("gap", gap, zero=True), False
    if not (parts := _DURATION.fullmatch(gap.strip().lower())):
        raise OptionError("gap", f"must be a number, or a time such as 90s, 30m, 2h or 7d, not {gap!r}")
    return float(parts[1]) * _UNITS.get(parts[2], 1), bool(parts[2])


def ticks_per_second(earliest: float, latest: float) -> float:
    if not (ticks := _unix_ticks(latest)):
        remedy = "give a number in their own unit"
        raise OptionError("gap", f"has a unit, but the times are not Unix times or dates; {remedy}")
    if _unix_ticks(earliest) not in (0, ticks):
        raise InputError(f"the times {earliest:.0f} and {latest:.0f} have different units; convert them to one")
    return ticks


def _unix_ticks(time: float) -> float:
    """A Unix time in seconds, milliseconds, microseconds or nanoseconds shows its unit by its size. Others give 0."""
    return next((ticks for ticks in (1, 1e3, 1e6, 1e9) if _YEAR_1980 <= time / ticks < _YEAR_2200), 0)
