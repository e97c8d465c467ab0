"""The KnowledgeBase model: its options, and the ways in and out of its network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._native.ntn import MAX_CORRUPTIONS, MAX_SLICES
from fastvec._runtime.options import integer, integers, option
from fastvec.errors import InputError
from fastvec.formats.triples import QUESTION, Triple, Triples, load_triple_lines, load_triples, read_triple_lines
from fastvec.io.read import FilePath
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import TaskModel
from fastvec.tasks.kb.ntn import UNKNOWN_WORD, NeuralTensorNetwork
from fastvec.tasks.kb.training import NTNTrainer
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

CONFIG = TrainConfig(epochs=40, patience=10, batch=32, rate=0.2, dropout=0.25, l2=0.01, epsilon=0.01, word_dropout=0.2)


class KnowledgeBase(TaskModel[NeuralTensorNetwork, bool | None]):
    """Tells whether a triple of a head, a relation and a tail is true, with the Neural Tensor Network.

    `predict` takes triples, or the path of a file of them, and says whether each is true. A blank tuple or line, a
    comment and a header keep their places, with None. `predict_batches` gives each line's `label` and `score`, or for
    a triple with "?" as its head or tail, the `topn` best `answers`.

    Example:
        >>> fastvec.load("kb.safetensors").predict([("oak", "_like", "oak"), ("oak", "_like", "lute")])
        [True, False]
    """

    dim: int = option(32, integers(1, 256), "dimension of the vectors of words and entities")
    slices: int = option(4, integers(1, MAX_SLICES), "slices of each relation's tensor")
    negative: int = option(5, integers(1, MAX_CORRUPTIONS), "corrupted triples for each true one in an epoch")

    kind: ClassVar[str] = "kb"
    _predictor: ClassVar = NeuralTensorNetwork
    _strings_are_paths: ClassVar = True
    _model_defaults: ClassVar = {"kb": vars(CONFIG)}

    @property
    def relations(self) -> list[str]:
        """The names of the relations that the model knows."""
        return list(self._require_fitted().relations)

    def fit(
        self,
        train: Triples,
        dev: Triples | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains the network, and sets each relation's threshold.

        Args:
            train: true triples, in files or as tuples.
            dev: triples with a fourth field, the label 1 or -1, which choose the thresholds and the epoch. Without
                them, a trial run holds some training triples out for the thresholds.
            vectors: pretrained word vectors to start from, or their file.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> fastvec.KnowledgeBase(dim=8, epochs=2).fit("facts.tsv", "labelled.tsv", progress=False).relations
            ['_after', '_like']
        """
        training = self._training(progress)
        triples = _statements(load_triples(train, self.encoding, self.errors))
        for triple in triples:
            if triple.label is not None and not triple.is_true():
                raise triple.error("a false triple cannot be trained on; put it in the dev set")
        held_out = [] if dev is None else _statements(load_triples(dev, self.encoding, self.errors))
        config = CONFIG.scaled(2 * len(triples))
        if vectors is not None:  # Larger steps would wipe out what the vectors know.
            config = replace(config, rate=config.rate / 2)
        pretrained = None if vectors is None else as_vectors(vectors)
        config = self._train_config(config)
        trainer = NTNTrainer(triples, pretrained, self.dim, self.slices, self.negative, config, training)
        self.history = trainer.fit(held_out)
        self._fitted = trainer.network
        return self

    def score(self, triples: Triples) -> list[float]:
        """Finds how far each triple's score lies above its relation's threshold.

        Args:
            triples: tuples, or a file of them.

        Returns:
            A margin for each, which is positive for a true one, and NaN where `predict` gives None.

        Example:
            >>> fastvec.load("kb.safetensors").score([("oak", "_like", "lute")])[0] < 0
            True
        """
        return [math.nan if each["score"] is None else each["score"] for each in self._predict_list(triples)]

    def rank(self, head: str, relation: str, tail: str = QUESTION, *, topn: int = 10) -> list[tuple[str, float]]:
        """Answers a question, which is a triple with "?" as its tail or its head.

        Args:
            head, relation, tail: the question.
            topn: how many answers to give.

        Returns:
            The entities of the training set that best fill the place of "?", with their margins.

        Example:
            >>> fastvec.load("kb.safetensors").rank("oak", "_after", topn=1)
            [('...trout...', ...)]
        """
        questions = load_triples([(head, relation, tail)])
        return self._answers(questions[0], topn) if questions else []

    def evaluate(self, test: Triples, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, Any]:
        """Scores the model on true and false triples.

        Args:
            test: triples with a fourth field, the label 1 or -1, in files or as tuples.
            encoding, errors: how files are decoded, as in `open`.

        Returns:
            The `accuracy` in percent, also by `relations`. Of the distinct entities, `unseen_entities` were not
            trained on, and `unknown_entities` have no known word; `unknown_triples` name one of those.

        Example:
            >>> fastvec.load("kb.safetensors").evaluate([("oak", "_like", "lute", -1)])["accuracy"]
            100.0
        """
        network = self._require_fitted()
        triples = _statements(load_triples(test, encoding, errors))
        right = np.equal([triple.is_true() for triple in triples], np.array(self._margins(triples)) > 0)
        entities = {name for triple in triples for name in (triple.head, triple.tail)}
        unknown = {name for name in entities if network.word_rows(name) == [UNKNOWN_WORD]}
        names, ids = np.unique([triple.relation for triple in triples], return_inverse=True)
        accuracies = 100 * np.bincount(ids, right) / np.bincount(ids)
        return {
            "accuracy": 100 * float(right.mean()),
            "triples": len(triples),
            "unseen_entities": len(entities.difference(network.entities)),
            "unknown_entities": len(unknown),
            "unknown_triples": sum(triple.head in unknown or triple.tail in unknown for triple in triples),
            "relations": dict(zip(names.tolist(), accuracies.tolist(), strict=True)),
        }

    def _answer(self, result: dict[str, Any]) -> bool | None:
        if "answers" in result:
            raise InputError("the input holds a question, where a triple is needed; `rank` answers questions")
        return None if result["label"] is None else result["label"] > 0

    def _predict_path(
        self, path: FilePath, encoding: str, errors: str, topn: int = 10
    ) -> Iterator[list[dict[str, Any]]]:
        return (self._predict_lines(lines, topn) for lines in read_triple_lines(path, encoding, errors))

    def _predict_list(self, inputs: Any) -> list[dict[str, Any]]:
        return self._predict_lines(load_triple_lines(inputs), None)

    def _predict_lines(self, lines: Sequence[Triple | None], topn: int | None) -> list[dict[str, Any]]:
        """Without `topn`, a question is an error."""
        statements = [line for line in lines if line and (topn is None or not line.is_question())]
        margins = iter(self._margins(statements))
        results: list[dict[str, Any]] = []
        for triple in lines:
            if triple is None:
                results.append({"label": None, "score": None})
            elif topn is not None and triple.is_question():
                answers = [{"entity": name, "score": score} for name, score in self._answers(triple, topn)]
                results.append({"answers": answers})
            else:
                margin = next(margins)
                results.append({"label": 1 if margin > 0 else -1, "score": margin})
        return results

    def _margins(self, triples: Sequence[Triple]) -> list[float]:
        network = self._require_fitted()
        return list(network.margins(network.encode(triples and _statements(triples)), self._threads).tolist())

    def _answers(self, question: Triple, topn: int) -> list[tuple[str, float]]:
        if (question.head == QUESTION) == (question.tail == QUESTION):
            raise question.error(f"a question has {QUESTION!r} in place of either its head or its tail")
        network = self._require_fitted()
        count = integer("topn", topn, 1)
        margins = network.answers(question, self._threads)
        best = np.argsort(-margins, kind="stable")[: count + 1]
        found = ((network.entities[row], float(margins[row])) for row in best)
        return [pair for pair in found if pair[0] not in (question.head, question.tail)][:count]


def _statements(triples: Sequence[Triple]) -> Sequence[Triple]:
    if not triples:
        raise InputError("the input is empty: it holds no triples")
    for triple in triples:
        if triple.is_question():
            raise triple.error("this is a question, where a triple is needed")
    return triples
