"""The one rule for keys: distinct strings."""

from collections.abc import Sequence

from fastvec._runtime.errors import InputError


def index_keys(keys: Sequence[str]) -> dict[str, int]:
    """Each key's position."""
    if not all(isinstance(key, str) for key in keys):
        raise InputError("keys must be strings")
    positions = {key: position for position, key in enumerate(keys)}
    if len(positions) < len(keys):
        repeated = next(key for position, key in enumerate(keys) if positions[key] != position)
        raise InputError(f"the key {repeated!r} appears more than once")
    return positions
