"""A trained CRF with all that turns words into its features, and how it is learnt."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from fastvec._native.feedforward import FIRST_ID
from fastvec._runtime import options
from fastvec.errors import InputError
from fastvec.evaluation.entities import entity_scores
from fastvec.formats.bio import SCHEMES, Entity, Span, scheme_of, spans_of
from fastvec.formats.conll import ColumnLayout, ConllSentence
from fastvec.io.modelfile import ModelFile, State, nest
from fastvec.nn.crf import CRF, VECTORS, Featured
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.ner.features import ATTRIBUTES, POS, Features
from fastvec.tasks.ner.labels import MAX_TYPES, allowed_transitions, labels_of, spans_in
from fastvec.tasks.ner.sentences import sentences_in
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.tagger import tag_ids
from fastvec.tasks.token_table import TokenIds
from fastvec.text.ptb_tokenizer import PTBTokenizer, Word, fold, split_chars_of
from fastvec.vectors.pretrained import kept_keys, unit_table
from fastvec.vectors.vectors import Vectors

VECTOR_LENGTH, MARGIN = 1.0, 3.5

_WORDS_TOGETHER = 1 << 16


class Words(NamedTuple):
    """Sentences, with their parts of speech if a column gave any."""

    forms: Sequence[Sequence[str]]
    pos: list[str] | None = None

    @classmethod
    def of(cls, passages: Sequence[ConllSentence]) -> Self:
        pos = [row[each.layout.pos] for each in passages if each.layout.pos is not None for row in each.rows]
        return cls([passage.words for passage in passages], pos or None)


@dataclass
class Reader:
    """From words to the ids of their attributes. The parts of speech are a parser's, or those of a column."""

    lexicon: Lexicon
    pos_tags: list[str]
    parser: ParserPipeline | None

    def sizes(self) -> dict[str, int]:
        return self.lexicon.table_rows() | ({POS: FIRST_ID + len(self.pos_tags)} if self.pos_tags else {})

    def read(self, words: Words, threads: int) -> TokenIds:
        ids, pos = self.lexicon.encode(words.forms), words.pos
        if self.parser:
            pos = self.parser.tagger.names(self.parser.tagger.tag(self.parser.lexicon.encode(words.forms), threads))
        if self.pos_tags and pos is None:
            remedy = "for other input, train it with --parser in place of --pos-column"
            raise InputError(f"this model needs a column file with parts of speech; {remedy}")
        return ids.with_columns(pos=tag_ids(self.pos_tags, pos)) if self.pos_tags and pos else ids


@dataclass
class EntityTagger:
    reader: Reader
    features: Features
    network: CRF
    types: list[str]
    scheme: str
    layout: ColumnLayout  # of the training file
    partings: str

    def find(self, words: Words, threads: int) -> list[list[Span]]:
        if not any(words.forms):
            return [[] for _ in words.forms]
        return self.decode(self.featured(self.reader.read(words, threads)), threads)

    @cached_property
    def cutter(self) -> PTBTokenizer:
        return PTBTokenizer(self.reader.lexicon.values["form"], self.partings)

    def find_in_texts(self, texts: Sequence[str], threads: int) -> list[list[Entity]]:
        sentences = ((number, words) for number, text in enumerate(texts) for words in sentences_in(text, self.cutter))
        entities = [list[Entity]() for _ in texts]
        for batch in _batches(sentences):
            found = self.find_in_sentences([(texts[number], words) for number, words in batch], threads)
            for (number, _), own in zip(batch, found, strict=True):
                entities[number] += own
        return entities

    def find_in_sentences(self, sentences: Sequence[tuple[str, list[Word]]], threads: int) -> list[list[Entity]]:
        """Each is a text, and some of its words."""
        forms = [[self._form(text, word) for word in words] for text, words in sentences]
        entities = []
        for (text, words), spans in zip(sentences, self.find(Words(forms), threads), strict=True):
            places = ((words[first].start, words[stop - 1].stop, kind) for first, stop, kind in spans)
            entities.append([Entity(text[start:end], kind, start, end) for start, end, kind in places])
        return entities

    def featured(self, ids: TokenIds) -> Featured:
        rows = ids[VECTOR].copy() if VECTOR in ids.columns else np.zeros(len(ids.ids), np.uint32)
        return Featured(ids.starts, self.features.extract(ids), rows)

    def decode(self, data: Featured, threads: int) -> list[list[Span]]:
        return spans_in(self.network.decode(data, threads), data.starts, self.types)

    def to_state(self) -> State:
        reader, network = self.reader, self.network
        parts = {"features": self.features.to_state(), "network": State(network.parameters.matrices())}
        nested = nest(**parts | ({"parser": reader.parser.to_state()} if reader.parser else {}))
        details = {name: getattr(self, name) for name in ("types", "scheme", "layout", "partings")}
        details |= {"pos_tags": reader.pos_tags, "lexicons": {"words": list(reader.lexicon.values)}}
        arrays = reader.lexicon.to_state("words") | {"pretrained": network.fixed[VECTORS]}
        return nested | State(arrays, details, reader.lexicon.values["word"])

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        details, lexicon = file.details, Lexicon.from_state(file, "words")
        parser = ParserPipeline.from_state(file.part("parser")) if "parser" in details else None
        reader, types = Reader(lexicon, list(map(str, details["pos_tags"])), parser), list(map(str, details["types"]))
        features, part = Features.from_state(file.part("features"), reader.sizes()), file.part("network")
        matrices = {
            name: part.array(name, np.float32, features.rows if name == "features" else None, None)
            for name in part.names()
        }
        fixed = Parameters({VECTORS: file.array("pretrained", np.float32, reader.sizes().get(VECTOR, 1), None)})
        network = CRF(matrices, features.templates, allowed_transitions(min(len(types), MAX_TYPES)), fixed)
        scheme = options.choice("scheme", details["scheme"], SCHEMES)
        return cls(reader, features, network, types, scheme, ColumnLayout(*details["layout"]), str(details["partings"]))

    def _form(self, text: str, word: Word) -> str:
        own = text[word.start : word.stop]
        return word.spelling if own != word.spelling and fold(word.spelling) in self.cutter.known else own


