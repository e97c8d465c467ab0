"""How much of a corpus is trained on, and the signs that it should have been read in another way."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from fastvec._native.text import TokenTable
from fastvec.errors import excerpt
from fastvec.training.progress import Progress

_SAMPLE_WORDS = 20_000
_SAMPLE_TOKENS = 1 << 20
_EXAMPLES = 3
# Few words are this long: of Han and kana, or of the Thai, Lao, Tibetan, Burmese and Khmer scripts.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{7}|[\u0e00-\u109f\u1780-\u17ff]{24}")
_UNSPACED_SHARE = 0.3
_PUNCTUATED_SHARE = 0.02  # About a tenth of raw prose is so, and almost none of tokenized text.
_CLOSING_MARKS = ',.;:!?)"\u201d\u060c\u0964'


@dataclass(frozen=True)
class Coverage:
    """A corpus's tokens and their bytes, in all and in the vocabulary. Those of its parts add up."""

    tokens: int = 0
    size: int = 0
    kept_tokens: int = 0
    kept_size: int = 0
    missing: int = 0  # rows that had no text
    examples: tuple[str, ...] = ()  # of the words that were left out
    unspaced: str = ""  # These two are advice, if the text calls for it.
    punctuated: str = ""

    def __add__(self, other: "Coverage") -> "Coverage":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        sums: list[Any] = [own + more if isinstance(own, int) else own or more for own, more in pairs]
        return Coverage(*sums)

    def keeping(self, words: TokenTable, examples: tuple[str, ...]) -> "Coverage":
        return replace(self, kept_tokens=int(words.counts().sum()), kept_size=words.token_bytes(), examples=examples)

    def report(self, progress: Progress) -> None:
        if left_out := self.tokens - self.kept_tokens:
            share = 1 - self.kept_size / self.size
            shown = f"{share:.1%}" if share >= 0.0005 else "under 0.1%"
            examples = ", ".join(map(excerpt, self.examples))
            progress.note(
                f"left out {shown} of the text, in {left_out:,} tokens" + (examples and f" such as {examples}")
            )
        self.advise(progress)

    def advise(self, progress: Progress) -> None:
        if self.missing:
            progress.note(f"{self.missing:,} {'row has' if self.missing == 1 else 'rows have'} no text: null or empty")
        if self.unspaced:
            warnings.warn(self.unspaced, stacklevel=2)
        elif self.punctuated:
            progress.note(self.punctuated)


class TextSample:
    """The words of a corpus's first blocks, with their counts."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._tokens = 0

    def add(self, table: TokenTable) -> None:
        if len(self._counts) < _SAMPLE_WORDS and self._tokens < _SAMPLE_TOKENS:
            counts = table.counts()[:_SAMPLE_WORDS].tolist()
            words = (token.decode("utf-8", "replace") for token in table.tokens(np.arange(len(counts))))
            self._counts.update(dict(zip(words, counts, strict=True)))
            self._tokens += sum(counts)

    def others(self, words: Iterable[Any]) -> tuple[str, ...]:
        """The most frequent of those that are not among these words."""
        others = {word for word in self._counts if word.isprintable() and "\ufffd" not in word}.difference(words)
        return tuple(islice((word for word, _ in self._counts.most_common() if word in others), _EXAMPLES))

    def advice(self, is_tokenized: bool) -> Coverage:
        counts = self._counts
        size = sum(len(word) * count for word, count in counts.items())
        unspaced = [word for word in counts if not word.isascii() and _UNSPACED.search(word)]
        if sum(len(word) * counts[word] for word in unspaced) > _UNSPACED_SHARE * size:
            problem = f"the text has no spaces between its words, so {excerpt(unspaced[0])} is one token"
            return Coverage(unspaced=f"{problem}; split it first, with a word segmenter for its language")
        punctuated = Counter({word: count for word, count in counts.items() if self._is_punctuated(word)})
        if is_tokenized or punctuated.total() <= _PUNCTUATED_SHARE * self._tokens:
            return Coverage()
        ((word, _),) = punctuated.most_common(1)
        problem = f"{excerpt(word)} and {excerpt(word.rstrip(_CLOSING_MARKS))} are different words here"
        return Coverage(punctuated=f"{problem}; for raw prose, pass --tokenize --lowercase (tokenize=True in Python)")

    @staticmethod
    def _is_punctuated(word: str) -> bool:
        """An abbreviation's point does not count, where it can be told from a sentence's."""
        stem = word.rstrip(_CLOSING_MARKS)
        return (
            stem != word
            and stem[-1:].isalnum()
            and not stem.isdecimal()
            and "." not in stem
            and (len(stem) > 3 or word[-1] != ".")
        )
