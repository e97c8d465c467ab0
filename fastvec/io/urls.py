"""Files behind URLs, which fsspec lists and reads."""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import IO, Any
from urllib.parse import unquote

from fastvec._runtime.system import native_path
from fastvec.errors import InputError, needs_package
from fastvec.redaction import redact_url

STALL_SECONDS = 300

_URL = re.compile(r"((?:\w+::)*)([A-Za-z][\w+.-]+://.*?)(::.*|)", re.DOTALL)
_FILE_URL = re.compile(r"(?:file|local)://(?:localhost(?=/))?", re.IGNORECASE)
_WEB_URL = re.compile(r"(?:^|::)(https?)://")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html[\s>]|pre>\s*<a href)", re.IGNORECASE)


def is_url(path: object) -> bool:
    """Whether fsspec has to open it. A file:// URL is only another way to write a local path."""
    return isinstance(path, str) and bool(_URL.fullmatch(path)) and not _FILE_URL.match(path)


def local_path(path: str | os.PathLike[str]) -> str:
    """The path that a file:// URL stands for, with or without percent signs. Any other stays as it is."""
    path = os.fspath(path)
    if not (scheme := _FILE_URL.match(path)):
        return path
    path = os.path.expanduser(native_path(path[scheme.end() :]))
    return path if os.path.exists(path) else unquote(path)


def list_url(url: str) -> dict[str, int | None]:
    """The files that a file, folder or pattern names, each with its size if parts of it can be read."""
    parts = _URL.fullmatch(url)
    assert parts
    if _WEB_URL.match(parts[2]):  # a web server need not know a file's size, or serve a part of it
        return {url: None}
    system, path = _file_system(url)
    with _explained(url):
        if system.isfile(path):
            return {url: system.size(path)}
        found: dict[str, Any] = {}
        for match, facts in sorted(({path: {}} if system.isdir(path) else system.glob(path, detail=True)).items()):
            files = {match: facts} if facts.get("type") == "file" else system.find(match, detail=True)
            # As on a local disk, a hidden file or folder counts only if the pattern spells it out.
            found |= {name: files[name]["size"] for name in sorted(files) if _hidden(name) <= _hidden(path)}
    if not found:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), redact_url(url))
    # The names lack the protocol and any host, which the URL has before its own path.
    link, mark, query = parts[2].partition("?") if "?" not in path else (parts[2], "", "")
    head = link[:at] if (at := link.rstrip("/").rfind(path)) >= 0 and path else link
    return {f"{parts[1]}{head}{name}{mark}{query}{parts[3]}": size for name, size in found.items()}


@contextmanager
def open_url(url: str) -> Iterator[IO[bytes]]:
    system, path = _file_system(url)
    streamed = url.startswith(("http://", "https://"))
    with _explained(url):
        # With a size, fsspec asks for the file once only, which is all that some signed URLs allow.
        file = system.open(path, "rb", **({"block_size": 0, "size": -1} if streamed else {}))
    with file:
        stream = io.BufferedReader(_Remote(url, file, seekable=not streamed))
        name = redact_url(url)
        if _WEB_URL.match(path) and not name.endswith((".html", ".htm")) and _WEB_PAGE.match(stream.peek()):
            raise InputError(f"{name} is a web page, such as a folder's index or a login; give each file's own URL")
        yield stream


def _hidden(path: str) -> int:
    return f"/{path}".count("/.")


def _file_system(url: str) -> tuple[Any, str]:
    import fsspec

    options = {}
    for protocol in _WEB_URL.findall(url):
        with needs_package("aiohttp", "aiohttp"):
            from aiohttp import ClientTimeout
        # By default aiohttp ends any transfer after five minutes, however well it is going.
        timeout = ClientTimeout(total=None, sock_connect=30, sock_read=STALL_SECONDS)
        configured = fsspec.config.conf.get(protocol, {}).get("client_kwargs", {})
        options[protocol] = {"client_kwargs": {"timeout": timeout, **configured}}
    with _explained(url):
        system, path = fsspec.core.url_to_fs(url, **options)
    return system, path


class _Remote(io.RawIOBase):
    def __init__(self, url: str, file: Any, *, seekable: bool) -> None:
        self._url = url
        self._file = file
        self._seekable = seekable
        self._position = 0
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        with _explained(self._url):
            self._position = int(self._file.seek(offset, whence))
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._has_ended:  # aiohttp logs a warning if it is asked again and again
            return 0
        with _explained(self._url):
            content = self._file.read(len(buffer))
            if not content and self._position < (getattr(self._file, "size", None) or 0):
                raise EOFError("it shrank while it was read")
        buffer[: len(content)] = content
        self._position += len(content)
        self._has_ended = not content and not self._seekable
        return len(content)


@contextmanager
def _explained(url: str) -> Iterator[None]:
    """Each file system raises errors of its own, and says in them which package it lacks."""
    try:
        yield
    except Exception as error:
        # fsspec reports any failure of a web server as a missing file, with the true one as its cause.
        cause = error.__cause__ or error if isinstance(error, FileNotFoundError) else error
        status = getattr(cause, "status", None)
        is_of_the_web = type(cause).__module__.startswith("aiohttp") or isinstance(cause, TimeoutError)
        if isinstance(error, FileNotFoundError) and (status == HTTPStatus.NOT_FOUND or not is_of_the_web):
            if (link := _WEB_URL.search(url)) and link.start():  # a cache or an archive hides the server's answer
                with open_url(url[link.start(1) :]):
                    pass
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), redact_url(url)) from None
        if isinstance(status, int) and status >= HTTPStatus.BAD_REQUEST:
            reason = f"the server answered {status} {getattr(cause, 'message', '')}"
        elif type(cause).__name__ == "TooManyRedirects":
            reason = "the server redirects without end"
        elif "range requests" in str(cause):
            reason = "the server cannot send a part of the archive; put filecache:: before its URL to download it first"
        elif isinstance(cause, TimeoutError):
            reason = "the transfer stalled, and timed out"
        else:
            reason = _without_secrets_of(url, str(cause)) or type(cause).__name__
        raise InputError(f"{redact_url(url)} cannot be read: {reason}") from None


def _without_secrets_of(url: str, text: str) -> str:
    """A library may quote a part of the URL on its own, where it is no longer known for a secret."""
    name = redact_url(url)
    text = text.replace(url, name)
    for part in re.findall(r"[^/:@?#&=;]{4,}", url):
        if part not in name:
            text = text.replace(part, "***").replace(unquote(part), "***")
    return text
