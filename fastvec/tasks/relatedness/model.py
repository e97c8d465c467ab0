"""The Relatedness model: its options, and the ways in and out of its comparer."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.errors import InputError, OptionError
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.examples import batched
from fastvec.formats.sentence_pairs import Pairs, load_pairs, read_pairs
from fastvec.io.modelfile import ModelFile, Stored
from fastvec.io.read import FilePath, display_name, stream_text
from fastvec.nn.trees import Trees
from fastvec.tasks.base import TaskModel
from fastvec.tasks.parser.model import Parser
from fastvec.tasks.relatedness.presets import RELATEDNESS
from fastvec.tasks.relatedness.scorer import PairScorer, expected_scores, train_scorer
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.search import unit_rows
from fastvec.vectors.vectors import Vectors


@dataclass(kw_only=True, eq=False)
class Relatedness(TaskModel[PairScorer]):
    """Scores how related two sentences are, from 1 to 5, with a Tree-LSTM over their dependency trees.

    Options:
        model: "lstm" (the child-sum Tree-LSTM), or "mean" for mean word vectors under the same head.
        dim: the numbers in the LSTM's vector of a sentence.
        epochs, dropout, rate, batch: None, here and for `dim`, takes the model's own setting.
        threads, seed: as for `Word2Vec`.
        encoding, errors: how the training files are decoded, as in `open`.
    """

    model: str = "lstm"
    dim: int | None = None

    _kind: ClassVar[str] = "relatedness"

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
        pipeline = (parser if isinstance(parser, Parser) else Parser._load(parser))._require_fitted()
        schedule = replace(recipe.schedule, **self._schedule_changes())
        recipe = replace(recipe, dim=self.dim or recipe.dim, schedule=schedule)
        self._fitted, self.history = train_scorer(pipeline, pairs, held_out, as_vectors(vectors), recipe, training)
        return self

    def predict(self, pairs: Pairs) -> list[float]:
        """The score of each pair of raw sentences, or of each line of a file. It is NaN where a sentence is blank."""
        if isinstance(pairs, str | os.PathLike):
            return list(self.predict_file(pairs))
        comparer, listed = self._require_fitted(), load_pairs(pairs, scored=False)
        complete = [pair for pair in listed if pair.is_complete]
        scores = iter(comparer.scores(complete, thread_count(self.threads)).tolist())
        return [next(scores) if pair.is_complete else math.nan for pair in listed]

    def predict_file(self, path: FilePath, *, encoding: str = "utf-8", errors: str = "strict") -> Iterator[float]:
        """Reads a file, or "-" for standard input, in constant memory. A header or a blank line gives NaN."""
        return chain.from_iterable(self._stream(path, encoding, errors))

    def evaluate(self, test: Pairs, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float | None]:
        """The correlations `pearson` and `spearman`, or None if a side is constant, and the squared error `mse`."""
        pairs = load_pairs(test, encoding, errors, scored=True)
        found, wanted = np.array(self.predict(pairs)), np.array([pair.score for pair in pairs])
        error = float(np.mean((found - wanted) ** 2))
        return {"pearson": pearson(found, wanted), "spearman": spearman(found, wanted), "mse": error}

    def encode(self, sentences: Iterable[str]) -> NDArray[np.float32]:
        """A row for each raw sentence: the state of its tree's root, or zeros for a blank one."""
        network, threads = self._require_fitted().network, thread_count(self.threads)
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
        return self._rankings(query, sentences, topn)[bool(mean)]

    def _rankings(self, query: str, sentences: Iterable[str], topn: int) -> list[list[tuple[str, float]]]:
        comparer, threads = self._require_fitted(), thread_count(self.threads)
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
        return [
            sorted(zip(distinct, each, strict=True), key=lambda pair: -pair[1])[:count] for each in (scores, cosines)
        ]

    def _encoded(self, sentences: Sequence[str], first: Sequence[str] = ()) -> Iterator[Trees]:
        for part in batched(sentences):
            yield self._require_fitted().encode([*first, *part], thread_count(self.threads))

    def _stream(self, path: FilePath, encoding: str, errors: str) -> Iterator[list[float]]:
        return map(self.predict, read_pairs(display_name(path), stream_text(path, encoding, errors), scored=False))

    def _store(self, fitted: PairScorer) -> tuple[list[str], Stored]:
        return list(fitted.rows), fitted.stored()

    def _unstore(self, file: ModelFile) -> PairScorer:
        return PairScorer.restore(file)

    def _check_options(self) -> None:
        super()._check_options()
        self.model = options.choice("model", self.model, RELATEDNESS)
        if self.dim is not None:
            if self.model == "mean":
                raise OptionError("dim", "does not apply to the model mean, which has that of its vectors")
            self.dim = options.integer("dim", self.dim, 1, RELATEDNESS[self.model].largest_dim)


def _listed(sentences: Iterable[str]) -> list[str]:
    listed = list(sentences)
    if isinstance(sentences, str) or not all(isinstance(each, str) for each in listed):
        raise InputError("pass the sentences as a list of strings")
    return listed
