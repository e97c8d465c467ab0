"""A trained sentiment model: what it holds, its presets, and how its network is trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec.evaluation.sentiment import accuracies
from fastvec.formats.sst import Constituents
from fastvec.formats.trees import Tree
from fastvec.io.modelfile import ModelFile, State, nest
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.nn.trees import UNKNOWN_WORD, Targets, TreeArchitecture, TreeNetwork, Trees
from fastvec.tasks.sentiment.binary_parser import BinaryParser
from fastvec.tasks.sentiment.naive_bayes import NaiveBayes
from fastvec.tasks.sentiment.negation import with_negations
from fastvec.tasks.sentiment.unknown_words import compose, fit_subwords
from fastvec.text.ptb_tokenizer import PTBTokenizer, fold
from fastvec.vectors.pretrained import find_key, initialize_rows
from fastvec.vectors.subwords import Subwords
from fastvec.vectors.vectors import Vectors

WORD_DEVIATION = 0.02
PRETRAINED_DEVIATION = 0.2
# A phrase's loss is weighted by its length to this power, which helps the roots and hardly costs the rest.
SIZE_POWER = 0.15

WordIds = Mapping[str, int]  # from 1, since 0 is the unknown word


@dataclass(frozen=True)
class TreePreset:
    """The defaults of one network, chosen on held-out parts of SST."""

    composer: str
    dim: int
    largest_dim: int
    config: TrainConfig
    negations: bool = False  # whether training adds examples of negation
    subwords: bool = False  # whether unknown words get their vectors from their spelling


# Words must move much faster than the layers: most are met only a few times, and a layer in every node.
_RECURSIVE = TrainConfig(
    epochs=25, patience=10, batch=16, rate=0.005, input_dropout=0.2, l2=0.02, table_rate=60, word_dropout=2
)
_LSTM = TrainConfig(epochs=10, patience=4, batch=25, rate=0.05, dropout=0.5, input_dropout=0.5, l2=1e-4, word_dropout=1)
PRESETS = {
    "rntn": TreePreset("rntn", 32, 128, _RECURSIVE, negations=True, subwords=True),
    "rnn": TreePreset("rnn", 32, 512, _RECURSIVE),
    "mvrnn": TreePreset("mvrnn", 25, 64, replace(_RECURSIVE, epochs=12, patience=4, table_rate=15, table_l2=0.003)),
    "conv": TreePreset("conv", 128, 512, replace(_LSTM, rate=0.03)),
    "lstm": TreePreset("binary-lstm", 150, 512, _LSTM),
}


@dataclass
class PhraseClassifier:
    """What `Sentiment.fit` learns: a scorer of phrases, and a parser for sentences that come without a tree."""

    vocabulary: WordIds
    scorer: TreeNetwork | NaiveBayes
    parser: BinaryParser
    subwords: Subwords | None = None

    @cached_property
    def tokenizer(self) -> PTBTokenizer:
        return PTBTokenizer(self.vocabulary)

    def probabilities(self, phrases: Constituents, threads: int) -> Matrix:
        """A row for each node."""
        if isinstance(self.scorer, NaiveBayes):
            return self.scorer.predict(phrases, word_ids(self.vocabulary, phrases))
        if self.subwords is None:
            return self.scorer.predict(encode(self.vocabulary, phrases), threads)[0]
        words = list(dict.fromkeys(map(fold, dict.fromkeys(phrases.words))))
        ids = np.array([UNKNOWN_WORD, *(self.vocabulary.get(word, UNKNOWN_WORD) for word in words)])
        table = self.scorer.word_vectors[ids]
        unknown = [word for word in words if word not in self.vocabulary]
        table[1:][ids[1:] == UNKNOWN_WORD] = compose(self.subwords, unknown, table)
        return self.scorer.with_words(table).predict(encode(dict(zip(words, count(1))), phrases), threads)[0]

    def as_trees(self, inputs: Sequence[Tree | Sequence[str]], threads: int) -> list[Tree]:
        """A binary tree for each tree or list of words."""
        found = iter(self.parser.parse([each for each in inputs if not isinstance(each, Tree)], threads))
        return [each.binarised() if isinstance(each, Tree) else next(found) for each in inputs]

    def to_state(self) -> State:
        parts = nest(scorer=self.scorer.to_state(), bracketer=self.parser.to_state())
        if self.subwords:
            parts |= self.subwords.to_state()
        return parts | State(keys=list(self.vocabulary))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        keys = file.keys()
        part = file.part("scorer")
        scorer = NaiveBayes.from_state(part) if part.has("grams") else TreeNetwork.from_state(part)
        subwords = Subwords.from_state(file, scorer.design.word_dim) if isinstance(scorer, TreeNetwork) else None
        if isinstance(scorer, TreeNetwork) and len(scorer.word_vectors) <= len(keys):
            raise ValueError("a word has no vector")
        classifier = cls(dict(zip(keys, count(1))), scorer, BinaryParser.from_state(file.part("bracketer")), subwords)
        # This raises now, while the file can be blamed, if its parts do not fit one another.
        trial = Constituents(classifier.as_trees([keys[-1:] * 2], 1))
        if len(classifier.probabilities(trial, 1)) != len(trial.sizes):
            raise ValueError("the scorer does not fit the task")
        return classifier


def vocabulary_of(gold: Constituents) -> WordIds:
    return {word: number for number, (word, _) in enumerate(Counter(map(fold, gold.words)).most_common(), 1)}


def word_ids(vocabulary: WordIds, phrases: Constituents) -> NDArray[np.uint32]:
    ids = {word: vocabulary.get(fold(word), UNKNOWN_WORD) for word in set(phrases.words)}
    return np.fromiter(map(ids.__getitem__, phrases.words), np.uint32)


def encode(vocabulary: WordIds, phrases: Constituents) -> Trees:
    words = np.zeros(len(phrases.sizes), np.uint32)
    words[phrases.sizes == 1] = word_ids(vocabulary, phrases)
    return Trees(phrases.forest, words)


def targets_of(gold: Constituents) -> Targets:
    weights = gold.sizes**SIZE_POWER
    return Targets(gold.labels.astype(np.float32), (weights / weights.mean()).astype(np.float32))


def untrained_network(
    vocabulary: WordIds, forms: list[str], vectors: Vectors | None, preset: TreePreset, random: np.random.Generator
) -> TreeNetwork:
    takes_any_width = preset.composer in ("binary-lstm", "conv")
    word_dim = min(vectors.dim, preset.largest_dim) if vectors and takes_any_width else preset.dim
    words = random.normal(0, WORD_DEVIATION, (len(vocabulary) + 1, word_dim)).astype(np.float32)
    if vectors:
        found = ((form, find_key(vectors, fold(form), form)) for form in dict.fromkeys(forms))
        keys = {vocabulary[fold(form)]: key for form, key in found if key}
        initialize_rows(words, keys, vectors, PRETRAINED_DEVIATION, "the training trees")
    return TreeNetwork.untrained(TreeArchitecture(preset.composer, preset.dim, word_dim), words, random)


def train_classifier(
    gold: Constituents, dev: Constituents | None, vectors: Vectors | None, preset: TreePreset | None, training: Training
) -> tuple[PhraseClassifier, list[float]]:
    """With no preset, the scorer is naive Bayes. Also returns each epoch's mean loss."""
    vocabulary = vocabulary_of(gold)
    training.progress.note(f"{len(gold.trees):,} trees, {len(gold.sizes):,} phrases, {len(vocabulary):,} words")
    if preset is None:
        bayes = NaiveBayes.learn(gold, word_ids(vocabulary, gold))
        return PhraseClassifier(vocabulary, bayes, BinaryParser.learn(gold, training)), []
    network = untrained_network(vocabulary, gold.words, vectors, preset, training.random)
    score = _dev_score(network, dev, encode(vocabulary, dev), training.threads) if dev else None
    data, targets = encode(vocabulary, gold), targets_of(gold)
    if preset.negations:
        data, targets = with_negations(gold, data, targets, training.random)
    # A batch keeps its number of the treebank's own trees, and each of those its weight against the L2 penalty.
    growth = len(data.forest) / len(gold.trees)
    config = replace(preset.config, batch=round(preset.config.batch * growth))
    targets = targets._replace(weights=targets.weights * np.float32(growth))
    history = network.train("sentiment", data, targets, config, score, training)
    subwords = fit_subwords(vocabulary, network.word_vectors, training.random) if preset.subwords else None
    return PhraseClassifier(vocabulary, network, BinaryParser.learn(gold, training), subwords), history


def _dev_score(network: TreeNetwork, dev: Constituents, data: Trees, threads: int) -> DevScore:
    """Root accuracy alone is too noisy to choose an epoch by, and the other nodes peak earlier than the roots."""

    def measure() -> float:
        probabilities = network.predict(data, threads)[0]
        found = accuracies(dev.labels, probabilities) + accuracies(dev.labels[dev.roots], probabilities[dev.roots])
        return float(np.mean([score for score in found if score is not None]))

    return DevScore("mean accuracy", measure)
