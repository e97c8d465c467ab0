"""Writing the vector files that other tools read."""

import codecs
import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, repeat, zip_longest
from typing import IO

import numpy as np

from fastvec._native.vector_text import format_rows
from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import choice
from fastvec._runtime.threads import map_in_order
from fastvec.errors import InputError, excerpt
from fastvec.io.compression import compressor_for, format_suffix
from fastvec.io.modelfile import SUFFIX, check_model_output
from fastvec.io.paths import metadata_path
from fastvec.io.read import FilePath, require_no_training_text
from fastvec.io.write import atomic_output, check_output, is_stream, number_lines
from fastvec.vectors.layout import are_coordinates
from fastvec.vectors.search import Matrix
from fastvec.vectors.stores import Store

FORMATS = {
    ".bin": "word2vec-binary",
    ".vec": "word2vec-text",
    ".txt": "glove-text",
    ".tsv": "projector",
    SUFFIX: "safetensors",
}

_NUMBERS = re.compile(rb"[-+.e0-9\t]+\n")
_MOST_FORMATTERS = 8  # one writer cannot keep up with more


def named_format(path: FilePath) -> str | None:
    """The format that the suffix stands for, behind any suffix of compression."""
    return FORMATS.get(format_suffix(path))


def choose_format(path: FilePath, format: str | None) -> str:
    """The given format, or else the one that the name stands for."""
    require_no_training_text(path)
    chosen = named_format(path) if format is None else choice("format", format, [*FORMATS.values(), "fasttext"])
    if chosen is None:
        known = ", ".join(f"{suffix} ({name})" for suffix, name in FORMATS.items())
        raise InputError(f"the name {path} does not say which format to write; end it in {known}, or give a format")
    if chosen == "projector" and compressor_for(path):
        raise InputError(f"{path}: the projector does not read compressed files; end the name in .tsv")
    if chosen == "safetensors":
        check_model_output(path)
    return chosen


def check_vector_output(path: FilePath, format: str | None, inputs: Sequence[FilePath]) -> str:
    """Fails now if saving there would fail, and returns the format."""
    check_output(path, inputs)
    if (chosen := choose_format(path, format)) == "projector":
        check_output(metadata_path(path), inputs)
        _require_own_metadata(path)
    return chosen


def write_vectors(
    path: FilePath,
    keys: Sequence[str],
    matrix: Store,
    format: str,
    *,
    six_decimals: bool = False,
    ending: bytes = b"\n",
    first_row: Matrix | None = None,
) -> None:
    """Numbers read back exactly, unless `six_decimals` asks for the original tools' text.

    A `first_row`, whose key is the first, goes before the matrix without a copy of that.
    """
    _check_keys(keys, format, r"[ \t\r\n]|^$", "is empty or has white space")
    if format == "glove-text" and are_coordinates(keys):
        raise InputError("keys that are all numbers would read back as a column of the vectors; use .vec")

    def content_of(matrix: Store, first_key: int, block: slice) -> bytes:
        if format == "word2vec-binary":
            numbers = np.ascontiguousarray(matrix[block], "<f4").view(np.uint8)
            rows = np.insert(numbers, 0, ord(" "), axis=1).view(f"V{numbers.shape[1] + 1}").ravel().tolist()
        else:
            rows = format_rows(np.ascontiguousarray(matrix[block]), not six_decimals)
        names = (
            key.encode("utf-8", "surrogateescape") for key in keys[first_key + block.start : first_key + block.stop]
        )
        return b"".join(chain.from_iterable(zip(names, rows, repeat(ending))))

    with atomic_output(path) as file:
        if format != "glove-text":
            file.write(b"%d %d\n" % (len(keys), matrix.shape[1]))
        elif keys and keys[0].startswith("\ufeff"):
            file.write(codecs.BOM_UTF8)  # or a reader would take the key's first character for one
        if first_row is not None:
            file.write(content_of(first_row, 0, slice(0, 1)))
        _write_blocks(file, partial(content_of, matrix, len(keys) - len(matrix)), matrix)


def write_projector(path: FilePath, keys: Sequence[str], matrix: Store) -> None:
    """The two files of the TensorBoard projector: the numbers, and beside them NAME.metadata.tsv with the keys."""
    _check_keys(keys, "the projector", r"[\t\r\n]|^\s*$", "is blank or has a tab or line end")
    _require_own_metadata(path)
    private = os.path.exists(path) and not os.stat(path).st_mode & stat.S_IROTH and not metadata_path(path).exists()
    with atomic_output(metadata_path(path), private=private) as labels, atomic_output(path) as numbers:
        labels.write("".join(f"{key}\n" for key in keys).encode("utf-8", "surrogateescape"))
        labels.flush()
        _write_blocks(numbers, lambda block: number_lines(matrix[block]), matrix)


def _require_own_metadata(path: FilePath) -> None:
    """The user named only the numbers. The keys may go with them if they are those of the same earlier export."""
    if is_stream(path):
        raise InputError(f"the projector needs two files, so {path} cannot be its output; name a .tsv file")
    metadata = metadata_path(path)
    if not os.path.lexists(metadata):
        return
    # The keys are written first, so later ones have been edited.
    if metadata.is_file() and os.path.isfile(path) and metadata.stat().st_mtime_ns <= os.stat(path).st_mtime_ns:
        with open(metadata, "rb") as keys, open(path, "rb") as numbers:
            rows = zip_longest(keys, numbers, fillvalue=b"\t")
            if os.path.getsize(path) and all(b"\t" not in key and _NUMBERS.fullmatch(row) for key, row in rows):
                return
    raise InputError(f"the keys would replace {metadata}, which is not from an export to {path}; choose another name")


def _check_keys(keys: Sequence[str], format: str, pattern: str, problem: str) -> None:
    if (key := next(filter(re.compile(pattern).search, keys), None)) is not None:
        raise InputError(f"{format} cannot hold the key {excerpt(key)}, which {problem}; use {SUFFIX}")


def _write_blocks(file: IO[bytes], content_of: Callable[[slice], bytes], matrix: Store) -> None:
    blocks = row_blocks(len(matrix), 8 * matrix.shape[1])
    with closing(map_in_order(content_of, blocks, min(usable_cores(), _MOST_FORMATTERS))) as contents:
        file.writelines(contents)
