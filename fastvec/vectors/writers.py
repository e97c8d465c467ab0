"""Writing the vector files that other tools read."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import format_rows
from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.errors import InputError, excerpt
from fastvec._runtime.modelfile import SUFFIX
from fastvec._runtime.options import choice
from fastvec._runtime.output import COMPRESSORS, atomic_output
from fastvec._runtime.reading import FilePath

FORMATS = {".bin": "word2vec-binary", ".vec": "word2vec-text", ".txt": "glove-text", SUFFIX: "safetensors"}

_SEPARATOR = re.compile(r"[ \t\r\n]")


def named_format(path: FilePath) -> str | None:
    """The format that the suffix stands for, behind any .gz, .bz2 or .xz."""
    name = Path(Path(path).name.lower())
    return FORMATS.get(Path(name.stem).suffix if name.suffix in COMPRESSORS else name.suffix)


def choose_format(path: FilePath, format: str | None) -> str:
    chosen = named_format(path) if format is None else choice("format", format, FORMATS.values())
    if chosen is None:
        known = ", ".join(f"{suffix} ({name})" for suffix, name in FORMATS.items())
        raise InputError(f"the name {path} does not say which format to write; end it in {known}, or give a format")
    if chosen == "safetensors" and Path(path).suffix.lower() in COMPRESSORS:
        raise InputError(f"{path}: a model file cannot be compressed; end the name in {SUFFIX}")
    return chosen


def write_vectors(
    path: FilePath,
    keys: Sequence[str],
    matrix: NDArray[np.float32],
    format: str,
    *,
    six_decimals: bool = False,
    ending: bytes = b"\n",
) -> None:
    """Numbers read back exactly, unless `six_decimals` asks for the original tools' text."""
    for key in keys:
        if not key or _SEPARATOR.search(key):
            raise InputError(
                f"{format} cannot hold the key {excerpt(key)}, which is empty or has white space; use {SUFFIX}"
            )
    with atomic_output(path) as file:
        if format != "glove-text":
            file.write(b"%d %d\n" % matrix.shape)
        for block in row_blocks(len(matrix), 4 * matrix.shape[1]):
            if format == "word2vec-binary":
                rows = [b" " + row.tobytes() for row in matrix[block].astype("<f4")]
            else:
                rows = format_rows(np.ascontiguousarray(matrix[block]), not six_decimals)
            names = (key.encode("utf-8", "surrogateescape") for key in keys[block])
            file.write(b"".join(name + row + ending for name, row in zip(names, rows, strict=True)))
