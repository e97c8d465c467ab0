"""The CoNLL 2018 scores of dependency parses, whose tokens and sentences may differ from the gold ones."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from fastvec.errors import InputError, excerpt
from fastvec.formats.conllu import DEPREL, FEATS, FORM, LEMMA, UPOS, XPOS, Sentence

_ROOT = -1
# The scorer passes over all other features.
_UNIVERSAL_FEATURE = re.compile(
    "(PronType|NumType|Poss|Reflex|Foreign|Abbr|Gender|Animacy|Number|Case|Definite|Degree|VerbForm|Mood|Tense|Aspect"
    "|Voice|Evident|Polarity|Person|Polite)(=|$)"
)


class _Word(NamedTuple):
    start: int  # of its token, in the text without spaces
    stop: int
    in_multiword: bool
    form: str
    row: list[str]
    head: int  # an index among all the words
    label: str


class _Document:
    """The words of all sentences, and the spans of their tokens and sentences in the text without spaces."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.words: list[_Word] = []
        self.tokens: set[tuple[int, int]] = set()
        self.sentences: set[tuple[int, int]] = set()
        texts = []
        stop = 0
        for sentence in sentences:
            opening = stop
            heads = [len(self.words) + head - 1 if head else _ROOT for head in sentence.heads]
            for token in sentence.tokens:
                texts.append(_decomposed(_without_spaces(token.form)))
                start, stop = stop, stop + len(texts[-1])
                self.tokens.add((start, stop))
                multiword = token.stop > token.first + 1
                for index in range(token.first, token.stop):
                    row = sentence.rows[index]
                    form = _decomposed(row[FORM]) if multiword else texts[-1]
                    annotation = row, heads[index], row[DEPREL].partition(":")[0]
                    self.words.append(_Word(start, stop, multiword, form.lower(), *annotation))
            self.sentences.add((opening, stop))
        self.text = "".join(texts)


def attachment_scores(gold_sentences: Iterable[Sentence], predicted: Iterable[Sentence]) -> dict[str, float]:
    """F1 in percent, which with gold tokens is accuracy. Punctuation counts, and labels are cut at a colon."""
    gold, system = _Document(gold_sentences), _Document(predicted)
    if gold.text != system.text:
        at = sum(takewhile(bool, map(str.__eq__, gold.text, system.text)))
        found, expected = (excerpt(document.text[at : at + 20]) for document in (system, gold))
        raise InputError(f"the parses are not of the gold text: at character {at:,} they have {found}, not {expected}")
    gold_index = {theirs: ours for ours, theirs in _align(gold.words, system.words)}
    pairs = [(gold.words[ours], system.words[theirs]) for theirs, ours in gold_index.items()]
    gold_index[_ROOT] = _ROOT
    attached = [(wanted, found) for wanted, found in pairs if wanted.head == gold_index.get(found.head)]
    rows = [(wanted.row, found.row) for wanted, found in pairs]
    words = len(gold.words) + len(system.words)
    return {
        "upos": 200 * sum(wanted[UPOS] == found[UPOS] for wanted, found in rows) / words,
        "xpos": 200 * sum(wanted[XPOS] == found[XPOS] for wanted, found in rows) / words,
        "ufeats": 200 * sum(_universal(wanted[FEATS]) == _universal(found[FEATS]) for wanted, found in rows) / words,
        "lemmas": 200 * sum(_is_right_lemma(wanted[LEMMA], found[LEMMA]) for wanted, found in rows) / words,
        "uas": 200 * len(attached) / words,
        "las": 200 * sum(wanted.label == found.label for wanted, found in attached) / words,
        "words": 200 * len(pairs) / words,
        "tokens": 200 * len(gold.tokens & system.tokens) / (len(gold.tokens) + len(system.tokens)),
        "sentences": 200 * len(gold.sentences & system.sentences) / (len(gold.sentences) + len(system.sentences)),
    }


@lru_cache(1 << 12)
def _universal(features: str) -> frozenset[str]:
    return frozenset(filter(_UNIVERSAL_FEATURE.match, features.split("|")))


def _is_right_lemma(wanted: str, found: str) -> bool:
    return wanted in ("_", found) or _decomposed(wanted) == _decomposed(found)


def _decomposed(form: str) -> str:
    """The parser writes NFC, which the gold text may not be. In NFD they agree wherever their tokens end."""
    return unicodedata.normalize("NFD", form)


def _without_spaces(form: str) -> str:
    if form.isprintable():  # the only space that Python calls printable is the ASCII one
        return form.replace(" ", "")
    return "".join(character for character in form if unicodedata.category(character) != "Zs")


def _align(*sides: list[_Word]) -> Iterator[tuple[int, int]]:
    """Words match by their spans, but by their forms around multiword tokens, whose words have no spans."""
    at = [0, 0]
    while at[0] < len(sides[0]) and at[1] < len(sides[1]):
        gold, system = sides[0][at[0]], sides[1][at[1]]
        if gold.in_multiword or system.in_multiword:
            stretches = _pass_multiword_stretch(sides, at)
            forms = ([side[index].form for index in stretch] for side, stretch in zip(sides, stretches, strict=True))
            yield from ((stretches[0][ours], stretches[1][theirs]) for ours, theirs in _common_subsequence(*forms))
        elif (gold.start, gold.stop) == (system.start, system.stop):
            yield at[0], at[1]
            at = [at[0] + 1, at[1] + 1]
        else:
            at[1 if gold.start > system.start else 0] += 1


def _pass_multiword_stretch(sides: tuple[list[_Word], ...], at: list[int]) -> list[range]:
    """Moves both positions past a chain of overlapping multiword tokens, and returns the words that it covers."""
    leader = 0 if sides[0][at[0]].in_multiword else 1
    opening, other = sides[leader][at[leader]], sides[1 - leader][at[1 - leader]]
    if not other.in_multiword and other.start < opening.start:
        at[1 - leader] += 1
    firsts = at.copy()
    limit = opening.stop
    while True:
        waiting = [(side, sides[side][at[side]]) for side in (0, 1) if at[side] < len(sides[side])]
        if not any(word.start < limit if word.in_multiword else word.stop <= limit for _, word in waiting):
            return [range(first, stop) for first, stop in zip(firsts, at, strict=True)]
        side, word = min(waiting, key=lambda entry: entry[1].start)
        limit = max(limit, word.stop) if word.in_multiword else limit
        at[side] += 1


def _common_subsequence(first: list[str], second: list[str]) -> Iterator[tuple[int, int]]:
    if first == second:
        yield from ((index, index) for index in range(len(first)))
        return
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            skipping = max(longest[i + 1][j], longest[i][j + 1])
            longest[i][j] = longest[i + 1][j + 1] + 1 if first[i] == second[j] else skipping
    i = j = 0
    while i < len(first) and j < len(second):
        if first[i] == second[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
