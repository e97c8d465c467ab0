"""The Sentiment model: its options, and the ways in and out of its classifier."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import ClassVar, Self

from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.errors import OptionError
from fastvec.evaluation.sentiment import Scores, accuracies, bracket_f1, sentiment_scores
from fastvec.formats.examples import Files
from fastvec.formats.sst import Constituents, read_sentiment_trees
from fastvec.formats.tree_inputs import Input, as_inputs, read_inputs
from fastvec.formats.trees import Tree
from fastvec.io.modelfile import ModelFile, Stored
from fastvec.io.read import FilePath, display_name, plain_text, stream_text
from fastvec.tasks.base import TaskModel
from fastvec.tasks.sentiment.binary_parser import BinaryParser
from fastvec.tasks.sentiment.classifier import PhraseClassifier, learn_network, vocabulary_of, word_ids
from fastvec.tasks.sentiment.naive_bayes import NaiveBayes
from fastvec.tasks.sentiment.presets import SENTIMENT
from fastvec.tasks.sentiment.result import SentimentResult
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

BAYES = "bayes"


@dataclass(kw_only=True, eq=False)
class Sentiment(TaskModel[PhraseClassifier]):
    """Gives every phrase of a sentence a label from 0, very negative, to 4, very positive.

    Options:
        model: "rntn", "rnn", "mvrnn", "lstm" (the binary Tree-LSTM), "conv" (windows of three words, max-pooled) or
            "bayes" (bigram naive Bayes).
        dim: the numbers in a phrase's vector.
        epochs, dropout, rate, batch: None, here and for `dim`, takes the model's own setting.
        threads, seed: as for `Word2Vec`.
        encoding, errors: how the training files are decoded, as in `open`.
    """

    model: str = "rntn"
    dim: int | None = None

    _kind: ClassVar[str] = "sentiment"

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
        recipe = replace(recipe, dim=self.dim or recipe.dim, schedule=schedule)
        network, history = learn_network(vocabulary, gold, held_out, pretrained, recipe, training)
        self._fitted, self.history = PhraseClassifier(vocabulary, network, BinaryParser.learn(gold, training)), history
        return self

    def predict(self, sentences: str | os.PathLike[str] | Iterable[str | Sequence[str]]) -> list[SentimentResult]:
        """Takes a list of raw sentences, bracketed trees or lists of words; or the lines of a string or a `Path`.

        A blank sentence keeps its place, with a verdict that has no words and whose label is None.
        """
        if isinstance(sentences, os.PathLike):
            return list(self.predict_file(sentences))
        if isinstance(sentences, str):
            return list(chain.from_iterable(self._stream("the text", iter([plain_text(sentences)]), None)))
        return self._judge(as_inputs(sentences, self._require_fitted().cutter))

    def predict_file(
        self, path: FilePath, *, format: str | None = None, encoding: str = "utf-8", errors: str = "strict"
    ) -> Iterator[SentimentResult]:
        """Reads a file, or "-" for standard input, in constant memory.

        `format` is "trees", "lines" (a raw sentence on each line) or "tokens" (the same, with spaces between its
        words). By default the content says which of the first two it is.
        """
        return chain.from_iterable(self._stream(display_name(path), stream_text(path, encoding, errors), format))

    def evaluate(self, test: Files, *, encoding: str = "utf-8", errors: str = "strict") -> Scores:
        """Scores in percent, or None where no case applies. Those named `own_` use the model's own bracketing."""
        classifier, threads = self._require_fitted(), thread_count(self.threads)
        gold = read_sentiment_trees(test, encoding, errors)
        own = Constituents(classifier.as_trees([tree.words for tree in gold.trees], threads))
        fine, binary = accuracies(gold.labels[gold.roots], classifier.probabilities(own, threads)[own.roots])
        bracketing = {"own_root_fine": fine, "own_root_binary": binary, "own_bracket_f1": bracket_f1(gold, own)}
        return sentiment_scores(gold, lambda trees: classifier.probabilities(trees, threads)) | bracketing

    def _stream(self, name: str, texts: Iterator[str], format: str | None) -> Iterator[list[SentimentResult]]:
        return map(self._judge, read_inputs(name, texts, format, self._require_fitted().cutter))

    def _judge(self, inputs: Sequence[Input]) -> list[SentimentResult]:
        classifier, threads = self._require_fitted(), thread_count(self.threads)
        phrases = Constituents(classifier.as_trees(list(filter(None, inputs)), threads))
        nodes, bounds = classifier.probabilities(phrases, threads), pairwise(phrases.starts.tolist())
        found = (
            SentimentResult(tree, nodes[first:stop]) for tree, (first, stop) in zip(phrases.trees, bounds, strict=True)
        )
        return [next(found) if given else SentimentResult(Tree(), nodes[:0]) for given in inputs]

    def _store(self, fitted: PhraseClassifier) -> tuple[list[str], Stored]:
        return list(fitted.vocabulary), fitted.stored()

    def _unstore(self, file: ModelFile) -> PhraseClassifier:
        return PhraseClassifier.restore(file)

    def _check_options(self) -> None:
        super()._check_options()
        self.model = options.choice("model", self.model, [*SENTIMENT, BAYES])
        given = [*self._schedule_changes(), *["dim"] * (self.dim is not None)]
        if self.model == BAYES and given:
            raise OptionError(given[0], f"does not apply to the model {BAYES}")
        if self.dim is not None:
            self.dim = options.integer("dim", self.dim, 1, SENTIMENT[self.model].largest_dim)
