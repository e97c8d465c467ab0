"""From entities at character offsets to spans of the words that prediction will see."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, groupby, pairwise

from fastvec.formats.bio import Entity, Span
from fastvec.formats.entities import AnnotatedText, TaggedWords, word_starts
from fastvec.formats.entity_examples import WarningCounts
from fastvec.tasks.ner.sentences import form_of, sentences_in
from fastvec.text.ptb_tokenizer import PTBTokenizer, Word
from fastvec.text.segmentation import grapheme_pattern, graphemes, is_unspaced, letters_pattern

# An entity often ends at one of these, and the CRF can join the pieces of any that does not.
SPLIT_CHARS = "-/'"

_ABBREVIATION = re.compile(r"\b([^\W\d_]{2,4})\b(\.(?= \w))?")


@dataclass
class Aligned:
    """Sentences with their entities. `missed` has the types of those that no span of a sentence's words can match."""

    sentences: list[TaggedWords] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)


def tokenizer_lexicon(texts: Sequence[AnnotatedText]) -> list[str]:
    """The lexicon, by falling frequency, under which a tokenizer cuts such texts finely enough for their entities.

    It has a script without spaces as single characters. So it has a script without case too, if many entities end
    inside its words, as they do before Korean particles.
    """
    inside = [_splits_caseless(each.text, entity) for each in texts for entity in each.entities]
    by_character = _is_caseless if 5 * sum(inside) > len(inside) else is_unspaced
    piece = re.compile(rf"{letters_pattern()}|(?!\s){grapheme_pattern()}")
    counts = _abbreviations(texts)
    for word, times in Counter(chain.from_iterable(piece.findall(each.text) for each in texts)).items():
        for alone, units in groupby(graphemes(word), lambda unit: by_character(unit[0])):
            for part in units if alone else ["".join(units)]:
                counts[part] += times
    return [word for word, _ in counts.most_common()]


def for_training(examples: Iterable[TaggedWords | AnnotatedText], tokenizer: PTBTokenizer | None) -> list[TaggedWords]:
    """A CRF can learn only spans of whole words that do not overlap. Each change to an entity is counted."""
    counts = WarningCounts()
    sentences = []
    for example in examples:
        if isinstance(example, TaggedWords):
            sentences.append(example)
            continue
        cut = _CutText(example, tokenizer)
        spans = []
        taken = bytearray(len(cut.words))
        for entity in sorted(dict.fromkeys(example.entities), key=lambda each: (each.start - each.end, each.start)):
            first, stop, _ = span = cut.covering(entity)
            if any(taken[first:stop]):
                counts.add(example.where, "spans left out because they share a word with a longer or earlier one")
                continue
            if not cut.is_exact(entity):
                counts.add(example.where, "spans that cut a word, and are widened to all of it")
            if cut.crosses(span):
                counts.add(example.where, "spans that cross the end of a sentence or line, as no prediction does")
            taken[first:stop] = b"\1" * (stop - first)
            spans.append(span)
        sentences += cut.sentences(spans)
    counts.warn()
    return [sentence for sentence in sentences if sentence.words]


def for_scoring(examples: Iterable[TaggedWords | AnnotatedText], tokenizer: PTBTokenizer) -> Aligned:
    """Every entity counts as it was given, and the sentences are those of prediction."""
    counts = WarningCounts()
    aligned = Aligned()
    for example in examples:
        if isinstance(example, TaggedWords):
            aligned.sentences.append(example)
            continue
        cut = _CutText(example, tokenizer)
        spans = []
        for entity in dict.fromkeys(example.entities):
            if cut.is_exact(entity) and not cut.crosses(span := cut.covering(entity)):
                spans.append(span)
            else:
                counts.add(example.where, "spans that cut a word or cross a sentence's end, and so count as missed")
                aligned.missed.append(entity.type)
        for before, after in pairwise(sorted(spans)):
            if after.first < before.stop:
                counts.add(example.where, "spans that overlap another, so that only one of the two can be found")
        aligned.sentences += cut.sentences(spans)
    counts.warn()
    return aligned


class _CutText:
    """A text's words, and the places among them at which its sentences start."""

    def __init__(self, example: AnnotatedText, tokenizer: PTBTokenizer | None) -> None:
        if example.words is not None:
            places = pairwise(word_starts(example.words))
            sentences = [[Word(example.text[start : after - 1], start, after - 1) for start, after in places]]
            self.words = list(example.words)
        else:
            assert tokenizer
            sentences = list(sentences_in(example.text, tokenizer))
            self.words = [form_of(example.text, word, tokenizer) for word in chain.from_iterable(sentences)]
        self._starts = [word.start for word in chain.from_iterable(sentences)]
        self._stops = [word.stop for word in chain.from_iterable(sentences)]
        self._breaks = list(accumulate(map(len, sentences), initial=0))

    def covering(self, entity: Entity) -> Span:
        return Span(bisect_right(self._stops, entity.start), bisect_left(self._starts, entity.end), entity.type)

    def is_exact(self, entity: Entity) -> bool:
        first, stop, _ = self.covering(entity)
        return first < stop and (self._starts[first], self._stops[stop - 1]) == (entity.start, entity.end)

    def crosses(self, span: Span) -> bool:
        return self._breaks[bisect_right(self._breaks, span.first)] < span.stop

    def sentences(self, spans: list[Span]) -> Iterator[TaggedWords]:
        """Two sentences stay together if a span lies across them."""
        ordered = sorted(spans)
        firsts = [span.first for span in ordered]
        inside = {place for span in spans if self.crosses(span) for place in range(span.first + 1, span.stop)}
        for start, end in pairwise(place for place in self._breaks if place not in inside):
            own = ordered[bisect_left(firsts, start) : bisect_left(firsts, end)]
            yield TaggedWords(
                self.words[start:end], [Span(first - start, stop - start, kind) for first, stop, kind in own]
            )


def _is_caseless(character: str) -> bool:
    return unicodedata.category(character) == "Lo"


def _splits_caseless(text: str, entity: Entity) -> bool:
    sides = (text[place - 1 : place + 1] for place in (entity.start, entity.end) if 0 < place < len(text))
    return any(all(_is_caseless(each) and not is_unspaced(each) for each in pair) for pair in sides)


def _abbreviations(texts: Sequence[AnnotatedText]) -> Counter[str]:
    """Short words with a capital that mostly have a full stop and more text after them, and that end no entity."""
    dotted, others = Counter[str](), Counter[str]()
    last_words = set()
    for text, entities, *_ in texts:
        ends = {entity.end for entity in entities}
        for found in _ABBREVIATION.finditer(text):
            (dotted if found[2] else others)[found[1]] += 1
            if found.end(1) in ends:
                last_words.add(found[1].lower())
    inner = {
        found[1]
        for each in texts
        for entity in each.entities
        for found in _ABBREVIATION.finditer(entity.text)
        if found[2]
    }
    likely = (word for word in dotted if word.istitle() and (word in inner or dotted[word] > 1 + 3 * others[word]))
    return Counter({f"{word}.": dotted[word] for word in likely if word.lower() not in last_words})
