"""The one rule for keys: distinct strings, or distinct integer ids."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from fastvec.errors import InputError

Key = str | int

ID_RANGE = "ids go from -2**63 to 2**63 - 1"
_ONE_KIND = "keys must be all strings or all integers"


class RepeatedKeyError(InputError):
    pass


def are_ids(keys: Sequence[object]) -> bool:
    return bool(keys) and isinstance(keys[0], Integral)


def plain_keys(keys: Iterable[Any]) -> list[Any]:
    """A list in which NumPy's integers have become Python's."""
    listed = list(keys)
    try:
        return array("q", listed).tolist() if are_ids(listed) else listed
    except (TypeError, OverflowError):
        raise InputError(f"{_ONE_KIND}, and {ID_RANGE}") from None


def require_valid_keys(keys: Sequence[Any]) -> None:
    try:
        "".join(() if are_ids(keys) else keys).encode("utf-8", "surrogateescape")
    except (TypeError, UnicodeEncodeError):
        raise InputError(f"{_ONE_KIND}, with no lone surrogate but those that stand for bytes") from None
    if len(set(keys)) < len(keys):
        repeated = next(key for key, count in Counter(keys).items() if count > 1)
        raise RepeatedKeyError(f"the key {repeated!r} appears more than once")


def index_keys(keys: Sequence[Any]) -> dict[Any, int]:
    """Each key's position."""
    return dict(zip(keys, range(len(keys)), strict=True))
