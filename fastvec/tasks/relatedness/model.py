"""The Relatedness model: its options, and the ways in and out of its comparer."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec._runtime.options import (
    integers,
    one_of,
    option,
    variant,
)
from fastvec.errors import InputError
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.examples import batched
from fastvec.formats.sentence_pairs import Pairs, load_pairs, read_pairs
from fastvec.io.read import FilePath
from fastvec.nn.trees import Trees
from fastvec.tasks.base import TaskModel
from fastvec.tasks.parser.model import Parser
from fastvec.tasks.relatedness.presets import RELATEDNESS
from fastvec.tasks.relatedness.scorer import PairScorer, expected_scores, train_scorer
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.search import unit_rows
from fastvec.vectors.vectors import Vectors


class Relatedness(TaskModel[PairScorer, float]):
    """Scores how related two sentences are, from 1 to 5, with a Tree-LSTM over their dependency trees.

    `predict` takes pairs of raw sentences, or the path of a file with a pair on each line, and gives each one's score.
    That is NaN for a header, a blank line or a pair with a blank sentence.
    """

    model: str = option(
        "lstm", one_of(lstm="child-sum Tree-LSTM", mean="mean word vectors under the same head"), "model to train"
    )
    dim: int | None = option(None, integers(1, 512), "dimension of the sentence vectors")
    epochs: int | None = variant(TaskModel.options()["epochs"], note="")
    batch: int | None = variant(TaskModel.options()["batch"], note="")

    kind: ClassVar[str] = "relatedness"
    _predictor: ClassVar = PairScorer
    _strings_are_paths: ClassVar = True
    _model_defaults: ClassVar = {
        name: vars(preset.schedule) | {"dim": preset.dim or None} for name, preset in RELATEDNESS.items()
    }

    def fit(
        self,
        train: Pairs,
        dev: Pairs | None = None,
        *,
        vectors: Vectors | FilePath,
        parser: Parser | FilePath,
        progress: bool = True,
    ) -> Self:
        """Trains on a file, or on (sentence, sentence, score) triples. The model keeps the parser and the vectors."""
        training, recipe = self._training(progress), RELATEDNESS[self.model]
        pairs = load_pairs(train, self.encoding, self.errors, scored=True)
        held_out = [] if dev is None else load_pairs(dev, self.encoding, self.errors, scored=True)
        pipeline = (parser if isinstance(parser, Parser) else Parser.load(parser))._require_fitted()
        schedule = replace(recipe.schedule, **self._schedule_changes())
        recipe = replace(recipe, dim=self.dim or recipe.dim, schedule=schedule)
        self._fitted, self.history = train_scorer(pipeline, pairs, held_out, as_vectors(vectors), recipe, training)
        return self

    def evaluate(self, test: Pairs, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float | None]:
        """The correlations `pearson` and `spearman`, or None if a side is constant, and the squared error `mse`."""
        pairs = load_pairs(test, encoding, errors, scored=True)
        found, wanted = np.array(self.predict(pairs)), np.array([pair.score for pair in pairs])
        error = float(np.mean((found - wanted) ** 2))
        return {"pearson": pearson(found, wanted), "spearman": spearman(found, wanted), "mse": error}

    def encode(self, sentences: Iterable[str]) -> NDArray[np.float32]:
        """A row for each raw sentence: the state of its tree's root, or zeros for a blank one."""
        network, threads = self._require_fitted().network, self._threads
        parts = [np.empty((0, network.design.dim), np.float32)]
        listed = _listed(sentences)
        filled = [place for place, sentence in enumerate(listed) if sentence.strip()]
        for data in self._encoded([listed[place] for place in filled]):
            # The head takes its trees in twos.
            order = np.append(np.arange(len(data.forest)), np.zeros(len(data.forest) % 2, int))
            parts.append(network.predict(data, threads, order)[1][: len(data.forest)])
        rows = np.zeros((len(listed), network.design.dim), np.float32)
        rows[filled] = np.concatenate(parts)
        return rows

    def rank(
        self, query: str, sentences: Iterable[str], topn: int = 10, *, mean: bool = False
    ) -> list[tuple[str, float]]:
        """The distinct sentences most related to the query, with their scores.

        With `mean` they go by the cosine between mean word vectors instead.
        """
        return self.rankings(query, sentences, topn)["mean" if mean else "model"]

    def rankings(self, query: str, sentences: Iterable[str], topn: int = 10) -> dict[str, list[tuple[str, float]]]:
        """Both results of `rank`, by the `model` and by `mean` word vectors, for the cost of one."""
        comparer, threads = self._require_fitted(), self._threads
        distinct = list(dict.fromkeys(filter(str.strip, _listed(sentences))))
        count = options.integer("topn", topn, 1)
        scores: list[float] = []
        cosines: list[float] = []
        for data in self._encoded(distinct, _listed([query])):
            others = np.arange(1, len(data.forest))
            order = np.column_stack([np.zeros_like(others), others]).ravel()
            scores += expected_scores(comparer.network.predict(data, threads, order)[0]).tolist()
            means = unit_rows(comparer.mean_vectors(data))
            cosines += (means[1:] @ means[0]).clip(-1, 1).tolist()
        return {
            name: sorted(zip(distinct, each, strict=True), key=lambda pair: -pair[1])[:count]
            for name, each in (("model", scores), ("mean", cosines))
        }

    def _encoded(self, sentences: Sequence[str], first: Sequence[str] = ()) -> Iterator[Trees]:
        for part in batched(sentences):
            yield self._require_fitted().encode([*first, *part], self._threads)

    def _predict_list(self, inputs: Iterable[Any]) -> list[float]:
        pairs = load_pairs(inputs, scored=False)
        scores = iter(
            self._require_fitted().scores([pair for pair in pairs if pair.is_complete], self._threads).tolist()
        )
        return [next(scores) if pair.is_complete else math.nan for pair in pairs]

    def _predict_text(self, name: str, texts: Iterator[str]) -> Iterator[list[float]]:
        return map(self._predict_list, read_pairs(name, texts, scored=False))


def _listed(sentences: Iterable[str]) -> list[str]:
    listed = list(sentences)
    if isinstance(sentences, str) or not all(isinstance(each, str) for each in listed):
        raise InputError("pass the sentences as a list of strings")
    return listed
