"""The Relatedness model: its options, and the ways in and out of its scorer."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.options import integer, integers, one_of, option, variant
from fastvec.errors import InputError, excerpt
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.examples import batched
from fastvec.formats.pair_tables import Pair, is_blank, read_pair_text, read_pairs
from fastvec.formats.score_scale import MAX_SCORE_OPTION, MIN_SCORE_OPTION, check_held_out, training_scale
from fastvec.formats.sentence_pairs import Pairs, as_text, listed_pairs, load_scored_pairs
from fastvec.io.read import FilePath
from fastvec.tasks.base import TaskModel
from fastvec.tasks.parser.model import Parser, pipeline_of
from fastvec.tasks.relatedness.scorer import PRESETS, PairScorer, train_scorer
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors


class Relatedness(TaskModel[PairScorer, float]):
    """Scores how related two sentences are, on the scale of its training pairs, with a Tree-LSTM over their trees.

    `predict` gives a score for each pair of a list, or for each line of a `Path` or a string. A pair in a list is two
    sentences, raw or as lists of words, or a line of a file. A header, a blank line or a blank sentence gives NaN.

    Example:
        >>> (score,) = fastvec.load("sick.safetensors").predict([("The cat sees the dog.", "The dog sees the cat.")])
        >>> 1 <= score <= 5
        True
    """

    model: str = option(
        "lstm", one_of(lstm="child-sum Tree-LSTM", mean="mean word vectors under the same head"), "model to train"
    )
    dim: int | None = option(None, integers(1, 512), "dimension of the sentence vectors")
    epochs: int | None = variant(TaskModel.options()["epochs"], note="")
    batch: int | None = variant(TaskModel.options()["batch"], note="")
    min_score: float | None = MIN_SCORE_OPTION
    max_score: float | None = MAX_SCORE_OPTION

    kind: ClassVar[str] = "relatedness"
    _predictor: ClassVar = PairScorer
    _takes_any_text: ClassVar[bool] = False
    _model_defaults: ClassVar = {name: vars(each.config) | {"dim": each.dim} for name, each in PRESETS.items()}

    @property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest score that the model can give."""
        low, high = self._require_fitted().scale
        return low, high

    def fit(
        self,
        train: Pairs,
        dev: Pairs | None = None,
        *,
        vectors: Vectors | FilePath,
        parser: Parser | FilePath,
        progress: bool = True,
    ) -> Self:
        """Trains the network. The model keeps the parser and the vectors, which do not change.

        Args:
            train: files of scored pairs, or (sentence, sentence, score) triples. The scores may have any scale.
            dev: more of the same. The model then keeps its best epoch, and can stop early.
            vectors: pretrained word vectors, or their file.
            parser: a trained `Parser`, or its file.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> model = fastvec.Relatedness(dim=8, epochs=1)
            >>> model = model.fit("pairs.txt", vectors="vectors.bin", parser="en.safetensors", progress=False)
        """
        training = self._training(progress)
        pairs, columns = load_scored_pairs(train, self.encoding, self.errors)
        scale = training_scale(columns, self.min_score, self.max_score)
        held_out, columns = ([], []) if dev is None else load_scored_pairs(dev, self.encoding, self.errors)
        check_held_out(columns, scale)
        pipeline = pipeline_of(parser)
        preset = PRESETS[self.model]
        preset = preset._replace(dim=self._setting("dim"), config=self._train_config(preset.config))
        self._fitted, self.history = train_scorer(
            pipeline, pairs, held_out, scale, as_vectors(vectors), preset, training
        )
        return self

    def evaluate(self, test: Pairs, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float | None]:
        """Compares the model's scores with the gold ones, and warns if those seem to have another scale.

        Args:
            test: files of scored pairs, or (sentence, sentence, score) triples.
            encoding, errors: how the file is decoded, as in `open`.

        Returns:
            The correlations `pearson` and `spearman`, or None if a side is constant, and the mean squared error `mse`.

        Example:
            >>> sorted(fastvec.load("sick.safetensors").evaluate("pairs.txt"))
            ['mse', 'pearson', 'spearman']
        """
        pairs, columns = load_scored_pairs(test, encoding, errors)
        check_held_out(columns, self._require_fitted().scale)
        found = np.array(self._scores(pairs))
        wanted = np.array([pair.score for pair in pairs])
        error = float(np.mean((found - wanted) ** 2))
        return {"pearson": pearson(found, wanted), "spearman": spearman(found, wanted), "mse": error}

    def encode(self, sentences: Iterable[str | Sequence[str]]) -> NDArray[np.float32]:
        """Finds sentence vectors: the state of each tree's root.

        Args:
            sentences: raw sentences, or lists of words.

        Returns:
            A row for each. A blank one has zeros.

        Example:
            >>> len(fastvec.load("sick.safetensors").encode(["The cat sees the dog.", "The old bird"]))
            2
        """
        scorer = self._require_fitted()
        if isinstance(sentences, str) or not isinstance(sentences, Iterable):
            raise InputError("pass the sentences as a list of strings")
        listed = [as_text(sentence, number) for number, sentence in enumerate(sentences, 1)]
        rows = np.zeros((len(listed), scorer.network.design.dim), np.float32)
        for places in batched([place for place, sentence in enumerate(listed) if not is_blank(sentence)]):
            rows[places] = scorer.root_vectors([listed[place] for place in places], self._threads)
        return rows

    def rank(
        self, query: str, sentences: Iterable[str], topn: int = 10, *, mean: bool = False
    ) -> list[tuple[str, float]]:
        """Finds the sentences that are most related to a query.

        Args:
            query: a raw sentence.
            sentences: the raw sentences to search.
            topn: how many to give.
            mean: whether to go by the cosine between mean word vectors, in place of the model's score.

        Returns:
            Distinct sentences with their scores, the best first.

        Example:
            >>> model = fastvec.load("sick.safetensors")
            >>> model.rank("The old cat", ["The dog sees the tree", "The old cat"], topn=1, mean=True)
            [('The old cat', ...)]
        """
        return self.rankings(query, sentences, topn)["mean" if mean else "model"]

    def rankings(self, query: str, sentences: Iterable[str], topn: int = 10) -> dict[str, list[tuple[str, float]]]:
        """Gives both results of `rank`, for the cost of one.

        Args:
            query, sentences, topn: as for `rank`.

        Returns:
            The ranking by the `model`, and that by `mean` word vectors.

        Example:
            >>> list(fastvec.load("sick.safetensors").rankings("The old cat", ["The dog", "The cat"]))
            ['model', 'mean']
        """
        scorer = self._require_fitted()
        distinct = list(dict.fromkeys(filter(str.strip, _listed(sentences))))
        count = integer("topn", topn, 1)
        queries = _listed([query])
        scored: dict[str, list[tuple[str, float]]] = {"model": [], "mean": []}
        for part in batched(distinct):
            scores, cosines = scorer.compare_with_first([*queries, *part], self._threads)
            scored["model"] += zip(part, scores.tolist(), strict=True)
            scored["mean"] += zip(part, cosines.tolist(), strict=True)
        return {name: sorted(each, key=lambda pair: -pair[1])[:count] for name, each in scored.items()}

    def _scores(self, pairs: Sequence[Pair]) -> list[float]:
        complete = [pair for pair in pairs if pair.is_complete]
        scores = iter(self._require_fitted().scores(complete, self._threads).tolist())
        return [next(scores) if pair.is_complete else math.nan for pair in pairs]

    def _predict_list(self, inputs: Iterable[Any]) -> list[float]:
        return self._scores(listed_pairs(inputs))

    def _predict_path(self, path: FilePath, encoding: str, errors: str) -> Iterator[list[float]]:
        return map(self._scores, read_pairs(path, encoding, errors))

    def _predict_text(self, name: str, texts: Iterator[str]) -> Iterator[list[float]]:
        text = "".join(texts)
        try:
            batches = list(read_pair_text(name, iter([text])))
        except InputError:
            if os.path.isfile(text):
                raise InputError(f"a string is read as text; to read the file {excerpt(text)}, pass a Path") from None
            raise
        return map(self._scores, batches)


def _listed(sentences: Iterable[str]) -> list[str]:
    listed = list(sentences)
    if isinstance(sentences, str) or not all(isinstance(each, str) for each in listed):
        raise InputError("pass the sentences as a list of strings")
    return listed
