"""The one rule for keys: distinct strings."""

from collections.abc import Sequence

from fastvec._runtime.errors import InputError


class RepeatedKeyError(InputError):
    pass


def index_keys(keys: Sequence[str]) -> dict[str, int]:
    """Each key's position."""
    try:
        "".join(keys).encode("utf-8", "surrogateescape")
    except (TypeError, UnicodeEncodeError):
        raise InputError("keys must be strings, with no lone surrogate but those that stand for bytes") from None
    positions = dict(zip(keys, range(len(keys)), strict=True))
    if len(positions) < len(keys):
        repeated = next(key for position, key in enumerate(keys) if positions[key] != position)
        raise RepeatedKeyError(f"the key {repeated!r} appears more than once")
    return positions
