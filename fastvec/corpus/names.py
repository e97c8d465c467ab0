"""The items of a log and the nodes of a graph, which are numbered as they arrive."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END, TokenTable
from fastvec.errors import InputError

Keys = list[str] | NDArray[np.int64]

_INTEGER = re.compile("0|[1-9][0-9]{0,17}")
_FLOAT = re.compile(r"[0-9]+\.(0+|[0-9]+e\+[0-9]{2})")  # as pandas and NumPy write a column of them


class Names:
    """If every name spells a whole number in the usual way, the keys are integers, as they would be in a DataFrame."""

    def __init__(self) -> None:
        self.table = TokenTable()

    def numbers_of(self, names: Sequence[str]) -> NDArray[np.uint32]:
        """None of them is empty."""
        try:
            numbers = self.table.split("\0".join(names).encode("utf-8", "surrogateescape"), b"\0", b"\x01")
        except (OverflowError, UnicodeEncodeError):
            raise InputError("a name is longer than the limit of 1 MiB, or holds half of a character") from None
        if len(numbers) != len(names) or (numbers == LINE_END).any():
            raise InputError("a name is empty, or holds a NUL or the control character \\x01")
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


def spelled(value: Any) -> str:
    """A column of ids with a gap in it holds floats."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value).strip()
