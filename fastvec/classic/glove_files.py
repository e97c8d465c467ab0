"""The text and binary parameter files of GloVe's trainer."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastvec._runtime.arrays import row_blocks
from fastvec.embeddings.glove.config import GloVeParameters, combined_vectors
from fastvec.embeddings.glove.weights import GloVeWeights
from fastvec.errors import InputError
from fastvec.io.read import display_name, open_input
from fastvec.io.write import atomic_path, check_outputs
from fastvec.vectors.writers import write_vectors

UNKNOWN = "<unk>"
RARE_WORDS = 100  # the unknown word's row is the mean of this many last rows

_SAMPLE_BYTES = 1 << 16
_TEXT_START = re.compile(rb"(\d+ \d+\r?\n)?[^ \n]+( -?\d+\.\d{6})+(\r?\n| ?-?[\d.]*\Z)")


@dataclass
class ParameterFiles:
    """The files that a run writes. `binary` and `model` are the original's flags."""

    words: list[str]
    name: str
    sums_name: str | None
    binary: int
    model: int
    header: bool

    def check(self, checkpoints: Iterable[int], inputs: Sequence[str]) -> None:
        """The user gives only the stem of these names, so a file that has one may be there by chance."""
        names = [self.name] if self.sums_name is None else [self.name, self.sums_name]
        results = self._paths(None, names)
        check_outputs(results, inputs)
        for path in results:
            _require_parameters(path)
        taken = set(map(os.path.abspath, results))
        for epoch in checkpoints:
            for path in self._paths(epoch, names):
                if os.path.lexists(path) or os.path.abspath(path) in taken:
                    check_outputs([*results, path], inputs)
                    _require_parameters(path)

    def save(self, weights: GloVeWeights, epoch: int | None = None) -> None:
        with ExitStack() as drafts:  # none replaces its file until all are written
            for name, is_sums in ((self.name, False), (self.sums_name, True)):
                if name is None:
                    continue
                values = weights.sums() if is_sums else weights.parameters()
                for path in self._paths(epoch, [name]):
                    draft = drafts.enter_context(atomic_path(path))
                    if path.endswith(".bin"):
                        _write_binary(draft, values)
                    else:
                        self._write_text(draft, values, is_sums)

    def _paths(self, epoch: int | None, names: list[str]) -> list[str]:
        """Starting parameters, those of epoch 0, are always saved in binary too, since only that can be loaded."""
        tag = "" if epoch is None else f".{epoch:03d}"
        wanted = {".txt": self.binary != 1, ".bin": self.binary != 0 or epoch == 0}
        return [name + tag + suffix for name in names for suffix, is_wanted in wanted.items() if is_wanted]

    def _write_text(self, path: Path, values: GloVeParameters, is_sums: bool) -> None:
        if is_sums:
            write_vectors(path, self.words, _side_by_side(values), "glove-text", six_decimals=True)
            return
        if self.model == 0:
            rows = _side_by_side(values)
        else:
            rows = combined_vectors(values, ("word", "sum", "joined")[self.model - 1])
        keys = self.words
        if UNKNOWN not in keys:
            keys = [*keys, UNKNOWN]
            rows = np.vstack([rows, rows[-RARE_WORDS:].mean(axis=0)])
        write_vectors(path, keys, rows, "word2vec-text" if self.header else "glove-text", six_decimals=True)


def read_parameters(path: str, shape: tuple[int, int], above: float) -> GloVeParameters:
    name = display_name(path)
    expected = shape[0] * shape[1] * 8
    with open_input(path) as file:
        content = file.read(expected + 1)
    if len(content) != expected:
        wanted = f"{shape[0] // 2:,} words at vector size {shape[1] - 1}"
        raise InputError(f"{name} does not have the {expected:,} bytes of {wanted}; check -vocab-file and -vector-size")
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.frombuffer(content, "<f8").astype(np.float32).reshape(shape)
    if not (values.min() > above and values.max() < np.inf):
        raise InputError(f"{name} holds a number that is not finite{' and positive' if above == 0 else ''}")
    return values


def _require_parameters(path: str) -> None:
    """Lets a run replace the files of an earlier one, and no others."""
    if not os.path.isfile(path) or not (size := os.path.getsize(path)):
        return
    with open(path, "rb") as file:
        start = file.read(_SAMPLE_BYTES)
    if not (_TEXT_START.match(start) if path.endswith(".txt") else size % 16 == 0 and _are_parameters(start)):
        remedy = "move it, or choose another -save-file or -gradsq-file"
        raise InputError(f"{path} would be replaced, but it is not a file that glove writes; {remedy}")


def _are_parameters(content: bytes) -> bool:
    """Other bytes, read as float64, are soon far outside the range of trained numbers."""
    sizes = np.abs(np.frombuffer(content, "<f8"))
    return bool(((sizes == 0) | ((sizes > 1e-30) & (sizes < 1e30))).all())


def _side_by_side(values: GloVeParameters) -> GloVeParameters:
    return np.hstack(np.split(values, 2))


def _write_binary(path: Path, values: GloVeParameters) -> None:
    with open(path, "wb") as file:
        for block in row_blocks(*values.shape):
            file.write(values[block].astype("<f8").tobytes())
