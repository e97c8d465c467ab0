"""A trained relatedness model: a parser, word vectors and the network that compares two dependency trees."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._native.trees import CLASSES, NO_NODE, Forest
from fastvec._runtime.arrays import starts_of
from fastvec.errors import InputError, excerpt
from fastvec.evaluation.metrics import pearson
from fastvec.formats.conllu import HEAD, Sentence, sentence_of
from fastvec.formats.pair_tables import Pair, Text, sentences_of
from fastvec.formats.score_scale import MAX_SCORE, SICK_SCALE, Scale
from fastvec.io.modelfile import ModelFile, State, nest
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.nn.trees import Targets, TreeArchitecture, TreeNetwork, Trees
from fastvec.tasks.parser.inputs import PIECE_CHARACTERS
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.text.tokenize import composed
from fastvec.vectors.pretrained import find_key, kept_keys
from fastvec.vectors.search import centred_directions, unit_rows
from fastvec.vectors.vectors import Vectors

# A word with no vector takes one of these random ones by its spelling, so that it still matches itself.
SPARE_ROWS = 256
MAX_VECTOR_DIM = MAX_WIDTH // 2
SIMILARITY_UNITS = 50


class PairPreset(NamedTuple):
    """The defaults of one model, chosen on held-out parts of SICK."""

    composer: str
    dim: int | None  # by default that of the word vectors
    deviation: float  # of the numbers in a word vector, once it is scaled
    config: TrainConfig


_CONFIG = TrainConfig(epochs=15, patience=5, batch=25, rate=0.1, l2=3e-4, clip=5)
PRESETS = {
    "lstm": PairPreset("child-sum-lstm", 150, 0.6, _CONFIG),
    "mean": PairPreset("mean", None, 1, replace(_CONFIG, epochs=100, patience=20, rate=0.2, l2=1e-4)),
}


def parse(pipeline: ParserPipeline, sentences: Sequence[Text], threads: int) -> list[Sentence]:
    """A tree for each sentence. One that repeats is parsed once."""
    spaced = {text: " ".join(text.split()) for text in sentences if isinstance(text, str)}
    for text in spaced.values():
        if not 0 < len(text) <= PIECE_CHARACTERS:
            raise InputError(f"a sentence must have from 1 to {PIECE_CHARACTERS:,} characters, unlike {excerpt(text)}")
    split = pipeline.tokenizer.split(list(spaced.values()), threads, whole=True) if spaced else []
    parses: dict[Text, Sentence] = dict(zip(spaced, split, strict=True))
    parses |= {words: sentence_of(words) for words in sentences if isinstance(words, tuple)}
    pipeline.annotate(list(parses.values()), False, 1, threads)
    return [parses[text] for text in sentences]


def expected_scores(probabilities: Matrix, scale: Scale) -> NDArray[np.float64]:
    """The classes stand for evenly spaced scores."""
    scores = np.linspace(scale.low, scale.high, CLASSES)
    return np.asarray(np.einsum("pc,c->p", probabilities, scores).clip(scores[0], scores[-1]))


@dataclass
class PairScorer:
    """What `Relatedness.fit` learns, with the parser that it was given."""

    pipeline: ParserPipeline
    rows: dict[str, int]  # of the word vectors, from SPARE_ROWS on
    network: TreeNetwork
    scale: Scale

    def encode(self, sentences: Sequence[Text], threads: int) -> Trees:
        return _look_up(parse(self.pipeline, sentences, threads), self.rows)

    def scores(self, pairs: Sequence[Pair], threads: int) -> NDArray[np.float64]:
        probabilities, _ = self.network.predict(self.encode(sentences_of(pairs), threads), threads)
        return expected_scores(probabilities, self.scale)

    def root_vectors(self, sentences: Sequence[Text], threads: int) -> Matrix:
        order = np.arange(len(sentences) + len(sentences) % 2) % len(sentences)  # The head takes its trees in twos.
        return self.network.predict(self.encode(sentences, threads), threads, order)[1][: len(sentences)]

    def compare_with_first(self, sentences: Sequence[Text], threads: int) -> tuple[NDArray[np.float64], Matrix]:
        """Each later sentence's score against the first, and the cosine between their mean word vectors."""
        data = self.encode(sentences, threads)
        others = np.arange(1, len(sentences))
        probabilities, _ = self.network.predict(data, threads, np.column_stack([np.zeros_like(others), others]).ravel())
        starts = data.forest.starts
        sums = np.add.reduceat(self.network.word_vectors[data.words], starts[:-1])
        means = unit_rows((sums / np.diff(starts)[:, None]).astype(np.float32))
        return expected_scores(probabilities, self.scale), (means[1:] @ means[0]).clip(-1, 1)

    def to_state(self) -> State:
        parts = nest(network=self.network.to_state(), parser=self.pipeline.to_state())
        return parts | State(details={"scale": list(self.scale)}, keys=list(self.rows))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        rows = dict(zip(file.keys(), count(SPARE_ROWS)))
        network = TreeNetwork.from_state(file.part("network"))
        if len(network.word_vectors) != SPARE_ROWS + len(rows) or not network.design.hidden:
            raise ValueError("the network does not fit the words or the task")
        scale = Scale(*map(float, file.details.get("scale", SICK_SCALE)))  # Older files all have SICK's.
        if not -MAX_SCORE <= scale.low < scale.high <= MAX_SCORE:
            raise ValueError("the scale of the scores is impossible")
        scorer = cls(ParserPipeline.from_state(file.part("parser")), rows, network, scale)
        scorer.scores([Pair("a", "b")], 1)  # This raises now, while the file can be blamed, if the composer is wrong.
        return scorer


