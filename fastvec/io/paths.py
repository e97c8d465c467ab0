"""Which files a user's paths, patterns, folders and URLs name."""

import errno
import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastvec.errors import InputError
from fastvec.io.read import STDIN, FilePath
from fastvec.io.urls import is_url, list_url, local_path

CHECKPOINT_FILES = ("checkpoint.safetensors", "checkpoint.data", "checkpoint.finished")


def list_files(paths: Iterable[FilePath]) -> list[str]:
    """Expands patterns and folders, in sorted order. Hidden files and checkpoints in a folder are not its content."""
    files: list[str] = []
    for path in map(local_path, paths):
        if is_url(path):
            files += list_url(path)
            continue
        if not matching(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        if not (found := _local_files(path)):
            raise InputError(f"{path} holds no files")
        files += found
    return files


def files_on_this_machine(paths: Iterable[FilePath]) -> list[str]:
    """The local files that reading these would open, such as the archive at the end of a chained URL."""
    ends = (path.rpartition("::")[2] if is_url(path) else path for path in map(local_path, paths))
    files = [file for path in ends if not is_url(path) for file in _local_files(local_path(path))]
    return files + [str(metadata_path(file)) for file in files if file.lower().endswith(".tsv")]


def metadata_path(path: FilePath) -> Path:
    """The file that holds the keys of the projector's vectors."""
    return Path(path).with_suffix(".metadata.tsv")


def matching(path: str) -> list[str]:
    return [path] if path == STDIN or os.path.exists(path) else sorted(glob.glob(path, recursive=True))


def _local_files(path: str) -> list[str]:
    found = (file for match in matching(path) for file in (_folder_files(match) if os.path.isdir(match) else [match]))
    # A pattern with ** matches a folder and its files too.
    return [file for file in dict.fromkeys(found) if file == path or not _is_of_a_checkpoint(file)]


def _folder_files(folder: str, ancestors: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in ancestors:
        raise InputError(f"{folder} is a link to a folder that contains it")
    for name in sorted(name for name in os.listdir(folder) if not name.startswith(".")):
        path = os.path.join(folder, name)
        yield from _folder_files(path, (*ancestors, real)) if os.path.isdir(path) else [path]


def _is_of_a_checkpoint(path: str) -> bool:
    folder, name = os.path.split(path)
    state = os.path.join(folder, CHECKPOINT_FILES[0])
    if name not in CHECKPOINT_FILES or not os.path.isfile(state):
        return False
    with open(state, "rb") as file:
        return b'{"fastvec":' in file.read(64)
