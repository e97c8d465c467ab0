"""Opening users' files, and reading them as text, within limits."""

import io
import os
import stat
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import IO, Any, TypeVar

from fastvec._runtime.options import Values, choice, option
from fastvec.errors import InputError, OptionError, line_error
from fastvec.io.archives import Member, damage_reported, unpack
from fastvec.io.compression import format_suffix, zstd
from fastvec.io.decoding import Decoding
from fastvec.io.urls import is_url, local_path, open_url
from fastvec.redaction import redact_url

FilePath = str | os.PathLike[str]
Item = TypeVar("Item")

STDIN = "-"
BLOCK_BYTES = 1 << 21
PROMPT_BLOCK_BYTES = 1 << 19
MAX_LINE_CHARACTERS = 1 << 24
# The most lines and bytes of a file that is read whole.
MAX_WORD_SET = (1 << 22, 64 << 20)
MAX_VOCABULARY = (1 << 25, 512 << 20)
MAX_EXAMPLES = (10_000_000, 512 << 20)  # This holds for all the files of one set together.

_SNIFFED_CHARACTERS = 1 << 20
_ERROR_HANDLERS = ("strict", "replace", "ignore", "surrogateescape", "backslashreplace")
_texts_read: set[tuple[int, ...]] = set()
_standard_output: ContextVar[os.stat_result | None] = ContextVar("standard_output", default=None)


def display_name(path: FilePath, part: range | None = None) -> str:
    name = "standard input" if path == STDIN else redact_url(os.fspath(path))
    return f"{name} from byte {part.start:,}" if part and part.start else name


@contextmanager
def never_reading_standard_output() -> Iterator[None]:
    """Within the block, a file that standard output is redirected to is refused as an input."""
    former = _standard_output.set(os.fstat(1))
    try:
        yield
    finally:
        _standard_output.reset(former)


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    """Opens a file or URL, or standard input for "-". A file that is cut or rewritten meanwhile is an error."""
    if is_url(path):
        with open_url(str(path)) as stream:
            yield stream
        return
    if path == STDIN and sys.stdin is None:
        raise InputError("standard input is closed")
    with nullcontext(sys.stdin.buffer) if path == STDIN else open(local_path(path), "rb") as file:
        before = _regular_file(file)
        if before and (output := _standard_output.get()) and os.path.samestat(before, output):
            raise InputError(f"standard output goes to {display_name(path)}, which is also an input; choose another")
        yield file
        if before and _was_rewritten(before, os.fstat(file.fileno())):
            raise _changed(path)


def _was_rewritten(before: os.stat_result, after: os.stat_result) -> bool:
    """A file may grow, as a log does. That leaves what was read as it was."""
    is_modified = after.st_mtime_ns != before.st_mtime_ns
    return after.st_size < before.st_size or (after.st_size == before.st_size and is_modified)


def _regular_file(file: IO[bytes]) -> os.stat_result | None:
    facts = os.fstat(file.fileno()) if isinstance(getattr(file, "raw", None), io.FileIO) else None
    return facts if facts and stat.S_ISREG(facts.st_mode) else None


def _changed(path: FilePath) -> InputError:
    return InputError(f"{display_name(path)} shrank or changed while it was read; try again once it is complete")


@contextmanager
def open_input(path: FilePath) -> Iterator[IO[bytes]]:
    """Opens a file or URL, or standard input for "-". The content, not the name, says whether it is compressed.

    An archive must hold one file, which takes its place.
    """
    with _unpacked(path, single=True) as members:
        yield next(members).stream
        next(members, None)


@contextmanager
def open_members(path: FilePath, *, single: bool = False) -> Iterator[Iterator[Member]]:
    """Opens a text or a table, or each of those in an archive."""
    with _unpacked(path, single) as members:
        if identity := _identity(path):
            _texts_read.add(identity)
        yield members


@contextmanager
def open_member(path: FilePath) -> Iterator[Member]:
    """Opens a text or a table, which may be the one file of an archive."""
    with open_members(path, single=True) as members:
        yield next(members)
        next(members, None)


