"""fastText's model files, the .bin and the quantized .ftz. They are mapped, not copied.

A file has a magic number and a version, the training options, the dictionary, and then the input and the output
matrix. Files from before 2017 lack the first two numbers, and the parts that quantization added.
"""

import mmap
import os
import shutil
import struct
import tempfile
from contextlib import ExitStack, suppress
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.subwords import read_dictionary
from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.options import MAX_DIM
from fastvec._runtime.system import MAPPING_LOCKS_FILES
from fastvec.errors import InputError, excerpt
from fastvec.io.read import FilePath, display_name, known_size, open_input
from fastvec.io.scratch import scratch_folder
from fastvec.io.urls import is_url, local_path
from fastvec.io.write import atomic_output
from fastvec.vectors.fasttext_model import LOSSES, MODELS, FastTextModel, FastTextOptions
from fastvec.vectors.product_quantizer import CENTROIDS, ProductQuantized
from fastvec.vectors.stores import Store
from fastvec.vectors.subwords import MAX_N

START_BYTES = 64
MAX_PRUNED_BUCKETS = 1 << 27  # Predicting takes a table of them all.

_MAGIC = struct.pack("<i", 793712314)
_VERSION = 12
_OPTIONS = struct.Struct("<12id")
_ENTRY_TAIL = struct.Struct("<xq?")


def is_fasttext(start: bytes) -> bool:
    """An old file has no magic number, but no text has the zero bytes of its small numbers."""
    if start.startswith(_MAGIC) or len(start) < _OPTIONS.size:
        return start.startswith(_MAGIC)
    return _are_plausible(FastTextOptions._make(_OPTIONS.unpack_from(start)))


def is_fasttext_path(path: FilePath) -> bool:
    """False for a pipe, which looking would use up."""
    if is_url(path) or os.path.isfile(local_path(path)):
        with suppress(InputError), open_input(path) as stream:
            return is_fasttext(stream.read(START_BYTES))
    return False


def load_fasttext(path: FilePath) -> FastTextModel:
    with open_input(path) as stream:
        if not is_fasttext(start := stream.read(START_BYTES)):
            raise InputError(f"{display_name(path)} is not a fastText model, which is a .bin or .ftz file")
        return read_fasttext(display_name(path), start, stream)


def read_fasttext(name: str, start: bytes, stream: IO[bytes]) -> FastTextModel:
    """`start` holds the bytes already taken from the stream."""
    file = _Cursor(name, _mapped(start, stream))
    version = file.numbers("<4xi")[0] if start.startswith(_MAGIC) else 0
    if version > _VERSION:
        raise InputError(f"{name} has version {version} of fastText's format, and the last known is {_VERSION}")
    options = FastTextOptions._make(file.numbers(_OPTIONS.format))
    file.require(_are_plausible(options), "its options are impossible")
    is_supervised = options.model == MODELS["supervised"]
    if is_supervised and version < _VERSION:  # Those took no character n-grams, whatever their options say.
        options = options._replace(max_n=0)
    if max(options.max_n, options.word_ngrams) > MAX_N:
        raise InputError(
            f"{name} has n-grams of {max(options.max_n, options.word_ngrams):,}, past the limit of {MAX_N}"
        )
    options = options._replace(min_n=min(options.min_n, MAX_N))
    entries, word_count, label_count, tokens = file.numbers("<3iq")
    pruned = file.numbers("<q")[0] if version else -1
    file.require(0 <= word_count <= entries == word_count + label_count > 0, "its dictionary's sizes do not add up")
    words, counts = file.dictionary(entries)
    labels = words[word_count:]
    del words[word_count:]
    kept = file.kept_buckets(pruned, options.buckets) if pruned >= 0 else None
    is_quantized = bool(version and file.numbers("<?")[0])
    file.require(is_quantized or kept is None, "it is pruned, but not quantized")
    inputs = file.matrix(options.dim, is_quantized)
    outputs = file.matrix(options.dim, bool(version and file.numbers("<?")[0] and is_quantized))
    fits = len(inputs) == word_count + (options.buckets if kept is None else len(kept))
    fits &= len(outputs) == (label_count if is_supervised else word_count) > 0
    file.require(fits, "its matrices do not fit its dictionary")
    return FastTextModel(options, words, labels, counts, tokens, inputs, outputs, kept, is_old=not version)


