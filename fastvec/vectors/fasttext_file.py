"""fastText's model file, the .bin. It is mapped, and a word's vector is composed only when it is asked for.

The file has a magic number and a version, the training options, the dictionary, and then the input and the output
matrix. The input matrix has a row for each word and then for each bucket. Files from before 2017 lack the first two
numbers, and the parts that quantization added.
"""

import mmap
import shutil
import struct
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.subwords import read_dictionary
from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.options import MAX_DIM
from fastvec.errors import InputError, excerpt
from fastvec.io.read import FilePath, known_size
from fastvec.io.scratch import scratch_folder
from fastvec.io.write import atomic_output
from fastvec.vectors.stores import LazyMatrix, Matrix, Store
from fastvec.vectors.subwords import LINE_END, MAX_N, NgramRule, Subwords, require_finite, summed

START_BYTES = 64

_MAGIC = struct.pack("<i", 793712314)
_VERSION = 12
_OPTIONS = struct.Struct("<12id")
_NEGATIVE_SAMPLING, _SKIPGRAM, _SUPERVISED = 2, 2, 3
_PRUNED_ENTRY_BYTES = 8


class _Options(NamedTuple):
    dim: int
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negative: int = 5
    word_ngrams: int = 1
    loss: int = _NEGATIVE_SAMPLING
    model: int = _SKIPGRAM
    buckets: int = 0
    min_n: int = 0
    max_n: int = 0
    rate_update: int = 100
    sample: float = 1e-4


class ComposedMatrix(LazyMatrix):
    """The vector of a known word is the mean of its own row and its n-grams' rows."""

    def __init__(
        self, keys: list[str], inputs: Matrix, words: int, rule: NgramRule | None, is_old: bool = False
    ) -> None:
        self._keys = keys
        self._inputs = inputs
        self._words = words  # in the file, of which the keys may be the first
        self._rule = rule
        self._without = None if is_old else LINE_END  # The first releases gave it n-grams too.
        self._searched = np.empty((0, inputs.shape[1]), np.float32)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._keys), self._inputs.shape[1]

    def first(self, count: int | None) -> Matrix:
        """Composing takes some twenty times as long as a search, so the rows are kept for the next."""
        if len(self._searched) < len(range(len(self))[:count]):
            self._searched = super().expanded(count)
        return self._searched[:count]

    def expanded(self, count: int | None = None) -> Matrix:
        return self.first(count)

    def _take(self, rows: NDArray[np.int64]) -> Matrix:
        if self._rule is None:
            return require_finite(self._inputs[rows])
        buckets, starts = self._rule.buckets_of([self._keys[row] for row in rows.tolist()], self._without)
        parts = np.insert(buckets.astype(np.int64) + self._words, starts[:-1], rows)
        starts += np.arange(len(starts))
        return require_finite(summed(self._inputs, parts, starts, (1 / np.diff(starts)).astype(np.float32)))


def is_fasttext(start: bytes) -> bool:
    """An old file has no magic number, but no text has the zero bytes of its small numbers."""
    if start.startswith(_MAGIC) or len(start) < _OPTIONS.size:
        return start.startswith(_MAGIC)
    options = _Options._make(_OPTIONS.unpack_from(start))
    return 0 < options.dim <= MAX_DIM and 0 < options.loss <= 4 and 0 < options.model <= _SUPERVISED


def read_fasttext(
    name: str, start: bytes, stream: IO[bytes], limit: int | None
) -> tuple[list[str], ComposedMatrix, Subwords | None]:
    """`start` holds the bytes already taken from the stream. A classifier's labels are left out."""
    file = _Cursor(name, _mapped(start, stream))
    version = file.numbers("<4xi")[0] if start.startswith(_MAGIC) else 0
    if version > _VERSION:
        raise InputError(f"{name} has version {version} of fastText's format, and the last known is {_VERSION}")
    options = _Options._make(file.numbers(_OPTIONS.format))
    entries, words, labels, _ = file.numbers("<3iq")
    pruned = file.numbers("<q")[0] if version else -1
    file.require(0 < words <= entries == words + labels, "its dictionary's sizes do not add up")
    file.require(0 < options.dim <= MAX_DIM and min(options.buckets, options.min_n, options.max_n) >= 0, "bad options")
    keys = file.words(entries, min(words, limit or words))
    file.skip(_PRUNED_ENTRY_BYTES * max(pruned, 0))
    if version and file.numbers("<?")[0]:
        raise InputError(f"{name} is a quantized fastText model; use the .bin that it was made from")
    file.require(pruned < 0, "it is pruned, but not quantized")
    inputs = file.matrix(options.dim)
    file.skip(1 if version else 0)
    file.matrix(options.dim)
    # Classifiers of version 11 and before took no character n-grams, whatever their options say.
    has_ngrams = options.buckets and options.max_n and (version == _VERSION or options.model != _SUPERVISED)
    file.require(len(inputs) == words + options.buckets, "its matrix does not fit its dictionary")
    if not has_ngrams:
        return keys, ComposedMatrix(keys, inputs, words, None), None
    if options.max_n > MAX_N:
        raise InputError(f"{name} has n-grams of up to {options.max_n:,} characters, past the limit of {MAX_N}")
    rule = NgramRule(min(options.min_n, MAX_N), options.max_n, options.buckets)
    return keys, ComposedMatrix(keys, inputs, words, rule, not version), Subwords(rule, inputs[words:])


