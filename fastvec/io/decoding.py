"""Turning a file's bytes into text, and refusing a file that is not text."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fastvec.errors import InputError, line_error
from fastvec.io.archives import damage_reported

PARQUET_START = re.compile(rb"PAR1[\x00-\x1f]")

_NOT_TEXT = {
    re.compile(rb"%PDF-\d"): "a PDF file; extract its text first, for example with pdftotext",
    re.compile(rb"\{\\rtf1"): "an RTF document; save it as plain text",
    re.compile(rb"\xd0\xcf\x11\xe0"): "a workbook or document; save it as CSV or as plain text",
    PARQUET_START: "a Parquet file, and plain text is needed here; export the column first",
}
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),  # first, since the first starts as UTF-16's does
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_CONTROLS = re.compile("[\0-\x08\x0e-\x1a]")
_SAMPLE_BYTES = 1 << 14


class Decoding(NamedTuple):
    """How to decode a file. Messages name the two options only where the user `has_options`."""

    encoding: str = "utf-8"
    errors: str = "strict"
    has_options: bool = False

    def texts(self, name: str, read: Callable[[], bytes]) -> Iterator[str]:
        """The text of each block that `read` gives, without a BOM."""
        decoder = codecs.getincrementaldecoder(self.encoding)(self.errors)
        line = 1
        started = False
        while True:
            with damage_reported(name, line):
                block = read()
            if not started:
                self._require_text(name, block[:_SAMPLE_BYTES])
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                line += error.object[: error.start].decode(self.encoding, "ignore").count("\n")
                raise self._undecodable(name, line, error.reason, self._has_few_bad_bytes(block)) from None
            except UnicodeError as error:
                raise self._undecodable(name, line, str(error), False) from None
            if self.errors == "strict" and b"\0" in block and "\0" in text:
                line += text.partition("\0")[0].count("\n")
                raise self._undecodable(name, line, "a NUL byte", self._has_few_bad_bytes(block))
            yield text if started else text.removeprefix("\ufeff")
            if not block:
                return
            line += text.count("\n")
            started = started or bool(text)

    def _require_text(self, name: str, start: bytes) -> None:
        """No error handler makes words of these."""
        for magic, what in _NOT_TEXT.items():
            if magic.match(start):
                raise InputError(f"{name} is {what}")
        marked = next((wide for wide, marks in _BYTE_ORDER_MARKS.items() if start.startswith(marks)), None)
        if marked and not codecs.lookup(self.encoding).name.startswith(marked):
            raise InputError(f"{name} is {marked.upper()} text; {self._remedy(f'pass --encoding {marked}')}")
        text = start.decode(self.encoding, "replace")
        if "\0" in text and len(_CONTROLS.findall(text)) >= max(len(text) // 32, 8):
            remedy = self._remedy("pass --encoding utf-16-le")
            problem = f"is full of NUL and control bytes, and so is not {self.encoding} text"
            raise InputError(f"{name} {problem}; extract its text first or, if it is UTF-16, {remedy}")
        if self.errors in ("replace", "ignore") and text.count("\ufffd") >= max(len(text) // 4, 16):
            raise InputError(f"{name} is mostly not {self.encoding} text; {self._remedy()}")

    def _has_few_bad_bytes(self, block: bytes) -> bool:
        """Whether they are strays. In a file of another encoding they are letters, which replacing would lose."""
        text = block.decode(self.encoding, "replace")
        bad = text.count("\ufffd")
        sound = len(text) - len(text.encode("ascii", "ignore")) - bad
        return bad <= max(2, len(text) // 2000, sound // 10)

    def _undecodable(self, name: str, line: int, what: str, is_stray: bool) -> InputError:
        further = ", or pass --errors replace" if is_stray and self.has_options else ""
        return line_error(name, line, f"not {self.encoding} text ({what}); {self._remedy()}{further}")

    def _remedy(self, by_option: str = "name its encoding with --encoding") -> str:
        return by_option if self.has_options else "save the file as UTF-8"
