"""The text classifier."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.classifier import NO_ROW
from fastvec._runtime.hardware import THREADS, thread_count
from fastvec._runtime.options import MAX_DIM, NAMES, between, floats, integer, integers, one_of, option, variant
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.sources import DELIMITER, LOWERCASE, TEXT_FIELD, TOKENIZE
from fastvec.errors import InputError, OptionError
from fastvec.evaluation.labels import LabelScores
from fastvec.formats.label_columns import ColumnChoice
from fastvec.formats.label_lines import Labelled, as_lines, text_of
from fastvec.formats.labelled import LabelledReader
from fastvec.io.modelfile import is_model_path
from fastvec.io.read import ENCODING, ERRORS, FilePath, chosen_decoding, display_name
from fastvec.tasks.classifier.examples import Examples, plain_label
from fastvec.tasks.classifier.fasttext import network_of
from fastvec.tasks.classifier.features import FeatureRule
from fastvec.tasks.classifier.inputs import InputReader, split_arguments, warn_of_similar_labels
from fastvec.tasks.classifier.network import MOST_CHOSEN, Network, Ranking, is_pipe, map_batches, ranked_pairs
from fastvec.tasks.classifier.streams import Texts
from fastvec.tasks.classifier.training import Trainer
from fastvec.tasks.stored import SupervisedModel
from fastvec.training.model import EPOCHS, RATE, SEED
from fastvec.training.progress import Progress
from fastvec.vectors.fasttext_file import MAX_PRUNED_BUCKETS, is_fasttext_path, load_fasttext
from fastvec.vectors.fasttext_model import FastTextModel
from fastvec.vectors.pretrained import load_vectors
from fastvec.vectors.subwords import MAX_N
from fastvec.vectors.vectors import Vectors

Pairs = list[tuple[Any, float]]


class Predictions(NamedTuple):
    """The best labels of some texts, with what was read."""

    labels: list[Pairs]
    read: Texts


class Classifier(SupervisedModel[Network]):
    """Labels texts, by a linear model over their words, word n-grams and character n-grams. It also runs fastText's.

    Texts are a list or column of strings or of token lists, a DataFrame, or a `Path`. A text has one label or several.

    Example:
        >>> texts = ["good film", "a good plot", "dull film", "a dull plot"]
        >>> model = fastvec.Classifier().fit(texts, ["pos", "pos", "neg", "neg"], progress=False)
        >>> model.predict(["so dull"]).tolist()
        ['neg']
    """

    word_ngrams: int = option(2, integers(1, MAX_N), "words in the longest word n-gram")
    min_n: int = option(1, integers(1, MAX_N), "characters of the shortest n-gram")
    max_n: int = option(5, integers(0, MAX_N), "characters of the longest n-gram, or 0 for none")
    buckets: int = option(1 << 22, integers(1, MAX_PRUNED_BUCKETS), "hash buckets of the features")
    lowercase: bool = variant(LOWERCASE, default=True)
    tokenize: bool = variant(TOKENIZE, default=True)
    dim: int = option(128, integers(1, MAX_DIM), "dimension of the hidden layer, which is needed only for more labels")
    loss: str | None = option(
        None,
        one_of(softmax="one label for each text", ova="one against all, for several", hs="hierarchical softmax"),
        "the loss",
        "chosen from the labels",
    )
    epochs: int | None = variant(EPOCHS, note="found on the development set, or on a held-out part")
    rate: float | None = variant(RATE, help="AdaGrad's learning rate", note="0.4")
    dropout: float | None = option(None, floats(0, 0.9), "share of the features that a step leaves out", "0.4")
    threads: int = THREADS
    seed: int = SEED
    text_field: str | None = variant(
        TEXT_FIELD, help="column of the text, by name or number, or several between commas", note="a usual name"
    )
    label_field: str | None = option(None, NAMES, "column of the label, by name or number", "a usual name")
    label_separator: str | None = option(None, NAMES, "what separates several labels in one cell", "none")
    delimiter: str | None = variant(DELIMITER, help="what separates a table's fields", stored=False)
    encoding: str = variant(ENCODING, stored=False)
    errors: str = variant(ERRORS, stored=False)

    kind: ClassVar[str] = "classifier"
    _predictor: ClassVar = Network
    _estimator_type: ClassVar[str] = "classifier"

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels in sorted order, which is that of the columns of `predict_proba`."""
        return self._as_array(self._sorted_rows())

    def fit(
        self,
        texts: Any,
        labels: Iterable[Any] | None = None,
        *,
        dev: Any = None,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains a new model. The texts are read once, and need not fit in memory.

        Args:
            texts: the texts. Without `labels`: files of `__label__` lines or tables, a DataFrame, such lines, or
                pairs of a text and its label.
            labels: for each text a string or number, or a list of them. If the texts have their labels, `dev` may
                stand here.
            dev: a development set to stop on, in any of those forms or as a pair of texts and labels.
            vectors: pretrained word vectors or their file, whose mean becomes further features.
            progress: whether to show a bar and log each epoch.

        Returns:
            The model itself.

        Raises:
            InputError: if the columns are not clear, or there are fewer than two labels.

        Example:
            >>> model = fastvec.Classifier().fit("labelled.csv", progress=False)
        """
        self._check_options()
        if dev is None:
            texts, labels, dev = split_arguments(texts, labels)
        pretrained = None if vectors is None else load_vectors(vectors)
        rule = FeatureRule(self.min_n, self.max_n, self.buckets, self.word_ngrams, True, self.tokenize, self.lowercase)

        def spooled(name: str, batches: Iterable[Labelled]) -> Examples:
            return Examples.spool((batch._replace(text=rule.spelled(batch.text)) for batch in batches), name)

        name, batches = self._inputs.labelled(texts, labels)
        examples = spooled(name, batches)
        if len(examples.labels) < 2:
            raise InputError(f"{name} has only the label {examples.labels[0]!r}; a classifier needs two or more")
        if len(examples) > 100 and examples.counts[0] == 1:
            raise InputError(f"every text of {name} has a label of its own; check the column of the label")
        warn_of_similar_labels(examples.labels)
        checked = None if dev is None else spooled(*self._inputs.development(dev))
        if checked:
            checked.renumber(examples.labels)
        settings = self.dim, self.loss, self.epochs, self.rate, self.dropout, thread_count(self.threads), self.seed
        self._fitted, self.history = Trainer(rule, *settings, Progress(progress)).train(examples, checked, pretrained)
        return self

    def predict(self, texts: Any) -> Any:
        """Gives each text its label. One with no known feature, such as an empty one, gets the commonest.

        Args:
            texts: the texts. A string stands for the content of a file.

        Returns:
            An array of labels. If texts may have several, a list for each: those over a half, or else the best.

        Example:
            >>> fastvec.load("classifier.safetensors").predict(["a good film"]).tolist()
            ['positive']
        """
        if self._require_fitted().multilabel:
            return [[label for label, _ in pairs] for pairs in self.top_labels(texts)]
        rows = [best["row"][:, 0] for _, best in self._rank(self._inputs.unlabelled(texts, 1), 1, 0, True)]
        found = np.concatenate([np.empty(0, np.uint32), *rows])
        return self._as_array(np.where(found == NO_ROW, 0, found))

    def predict_proba(self, texts: Any) -> NDArray[np.float32]:
        """Gives every label's probability.

        Args:
            texts: as in `predict`.

        Returns:
            A row for each text, and a column for each of `classes_`.

        Example:
            >>> fastvec.load("classifier.safetensors").predict_proba(["a good film"]).shape
            (1, 2)
        """
        order = self._sorted_rows()
        columns = np.append(np.argsort(order), len(order))
        parts = [np.empty((0, len(order)), np.float32)]
        for _, best in self._rank(self._inputs.unlabelled(texts, len(order)), len(order), 0, True):
            part = np.zeros((len(best), len(columns)), np.float32)
            np.put_along_axis(part, columns.take(best["row"], mode="clip"), best["weight"], axis=1)
            parts.append(part[:, :-1])
        return np.concatenate(parts)

    def top_labels(self, texts: Any, topn: int | None = None, *, threshold: float = 0.0) -> list[Pairs]:
        """Gives each text its best labels with their probabilities.

        Args:
            texts: as in `predict`.
            topn: the number of labels. By default they are those of `predict`.
            threshold: leave out labels that are less likely.

        Returns:
            For each text, pairs of a label and its probability, best first.

        Example:
            >>> fastvec.load("classifier.safetensors").top_labels(["a good film"], 2)
            [[('positive', 0...), ('negative', 0...)]]
        """
        ranked = self._rank(self._inputs.unlabelled(texts, MOST_CHOSEN), topn, threshold, True)
        return [pairs for _, best in ranked for pairs in ranked_pairs(self._require_fitted().labels, best)]

    def predict_batches(
        self, path: FilePath, topn: int | None = None, *, threshold: float = 0.0, format: str | None = None
    ) -> Iterator[Predictions]:
        """Predicts for a file or a pipe of any size, in constant memory.

        Args:
            path: a file, a URL, or "-" for standard input.
            topn, threshold: as in `top_labels`.
            format: "lines" or "table". By default the suffix and the first line decide.

        Returns:
            Batches, whose `labels` are as in `top_labels`. `read.rows` has the rows of a table or the records of JSON.

        Example:
            >>> model = fastvec.load("classifier.safetensors")
            >>> sum(len(batch.labels) for batch in model.predict_batches("sentences.txt"))
            2
        """
        ranked = self._rank(self._inputs.of_file(path, format), topn, threshold, is_pipe(path))
        return (Predictions(ranked_pairs(self._require_fitted().labels, best), read) for read, best in ranked)

    def explain(self, text: str, label: Any = None, topn: int = 10) -> list[tuple[str, float]]:
        """Lists the words that weighed most for a label.

        Args:
            text: one text.
            label: by default the predicted one.
            topn: the number of words.

        Returns:
            Pairs of a word and what it adds to the label's score, highest first.

        Example:
            >>> fastvec.load("classifier.safetensors").explain("a good film", topn=1)
            [('good', ...)]
        """
        network, text = self._require_fitted(), text_of(text)
        if label is not None and label not in network.labels:
            raise OptionError("label", f"must be one of the model's, not {label!r}")
        row = int(network.rank(as_lines([text]), 1)["row"][0, 0]) if label is None else network.labels.index(label)
        weights = {} if row == NO_ROW else network.word_weights(text, row)
        return sorted(weights.items(), key=lambda pair: -pair[1])[: integer("topn", topn, 1)]

    def evaluate(self, texts: Any, labels: Iterable[Any] | None = None) -> dict[str, Any]:
        """Scores the model. A label that it never saw counts against it.

        Args:
            texts, labels: as in `fit`.

        Returns:
            In percent the `accuracy` (of the whole set of labels), `precision_at_1`, `recall_at_1`, `macro_f1` and
            `micro_f1`; the number of `texts`; the scores of each of the `labels`; and if each text has one label, the
            `confusion`: for each true label, how often each label was predicted.

        Example:
            >>> fastvec.load("classifier.safetensors").evaluate("labelled.csv")["accuracy"]
            100.0
        """
        network = self._require_fitted()
        name, batches = self._inputs.labelled(texts, labels)
        scores = LabelScores(network.labels, plain_label)

        def predicted(batch: Labelled) -> tuple[Labelled, Ranking]:
            return batch, network.choose(batch.text, None, 0)

        for batch, best in map_in_order(predicted, batches, thread_count(self.threads)):
            scores.add(batch, np.where(best["row"] == NO_ROW, -1, best["row"].astype(np.int64)))
        return scores.result(name)

    def score(self, texts: Any, labels: Iterable[Any]) -> float:
        """The accuracy from 0 to 1, for scikit-learn."""
        return float(self.evaluate(texts, labels)["accuracy"] / 100)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Opens a classifier's model file, or fastText's .bin or .ftz.

        Args:
            path: a file or URL.

        Returns:
            The model.

        Example:
            >>> model = fastvec.Classifier.load("classifier.safetensors")
        """
        if not is_model_path(path) and (is_fasttext_path(path) or os.fspath(path).endswith((".bin", ".ftz"))):
            return cls._of_fasttext(display_name(path), load_fasttext(path))
        return super().load(path)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags

    @classmethod
    def _of_fasttext(cls, name: str, source: FastTextModel) -> Self:
        model = cls(lowercase=False, tokenize=False)
        model._fitted = network_of(name, source)
        return model

    def _check_combinations(self) -> None:
        if 0 < self.max_n < self.min_n:
            raise OptionError("min_n", f"must be at most the longest n-gram's {self.max_n}, not {self.min_n}")

    @property
    def _inputs(self) -> InputReader:
        decoding = chosen_decoding(self.encoding, self.errors)
        columns = ColumnChoice(self.text_field, self.label_field)
        return InputReader(LabelledReader(decoding, columns, self.delimiter, self.label_separator))

    def _rank(
        self, batches: Iterable[Texts], topn: int | None, threshold: float, promptly: bool
    ) -> Iterator[tuple[Texts, Ranking]]:
        topn = None if topn is None else integer("topn", topn, 1)
        threshold = between("threshold", threshold, 0, 1)
        network = self._require_fitted()
        assert network.kernel  # It is made once, before the threads start.

        def ranked(batch: Texts, threads: int) -> tuple[Texts, Ranking]:
            return batch, network.choose(batch.text, topn, threshold, threads)

        return map_batches(ranked, batches, thread_count(self.threads), promptly=promptly)

    def _sorted_rows(self) -> NDArray[np.intp]:
        labels = self._require_fitted().labels
        return np.array(sorted(range(len(labels)), key=lambda row: (isinstance(labels[row], str), labels[row])))

    def _as_array(self, rows: NDArray[np.integer]) -> NDArray[Any]:
        labels = self._require_fitted().labels
        return np.asarray(np.array(labels, object if any(isinstance(label, str) for label in labels) else None)[rows])
