"""The KnowledgeBase model: its options, and the ways in and out of its network."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fastvec._native.ntn import MAX_SLICES
from fastvec._runtime.options import integer, integers, option, variant
from fastvec.errors import InputError, excerpt
from fastvec.evaluation.ranking import ranking_scores
from fastvec.formats.triples import (
    QUESTION,
    Triple,
    Triples,
    are_all_true,
    as_items,
    listed_triple_lines,
    load_triples,
    read_triple_lines,
    text_triple_lines,
)
from fastvec.io.read import FilePath
from fastvec.nn.trainer import TrainConfig
from fastvec.tables.frames import is_frame
from fastvec.tasks.base import TaskModel
from fastvec.tasks.kb.batches import MAX_NEGATIVES
from fastvec.tasks.kb.ntn import UNKNOWN_WORD, NeuralTensorNetwork
from fastvec.tasks.kb.ranking import Ranking
from fastvec.tasks.kb.training import NTNTrainer
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

Lines = TypeVar("Lines", bound=Sequence[Triple | None])

# The L2 is that of a triple, which its share of the candidates divide. It does more for ranking than dropout does.
CONFIG = TrainConfig(epochs=30, patience=10, batch=32, rate=0.3, l2=3, epsilon=0.01, clip=math.inf, word_dropout=0.2)
# AdaGrad's first steps are as large as its rate unless its sums start high, and would wipe out what the vectors know.
PRETRAINED_CONFIG = replace(CONFIG, rate=0.15, l2=1.5, epsilon=30)


class KnowledgeBase(TaskModel[NeuralTensorNetwork, bool | None]):
    """Tells whether a triple of a head, a relation and a tail is true, with the Neural Tensor Network.

    `predict` says whether each triple is true. It takes a list of tuples or of lines, a file's text, or a `Path`. A
    blank tuple or line, a comment and a header keep their places, with None. `predict_batches` gives each line's
    `label` and `score`, or for a triple with "?" as its head or tail, the `topn` best `answers`.

    Example:
        >>> fastvec.load("kb.safetensors").predict([("oak", "_like", "oak"), ("oak", "_like", "lute")])
        [True, False]
    """

    rate: float | None = variant(TaskModel.options()["rate"], note=f"{PRETRAINED_CONFIG.rate} with vectors")
    dim: int = option(32, integers(1, 256), "dimension of the vectors of words and entities")
    slices: int = option(2, integers(1, MAX_SLICES), "slices of each relation's tensor")
    negative: int = option(
        128, integers(1, MAX_NEGATIVES), "random entities that a minibatch's triples share as negatives"
    )

    kind: ClassVar[str] = "kb"
    _predictor: ClassVar = NeuralTensorNetwork
    _takes_any_text: ClassVar[bool] = False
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
            dev: triples that choose the epoch and the thresholds. True ones alone choose the epoch by ranking, and
                those with a fourth field, the label 1 or -1, by accuracy. Without them, a trial run holds some
                training triples out for the thresholds.
            vectors: pretrained word vectors to start from, or their file.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> fastvec.KnowledgeBase(dim=8, epochs=2).fit("facts.tsv", "labelled.tsv", progress=False).relations
            ['_after', '_like']
        """
        training = self._training(progress)
        triples = _statements(load_triples(train, self.encoding, self.errors, check_order=True))
        for triple in triples:
            if triple.label is not None and not triple.is_true():
                raise triple.error("a false triple cannot be trained on; put it in the dev set")
        held_out = [] if dev is None else _statements(load_triples(dev, self.encoding, self.errors))
        pretrained = None if vectors is None else as_vectors(vectors)
        config = self._train_config((CONFIG if vectors is None else PRETRAINED_CONFIG).scaled(2 * len(triples)))
        trainer = NTNTrainer(triples, pretrained, self.dim, self.slices, self.negative, config, training)
        self.history = trainer.fit(held_out)
        self._fitted = trainer.network
        return self

    def score(self, triples: Triples) -> list[float]:
        """Finds how far each triple's score lies above its relation's threshold.

        Args:
            triples: as for `predict`.

        Returns:
            A margin for each, which is positive for a true one, and NaN where `predict` gives None.

        Example:
            >>> fastvec.load("kb.safetensors").score([("oak", "_like", "lute")])[0] < 0
            True
        """
        results = map(_verdict, chain.from_iterable(self._batches(triples)))
        return [math.nan if each["score"] is None else each["score"] for each in results]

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
        (questions,) = self._counting_unknown([load_triples([(head, relation, tail)])])
        return self._answers(questions[0], topn) if questions else []

    def evaluate(self, test: Triples, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, Any]:
        """Scores the model by filtered ranking on true triples alone, and by accuracy on labelled ones.

        Each true triple's head and tail are ranked among all entities, less the other true answers in the training,
        dev and test triples. Ties get their mean rank. As in `rank`, a question's own entity is no answer: it is last.

        Args:
            test: true triples, or triples with a fourth field, the label 1 or -1, in files or as tuples.
            encoding, errors: how files are decoded, as in `open`.

        Returns:
            If none is false, `mrr`, `hits_at_1`, `hits_at_3`, `hits_at_10` and `mrr_by_relation` in percent, with the
            numbers of `candidates` and of filtered `known_triples`. With labels, the `accuracy` in percent, also by
            `relations`. Of the distinct entities, `unseen_entities` were not trained on, and `unknown_entities` have
            no known word. The `unseen_triples` and `unknown_triples` name one of those, and are scored too.

        Example:
            >>> model = fastvec.load("kb.safetensors")
            >>> model.evaluate([("oak", "_like", "lute", -1)])["accuracy"]
            100.0
            >>> 0 < model.evaluate("facts.tsv")["mrr"] <= 100
            True
        """
        network = self._require_fitted()
        triples = _statements(load_triples(test, encoding, errors))
        scores: dict[str, Any] = {}
        if are_all_true(triples):
            scores |= self._ranking_scores(triples)
        if not scores or all(triple.label is not None for triple in triples):
            right = np.equal([triple.is_true() for triple in triples], np.array(self._margins(triples)) > 0)
            scores |= {"accuracy": 100 * float(right.mean()), "relations": _by_relation(triples, right)}
        unseen = {name for triple in triples for name in (triple.head, triple.tail)}.difference(network.entities)
        unknown = {name for name in unseen if network.word_rows(name) == [UNKNOWN_WORD]}
        scores["triples"] = len(triples)
        for kind, names in {"unseen": unseen, "unknown": unknown}.items():
            scores[f"{kind}_entities"] = len(names)
            scores[f"{kind}_triples"] = sum(triple.head in names or triple.tail in names for triple in triples)
        return scores

    def _ranking_scores(self, triples: Sequence[Triple]) -> dict[str, Any]:
        network = self._require_fitted()
        if not len(network.facts):
            problem = "this older model holds no training triples, so only the test ones are filtered out"
            warnings.warn(f"{problem}; train it again for the standard scores", stacklevel=3)
        ranking = Ranking(network, triples)
        ranks = ranking.ranks(self._threads)
        return ranking_scores(ranks) | {
            "mrr_by_relation": _by_relation(triples, np.mean(1 / ranks, axis=1)),
            "candidates": len(ranking.entities),
            "known_triples": len(ranking.known),
        }

    def _answer(self, result: dict[str, Any]) -> bool | None:
        return None if _verdict(result)["label"] is None else result["label"] > 0

    def _predict_path(
        self, path: FilePath, encoding: str, errors: str, topn: int = 10
    ) -> Iterator[list[dict[str, Any]]]:
        batches = self._counting_unknown(read_triple_lines(path, encoding, errors))
        return (self._predict_lines(lines, topn) for lines in batches)

    def _predict_text(self, name: str, texts: Iterator[str]) -> Iterator[list[dict[str, Any]]]:
        text = "".join(texts)
        self._refuse_path(text)
        yield self._predict_all(text_triple_lines(name, text))

    def _predict_list(self, inputs: Any) -> list[dict[str, Any]]:
        if is_frame(inputs):
            return self._predict_all(list(chain.from_iterable(read_triple_lines(inputs))))
        items = as_items(inputs)
        for item in items:
            if isinstance(item, str):
                self._refuse_path(item)
        return self._predict_all(listed_triple_lines(items))

    def _predict_all(self, lines: Sequence[Triple | None]) -> list[dict[str, Any]]:
        (results,) = (self._predict_lines(each, None) for each in self._counting_unknown([lines]))
        return results

    def _counting_unknown(self, batches: Iterable[Lines]) -> Iterator[Lines]:
        """Warns after the last batch, so that a stream gives one count."""
        network = self._require_fitted()
        count, first = 0, ""
        for lines in batches:
            triples = [line for line in lines if line]
            names = {name for triple in triples for name in (triple.head, triple.tail)} - {QUESTION}
            unknown = {name for name in names if network.word_rows(name) == [UNKNOWN_WORD]}
            for triple in triples:
                if triple.head in unknown or triple.tail in unknown:
                    count += 1
                    name = triple.head if triple.head in unknown else triple.tail
                    first = first or f"{excerpt(name)} in {triple.where}"
            yield lines
        if count:
            problem = "triples whose answer is a guess, since an entity has no known word"
            warnings.warn(f"{problem}: {count:,}, the first {first}", stacklevel=2)

    def _refuse_path(self, text: str) -> None:
        """Raises if the text is a file's name, unless it is also a triple of a known relation."""
        if not os.path.isfile(text):
            return
        with suppress(InputError):
            if any(triple and triple.relation in self.relations for triple in text_triple_lines("the text", text)):
                return
        raise InputError(f"{excerpt(text)} names a file, but a string is read as text; pass a Path to read the file")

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


def _verdict(result: dict[str, Any]) -> dict[str, Any]:
    if "answers" in result:
        raise InputError("the input holds a question, where a triple is needed; `rank` answers questions")
    return result


def _by_relation(triples: Sequence[Triple], shares: ArrayLike) -> dict[str, float]:
    """The mean of each relation's triples, in percent."""
    names, ids = np.unique([triple.relation for triple in triples], return_inverse=True)
    return dict(zip(names.tolist(), (100 * np.bincount(ids, shares) / np.bincount(ids)).tolist(), strict=True))


def _statements(triples: Sequence[Triple]) -> Sequence[Triple]:
    if not triples:
        raise InputError("the input is empty: it holds no triples")
    for triple in triples:
        if triple.is_question():
            raise triple.error("this is a question, where a triple is needed")
    return triples
