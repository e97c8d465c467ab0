"""Output that appears whole or not at all, and that replaces only the file that was named.

A file is written as a private draft, which then takes its place. A pipe, a device or an open descriptor such as
/dev/stdout is only written to: what lies behind it is never truncated, replaced or removed.
"""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray

from fastvec._native.vector_text import format_rows
from fastvec._runtime.system import DRAFT_FOLDER_MODE, STANDARD_OUTPUT, copy_access, is_descriptor, own_descriptor
from fastvec.errors import InputError
from fastvec.io.compression import COMPRESSORS, compressor_for, format_suffix
from fastvec.io.paths import files_on_this_machine
from fastvec.io.read import STDIN, FilePath, display_name
from fastvec.io.scratch import scratch_folder
from fastvec.io.terminal import TerminalWriter

DRAFT_SUFFIX = ".fastvec-draft"
PRIVATE = 0o600

_OTHER_PACKINGS = (".7z", ".br", ".bzip2", ".gzip", ".lz", ".lz4", ".lzma", ".rar", ".tar", ".tgz", ".zip", ".zstd")


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Fails now, before any long work, if writing to `path` would fail or damage one of the inputs.

    An input may be anything that fastvec reads: a file, folder, pattern or URL, or "-".
    """
    _check_name(path)
    descriptor = own_descriptor(path)
    if os.path.isfile(target := path if descriptor is None else descriptor):
        output = os.stat(target)
        for file in files_on_this_machine(inputs):
            with suppress(OSError):
                if os.path.samestat(output, os.stat(0 if file == STDIN else file)):
                    raise InputError(f"{path} is also an input; choose another output")
    with _blaming(path):
        if descriptor is not None:
            os.write(descriptor, b"")
        elif not is_stream(path):
            with _draft_beside(path):
                pass


def check_outputs(paths: Sequence[FilePath], inputs: Sequence[FilePath]) -> None:
    for number, path in enumerate(paths):
        for earlier in paths[:number]:
            if os.path.realpath(path) == os.path.realpath(earlier) and not (is_stream(path) and is_stream(earlier)):
                raise InputError(f"{path} is named for two outputs; choose another")
        check_output(path, inputs)


def is_stream(path: FilePath) -> bool:
    """Whether it is a pipe, a device or an open descriptor, and so cannot be replaced."""
    return is_descriptor(path) or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))


@contextmanager
def atomic_path(path: FilePath, *, private: bool = False) -> Iterator[Path]:
    """Yields a draft, which takes the place of `path` if the block succeeds.

    It then has the permissions of the file that it replaces, or of any new file. A `private` one is for its owner.
    """
    _check_name(path)
    if is_stream(path):
        with _blaming(path), _draft_in(scratch_folder(), "stream") as draft:
            yield draft
            with open(draft, "rb") as file, _open_stream(path) as stream:
                shutil.copyfileobj(file, stream)
        return
    with _blaming(path), _draft_beside(path) as draft:
        mode = draft.stat().st_mode
        draft.chmod(PRIVATE)
        yield draft
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        target = os.path.realpath(path)
        if os.path.exists(target) and not private:
            copy_access(target, draft)
        else:
            draft.chmod(PRIVATE if private else mode)
        draft.replace(target)


@contextmanager
def atomic_output(path: FilePath, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Opens `path` for writing, compressed if its suffix says so."""
    compressor = compressor_for(path) or nullcontext
    with _blaming(path), ExitStack() as stack:
        if is_stream(path):
            file = stack.enter_context(_open_stream(path))
        else:
            file = stack.enter_context(open(stack.enter_context(atomic_path(path, private=private)), "wb"))
        yield stack.enter_context(compressor(file))


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    """Standard output for bytes."""
    with _blaming("standard output"), _open_stream(sys.stdout.fileno()) as stream:
        yield stream


def _check_name(path: FilePath) -> None:
    if path == "-":
        raise InputError(f"an output must be named; for standard output, name {STANDARD_OUTPUT}")
    if "://" in os.fspath(path):
        raise InputError(f"{display_name(path)} is a URL; an output must be a local path")
    if (suffix := format_suffix(path)) in _OTHER_PACKINGS:
        raise InputError(f"{path}: fastvec does not write {suffix} files; compress with {', '.join(COMPRESSORS)}")


@contextmanager
def _open_stream(target: FilePath | int) -> Iterator[IO[bytes]]:
    """Opening /dev/stdout by its name would not share the position of the shell's other writers."""
    descriptor = target if isinstance(target, int) else own_descriptor(target)
    if sys.stdout is not None:
        sys.stdout.flush()
    with open(target, "ab") if descriptor is None else open(descriptor, "wb", closefd=False) as stream:
        yield cast(IO[bytes], TerminalWriter(stream)) if stream.isatty() else stream


@contextmanager
def _draft_beside(path: FilePath) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith((os.sep, "/")):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    with _draft_in(target.parent, target.name[:40]) as draft:
        yield draft


@contextmanager
def _draft_in(parent: FilePath, name: str) -> Iterator[Path]:
    """A folder that only its owner can enter also hides any file that a library makes beside the draft."""
    folder = Path(parent, f".{name}.{secrets.token_hex(6)}{DRAFT_SUFFIX}").absolute()
    folder.mkdir(DRAFT_FOLDER_MODE)
    try:
        draft = folder / "draft"
        draft.touch()
        yield draft
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    """Makes errors name the file that the user asked for, not its draft."""
    try:
        yield
    except OSError as error:
        if error.filename is None or isinstance(error.filename, int) or DRAFT_SUFFIX in str(error.filename):
            problem = str(error.strerror or error)
            problem = problem if problem.startswith("Cannot write") else f"Cannot write ({problem})"
            raise OSError(error.errno, problem, os.fspath(path)) from None
        raise


def number_lines(matrix: NDArray[np.float32]) -> bytes:
    """A row on each line, with tabs between its numbers."""
    return b"".join(row[1:].replace(b" ", b"\t") + b"\n" for row in format_rows(np.ascontiguousarray(matrix), True))
