"""Tying sentences to the text that they were cut from: their offsets, and the spaces between their tokens."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from fastvec.errors import InputError
from fastvec.formats.conllu import MISC, Sentence
from fastvec.formats.spacing import NO_SPACE, spacing_misc
from fastvec.io.read import MAX_LINE_CHARACTERS
from fastvec.text.offsets import skip_spaces, token_spans

MOST_WAITING = 2 * MAX_LINE_CHARACTERS

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r")


class SourceText:
    """Keeps the text that has been read, until its sentences arrive. With `spacing`, their MISC gets it all."""

    def __init__(self, name: str, spacing: bool) -> None:
        self._name = name
        self._spacing = spacing
        self._blocks: list[str] = []
        self._read = 0
        self._text = ""
        self._origin = 0  # where that starts in the whole text
        self._end = 0  # of the last sentence, in `_text`

    def recorded(self, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            if self._read - self._origin - self._end > MOST_WAITING:
                raise InputError(f"{self._name} has a run of spaces past the limit of {MOST_WAITING:,} characters")
            self._blocks.append(text)
            self._read += len(text)
            yield text

    def placed(self, batches: Iterable[list[Sentence]]) -> Iterator[list[Sentence]]:
        """With `spacing` a sentence waits for the next, which shows where the spaces after it end."""
        waiting: tuple[Sentence, str] | None = None
        for batch in batches:
            gaps = list(map(self._place, batch))
            if not self._spacing:
                yield batch
                continue
            ready = []
            for sentence, gap in zip(batch, gaps, strict=True):
                if waiting:
                    ready.append(_with_spacing(*waiting, gap))
                if not waiting or _BLANK_LINE.search(gap):
                    sentence.other_lines.setdefault(0, []).insert(0, "# newpar")
                waiting = sentence, "" if waiting else gap
            yield ready
        if waiting:
            yield [_with_spacing(*waiting, "".join([self._text[self._end :], *self._blocks]))]

    def _place(self, sentence: Sentence) -> str:
        """Returns the spaces before it."""
        if self._blocks:
            self._text = "".join([self._text[self._end :], *self._blocks])
            self._origin += self._end
            self._end = 0
            self._blocks.clear()
        text, spaced = self._text, sentence.text
        has_bom = self._origin + self._end == 0 and text.startswith("\ufeff")
        start = skip_spaces(text, self._end + has_bom)
        end = start + len(spaced)
        if " ".join(text[start:end].split()) != spaced:
            *_, (_, end) = token_spans(text, start, (token.form for token in sentence.tokens))
        sentence._source = self._origin + start, text[start:end]
        gap, self._end = text[self._end : start], end
        return gap


def _with_spacing(sentence: Sentence, before: str, after: str) -> Sentence:
    assert sentence._source
    (origin, text), tokens = sentence._source, sentence.tokens
    spans = list(token_spans(text, 0, (token.form for token in tokens)))
    gaps = [*(text[end:start] for (_, end), (start, _) in pairwise(spans)), after]
    for token, (start, end), gap in zip(tokens, spans, gaps, strict=True):
        misc = spacing_misc(token.form, origin + start, text[start:end], "" if token.first else before, gap)
        misc = misc if gap and token.space_after else f"{NO_SPACE}|{misc}"
        if token.stop == token.first + 1:
            sentence.rows[token.first][MISC] = misc
        else:
            lines = sentence.other_lines[token.first]
            lines[-1] = lines[-1].rpartition("\t")[0] + "\t" + misc
    return sentence
