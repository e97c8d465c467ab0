"""DataFrames and their columns, of pandas, polars or Arrow. None of those is imported."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np

from fastvec.errors import InputError

_SLICE_ROWS = 1024


def is_frame(given: object) -> bool:
    return hasattr(type(given), "columns") or hasattr(type(given), "column_names")


def is_column(given: object) -> bool:
    return not is_frame(given) and any(hasattr(type(given), name) for name in ("to_list", "to_pylist"))


def column_names(frame: Any) -> list[str]:
    if hasattr(type(frame), "collect"):
        raise InputError(f"a {type(frame).__name__} holds no rows yet; pass the result of its collect()")
    return list(map(str, frame.column_names if hasattr(type(frame), "column_names") else frame.columns))


def column_at(frame: Any, place: int) -> Any:
    if hasattr(type(frame), "iloc"):
        return frame.iloc[:, place]
    return frame[column_names(frame)[place]]


def column_values(column: Iterable[Any]) -> Iterator[Any]:
    """The items of any iterable as Python's own values, with None for a missing one."""
    if not hasattr(type(column), "slice"):
        return (None if type(value) is not str and is_missing(value) else value for value in column)
    sliced: Any = column
    parts = (sliced.slice(start, _SLICE_ROWS) for start in range(0, len(sliced), _SLICE_ROWS))
    return (value for part in parts for value in (part.to_pylist() if hasattr(part, "to_pylist") else part.to_list()))


def reusable(items: Iterable[Any]) -> Iterable[Any]:
    """The same items, for more than one loop."""
    return list(items) if isinstance(items, Iterator) and not isinstance(items, Sized) else items


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")
