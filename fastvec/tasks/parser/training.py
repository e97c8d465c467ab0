"""Training the whole pipeline on a treebank."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from fastvec._native.feedforward import FIRST_ID, MAX_WIDTH
from fastvec.errors import InputError
from fastvec.formats.sentence import Sentence
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.parser import presets as recipes
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.stage import StagePreset, columns_of
from fastvec.tasks.parser.tagger import Tagger, jackknife, tag_ids
from fastvec.tasks.parser.tokenizer import Tokenizer
from fastvec.tasks.parser.transition_parser import TransitionParser, gold_arcs
from fastvec.tasks.token_table import TokenIds
from fastvec.vectors.pretrained import kept_keys
from fastvec.vectors.search import centred_directions
from fastvec.vectors.vectors import Vectors

VECTOR_LENGTH = 2


def train_pipeline(
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    vectors: Vectors | None,
    *,
    recipe: StagePreset,
    given: Mapping[str, Any],
    hybrid: bool,
    folds: int,
    training: Training,
) -> ParserPipeline:
    """`given` holds the user's changes to the parser's schedule."""
    forms = [word for sentence in train for word in sentence.words]
    tags = [tag for tag, _ in Counter(tag for sentence in train for tag in sentence.tags).most_common()]
    if len(tags) > MAX_WIDTH:
        raise InputError(f"the treebank has {len(tags):,} tags, past the limit of {MAX_WIDTH:,}")
    labels, arcs = gold_arcs(train)
    training.progress.note(f"{len(train):,} sentences, {len(forms):,} words, {len(tags)} tags, {len(labels)} labels")
    cutting, splitting, tagging, parsing = (
        each.scaled(len(forms))
        for each in (recipes.TOKEN_SEGMENTER, recipes.SENTENCE_SEGMENTER, recipes.TAGGER, recipe)
    )
    parsing = replace(parsing, schedule=replace(parsing.schedule, **given))

    keys, fixed = _fixed_table(vectors, forms) if vectors else (None, None)
    columns = columns_of(splitting.features + tagging.features + parsing.features)
    multiwords = (token.form for sentence in train for token in sentence._tokens() if token.stop > token.first + 1)
    lexicon = Lexicon.learn(columns, chain(forms, multiwords), keys)
    rows = lexicon.table_rows() | dict.fromkeys(("tag", "rival"), FIRST_ID + len(tags))
    attacher = TransitionParser.untrained(labels, hybrid, parsing, rows, fixed, training)
    if vectors and "form" in attacher.stage.network.slots:
        _start_from(vectors, attacher.stage.network.parameters, lexicon.values["form"])

    tokeniser = Tokenizer.learn(train, dev, lexicon, (cutting, splitting), training)
    data, held_out = (_with_gold_tags(lexicon, tags, sentences) for sentences in (train, dev))
    tagger = Tagger.learn(tags, data, held_out or None, tagging, rows, fixed, training)
    data = data.with_columns(gold_tag=data["tag"], rival=0, **arcs)
    if min(folds, len(data)) > 1:
        data = jackknife(tagger, data, min(folds, len(data)), tagging, rows, training)
    attacher.learn("parser", data, (tagger.tag(held_out, training.threads), dev) if dev else None, parsing, training)
    return ParserPipeline(tokeniser, tagger, attacher)


def _with_gold_tags(lexicon: Lexicon, tags: list[str], sentences: Sequence[Sentence]) -> TokenIds:
    gold = tag_ids(tags, [tag for sentence in sentences for tag in sentence.tags])
    return lexicon.encode([sentence.words for sentence in sentences]).with_columns(tag=gold)


def _fixed_table(vectors: Vectors, forms: list[str]) -> tuple[list[str], Parameters]:
    """The first vectors, and those of the treebank's words, centred and at the size of the trained embeddings."""
    if vectors.dim > MAX_WIDTH:
        raise InputError(f"the vectors have {vectors.dim:,} dimensions, past the parser's limit of {MAX_WIDTH:,}")
    keys = kept_keys(vectors, forms, "the treebank")
    table = np.zeros((FIRST_ID + len(keys), vectors.dim), np.float32)
    table[FIRST_ID:] = VECTOR_LENGTH * centred_directions(vectors[keys])
    return keys, Parameters({f"table.{VECTOR}": table})


def _start_from(vectors: Vectors, parameters: Parameters, forms: list[str]) -> None:
    """As published: scaled to mean 0 and deviation 1, looked up as they are and then in lower case, and tuned."""
    keys = [form if form in vectors else form.lower() for form in forms]
    found = np.flatnonzero([key in vectors for key in keys])
    matrix = vectors[[keys[index] for index in found]]
    parameters["table.form"][FIRST_ID + found] = (matrix - matrix.mean()) / (matrix.std() or 1)
