"""A trained CRF with all that turns words into its features, and how it is learned."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from fastvec._native.feedforward import FIRST_ID
from fastvec._runtime.options import choice
from fastvec.errors import InputError
from fastvec.evaluation.entities import entity_scores
from fastvec.formats.bio import SCHEMES, Entity, Span, scheme_of, spans_of
from fastvec.formats.conll import ColumnLayout, ConllSentence
from fastvec.io.modelfile import ModelFile, State, nest
from fastvec.nn.crf import CRF, VECTORS, CRFInput
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.ner.features import ATTRIBUTES, POS, Features
from fastvec.tasks.ner.labels import MAX_TYPES, allowed_transitions, labels_of, spans_in
from fastvec.tasks.ner.sentences import sentences_in
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.tagger import tag_ids
from fastvec.tasks.token_table import TokenIds
from fastvec.text.ptb_tokenizer import PTBTokenizer, Word, fold, split_chars_of
from fastvec.vectors.pretrained import frozen_table
from fastvec.vectors.vectors import Vectors

_WORDS_TOGETHER = 1 << 16


class Words(NamedTuple):
    """Sentences, with their parts of speech if a column gave any."""

    forms: Sequence[Sequence[str]]
    pos: list[str] | None = None

    @classmethod
    def of(cls, sentences: Sequence[ConllSentence]) -> Self:
        pos = [row[each.layout.pos] for each in sentences if each.layout.pos is not None for row in each.rows]
        return cls([each.words for each in sentences], pos or None)


@dataclass
class WordEncoder:
    """From words to the ids of their attributes. The parts of speech are a parser's, or those of a column."""

    lexicon: Lexicon
    pos_tags: list[str]
    parser: ParserPipeline | None

    def sizes(self) -> dict[str, int]:
        return self.lexicon.table_rows() | ({POS: FIRST_ID + len(self.pos_tags)} if self.pos_tags else {})

    def encode(self, words: Words, threads: int) -> TokenIds:
        ids = self.lexicon.encode(words.forms)
        pos = self.parser.tag(words.forms, threads) if self.parser else words.pos
        if self.pos_tags and pos is None:
            remedy = "for other input, train it with a parser (--parser) in place of a column (--pos-column)"
            raise InputError(f"this model needs a column file with parts of speech; {remedy}")
        return ids.with_columns(pos=tag_ids(self.pos_tags, pos)) if self.pos_tags and pos else ids

    def to_state(self) -> State:
        parser = nest(parser=self.parser.to_state()) if self.parser else State()
        return parser | self.lexicon.to_state() | State(details={"pos_tags": self.pos_tags})

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        parser = ParserPipeline.from_state(file.part("parser")) if "parser" in file.details else None
        return cls(Lexicon.from_state(file), file.labels("pos_tags"), parser)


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

    def find(self, words: Words, threads: int) -> list[list[Span]]:
        if not any(words.forms):
            return [[] for _ in words.forms]
        return self.decode(self.crf_input(self.encoder.encode(words, threads)), threads)

    @cached_property
    def tokenizer(self) -> PTBTokenizer:
        return PTBTokenizer(self.encoder.lexicon.values["form"], self.split_chars)

    def find_in_texts(self, texts: Sequence[str], threads: int) -> list[list[Entity]]:
        sentences = ((k, words) for k, text in enumerate(texts) for words in sentences_in(text, self.tokenizer))
        entities = [list[Entity]() for _ in texts]
        for batch in _batches(sentences):
            found = self.find_in_sentences([(texts[number], words) for number, words in batch], threads)
            for (number, _), own in zip(batch, found, strict=True):
                entities[number] += own
        return entities

    def find_in_sentences(self, sentences: Sequence[tuple[str, list[Word]]], threads: int) -> list[list[Entity]]:
        """The entities of each sentence, which is given as a text and some of its words."""
        forms = [[self._form(text, word) for word in words] for text, words in sentences]
        entities = []
        for (text, words), spans in zip(sentences, self.find(Words(forms), threads), strict=True):
            places = ((words[first].start, words[stop - 1].stop, kind) for first, stop, kind in spans)
            entities.append([Entity(text[start:end], kind, start, end) for start, end, kind in places])
        return entities

    def crf_input(self, ids: TokenIds) -> CRFInput:
        rows = ids[VECTOR].copy() if VECTOR in ids.columns else np.zeros(len(ids.ids), np.uint32)
        return CRFInput(ids.starts, self.features.extract(ids), rows)

    def decode(self, data: CRFInput, threads: int) -> list[list[Span]]:
        return spans_in(self.network.decode(data, threads), data.starts, self.types)

    def to_state(self) -> State:
        parts = nest(features=self.features.to_state(), network=self.network.to_state())
        details = {"types": self.types, "scheme": self.scheme, "layout": self.layout, "partings": self.split_chars}
        return parts | self.encoder.to_state() | State({"pretrained": self.network.fixed[VECTORS]}, details)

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
        return cls(encoder, features, network, types, scheme, layout, str(details["partings"]))

    def _form(self, text: str, word: Word) -> str:
        own = text[word.start : word.stop]
        return word.spelling if own != word.spelling and fold(word.spelling) in self.tokenizer.known else own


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


