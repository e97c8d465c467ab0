"""Learning an `EntityTagger` from examples, and scoring what it finds."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from fastvec._native.feedforward import FIRST_ID
from fastvec.errors import InputError
from fastvec.evaluation.entities import entity_scores
from fastvec.formats.bio import Span, scheme_of
from fastvec.formats.entities import AnnotatedText, TaggedWords
from fastvec.formats.entity_examples import EntityExamples
from fastvec.nn.crf import CRF
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.ner.alignment import SPLIT_CHARS, Aligned, for_scoring, for_training, tokenizer_lexicon
from fastvec.tasks.ner.features import ATTRIBUTES, Features
from fastvec.tasks.ner.labels import MAX_TYPES, allowed_transitions, labels_of
from fastvec.tasks.ner.tagger import EntityTagger, WordEncoder, Words
from fastvec.tasks.ner.word_classes import WordClasses
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.text.ptb_tokenizer import PTBTokenizer, split_chars_of
from fastvec.vectors.pretrained import frozen_table
from fastvec.vectors.vectors import Vectors

CONFIG = TrainConfig(epochs=15, patience=5, batch=8, rate=0.3, dropout=0.6, input_dropout=0.2, epsilon=3, clip=5)
# More dropout of the discrete features leaves more to the vectors. Without those it costs recall on noisy text.
CONFIG_WITH_VECTORS = replace(CONFIG, rate=0.15, dropout=0.7)


def train_tagger(
    examples: EntityExamples,
    dev: EntityExamples | None,
    vectors: Vectors | None,
    parser: ParserPipeline | None,
    configured: Callable[[TrainConfig], TrainConfig],
    training: Training,
) -> tuple[EntityTagger, list[float]]:
    """Also returns each epoch's mean loss. `configured` puts the user's options in place of the defaults."""
    sentences, lexicon, split_chars = _tokenized(examples.items)
    words = Words.of_tagged(sentences)
    forms = list(chain.from_iterable(words.forms))
    gold = _respelled(sentences, _Types([]))
    counts = Counter(span.type for spans in gold for span in spans)
    if not 0 < len(counts) <= MAX_TYPES:
        raise InputError(f"{examples.name} has {len(counts):,} types of entity, but must have 1 to {MAX_TYPES}")
    types = sorted(counts)
    scheme = scheme_of((each.prefixes, spans) for each, spans in zip(sentences, gold, strict=True))
    keys, table = frozen_table(vectors, forms, examples.name, FIRST_ID)
    pos_tags = parser.tagger.tags if parser else sorted(set(words.pos or ()))
    encoder = WordEncoder(Lexicon.learn(ATTRIBUTES, forms, keys), WordClasses.learn(table), pos_tags, parser)
    ids = encoder.encode(words, training.threads)
    features = Features.learn(ids, encoder.sizes())
    network = CRF.untrained(features.rows, features.templates, allowed_transitions(len(types)), table)
    tagger = EntityTagger(
        encoder, features, network, types, scheme, examples.layout, split_chars, examples.notation, lexicon
    )
    sizes = f"{len(sentences):,} sentences, {len(forms):,} words, {counts.total():,} entities of {len(types)} types"
    training.progress.note(f"{sizes} in {scheme}; {features.rows:,} features")
    score = _dev_score(tagger, dev, training.threads) if dev else None
    defaults = CONFIG if vectors is None else CONFIG_WITH_VECTORS
    config = configured(defaults.scaled(len(forms)))
    return tagger, network.train(tagger.crf_input(ids), labels_of(gold, ids.starts, types), config, score, training)


def scores_of(gold: Aligned, found: Iterable[Sequence[Span]], types: Sequence[str]) -> dict[str, Any]:
    known = _Types(types)
    return entity_scores(_respelled(gold.sentences, known), found, map(known.spelling, gold.missed))


class _Types:
    """A type that differs from a known one only in letter case, normal form or a _ for a space is that one."""

    def __init__(self, known: Sequence[str]) -> None:
        self._spellings: dict[str, str] = {}
        for name in known:
            self.spelling(name)

    def spelling(self, name: str) -> str:
        return self._spellings.setdefault(unicodedata.normalize("NFC", name).lower().replace(" ", "_"), name)


def _respelled(sentences: Sequence[TaggedWords], known: _Types) -> list[list[Span]]:
    return [[span._replace(type=known.spelling(span.type)) for span in each.spans] for each in sentences]


def _tokenized(items: Sequence[TaggedWords | AnnotatedText]) -> tuple[list[TaggedWords], list[str] | None, str]:
    """The sentences, with the lexicon and the `split_chars` of the tokenizer that cut any raw text among them.

    Words that came already split decide how text is cut. Only where there are none does the raw text decide.
    """
    counts = Counter(chain.from_iterable(each.words or () for each in items))
    texts = [each for each in items if isinstance(each, AnnotatedText) and each.words is None]
    split_chars = split_chars_of(counts) if counts else SPLIT_CHARS
    if not texts:
        return for_training(items, None), None, split_chars
    lexicon = [word for word, _ in counts.most_common()] or tokenizer_lexicon(texts)
    return for_training(items, PTBTokenizer(lexicon, split_chars)), lexicon, split_chars


def _dev_score(tagger: EntityTagger, dev: EntityExamples, threads: int) -> DevScore:
    gold = for_scoring(dev.items, tagger.tokenizer)
    data = tagger.crf_input(tagger.encoder.encode(Words.of_tagged(gold.sentences), threads))
    return DevScore("F1", lambda: scores_of(gold, tagger.decode(data, threads), tagger.types)["f1"])
