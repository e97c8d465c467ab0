"""The model file: safetensors arrays, with a JSON header that names the format version and the kind of model."""

import errno
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from fastvec._runtime.errors import InputError, OptionError
from fastvec._runtime.output import atomic_path
from fastvec._runtime.reading import FilePath

FORMAT_VERSION = 1
SUFFIX = ".safetensors"


def is_model_file(start: bytes) -> bool:
    """Whether a file's first bytes are a safetensors header: a modest 64-bit length, then JSON."""
    return start[4:9] == b"\0\0\0\0{"


def write_model(
    path: FilePath, kind: str, keys: Sequence[str], arrays: Mapping[str, NDArray[Any]], **details: object
) -> None:
    encoded = [key.encode("utf-8", "surrogateescape") for key in keys]
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    tensors["key_bytes"] = np.frombuffer(b"".join(encoded), np.uint8)
    tensors["key_ends"] = np.cumsum([len(key) for key in encoded], dtype=np.int64)
    # One metadata entry, because safetensors writes several in a different order each time.
    header = json.dumps({"version": FORMAT_VERSION, "kind": kind, **details})
    with atomic_path(path) as draft:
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

    def has(self, name: str) -> bool:
        return name in self._tensors.keys()  # noqa: SIM118

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """A finite array of this type and shape, in which None allows any size."""
        array: NDArray[Any] = self._tensors.get_tensor(name)
        fits = array.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or not fits:
            raise ValueError(f"{name} has the wrong type or shape")
        if array.size and not np.isfinite([array.min(), array.max()]).all():
            raise ValueError(f"{name} holds a number that is not finite")
        return array

    def keys(self) -> list[str]:
        text = self.array("key_bytes", np.uint8, None).tobytes()
        bounds = [0, *self.array("key_ends", np.int64, None).tolist()]
        if bounds != sorted(bounds) or bounds[-1] != len(text):
            raise ValueError("the keys do not match their offsets")
        return [text[start:stop].decode("utf-8", "surrogateescape") for start, stop in pairwise(bounds)]


@contextmanager
def read_model(path: FilePath) -> Iterator[ModelFile]:
    """Opens a model file. A missing or misshapen part, met anywhere in the block, is reported as damage."""
    with open(path, "rb") as file:
        if not is_model_file(file.read(9)):
            raise InputError(f"{path} is not a fastvec model file, which is an uncompressed {SUFFIX} file")
    try:
        with safe_open(path, "numpy") as tensors:  # type: ignore[no-untyped-call, unused-ignore]
            header = (tensors.metadata() or {}).get("fastvec")
            if header is None:
                raise InputError(f"{path} is a safetensors file, but fastvec did not write it")
            details = dict(json.loads(header))
            if details["version"] > FORMAT_VERSION:
                raise InputError(f"{path} has format version {details['version']}; upgrade fastvec to open it")
            yield ModelFile(str(details.pop("kind")), details.pop("version"), details, tensors)
    except InputError:
        raise
    except (SafetensorError, OptionError, KeyError, TypeError, ValueError, RecursionError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is truncated or damaged: {reason}") from None
