"""The Sentiment model: its options, and the ways in and out of its classifier."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._runtime.options import integer, integers, one_of, option
from fastvec.errors import OptionError
from fastvec.evaluation.sentiment import Scores, accuracies, bracket_f1, sentiment_scores
from fastvec.formats.sst import Constituents, read_sentiment_trees
from fastvec.formats.treebanks import Treebank
from fastvec.formats.trees import Input, Tree, as_inputs, read_inputs
from fastvec.io.read import FilePath
from fastvec.tasks.base import TaskModel
from fastvec.tasks.sentiment.classifier import PRESETS, PhraseClassifier, train_classifier
from fastvec.tasks.sentiment.result import SentimentResult
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors


class Sentiment(TaskModel[PhraseClassifier, SentimentResult]):
    """Gives every phrase of a sentence a label from 0, very negative, to 4, very positive.

    `predict` takes raw sentences, trees or lists of words, and gives a `SentimentResult` for each. A file's
    `format` is "trees", "lines" (a raw sentence on each line) or "tokens" (the same, with spaces between its words).
    By default the content says which of the first two it is.

    Example:
        >>> (result,) = fastvec.load("sst.safetensors").predict(["The film is not dull."])
        >>> result.label
        3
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
    _model_defaults: ClassVar = {name: vars(each.config) | {"dim": each.dim} for name, each in PRESETS.items()}

    def fit(
        self,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains the classifier of phrases, and a parser that gives plain sentences their trees.

        Args:
            train: binary trees with a label on every node, or their files. A tree in memory is a string such as
                "(3 (2 not) (1 bad))", nested tuples such as `(3, (2, "not"), (1, "bad"))`, an NLTK tree or a result.
            dev: more of the same. The model then keeps its best epoch, and can stop early.
            vectors: pretrained word vectors to start from, or their file.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> model = fastvec.Sentiment(model="rnn", epochs=1).fit("reviews.sst", progress=False)
        """
        training = self._training(progress)
        if self.model == "bayes" and vectors is not None:
            raise OptionError("vectors", "does not apply to the model bayes")
        gold = read_sentiment_trees(train, self.encoding, self.errors, "train")
        held_out = None if dev is None else read_sentiment_trees(dev, self.encoding, self.errors, "dev")
        pretrained = None if vectors is None else as_vectors(vectors)
        if preset := PRESETS.get(self.model):
            config = self._train_config(preset.config.scaled(len(gold.words)))
            preset = replace(preset, dim=self._setting("dim"), config=config)
        self._fitted, self.history = train_classifier(gold, held_out, pretrained, preset, training)
        return self

    def evaluate(self, test: Treebank, *, encoding: str = "utf-8", errors: str = "strict") -> Scores:
        """Scores the model on labelled trees, with analyses of contrast and negation.

        Args:
            test: labelled binary trees or their files, as for `fit`.
            encoding, errors: how they are decoded, as in `open`.

        Returns:
            Scores in percent, such as `root_fine`, `root_binary` and `all_fine`, or None where no case applies.
            Those named `own_` are on the trees of the model's own parser.

        Example:
            >>> fastvec.load("sst.safetensors").evaluate("reviews.sst")["root_binary"] > 50
            True
        """
        classifier = self._require_fitted()
        threads = self._threads
        gold = read_sentiment_trees(test, encoding, errors, "test")
        own = Constituents(classifier.as_trees([tree.words for tree in gold.trees], threads))
        fine, binary = accuracies(gold.labels[gold.roots], classifier.probabilities(own, threads)[own.roots])
        bracketing = {"own_root_fine": fine, "own_root_binary": binary, "own_bracket_f1": bracket_f1(gold, own)}
        return sentiment_scores(gold, lambda trees: classifier.probabilities(trees, threads)) | bracketing

    def _check_combinations(self) -> None:
        if self.dim is not None:
            integer("dim", self.dim, 1, PRESETS[self.model].largest_dim)

    def _predict_list(self, inputs: Iterable[Any], format: str | None = None) -> list[SentimentResult]:
        return self._predict(as_inputs(inputs, format, self._require_fitted().tokenizer))

    def _predict_text(
        self, name: str, texts: Iterator[str], format: str | None = None
    ) -> Iterator[list[SentimentResult]]:
        return map(self._predict, read_inputs(name, texts, format, self._require_fitted().tokenizer))

    def _predict(self, inputs: Sequence[Input]) -> list[SentimentResult]:
        classifier = self._require_fitted()
        phrases = Constituents(classifier.as_trees(list(filter(None, inputs)), self._threads))
        nodes = classifier.probabilities(phrases, self._threads)
        found = map(SentimentResult, phrases.trees, np.split(nodes, phrases.starts[1:-1]))
        return [next(found) if given else SentimentResult(Tree(), nodes[:0]) for given in inputs]
