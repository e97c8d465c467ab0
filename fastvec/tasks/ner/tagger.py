"""A trained CRF with all that turns words into its features."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fastvec._native.feedforward import FIRST_ID
from fastvec._runtime.options import choice
from fastvec.errors import InputError
from fastvec.formats.bio import NOTATIONS, SCHEMES, USUAL, Entity, Span, tags_of
from fastvec.formats.conll import ColumnLayout, ConllSentence
from fastvec.formats.entities import Entities, TaggedWords
from fastvec.io.modelfile import ModelFile, State, nest, pack_strings
from fastvec.nn.crf import CRF, VECTORS, CRFInput
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.ner.features import POS, Features
from fastvec.tasks.ner.labels import MAX_TYPES, allowed_transitions, spans_in
from fastvec.tasks.ner.sentences import form_of, sentences_in
from fastvec.tasks.ner.word_classes import WordClasses
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.tagger import tag_ids
from fastvec.tasks.token_table import TokenIds
from fastvec.text.ptb_tokenizer import PTBTokenizer, Word

_WORDS_TOGETHER = 1 << 16


class Words(NamedTuple):
    """Sentences, with their parts of speech if a column gave any."""

    forms: Sequence[Sequence[str]]
    pos: list[str] | None = None

    @classmethod
    def of(cls, sentences: Sequence[ConllSentence]) -> Self:
        pos = [row[each.layout.pos] for each in sentences if each.layout.pos is not None for row in each.rows]
        return cls([each.words for each in sentences], pos or None)

    @classmethod
    def of_tagged(cls, sentences: Sequence[TaggedWords]) -> Self:
        return cls([each.words for each in sentences], [tag for each in sentences for tag in each.pos or ()] or None)


@dataclass
class WordEncoder:
    """From words to the ids of their attributes. The parts of speech are a parser's, or those of a column."""

    lexicon: Lexicon
    classes: WordClasses
    pos_tags: list[str]
    parser: ParserPipeline | None

    def sizes(self) -> dict[str, int]:
        pos = {POS: FIRST_ID + len(self.pos_tags)} if self.pos_tags else {}
        return self.lexicon.table_rows() | self.classes.sizes() | pos

    def encode(self, words: Words, threads: int) -> TokenIds:
        ids = self.lexicon.encode(words.forms)
        if self.classes.columns:
            ids = ids.with_columns(**self.classes.of(ids[VECTOR]))
        pos = self.parser.tag(words.forms, threads) if self.parser else words.pos
        if self.pos_tags and pos is None:
            remedy = "for other input, train it with a parser (--parser) in place of a column (--pos-column)"
            raise InputError(f"this model needs a column file with parts of speech; {remedy}")
        return ids.with_columns(pos=tag_ids(self.pos_tags, pos)) if self.pos_tags and pos else ids

    def to_state(self) -> State:
        parser = nest(parser=self.parser.to_state()) if self.parser else State()
        return parser | self.lexicon.to_state() | self.classes.to_state() | State(details={"pos_tags": self.pos_tags})

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        parser = ParserPipeline.from_state(file.part("parser")) if "parser" in file.details else None
        lexicon = Lexicon.from_state(file)
        classes = WordClasses.from_state(file, lexicon.table_rows().get(VECTOR, 0))
        return cls(lexicon, classes, file.labels("pos_tags"), parser)


@dataclass
class EntityTagger:
    """What `NER.fit` learns: a CRF, its features, and the conventions of its training file."""

    encoder: WordEncoder
    features: Features
    network: CRF
    types: list[str]
    scheme: str
    layout: ColumnLayout  # of the training file
    split_chars: str
    notation: str
    tokenizer_lexicon: list[str] | None  # what raw training text was cut by; otherwise the training words serve

    def find(self, words: Words, threads: int) -> list[list[Span]]:
        if not any(words.forms):
            return [[] for _ in words.forms]
        return self.decode(self.crf_input(self.encoder.encode(words, threads)), threads)

    @cached_property
    def tokenizer(self) -> PTBTokenizer:
        return PTBTokenizer(self.tokenizer_lexicon or self.encoder.lexicon.values["form"], self.split_chars)

    def tags(self, spans: list[Span], words: int) -> list[str]:
        return tags_of(spans, words, self.scheme, self.notation)

    def find_in_texts(self, texts: Sequence[str], threads: int) -> list[Entities]:
        sentences = ((k, words) for k, text in enumerate(texts) for words in sentences_in(text, self.tokenizer))
        entities = list(map(Entities, texts))
        for batch in _batches(sentences):
            found = self.find_in_sentences([(texts[number], words) for number, words in batch], threads)
            for (number, _), own in zip(batch, found, strict=True):
                entities[number] += own
        return entities

    def find_in_sentences(self, sentences: Sequence[tuple[str, list[Word]]], threads: int) -> list[Entities]:
        """The entities of each sentence, which is given as a text and some of its words."""
        forms = [[form_of(text, word, self.tokenizer) for word in words] for text, words in sentences]
        entities = []
        for (text, words), spans in zip(sentences, self.find(Words(forms), threads), strict=True):
            places = ((words[first].start, words[stop - 1].stop, kind) for first, stop, kind in spans)
            entities.append(Entities(text, (Entity(text[start:end], kind, start, end) for start, end, kind in places)))
        return entities

    def crf_input(self, ids: TokenIds) -> CRFInput:
        rows = ids[VECTOR].copy() if VECTOR in ids.columns else np.zeros(len(ids.ids), np.uint32)
        return CRFInput(ids.starts, self.features.extract(ids), rows)

    def decode(self, data: CRFInput, threads: int) -> list[list[Span]]:
        return spans_in(self.network.decode(data, threads), data.starts, self.types)

    def to_state(self) -> State:
        parts = nest(features=self.features.to_state(), network=self.network.to_state())
        details = {"types": self.types, "scheme": self.scheme, "layout": self.layout, "partings": self.split_chars}
        arrays = {"pretrained": self.network.fixed[VECTORS]}
        if self.tokenizer_lexicon:
            arrays |= pack_strings("tokenizer", self.tokenizer_lexicon)
        return parts | self.encoder.to_state() | State(arrays, details | {"notation": self.notation})

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        details = file.details
        types = file.labels("types")
        encoder = WordEncoder.from_state(file)
        features = Features.from_state(file.part("features"), encoder.sizes())
        vectors = file.array("pretrained", np.float32, encoder.sizes().get(VECTOR, 1), None)
        allowed = allowed_transitions(min(len(types), MAX_TYPES))
        network = CRF.from_state(file.part("network"), features.rows, features.templates, allowed, vectors)
        scheme = choice("scheme", details["scheme"], SCHEMES)
        layout = ColumnLayout(*details["layout"])
        notation = choice("notation", details.get("notation", USUAL), NOTATIONS)
        lexicon = file.strings("tokenizer") if file.has("tokenizer_ends") else None
        return cls(encoder, features, network, types, scheme, layout, str(details["partings"]), notation, lexicon)


def _batches(sentences: Iterable[tuple[int, list[Word]]]) -> Iterator[list[tuple[int, list[Word]]]]:
    batch = []
    words = 0
    for sentence in sentences:
        batch.append(sentence)
        words += len(sentence[1])
        if words >= _WORDS_TOGETHER:
            yield batch
            batch = []
            words = 0
    yield batch
