"""The items of a log and the nodes of a graph, which are numbered as they arrive."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END, TokenTable, hash_fields
from fastvec.errors import InputError
from fastvec.tables.rows import joined_cells

Keys = list[str] | NDArray[np.int64]

_INTEGER = re.compile("0|[1-9][0-9]{0,17}")
_FLOAT = re.compile(r"[0-9]+\.(0+|[0-9]+e\+[0-9]{2})")  # as pandas and NumPy write a column of them
_BAD_NAME = "a name is empty, longer than the limit of 1 MiB, or holds a NUL, \\x01 or half of a character"


class Names:
    """If every name spells a whole number in the usual way, the keys are integers, as they would be in a DataFrame."""

    def __init__(self) -> None:
        self.table = TokenTable()

    def numbers_of(self, names: Sequence[str]) -> NDArray[np.uint32]:
        """None of them is empty."""
        try:
            numbers = self.table.split(_encoded(names), b"\0", b"\x01")
        except OverflowError:
            raise InputError(_BAD_NAME) from None
        if len(numbers) != len(names) or (numbers == LINE_END).any():
            raise InputError(_BAD_NAME)
        return numbers

    def keys(self) -> Keys:
        names = b"\0".join(self.table.tokens(np.arange(len(self.table)))).decode("utf-8", "surrogateescape").split("\0")
        if all(map(_INTEGER.fullmatch, names)):
            return np.array(list(map(int, names)), np.int64)
        if all(map(_FLOAT.fullmatch, names)):
            numbers = np.array(names, float)
            if numbers.max() < 2**53 and (numbers % 1 == 0).all() and len(np.unique(numbers)) == len(names):
                return numbers.astype(np.int64)
        return names


def hashes_of(names: Sequence[str]) -> NDArray[np.uint64]:
    if (hashes := hash_fields(_encoded(names), len(names))) is None:
        raise InputError(_BAD_NAME)
    return hashes


def _encoded(names: Sequence[str]) -> bytes:
    try:
        return joined_cells(names).encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise InputError(_BAD_NAME) from None


def spelled(value: Any) -> str:
    """A column of ids with a gap in it holds floats."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value).strip()
