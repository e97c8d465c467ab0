"""The model file: safetensors arrays, with a JSON header that names the format version and the kind of model."""

import errno
import json
import mmap
import os
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from fastvec._runtime.gensim_names import ExplainsAttributes
from fastvec._runtime.keys import are_ids
from fastvec._runtime.system import MAPPING_LOCKS_FILES
from fastvec.errors import InputError
from fastvec.io.compression import compressor_for
from fastvec.io.read import STDIN, FilePath, display_name, known_size, open_bytes, require_no_training_text
from fastvec.io.scratch import scratch_folder
from fastvec.io.urls import is_url, local_path
from fastvec.io.write import atomic_path, check_output

FORMAT_VERSION = 3
SUFFIX = ".safetensors"

_SIGNS_OF_DAMAGE = SafetensorError, LookupError, AttributeError, TypeError, ValueError, ArithmeticError, RecursionError


@dataclass
class State:
    """What a model file holds, or a part of that: arrays, details as JSON, and the keys of the model's rows."""

    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    keys: Sequence[Any] = ()

    def __or__(self, other: "State") -> "State":
        return State({**self.arrays, **other.arrays}, {**self.details, **other.details}, other.keys or self.keys)


class Storable(ExplainsAttributes):
    """What has a model file of its own `kind`. Its parts have `to_state` and `from_state` too."""

    kind: ClassVar[str]

    def save(self, path: FilePath) -> None:
        """Writes everything as one safetensors file, whole or not at all.

        Args:
            path: the file to write, which `fastvec.load` opens again.

        Example:
            >>> fastvec.Phrases().fit("corpus.txt", progress=False).save("phrases.safetensors")
        """
        write_model(path, self.kind, self.to_state())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Opens a model file that must hold this class. `fastvec.load` opens any kind.

        Args:
            path: a file or URL.

        Returns:
            What was saved there.

        Example:
            >>> parser = fastvec.Parser.load("en.safetensors")
        """
        with read_model(path) as file:
            if file.kind != cls.kind:
                raise InputError(f"{display_name(path)} holds {file.kind}, not a {cls.kind} model; train one first")
            return cls.from_state(file)

    @abstractmethod
    def to_state(self) -> State:
        """The content of the model file."""

    @classmethod
    @abstractmethod
    def from_state(cls, file: "ModelFile") -> Self:
        """The object that an open model file holds."""


def is_model_file(start: bytes) -> bool:
    """Whether a file's first bytes are a safetensors header: a modest 64-bit length, then JSON."""
    return start[4:9] == b"\0\0\0\0{"


def is_model_path(path: FilePath) -> bool:
    """False for a pipe, which looking would use up."""
    if not (is_url(path) or os.path.isfile(local_path(path))):
        return False
    with open_bytes(path) as file:
        return is_model_file(file.read(9))


def check_model_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Fails now, before any long work, if a model could not be saved there."""
    if compressor_for(path):
        raise InputError(f"{path}: a model file cannot be compressed; end the name in {SUFFIX}")
    check_output(path, inputs)
    require_no_training_text(path)


def pack_strings(name: str, strings: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The arrays that `ModelFile.strings` reads."""
    encoded = [string.encode("utf-8", "surrogateescape") for string in strings]
    ends = np.cumsum([len(string) for string in encoded], dtype=np.int64)
    return {f"{name}_bytes": np.frombuffer(b"".join(encoded), np.uint8), f"{name}_ends": ends}


def nest(**parts: State) -> State:
    """Joins the parts of a model, for `ModelFile.part`."""
    arrays = {f"{part}/{name}": array for part, state in parts.items() for name, array in state.arrays.items()}
    return State(arrays, {part: state.details for part, state in parts.items()})


def write_model(path: FilePath, kind: str, state: State, *, private: bool = False) -> None:
    check_model_output(path)
    tensors = {name: np.ascontiguousarray(array) for name, array in state.arrays.items()}
    tensors |= {"key_ids": np.array(state.keys, np.int64)} if are_ids(state.keys) else pack_strings("key", state.keys)
    # One metadata entry, because safetensors writes several in a different order each time.
    header = json.dumps({"version": FORMAT_VERSION, "kind": kind, **state.details})
    with atomic_path(path, private=private) as draft:
        try:
            save_file(tensors, draft, {"fastvec": header})
        except SafetensorError as error:
            raise OSError(errno.EIO, str(error)) from None