def train_scorer(
    pipeline: ParserPipeline,
    train: Sequence[Pair],
    dev: Sequence[Pair],
    scale: Scale,
    vectors: Vectors,
    preset: PairPreset,
    training: Training,
) -> tuple[PairScorer, list[float]]:
    """Also returns each epoch's mean loss."""
    if vectors.dim > MAX_VECTOR_DIM:
        raise InputError(f"the vectors have {vectors.dim:,} dimensions, past the limit of {MAX_VECTOR_DIM:,}")
    parsed, held_out = (parse(pipeline, sentences_of(pairs), training.threads) for pairs in (train, dev))
    keys = kept_keys(vectors, (word for each in parsed + held_out for word in each.words), "the training pairs")
    table = training.random.normal(0, preset.deviation, (SPARE_ROWS + len(keys), vectors.dim)).astype(np.float32)
    table[SPARE_ROWS:] = centred_directions(vectors[keys]) * (preset.deviation * vectors.dim**0.5)
    rows = dict(zip(keys, count(SPARE_ROWS)))
    data, dev_data = _look_up(parsed, rows), _look_up(held_out, rows)
    missing = 100 * np.mean(data.words < SPARE_ROWS)
    training.progress.note(
        f"{len(train):,} pairs of sentences, scored from {scale}; {missing:.1f}% of their words have no vector"
    )

    architecture = TreeArchitecture(preset.composer, preset.dim or vectors.dim, vectors.dim, SIMILARITY_UNITS)
    network = TreeNetwork.untrained(architecture, table, training.random, frozen=True)
    wanted = np.array([pair.score for pair in dev])

    def measure() -> float:
        probabilities, _ = network.predict(dev_data, training.threads)
        return 100 * (pearson(expected_scores(probabilities, scale), wanted) or 0)

    score = DevScore("Pearson x 100", measure) if dev else None
    history = network.train("relatedness", data, _targets(data, train, scale), preset.config, score, training)
    return PairScorer(pipeline, rows, network, scale), history


def _look_up(parses: Sequence[Sentence], rows: dict[str, int]) -> Trees:
    """Punctuation that has no vector is left out, where no word depends on it."""
    forms = [word for each in parses for word in each.words]
    starts = starts_of(list(map(len, parses)))
    heads = np.array([int(row[HEAD]) for each in parses for row in each.rows], np.int64)
    parents = heads - 1 + np.repeat(starts[:-1], np.diff(starts))  # A root's is not used.
    found = {form: _row_of(form, rows) for form in set(forms)}
    idle = {form for form, row in found.items() if row < SPARE_ROWS and not any(map(str.isalnum, form))}
    kept = np.array([form not in idle for form in forms], bool)
    kept[parents[heads > 0]] = kept[heads == 0] = True
    places = starts_of(kept)
    forest = Forest(places[starts], np.where(heads, places[parents], NO_NODE)[kept], False)
    return Trees(forest, np.fromiter(map(found.__getitem__, forms), np.uint32)[kept])


def _spellings(form: str) -> tuple[str, str, str]:
    """Lower case comes first, so that a word matches itself at the start of a sentence."""
    folded = composed(form).lower().replace("\u2019", "'")
    return folded, form, "not" if folded == "n't" else folded.strip("'.")


def _row_of(form: str, rows: dict[str, int]) -> int:
    key = find_key(rows, form, spell=_spellings)
    return zlib.crc32(_spellings(form)[0].encode("utf-8", "replace")) % SPARE_ROWS if key is None else rows[key]


def _targets(data: Trees, pairs: Sequence[Pair], scale: Scale) -> Targets:
    first_roots = np.flatnonzero(data.forest.parents == NO_NODE)[::2]
    targets = Targets(*np.zeros((2, len(data.words)), np.float32))
    targets.classes[first_roots] = scale.shares(np.array([pair.score for pair in pairs])) * (CLASSES - 1)
    targets.weights[first_roots] = 1
    return targets
