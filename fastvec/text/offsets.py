"""Finding tokens in the text that they came from, whose spacing and Unicode composition may differ from theirs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_SPACES = re.compile(r"\s*")


def skip_spaces(text: str, start: int) -> int:
    return _SPACES.match(text, start).end()  # type: ignore[union-attr]


def token_spans(text: str, start: int, forms: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Where each token starts and ends. Only spaces lie between them."""
    for form in forms:
        start = skip_spaces(text, start)
        end = start + len(form)
        if not text.startswith(form, start):
            end, missing = start, _decomposed_length(form)
            while missing > 0 and end < len(text):
                missing -= _decomposed_length(text[end])
                end += 1
        yield start, end
        start = end


def _decomposed_length(text: str) -> int:
    return len(unicodedata.normalize("NFD", "".join(text.split())))