def gold_spans(sentences: Sequence[ConllSentence], types: Sequence[str]) -> list[list[Span]]:
    """A type that differs from a known one only in letter case is that one."""
    known = {name.lower(): name for name in types}
    gold = (spans_of(sentence.tags()) for sentence in sentences)
    return [[span._replace(type=known.setdefault(span.type.lower(), span.type)) for span in spans] for spans in gold]


def train_tagger(
    sentences: Sequence[ConllSentence],
    dev: Sequence[ConllSentence],
    vectors: Vectors | None,
    parser: ParserPipeline | None,
    config: TrainConfig,
    training: Training,
) -> tuple[EntityTagger, list[float]]:
    """Also returns each epoch's mean loss."""
    words = Words.of(sentences)
    forms = list(chain.from_iterable(words.forms))
    gold = gold_spans(sentences, [])
    counts = Counter(span.type for spans in gold for span in spans)
    if not 0 < len(counts) <= MAX_TYPES:
        raise InputError(f"{sentences[0].origin} has {len(counts):,} types of entity, but must have 1 to {MAX_TYPES}")
    types = sorted(counts)
    tagged = ((each.column(each.layout.tag), spans) for each, spans in zip(sentences, gold, strict=True) if spans)
    scheme = scheme_of(tagged)
    wanted = gold_spans(dev, types)
    keys, table = frozen_table(vectors, forms, sentences[0].origin, FIRST_ID)
    pos_tags = parser.tagger.tags if parser else sorted(set(words.pos or ()))
    encoder = WordEncoder(Lexicon.learn(ATTRIBUTES, forms, keys), pos_tags, parser)
    ids = encoder.encode(words, training.threads)
    features = Features.learn(ids, encoder.sizes())
    network = CRF.untrained(features.rows, features.templates, allowed_transitions(len(types)), table)
    split_chars = split_chars_of(Counter(forms))
    result = EntityTagger(encoder, features, network, types, scheme, sentences[0].layout, split_chars)
    sizes = f"{len(sentences):,} sentences, {len(forms):,} words, {counts.total():,} entities of {len(types)} types"
    training.progress.note(f"{sizes} in {scheme}; {features.rows:,} features")

    score = None
    if dev:
        held_out = result.crf_input(encoder.encode(Words.of(dev), training.threads))
        score = DevScore("F1", lambda: entity_scores(wanted, result.decode(held_out, training.threads))["f1"])
    return result, network.train(result.crf_input(ids), labels_of(gold, ids.starts, types), config, score, training)
