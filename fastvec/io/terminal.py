"""Users' text on a terminal and in a table, where it must stay text."""

import io
import re
from collections.abc import Iterable
from typing import IO, Any

# Control characters, Unicode's line ends, and the marks that reverse the rest of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_UNSAFE_BYTES = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")


def printable(text: str) -> str:
    """Spells out, as Python would, whatever could steer a terminal or end a field or a row."""
    return text if text.isprintable() else _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def table_row(*fields: object) -> str:
    """A line of tab-separated fields, with its line end."""
    return "\t".join(printable(str(field)) for field in fields) + "\n"


def print_table(rows: Iterable[Iterable[object]]) -> None:
    print("".join(table_row(*fields) for fields in rows), end="")


class TerminalWriter(io.RawIOBase):
    """Passes on tabs and line feeds, and spells out the other control characters."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self._terminal.write(_UNSAFE_BYTES.sub(lambda found: printable(found[0].decode()).encode(), bytes(content)))
        self._terminal.flush()
        return memoryview(content).nbytes
