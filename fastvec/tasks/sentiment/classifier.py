"""A trained sentiment model: its vocabulary, what scores each phrase, and the bracketer for plain sentences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec.errors import InputError
from fastvec.evaluation.sentiment import accuracies
from fastvec.formats.sst import Constituents
from fastvec.formats.trees import Tree
from fastvec.io.modelfile import ModelFile, State, nest
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import DevScore, Training
from fastvec.nn.tree_learning import UNKNOWN_WORD, Targets, TreePreset, train_trees
from fastvec.nn.trees import TreeArchitecture, TreeNetwork, Trees
from fastvec.tasks.sentiment.binary_parser import BinaryParser
from fastvec.tasks.sentiment.naive_bayes import NaiveBayes
from fastvec.text.ptb_tokenizer import PTBTokenizer, fold
from fastvec.vectors.pretrained import fitted_rows
from fastvec.vectors.vectors import Vectors

WORD_DEVIATION = 0.02
# A phrase's loss is weighted by its length to this power, which helps the roots and hardly costs the rest.
SIZE_POWER = 0.15

WordIds = Mapping[str, int]  # from 1, since 0 is the unknown word


@dataclass
class PhraseClassifier:
    vocabulary: WordIds
    scorer: TreeNetwork | NaiveBayes
    bracketer: BinaryParser

    @cached_property
    def cutter(self) -> PTBTokenizer:
        return PTBTokenizer(self.vocabulary)

    def probabilities(self, phrases: Constituents, threads: int) -> Matrix:
        """A row for each node."""
        if isinstance(self.scorer, NaiveBayes):
            return self.scorer.predict(phrases, word_ids(self.vocabulary, phrases))
        return self.scorer.predict(encode(self.vocabulary, phrases), threads)[0]

    def as_trees(self, inputs: Sequence[Tree | Sequence[str]], threads: int) -> list[Tree]:
        """A binary tree for each tree or list of words."""
        found = iter(self.bracketer.bracket([each for each in inputs if not isinstance(each, Tree)], threads))
        return [each.binarised() if isinstance(each, Tree) else next(found) for each in inputs]

    def to_state(self) -> State:
        return nest(scorer=self.scorer.to_state(), bracketer=self.bracketer.to_state()) | State(
            keys=list(self.vocabulary)
        )

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        part, keys = file.part("scorer"), file.keys()
        scorer = NaiveBayes.from_state(part) if part.has("grams") else TreeNetwork.from_state(part)
        classifier = cls(dict(zip(keys, count(1))), scorer, BinaryParser.from_state(file.part("bracketer")))
        # Raises now, while the file can be blamed, if its parts do not fit one another.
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
    vocabulary: WordIds, forms: list[str], vectors: Vectors | None, recipe: TreePreset, random: np.random.Generator
) -> TreeNetwork:
    word_dim = (
        min(vectors.dim, recipe.largest_dim) if vectors and recipe.composer in ("binary-lstm", "conv") else recipe.dim
    )
    words = random.normal(0, WORD_DEVIATION, (len(vocabulary) + 1, word_dim)).astype(np.float32)
    if vectors:
        _start_from(vectors, words, vocabulary, forms, recipe.pretrained_deviation)
    return TreeNetwork.untrained(TreeArchitecture(recipe.composer, recipe.dim, word_dim), words, random)


def learn_network(
    vocabulary: WordIds,
    gold: Constituents,
    dev: Constituents | None,
    vectors: Vectors | None,
    recipe: TreePreset,
    training: Training,
) -> tuple[TreeNetwork, list[float]]:
    """Also returns each epoch's mean loss."""
    network = untrained_network(vocabulary, gold.words, vectors, recipe, training.random)
    score = _dev_score(network, dev, encode(vocabulary, dev), training.threads) if dev else None
    data, targets = encode(vocabulary, gold), targets_of(gold)
    return network, train_trees(
        "sentiment", network, data, targets, recipe.schedule, score, training, recipe.word_dropout
    )


def _dev_score(network: TreeNetwork, dev: Constituents, data: Trees, threads: int) -> DevScore:
    """Root accuracy alone is too noisy to choose an epoch by, and the other nodes peak earlier than the roots."""

    def measure() -> float:
        probabilities = network.predict(data, threads)[0]
        found = accuracies(dev.labels, probabilities) + accuracies(dev.labels[dev.roots], probabilities[dev.roots])
        return float(np.mean([score for score in found if score is not None]))

    return DevScore("mean accuracy", measure)


def _start_from(vectors: Vectors, words: Matrix, vocabulary: WordIds, forms: list[str], deviation: float) -> None:
    keys = {fold(form): form for form in dict.fromkeys(forms) if form in vectors}
    keys |= {word: word for word in vocabulary if word in vectors}
    if not keys:
        raise InputError("the vectors hold no word of the training trees")
    matrix = fitted_rows(vectors, list(keys.values()), words.shape[1], deviation)
    words[[vocabulary[word] for word in keys], : matrix.shape[1]] = matrix