def _batches(sentences: Iterable[tuple[int, list[Word]]]) -> Iterator[list[tuple[int, list[Word]]]]:
    batch, words = [], 0
    for sentence in sentences:
        batch.append(sentence)
        words += len(sentence[1])
        if words >= _WORDS_TOGETHER:
            yield batch
            batch, words = [], 0
    yield batch


def gold_spans(passages: Sequence[ConllSentence], types: Sequence[str]) -> list[list[Span]]:
    """A type that differs from a known one only in letter case is that one."""
    known = {name.lower(): name for name in types}
    sentences = (spans_of(passage.tags()) for passage in passages)
    return [
        [span._replace(type=known.setdefault(span.type.lower(), span.type)) for span in spans] for spans in sentences
    ]


def train_tagger(
    passages: Sequence[ConllSentence],
    dev: Sequence[ConllSentence],
    vectors: Vectors | None,
    parser: ParserPipeline | None,
    schedule: TrainConfig,
    training: Training,
) -> tuple[EntityTagger, list[float]]:
    words, gold = Words.of(passages), gold_spans(passages, [])
    forms, counts = list(chain.from_iterable(words.forms)), Counter(span.type for spans in gold for span in spans)
    if not 0 < len(counts) <= MAX_TYPES:
        raise InputError(f"{passages[0].origin} has {len(counts):,} types of entity, but must have 1 to {MAX_TYPES}")
    types, layout = sorted(counts), passages[0].layout
    scheme = scheme_of(
        (each.column(each.layout.tag), spans) for each, spans in zip(passages, gold, strict=True) if spans
    )
    wanted = gold_spans(dev, types)
    keys = None if vectors is None else kept_keys(vectors, forms, passages[0].origin)
    table = VECTOR_LENGTH * unit_table(vectors, keys, FIRST_ID) if vectors and keys else np.zeros((1, 0), np.float32)
    reader = Reader(
        Lexicon.learn(ATTRIBUTES, forms, keys), parser.tagger.tags if parser else sorted(set(words.pos or ())), parser
    )
    ids = reader.read(words, training.threads)
    features = Features.learn(ids, reader.sizes())
    network = CRF.untrained(features.rows, features.templates, allowed_transitions(len(types)), table)
    result = EntityTagger(reader, features, network, types, scheme, layout, split_chars_of(Counter(forms)))
    sizes = f"{len(passages):,} sentences, {len(forms):,} words, {counts.total():,} entities of {len(types)} types"
    training.progress.note(f"{sizes} in {scheme}; {features.rows:,} features")

    score = None
    if dev:
        held_out = result.featured(reader.read(Words.of(dev), training.threads))
        score = DevScore("F1", lambda: entity_scores(wanted, result.decode(held_out, training.threads))["f1"])
    return result, network.train(
        result.featured(ids), labels_of(gold, ids.starts, types), MARGIN, schedule, score, training
    )
