"""Training the whole pipeline on a treebank."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, MAX_WIDTH
from fastvec._runtime.threads import on_threads
from fastvec.errors import InputError
from fastvec.formats.conllu import Sentence
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.lemmatizer import Lemmatizer, has_lemma
from fastvec.tasks.parser.morphology import MorphologicalTagger
from fastvec.tasks.parser.pipeline import VECTOR_TABLE, ParserPipeline
from fastvec.tasks.parser.presets import MORPHOLOGY, SENTENCE_SEGMENTER, TAGGER
from fastvec.tasks.parser.stage import ANSWER, PIECE_ROWS, StagePreset, WindowClassifier, columns_of
from fastvec.tasks.parser.subjects import learn_exclusions
from fastvec.tasks.parser.tagger import FINE_TAG, SECOND_TAG, FineTags, Tagger, full_tag, tag_ids, tag_rows
from fastvec.tasks.parser.tokenizer import Tokenizer
from fastvec.tasks.parser.transition_parser import TransitionParser, gold_arcs
from fastvec.tasks.token_table import TokenIds
from fastvec.training.progress import Progress
from fastvec.vectors.pretrained import find_key, frozen_table
from fastvec.vectors.vectors import Vectors

VECTOR_LENGTH = 2  # about that of the trained embeddings


def train_pipeline(
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    vectors: Vectors | None,
    preset: StagePreset,
    folds: int,
    training: Training,
) -> tuple[ParserPipeline, list[float]]:
    """Trains each stage in turn. `preset` is the parser's, and so are the losses that this also returns."""
    forms = [word for sentence in train for word in sentence.words]
    tags = [tag for tag, _ in Counter(tag for sentence in train for tag in sentence.tags).most_common()]
    if len(tags) > MAX_WIDTH:
        raise InputError(f"the treebank has {len(tags):,} tags, past the limit of {MAX_WIDTH:,}")
    gold, dev_gold = ([row for sentence in sentences for row in sentence.rows] for sentences in (train, dev))
    fine = FineTags(tags, list(map(full_tag, gold)))
    labels, arcs = gold_arcs(train)
    training.progress.note(f"{len(train):,} sentences, {len(forms):,} words, {len(tags)} tags, {len(labels)} labels")

    keys, table = frozen_table(vectors, forms, "the treebank", FIRST_ID)
    fixed = Parameters({VECTOR_TABLE: VECTOR_LENGTH * table}) if vectors else None
    columns = columns_of(SENTENCE_SEGMENTER.features + TAGGER.features + MORPHOLOGY.features + preset.features)
    multiwords = (token.form for sentence in train for token in sentence.tokens if token.stop > token.first + 1)
    lexicon = Lexicon.learn(columns, chain(forms, multiwords), keys)
    rows = lexicon.table_rows() | tag_rows(tags, fine.upos) | {ANSWER: FIRST_ID + len(fine.upos)}
    parser = TransitionParser.untrained(labels, preset, rows, fixed, training.random)
    if vectors and "form" in columns:
        _start_from(vectors, parser.stage.network.parameters["table.form"], lexicon.values["form"])

    def learn_tagger(data: TokenIds, training: Training, dev: TokenIds | None = None) -> Tagger:
        stage = WindowClassifier.untrained(TAGGER, rows, len(fine.upos), fixed, training.random)
        stage.learn("tagger", data, dev, TAGGER.config.scaled(len(forms)), training)
        return Tagger(tags, fine.upos, stage)

    tokenizer = Tokenizer.learn(train, dev, lexicon, training)
    data, held_out = (_with_gold_tags(lexicon, tags, fine, sentences) for sentences in (train, dev))
    tagger = learn_tagger(data, training, held_out or None)
    folds = min(folds, len(data))
    guessed = _jackknife(learn_tagger, data, folds, training) if folds > 1 else {}
    data = data.with_columns(**{ANSWER: data["tag"]}, **guessed, **arcs)
    held_out = tagger.tag(held_out, training.threads)
    score = parser.dev_score(held_out, dev, training.threads) if dev else None
    parser.exclusions = learn_exclusions(train)
    history = parser.learn("parser", data, preset.config, score, training)
    pipeline = ParserPipeline(tokenizer, tagger, parser)

    if any(full_tag(row)[1:] != ("_", "_") for row in gold):
        rows["label"] = FIRST_ID + len(labels)
        pipeline.morphology = MorphologicalTagger.untrained(tags, gold, rows, fixed, training)
        data, held_out = (_parsed(parser, words, training.threads) for words in (data, held_out))
        pipeline.morphology.learn(data, gold, held_out, dev_gold, training)
    if any(map(has_lemma, gold)):
        pipeline.lemmatizer = Lemmatizer.learn(gold, training)
    return pipeline, history


def _parsed(parser: TransitionParser, words: TokenIds, threads: int) -> TokenIds:
    pieces = on_threads(parser.with_arcs, words.pieces(PIECE_ROWS), threads)
    return (
        TokenIds(np.concatenate([piece.ids for piece in pieces]), words.starts, pieces[0].columns) if words else words
    )


def _jackknife(
    learn: Callable[[TokenIds, Training], Tagger], data: TokenIds, folds: int, training: Training
) -> dict[str, NDArray[np.intp]]:
    """Tags each part of the training set with a tagger that has not seen it, so that the parser meets real mistakes.

    The parts are contiguous, since neighbouring sentences share names that new text would not.
    """
    everything = np.arange(len(data))
    parts = []
    quiet = replace(training, progress=Progress(False))
    with training.progress.bar("jackknifing", "folds", folds) as advance:
        for part in np.array_split(everything, folds):
            other = learn(data.take(np.setdiff1d(everything, part)), quiet)
            parts.append(other.columns(data.take(part), training.threads))
            advance(1)
    tagged = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    training.progress.note(f"jackknifed tags: accuracy {100 * np.mean(tagged['tag'] == data['tag']):.2f}")
    return tagged


def _with_gold_tags(lexicon: Lexicon, tags: list[str], fine: FineTags, sentences: Sequence[Sentence]) -> TokenIds:
    gold = [full_tag(row) for sentence in sentences for row in sentence.rows]
    words = lexicon.encode([sentence.words for sentence in sentences])
    tagged = words.with_columns(tag=tag_ids(tags, [each[0] for each in gold]), **{SECOND_TAG: 0})
    return tagged.with_columns(**dict.fromkeys((FINE_TAG, ANSWER), fine.ids(gold)))


def _start_from(vectors: Vectors, table: Matrix, forms: list[str]) -> None:
    """As published, the embeddings start from vectors that are scaled to mean 0 and deviation 1."""
    keys = {row: key for row, form in enumerate(forms, FIRST_ID) if (key := find_key(vectors, form))}
    matrix = vectors[list(keys.values())]
    table[list(keys)] = (matrix - matrix.mean()) / (matrix.std() or 1)
