import numpy as np
from numpy.typing import NDArray

def read_rows(content: bytes | memoryview, binary: bool, numbers: NDArray[np.float32]) -> tuple[list[str], int, int]:
    """Fills `numbers` from its first row on, until it is full or a row is cut off or irregular. Returns those rows'
    keys, and the bytes and lines that were read."""

def format_rows(rows: NDArray[np.float32], exact: bool) -> list[bytes]:
    """Each row as text, a space before every number: with six decimals, or enough to read back exactly."""