def write_fasttext(path: FilePath, model: FastTextModel) -> None:
    if (key := next((key for key in model.words if "\0" in key), None)) is not None:
        raise InputError(f"fasttext cannot hold the key {excerpt(key)}, which has a NUL; use .safetensors")
    words, labels, kept = len(model.words), len(model.labels), model.kept_buckets
    entries = enumerate(zip(chain(model.words, model.labels), model.counts.tolist(), strict=True))
    with atomic_output(path) as file:
        file.write(_MAGIC + struct.pack("<i", _VERSION) + _OPTIONS.pack(*model.options))
        file.write(struct.pack("<3iqq", words + labels, words, labels, model.tokens, -1 if kept is None else len(kept)))
        file.writelines(
            key.encode("utf-8", "surrogateescape") + _ENTRY_TAIL.pack(count, place >= words)
            for place, (key, count) in entries
        )
        if kept is not None:
            file.write(np.column_stack([kept, np.arange(len(kept))]).astype("<i4").tobytes())
        _write_matrix(file, model.inputs)
        _write_matrix(file, model.outputs)


def _are_plausible(options: FastTextOptions) -> bool:
    is_known = options.loss in LOSSES.values() and options.model in MODELS.values()
    return is_known and 0 < options.dim <= MAX_DIM and min(options.buckets, options.min_n, options.max_n) >= 0


def _write_matrix(file: IO[bytes], matrix: Store) -> None:
    if not isinstance(matrix, ProductQuantized):
        file.write(struct.pack("<?qq", False, *matrix.shape))
        for block in row_blocks(*matrix.shape):
            file.write(np.ascontiguousarray(matrix[block], "<f4").data)
        return
    file.write(struct.pack("<??qqi", True, bool(matrix.norms), *matrix.shape, matrix.codes.size))
    for part in filter(None, (matrix, matrix.norms)):
        dim, subvectors = part.shape[1], part.codes.shape[1]
        file.write(part.codes.tobytes())
        file.write(struct.pack("<4i", dim, subvectors, part.subvector_dim, dim - (subvectors - 1) * part.subvector_dim))
        file.write(part.centroids.astype("<f4").tobytes())


def _mapped(start: bytes, stream: IO[bytes]) -> mmap.mmap:
    """What is not a plain local file is first copied to a temporary one, and so is a file that would be locked."""
    with ExitStack() as stack:
        if MAPPING_LOCKS_FILES or not known_size(stream) or stream.tell() != len(start):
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

    def dictionary(self, entries: int) -> tuple[list[str], NDArray[np.int64]]:
        """The words and labels, with their counts."""
        found = read_dictionary(self._content[self._at :], entries)
        self.require(found, f"it ends within the {entries:,} words of its dictionary")
        assert found
        text, size = found
        numbers = np.ndarray((size - 7,), "<i8", self.skip(size).data, strides=(1,))  # one that starts at each byte
        counts = numbers[np.flatnonzero(text == 0) + 1 + (_ENTRY_TAIL.size - 1) * np.arange(entries)]
        return str(text[:-1].data, "utf-8", "surrogateescape").split("\0"), counts

    def kept_buckets(self, count: int, buckets: int) -> NDArray[np.uint32]:
        """In the order of their rows."""
        kept, rows = self.skip(8 * count).view("<u4").reshape(-1, 2).T
        self.require(buckets <= MAX_PRUNED_BUCKETS, f"it has more buckets than the limit of {MAX_PRUNED_BUCKETS:,}")
        self.require((kept < buckets).all() and (np.sort(rows) == np.arange(count)).all(), "a bucket lies outside it")
        return np.array(kept[np.argsort(rows)])

    def matrix(self, dim: int, is_quantized: bool) -> Store:
        has_norms = is_quantized and self.numbers("<?")[0]
        rows, columns = self.numbers("<qq")
        self.require(columns == dim, f"a matrix has {columns:,} columns, and its options say {dim:,}")
        if not is_quantized:
            return self.skip(4 * rows * dim).view("<f4").reshape(rows, dim)
        matrix = self._quantized(rows, dim, self.numbers("<i")[0])
        matrix.norms = self._quantized(rows, 1, rows) if has_norms else None
        return matrix

    def _quantized(self, rows: int, dim: int, size: int) -> ProductQuantized:
        codes = self.skip(size)
        stored_dim, subvectors, subvector_dim, _ = self.numbers("<4i")
        fits = stored_dim == dim and subvector_dim > 0 and subvectors == -(-dim // subvector_dim)
        self.require(fits and rows * subvectors == size, "its codes do not fit its centroids")
        centroids = np.array(self.skip(4 * CENTROIDS * dim).view("<f4"))
        return ProductQuantized(codes.reshape(rows, subvectors), subvector_dim, centroids)
