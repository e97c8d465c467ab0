"""The files in a zip or tar archive, each as a stream. Nothing is unpacked to disk."""

import shutil
import struct
import tarfile
import tempfile
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from typing import IO, Any, NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.io.compression import DECOMPRESSION_ERRORS, compression_of, format_suffix
from fastvec.io.scratch import scratch_folder

_DAMAGE = (*DECOMPRESSION_ERRORS, zipfile.BadZipFile, tarfile.TarError)
# These are what zipfile raises for a damaged directory.
_ZIP_DAMAGE = (zipfile.BadZipFile, struct.error, ValueError, OSError, NotImplementedError)
_OFFICE_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml"}
_LISTED_MEMBERS = 8


class Member(NamedTuple):
    """The content of a file, or of one file in an archive, without its compression."""

    name: str  # for messages
    suffix: str
    stream: IO[bytes]
    is_archived: bool = False
    is_pipe: bool = False

    def start(self) -> bytes:
        """The first bytes, which stay in the stream."""
        return bytes(self.stream.peek(512)) if hasattr(self.stream, "peek") else b""


def unpack(file: Member, *, single: bool = False) -> Generator[Member, None, None]:
    """The file itself, or the members of an archive. With `single`, an archive of several is an error."""
    with _decompressed(file) as content:
        if (kind := archive_kind(content.start())) is None:
            yield content
            return
        count = 0
        with closing((_zip_members if kind == "zip" else _tar_members)(content, single)) as members:
            for path, stream in members:
                member = Member(f"{file.name}/{path}", format_suffix(path), stream, True, file.is_pipe)
                with damage_reported(member.name), _decompressed(member) as inner:
                    if archive_kind(inner.start()):
                        raise InputError(f"{member.name} is an archive in an archive; unpack the outer one")
                    yield inner
                count += 1
        if not count:
            raise InputError(f"{file.name} holds no files")


def archive_kind(start: bytes) -> str | None:
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    return "tar" if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257] else None


@contextmanager
def damage_reported(name: str, line: int = 0) -> Iterator[None]:
    """`line` is the first that could not be read."""
    try:
        yield
    except _DAMAGE as error:
        if getattr(error, "errno", None):
            raise
        where = f" at line {line:,} or later" if line else ""
        raise InputError(f"{name} is truncated or damaged{where}: {error}") from None


@contextmanager
def seekable(file: Member) -> Iterator[IO[bytes]]:
    """For a format that is read from its end. A pipe or a download is first copied to a temporary file."""
    if isinstance(file.stream, tarfile.ExFileObject):
        raise InputError(f"{file.name} can only be read from its end, which a tar archive does not allow; unpack it")
    if not file.is_pipe and file.stream.seekable():
        yield file.stream
        return
    with tempfile.TemporaryFile(prefix="fastvec-", dir=scratch_folder()) as copy:
        shutil.copyfileobj(file.stream, copy)
        copy.seek(0)
        yield copy


@contextmanager
def _decompressed(file: Member) -> Iterator[Member]:
    codec = compression_of(file.start())
    with nullcontext(file.stream) if codec is None else codec(file.stream) as stream:
        yield file._replace(stream=stream)


def _zip_members(file: Member, single: bool) -> Generator[tuple[str, IO[bytes]], None, None]:
    """In the order of their names, as a folder's files are."""
    with seekable(file) as stream:
        with _zip_damage_reported(file.name):
            archive = zipfile.ZipFile(stream)
        if _OFFICE_MEMBERS.intersection(archive.namelist()):
            raise InputError(f"{file.name} is a workbook, document or e-book; save it as CSV or as plain text")
        entries = [entry for entry in archive.infolist() if not _is_hidden(entry.filename) and not entry.is_dir()]
        entries.sort(key=lambda entry: entry.filename.split("/"))
        if single and len(entries) > 1:
            raise _several(file.name, "zip", [entry.filename for entry in entries])
        for entry in entries:
            name = f"{file.name}/{entry.filename}"
            if entry.flag_bits & 1:
                raise InputError(f"{name} is encrypted; unpack the archive with its password")
            with _zip_damage_reported(name):
                member = archive.open(entry)
            with member:
                yield entry.filename, member


@contextmanager
def _zip_damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{name} cannot be read ({error}); unpack the archive with another tool") from None
    except _ZIP_DAMAGE as error:
        raise InputError(f"{name} is truncated or damaged: {error}") from None


def _tar_members(file: Member, single: bool) -> Generator[tuple[str, IO[bytes]], None, None]:
    """In their stored order. Blocks of zeros are passed over, so that joined archives are read whole."""
    names = []
    with tarfile.open(fileobj=file.stream, mode="r|", tarinfo=_CheckedHeader, ignore_zeros=True) as archive:
        for entry in iter(partial(_next_entry, archive), None):
            if entry.isdir() or _is_hidden(entry.name):
                continue
            if not entry.isreg() or (member := archive.extractfile(entry)) is None:
                warnings.warn(f"{file.name}/{entry.name} is a link or a device, and was not read", stacklevel=1)
                continue
            if single:
                names.append(entry.name)
            if len(names) > 1:
                raise _several(file.name, "tar", names)
            yield entry.name, member


def _next_entry(archive: Any) -> tarfile.TarInfo | None:
    archive.members.clear()  # It would keep every entry.
    entry: tarfile.TarInfo | None = archive.next()
    return entry


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:
        try:
            entry = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            kind = type(error).__name__
            archive.has_ended = kind == "EOFHeaderError" or (kind == "EmptyHeaderError" and _has_ended(archive))
            if archive.has_ended:
                raise
            raise tarfile.ReadError(str(error)) from None
        archive.has_ended = False
        return entry


def _has_ended(archive: tarfile.TarFile) -> bool:
    return getattr(archive, "has_ended", False)


def _is_hidden(path: str) -> bool:
    return any(part == "__MACOSX" or (part.startswith(".") and part.strip(".")) for part in path.split("/"))


def _several(name: str, kind: str, members: list[str]) -> InputError:
    listed = ", ".join(map(excerpt, members[:_LISTED_MEMBERS]))
    return InputError(f"{name} holds several files, such as {listed}; name one, as in {kind}://{members[0]}::{name}")