@contextmanager
def _unpacked(path: FilePath, single: bool) -> Iterator[Iterator[Member]]:
    name = display_name(path)
    suffix = format_suffix(name.partition("::")[0])
    with open_bytes(path) as stream, damage_reported(name):
        file = Member(name, suffix, stream, is_pipe=not stream.seekable())
        with closing(unpack(file, single=single)) as members:
            yield members


def known_size(stream: IO[bytes]) -> int:
    """The bytes in an uncompressed file, and 0 for any other stream."""
    facts = _regular_file(stream)
    return facts.st_size if facts else 0


def _check_encoding(option: str, encoding: Any) -> Any:
    try:
        b"a".decode(encoding, "ignore")
    except (LookupError, TypeError, ValueError):
        raise OptionError(option, f"must name a text encoding that Python knows, not {encoding!r}") from None
    return encoding


ENCODING = option("utf-8", Values(_check_encoding), "text encoding of the input files")
ERRORS = option(
    "strict",
    Values(partial(choice, choices=_ERROR_HANDLERS), ", ".join(_ERROR_HANDLERS)),
    "how to treat bytes that cannot be decoded, as in Python's open",
)


def read_text(path: FilePath, errors: str = "strict") -> Iterator[str]:
    """Yields the text of a UTF-8 file in blocks."""
    with open_member(path) as member:
        yield from member_text(member, Decoding(errors=errors))


def member_text(member: Member, decoding: Decoding, *, promptly: bool = False) -> Iterator[str]:
    """The text in blocks. With `promptly` they are small, and one from a pipe holds whatever has arrived."""
    stream: Any = member.stream
    read = stream.read1 if promptly and member.is_pipe else stream.read
    return decoding.texts(member.name, partial(read, PROMPT_BLOCK_BYTES if promptly else BLOCK_BYTES))


def read_part(path: FilePath, part: range, decoding: Decoding) -> Iterator[str]:
    """Yields the text in a range of bytes of a file that is not compressed."""

    def read() -> bytes:
        size = min(BLOCK_BYTES, part.stop - stream.tell())
        if not (block := stream.read(size)) and size > 0:
            raise _changed(path)
        return block

    with open_bytes(path) as stream:
        stream.seek(part.start)
        yield from decoding.texts(display_name(path, part), read)


def chosen_decoding(encoding: str, errors: str) -> Decoding:
    """From the two options, which are checked."""
    return Decoding(ENCODING.values.check("encoding", encoding), ERRORS.values.check("errors", errors), True)


def require_no_training_text(path: FilePath) -> None:
    """A model does not know its files, so this is how `save` spares one that `fit` read."""
    if _identity(path) in _texts_read:
        raise InputError(f"{path} is also an input; choose another output")


def _identity(path: FilePath) -> tuple[int, ...] | None:
    """A new file may take the number of a deleted one, but not its time too."""
    facts = os.stat(file) if os.path.isfile(file := local_path(path)) else None
    return facts and (facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns)