def write_fasttext(path: FilePath, keys: Sequence[str], matrix: Store, subwords: Subwords | None) -> None:
    """The counts only keep the order of the keys, and the output matrix is zero. No lookup uses either."""
    if (key := next((key for key in keys if "\0" in key), None)) is not None:
        raise InputError(f"fasttext cannot hold the key {excerpt(key)}, which has a NUL; use .safetensors")
    words, dim = matrix.shape
    options = _Options(dim, **subwords.rule._asdict()) if subwords else _Options(dim)
    counts = (100 * words // np.arange(1, words + 1)).tolist()
    with atomic_output(path) as file:
        file.write(_MAGIC + struct.pack("<i", _VERSION) + _OPTIONS.pack(*options))
        file.write(struct.pack("<3iqq", words, words, 0, sum(counts), -1))
        for key, count in zip(keys, counts, strict=True):
            file.write(key.encode("utf-8", "surrogateescape") + struct.pack("<xqx", count))
        file.write(struct.pack("<xqq", words + options.buckets, dim))
        for block in row_blocks(words, 8 * dim):
            file.write(_own_rows(keys[block], matrix[block], subwords).astype("<f4").data)
        for block in row_blocks(options.buckets, dim) if subwords else ():
            assert subwords
            rows = subwords.rows_of(np.arange(block.start, block.stop, dtype=np.uint32))
            dense = np.zeros((len(rows), dim), "<f4")
            dense[rows >= 0] = subwords.matrix[rows[rows >= 0]]
            file.write(dense.data)
        file.write(struct.pack("<xqq", words, dim))
        file.writelines(bytes(4 * dim * (block.stop - block.start)) for block in row_blocks(words, dim))


def _own_rows(keys: Sequence[str], vectors: Matrix, subwords: Subwords | None) -> NDArray[Any]:
    """The rows whose means with the n-grams' rows are these vectors."""
    if subwords is None:
        return vectors
    sums, counts = subwords.sums(keys)
    return np.asarray(vectors * (counts[:, None] + 1.0) - sums)


def _mapped(start: bytes, stream: IO[bytes]) -> mmap.mmap:
    """What is not a plain local file is first copied to a temporary one."""
    with ExitStack() as stack:
        if not known_size(stream) or stream.tell() != len(start):
            copy = stack.enter_context(tempfile.TemporaryFile(prefix="fastvec-", dir=scratch_folder()))
            copy.write(start)
            shutil.copyfileobj(stream, copy)
            copy.flush()
            stream = copy
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


class _Cursor:
    """Reads on through a file, and never past its end, whatever its numbers claim."""

    def __init__(self, name: str, content: mmap.mmap) -> None:
        self._name = name
        self._content = np.frombuffer(content, np.uint8)
        self._at = 0

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            raise InputError(f"{self._name} is a truncated or damaged fastText model: {problem}")

    def skip(self, size: int) -> NDArray[np.uint8]:
        """Returns the bytes that it passed."""
        left = len(self._content) - self._at
        self.require(0 <= size <= left, f"at byte {self._at:,} it claims {size:,} more, and holds {left:,}")
        self._at += size
        return self._content[self._at - size : self._at]

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.skip(struct.calcsize(layout)).data)

    def words(self, entries: int, kept: int) -> list[str]:
        """The first `kept` of a dictionary's entries."""
        found = read_dictionary(self._content[self._at :], entries)
        self.require(found, f"it ends within the {entries:,} words of its dictionary")
        assert found
        self.skip(found[1])
        words = str(found[0].data, "utf-8", "surrogateescape").split("\0", kept)
        words.pop()
        return words

    def matrix(self, dim: int) -> Matrix:
        rows, columns = self.numbers("<qq")
        self.require(columns == dim, f"a matrix has {columns:,} columns, and its options say {dim:,}")
        return self.skip(4 * rows * dim).view("<f4").reshape(rows, dim)
