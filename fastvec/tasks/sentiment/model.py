"""The Sentiment model: its options, and the ways in and out of its classifier."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar, Self

from fastvec._runtime import options
from fastvec._runtime.options import (
    integers,
    one_of,
    option,
)
from fastvec.errors import OptionError
from fastvec.evaluation.sentiment import Scores, accuracies, bracket_f1, sentiment_scores
from fastvec.formats.examples import Files
from fastvec.formats.sst import Constituents, read_sentiment_trees
from fastvec.formats.tree_inputs import Input, as_inputs, read_inputs
from fastvec.formats.trees import Tree
from fastvec.io.read import FilePath
from fastvec.tasks.base import TaskModel
from fastvec.tasks.sentiment.binary_parser import BinaryParser
from fastvec.tasks.sentiment.classifier import PhraseClassifier, learn_network, vocabulary_of, word_ids
from fastvec.tasks.sentiment.naive_bayes import NaiveBayes
from fastvec.tasks.sentiment.presets import SENTIMENT
from fastvec.tasks.sentiment.result import SentimentResult
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

BAYES = "bayes"


class Sentiment(TaskModel[PhraseClassifier, SentimentResult]):
    """Gives every phrase of a sentence a label from 0, very negative, to 4, very positive.

    `predict` takes raw sentences, bracketed trees or lists of words, and gives a `SentimentResult` for each. A file's
    `format` is "trees", "lines" (a raw sentence on each line) or "tokens" (the same, with spaces between its words).
    By default the content says which of the first two it is.
    """

    model: str = option(
        "rntn",
        one_of(
            rntn="recursive neural tensor network",
            rnn="plain recursive network",
            mvrnn="matrix-vector recursive network",
            lstm="binary Tree-LSTM",
            conv="max-pooled convolution over three words",
            bayes="naive Bayes over words and bigrams",
        ),
        "model to train",
    )
    dim: int | None = option(None, integers(1, 512), "dimension of the phrase vectors")

    kind: ClassVar[str] = "sentiment"
    _predictor: ClassVar = PhraseClassifier
    _model_defaults: ClassVar = {
        name: vars(preset.schedule) | {"dim": preset.dim} for name, preset in SENTIMENT.items()
    }

    def fit(
        self,
        train: Files,
        dev: Files | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on files of labelled binary trees. With `dev`, it keeps its best epoch and can stop early."""
        training = self._training(progress)
        if self.model == BAYES and vectors is not None:
            raise OptionError("vectors", f"does not apply to the model {BAYES}")
        gold = read_sentiment_trees(train, self.encoding, self.errors)
        held_out = None if dev is None else read_sentiment_trees(dev, self.encoding, self.errors)
        vocabulary, pretrained = vocabulary_of(gold), None if vectors is None else as_vectors(vectors)
        training.progress.note(f"{len(gold.trees):,} trees, {len(gold.sizes):,} phrases, {len(vocabulary):,} words")
        if self.model == BAYES:
            bayes = NaiveBayes.learn(gold, word_ids(vocabulary, gold))
            self._fitted, self.history = PhraseClassifier(vocabulary, bayes, BinaryParser.learn(gold, training)), []
            return self
        recipe = SENTIMENT[self.model]
        schedule = replace(recipe.schedule.scaled(len(gold.words)), **self._schedule_changes())
        recipe = replace(recipe, dim=self._setting("dim"), schedule=schedule)
        network, history = learn_network(vocabulary, gold, held_out, pretrained, recipe, training)
        self._fitted, self.history = PhraseClassifier(vocabulary, network, BinaryParser.learn(gold, training)), history
        return self

    def evaluate(self, test: Files, *, encoding: str = "utf-8", errors: str = "strict") -> Scores:
        """Scores in percent, or None where no case applies. Those named `own_` use the model's own bracketing."""
        classifier, threads = self._require_fitted(), self._threads
        gold = read_sentiment_trees(test, encoding, errors)
        own = Constituents(classifier.as_trees([tree.words for tree in gold.trees], threads))
        fine, binary = accuracies(gold.labels[gold.roots], classifier.probabilities(own, threads)[own.roots])
        bracketing = {"own_root_fine": fine, "own_root_binary": binary, "own_bracket_f1": bracket_f1(gold, own)}
        return sentiment_scores(gold, lambda trees: classifier.probabilities(trees, threads)) | bracketing

    def _check_combinations(self) -> None:
        if self.dim is not None:
            options.integer("dim", self.dim, 1, SENTIMENT[self.model].largest_dim)

    def _predict_list(self, inputs: Iterable[Any]) -> list[SentimentResult]:
        return self._predict(as_inputs(inputs, self._require_fitted().cutter))

    def _predict_text(
        self, name: str, texts: Iterator[str], format: str | None = None
    ) -> Iterator[list[SentimentResult]]:
        return map(self._predict, read_inputs(name, texts, format, self._require_fitted().cutter))

    def _predict(self, inputs: Sequence[Input]) -> list[SentimentResult]:
        classifier, threads = self._require_fitted(), self._threads
        phrases = Constituents(classifier.as_trees(list(filter(None, inputs)), threads))
        nodes, bounds = classifier.probabilities(phrases, threads), pairwise(phrases.starts.tolist())
        found = (
            SentimentResult(tree, nodes[first:stop]) for tree, (first, stop) in zip(phrases.trees, bounds, strict=True)
        )
        return [next(found) if given else SentimentResult(Tree(), nodes[:0]) for given in inputs]
