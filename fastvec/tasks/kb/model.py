"""The KnowledgeBase model: its options, and the ways in and out of its reasoner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._native.ntn import MAX_CORRUPTIONS, MAX_SLICES
from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.errors import InputError
from fastvec.formats.triples import QUESTION, Triple, Triples, load_triple_lines, load_triples
from fastvec.io.modelfile import ModelFile, Stored
from fastvec.io.read import FilePath
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import TaskModel
from fastvec.tasks.kb.ntn import UNKNOWN_WORD, NeuralTensorNetwork
from fastvec.tasks.kb.training import KBPreset, train_ntn
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

MAX_DIM = 256
SCHEDULE = TrainConfig(epochs=40, patience=10, batch=32, rate=0.2, dropout=0.25, l2=0.01, epsilon=0.01)


@dataclass(kw_only=True, eq=False)
class KnowledgeBase(TaskModel[NeuralTensorNetwork]):
    """Tells whether a triple of a head, a relation and a tail is true, with the Neural Tensor Network.

    Options:
        dim: the numbers in a word's vector. An entity's is the mean of its words' and one of its own.
        slices: of each relation's tensor.
        negative: the corruptions of each training triple in an epoch.
        epochs, dropout, rate, batch: None takes the model's own setting.
        threads, seed: as for `Word2Vec`.
        encoding, errors: how the training files are decoded, as in `open`.
    """

    dim: int = 32
    slices: int = 4
    negative: int = 5

    _kind: ClassVar[str] = "kb"

    @property
    def relations(self) -> list[str]:
        return list(self._require_fitted().relations)

    def fit(
        self,
        train: Triples,
        dev: Triples | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on true triples, in files or as tuples. Those of `dev` each have a fourth field, the label 1 or -1,
        and choose the thresholds and the epoch. Without `dev`, a trial run holds some triples out for the
        thresholds."""
        training, triples = self._training(progress), _statements(load_triples(train, self.encoding, self.errors))
        for triple in triples:
            if triple.label is not None and not triple.is_true():
                raise triple.error("a false triple cannot be trained on; put it in the dev set")
        held_out = [] if dev is None else _statements(load_triples(dev, self.encoding, self.errors))
        schedule = SCHEDULE.scaled(2 * len(triples))
        if vectors is not None:  # larger steps would wipe out what the vectors know
            schedule = replace(schedule, rate=schedule.rate / 2)
        schedule = replace(schedule, **self._schedule_changes())
        recipe, pretrained = (
            KBPreset(self.dim, self.slices, self.negative, schedule),
            None if vectors is None else as_vectors(vectors),
        )
        self._fitted, self.history = train_ntn(triples, held_out, pretrained, recipe, training)
        return self

    def predict(self, triples: Triples) -> list[bool | None]:
        """Whether each is true. A blank tuple or line, a comment and a header keep their places, with None."""
        return [None if math.isnan(margin) else margin > 0 for margin in self.score(triples)]

    def score(self, triples: Triples) -> list[float]:
        """How far each one's score lies above its relation's threshold. It is NaN where `predict` gives None."""
        lines = load_triple_lines(triples)
        margins = iter(self._margins(list(filter(None, lines))))
        return [next(margins) if triple else math.nan for triple in lines]

    def rank(self, head: str, relation: str, tail: str = QUESTION, *, topn: int = 10) -> list[tuple[str, float]]:
        """The entities of the training set that best fill the place of "?", the tail or the head, with their scores."""
        questions = load_triples([(head, relation, tail)])
        return self._answers(questions[0], topn) if questions else []

    def evaluate(self, test: Triples, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, Any]:
        """The `accuracy` in percent, also by `relations`. Of the distinct entities, `unseen_entities` were not trained
        on, and `unknown_entities` have no known word; `unknown_triples` name one of those."""
        reasoner, triples = self._require_fitted(), _statements(load_triples(test, encoding, errors))
        right = np.equal([triple.is_true() for triple in triples], np.array(self._margins(triples)) > 0)
        entities = {name for triple in triples for name in (triple.head, triple.tail)}
        unknown = {name for name in entities if reasoner.word_rows(name) == [UNKNOWN_WORD]}
        names, kinds = np.unique([triple.relation for triple in triples], return_inverse=True)
        return {
            "accuracy": 100 * float(right.mean()),
            "triples": len(triples),
            "unseen_entities": len(entities.difference(reasoner.entities)),
            "unknown_entities": len(unknown),
            "unknown_triples": sum(triple.head in unknown or triple.tail in unknown for triple in triples),
            "relations": dict(
                zip(names.tolist(), (100 * np.bincount(kinds, right) / np.bincount(kinds)).tolist(), strict=True)
            ),
        }

    def _margins(self, triples: Sequence[Triple]) -> list[float]:
        reasoner = self._require_fitted()
        return list(
            reasoner.margins(reasoner.encode(triples and _statements(triples)), thread_count(self.threads)).tolist()
        )

    def _answers(self, question: Triple, topn: int) -> list[tuple[str, float]]:
        if (question.head == QUESTION) == (question.tail == QUESTION):
            raise question.error(f"a question has {QUESTION!r} in place of either its head or its tail")
        reasoner, count = self._require_fitted(), options.integer("topn", topn, 1)
        margins = reasoner.answers(question, thread_count(self.threads))
        found = (
            (reasoner.entities[row], float(margins[row])) for row in np.argsort(-margins, kind="stable")[: count + 1]
        )
        return [pair for pair in found if pair[0] not in (question.head, question.tail)][:count]

    def _store(self, fitted: NeuralTensorNetwork) -> tuple[list[str], Stored]:
        return fitted.words, fitted.stored()

    def _unstore(self, file: ModelFile) -> NeuralTensorNetwork:
        return NeuralTensorNetwork.restore(file)

    def _check_options(self) -> None:
        super()._check_options()
        self.dim = options.integer("dim", self.dim, 1, MAX_DIM)
        self.slices = options.integer("slices", self.slices, 1, MAX_SLICES)
        self.negative = options.integer("negative", self.negative, 1, MAX_CORRUPTIONS)


def _statements(triples: Sequence[Triple]) -> Sequence[Triple]:
    if not triples:
        raise InputError("the input is empty: it holds no triples")
    for triple in triples:
        if triple.is_question():
            raise triple.error("this is a question, where a triple is needed")
    return triples