def stream_text(path: FilePath, encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """A file's text as it arrives, with LF for every kind of line end."""
    return with_line_feeds(stream_raw_text(path, encoding, errors))


def stream_raw_text(path: FilePath, encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """The same, with its own line ends."""
    decoding = chosen_decoding(encoding, errors)
    with open_member(path) as member:
        yield from member_text(member, decoding, promptly=True)


def plain_text(text: str) -> str:
    """A caller's string, as `stream_text` would give it."""
    return "".join(plain_texts([text]))


def plain_texts(texts: Iterable[str]) -> Iterator[str]:
    """The same for its blocks."""
    return with_line_feeds(text if place else text.removeprefix("\ufeff") for place, text in enumerate(texts))


def with_line_feeds(texts: Iterable[str]) -> Iterator[str]:
    """In a text that has an LF, a lone CR is only a space, so that its lines are those that `paste` sees."""
    newlines = io.IncrementalNewlineDecoder(None, translate=False)  # holds back a CR that an LF may follow
    waiting = ""
    line_end = ""
    for text in map(newlines.decode, texts):
        waiting += text
        if not line_end and ("\n" in text or len(waiting) > _SNIFFED_CHARACTERS):
            line_end = "\n" if "\n" in text else "\r" if "\r" in waiting else ""
        if line_end or "\r" not in waiting:
            if "\r" in waiting:
                waiting = waiting.replace("\r\n", "\n").replace("\r", "\n" if line_end == "\r" else " ")
            yield waiting
            waiting = ""
    yield (waiting + newlines.decode("", final=True)).replace("\r", "\n")


def peek_text(texts: Iterator[str], enough: Callable[[str], object]) -> tuple[str, Iterable[str]]:
    """The first blocks, as many as are `enough` to tell the format by, and the texts from their start again."""
    start = ""
    for text in texts:
        start += text
        if len(start) > _SNIFFED_CHARACTERS or enough(start):
            break
    return start, chain([start], texts)


def as_guessed(batches: Iterable[list[Item]], format: str) -> Iterator[list[Item]]:
    """An error before the first item may mean that the guess of the format was wrong."""
    confirmed = False
    try:
        for batch in batches:
            confirmed = confirmed or bool(batch)
            yield batch
    except InputError as error:
        raise error if confirmed else InputError(f"{error} (read as {format}; if it is not, name its format)") from None


def whole_lines(name: str, texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The text cut at line ends, each piece with the number of its first line. Only the last lacks its line feed."""
    number, unfinished = 1, ""
    for text in texts:
        text = unfinished + text
        first_end = text.find("\n")
        if (len(text) if first_end < 0 else first_end) > MAX_LINE_CHARACTERS:
            raise line_error(name, number, f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        cut = text.rfind("\n") + 1
        yield number, text[:cut]
        number, unfinished = number + text.count("\n"), text[cut:]
    yield number, unfinished


def line_blocks(name: str, texts: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Blocks of whole lines, each with the number of its first line."""
    for number, text in whole_lines(name, texts):
        lines = text.split("\n")
        if not lines[-1]:
            lines.pop()
        yield number, lines


@dataclass
class SizeLimit:
    """The most lines and bytes of texts that are held in memory together.

    With `brackets`, each opening one counts as a line does.
    """

    limits: tuple[int, int] = field(default_factory=lambda: MAX_EXAMPLES)
    remedy: str = "use a part of it"
    brackets: bool = False
    _used: Counter[str] = field(default_factory=Counter)

    def checked(self, name: str, texts: Iterable[str]) -> Iterator[str]:
        """Measures the whole text before any is parsed, since parsed text is far larger and slower to make."""
        blocks = deque[bytes]()
        for text in texts:
            block = text.encode("utf-8", "surrogatepass")
            blocks.append(zstd.compress(block, 1))  # so that a refusal takes little memory
            self.add(name, len(block), block.count(b"\n"), block.count(b"(") if self.brackets else 0)
        while blocks:
            yield zstd.decompress(blocks.popleft()).decode("utf-8", "surrogatepass")

    def add(self, name: str, size: int, lines: int, nodes: int = 0) -> None:
        most_lines, most_bytes = self.limits
        for shown, limit, used in (
            (f"{most_bytes >> 20} MB", most_bytes, size),
            (f"{most_lines:,} lines", most_lines, lines),
            (f"{most_lines:,} nodes", most_lines, nodes),
        ):
            self._used[shown] += used
            if self._used[shown] > limit:
                raise InputError(f"{name} is past the limit of {shown} for text that is read whole; {self.remedy}")


def read_word_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The numbered lines of a list of words, without the blank ones. Bytes that are not UTF-8 are kept."""
    name = display_name(path)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    texts = SizeLimit(MAX_VOCABULARY).checked(name, map(newlines.decode, read_text(path, "surrogateescape")))
    for first, found in line_blocks(name, texts):
        yield from ((number, line) for number, line in enumerate(found, first) if line.strip(" \t"))