@dataclass
class ModelFile:
    kind: str
    version: int
    details: dict[str, Any]
    _tensors: Any
    _file: IO[bytes]
    _prefix: str = ""

    def part(self, name: str) -> "ModelFile":
        """What `nest` stored under this name."""
        return replace(self, details=self.details[name], _prefix=f"{self._prefix}{name}/")

    def has(self, name: str) -> bool:
        return name in self.names()

    def names(self) -> list[str]:
        names: list[str] = self._tensors.keys()
        return [name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)]

    def array(self, name: str, dtype: DTypeLike, *shape: int | None, mapped: bool = False) -> NDArray[Any]:
        """A finite array of this type and shape, in which None allows any size."""
        stored = self.mapped(name) if mapped else self._tensors.get_tensor(self._prefix + name)
        array = _checked(name, stored, dtype, shape)
        if array.size and not np.isfinite([array.min(), array.max()]).all():
            raise ValueError(f"{name} holds a number that is not finite")
        return array

    def mapped(self, name: str) -> NDArray[Any]:
        """In pages that all readers of the file share. A change stays in this process. The numbers are not checked."""
        if MAPPING_LOCKS_FILES:
            return np.asarray(self._tensors.get_tensor(self._prefix + name))
        try:
            mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_COPY)
        except OSError as error:
            if error.errno != errno.ENOMEM:
                raise
            # The system must be able to hold a copy of every page that may be changed.
            mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        start = 8 + int.from_bytes(mapping[:8], "little")
        entry = json.loads(mapping[8:start])[self._prefix + name]
        dtype = f"{entry['dtype'][0].lower()}{int(entry['dtype'][1:]) // 8}"  # F32 is f4
        return np.ndarray(entry["shape"], dtype, mapping, start + entry["data_offsets"][0])

    def mapped_matrix(self, name: str, rows: int) -> NDArray[np.float32]:
        """`Vectors` checks the numbers itself, and only in the rows that it keeps."""
        return _checked(name, self.mapped(name), np.float32, (rows, None))

    def keys(self) -> list[Any]:
        return list(self.array("key_ids", np.int64, None).tolist()) if self.has("key_ids") else self.strings("key")

    def labels(self, name: str) -> list[str]:
        """A list of strings in the details."""
        labels = self.details[name]
        if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
            raise ValueError(f"{name} is not a list of strings")
        return labels

    def strings(self, name: str) -> list[str]:
        text = self.array(f"{name}_bytes", np.uint8, None).tobytes()
        bounds = [0, *self.array(f"{name}_ends", np.int64, None).tolist()]
        if bounds != sorted(bounds) or bounds[-1] != len(text):
            raise ValueError("the keys do not match their offsets")
        if b"\n" not in text and bounds[1:]:  # one split is far faster than a slice for each
            separated = np.insert(np.frombuffer(text, np.uint8), bounds[1:-1], ord("\n"))
            return separated.tobytes().decode("utf-8", "surrogateescape").split("\n")
        return [text[start:stop].decode("utf-8", "surrogateescape") for start, stop in pairwise(bounds)]


def _checked(name: str, array: NDArray[Any], dtype: DTypeLike, shape: Sequence[int | None]) -> NDArray[Any]:
    sizes = zip(shape, array.shape, strict=False)
    if array.dtype != dtype or array.ndim != len(shape) or any(want not in (None, got) for want, got in sizes):
        raise ValueError(f"{name} has the wrong type or shape")
    return array


@contextmanager
def read_model(path: FilePath) -> Iterator[ModelFile]:
    """Opens a model file. A missing or misshapen part, met anywhere in the block, is reported as damage."""
    name = display_name(path)
    with ExitStack() as stack:
        file = stack.enter_context(open_bytes(path))
        if not is_model_file(start := file.read(9)):
            raise InputError(f"{name} is not a fastvec model file, which is an uncompressed {SUFFIX} file")
        if path == STDIN or not known_size(file):  # only a local file can be mapped
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="fastvec-", dir=scratch_folder()))
            path = Path(folder, "model")
            with open(path, "wb") as copy:
                copy.write(start)
                shutil.copyfileobj(file, copy)
            file = stack.enter_context(open(path, "rb"))
        yield stack.enter_context(_parsed(name, local_path(path), file))


@contextmanager
def _parsed(name: str, path: str, file: IO[bytes]) -> Iterator[ModelFile]:
    try:
        with safe_open(path, "numpy") as tensors:  # type: ignore[no-untyped-call, unused-ignore]
            header = (tensors.metadata() or {}).get("fastvec")
            if header is None:
                raise InputError(f"{name} is a safetensors file, but fastvec did not write it")
            details = dict(json.loads(header))
            if details["version"] > FORMAT_VERSION:
                raise InputError(f"{name} has format version {details['version']}; upgrade fastvec to open it")
            yield ModelFile(str(details.pop("kind")), details.pop("version"), details, tensors, file)
    except InputError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is truncated or damaged: {reason}") from None
