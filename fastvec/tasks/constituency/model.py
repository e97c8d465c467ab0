"""The Constituency model: its options, and the ways in and out of its pipeline."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._runtime import options
from fastvec._runtime.options import (
    integers,
    option,
)
from fastvec.errors import InputError
from fastvec.evaluation.brackets import bracket_scores
from fastvec.formats.examples import BATCH_SENTENCES, Files
from fastvec.formats.ptb import plain_tree, read_ptb_files
from fastvec.formats.tree_inputs import Input, as_inputs, read_inputs
from fastvec.formats.trees import Tree
from fastvec.io.read import FilePath
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import FOLDS, TaskModel
from fastvec.tasks.constituency.parse import Parse
from fastvec.tasks.constituency.pipeline import ConstituencyPipeline, Ranking, warn_if_flat
from fastvec.tasks.constituency.reranker import FALLBACKS, RerankerArchitecture
from fastvec.tasks.constituency.scoring import BracketScorer, differences
from fastvec.tasks.constituency.training import RerankerPreset, learn_pipeline
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.search import unit_rows
from fastvec.vectors.vectors import Vectors

Sentences = str | os.PathLike[str] | Iterable[str | Sequence[str] | Parse]

WORD_DIM, GAP_UNITS, GRAMMAR_WEIGHT = 64, 192, 0.2
MARGIN, WORD_DROPOUT = 0.3, 1.0
SCHEDULE = TrainConfig(epochs=7, patience=3, batch=8, rate=0.05, dropout=0.2, input_dropout=0.2, epsilon=10, clip=5)


class Constituency(TaskModel[ConstituencyPipeline, Parse]):
    """Parses sentences into phrases, each with a vector: a PCFG lists parses, and a recursive network picks one.

    `predict` takes raw sentences, bracketed trees or lists of words, and gives a `Parse` for each. A file's
    `format` is "trees", "lines" (a raw sentence on each line) or "tokens" (the same, with spaces between its words).
    By default the content says which of the first two it is.
    """

    dim: int = option(32, integers(1, 256), "dimension of the phrase vectors")
    hidden: int = option(128, integers(0, MAX_WIDTH), "units that see around a phrase; 0 leaves the published network")
    candidates: int = option(200, integers(1, 1000), "length of the PCFG's k-best list, which the network reranks")
    folds: int = option(10, FOLDS, "folds for jackknifing the training lists")

    kind: ClassVar[str] = "constituency"
    _predictor: ClassVar = ConstituencyPipeline
    _model_defaults: ClassVar = {"constituency": vars(SCHEDULE)}

    def fit(
        self,
        train: Files,
        dev: Files | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on files of Penn-style trees. With `dev`, it keeps its best epoch and can stop early."""
        training = self._training(progress)
        trees = read_ptb_files(train, self.encoding, self.errors)
        held_out = [] if dev is None else read_ptb_files(dev, self.encoding, self.errors)
        schedule = replace(SCHEDULE.scaled(sum(len(tree.words) for tree in trees)), **self._schedule_changes())
        design = RerankerArchitecture(
            self.dim, WORD_DIM if self.hidden else self.dim, GAP_UNITS, self.hidden, GRAMMAR_WEIGHT
        )
        recipe = RerankerPreset(design, schedule, MARGIN, WORD_DROPOUT, self.candidates, self.folds or 1)
        pretrained = None if vectors is None else as_vectors(vectors)
        self._fitted, self.history = learn_pipeline(trees, held_out, pretrained, recipe, training)
        return self

    def evaluate(self, test: Files, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float]:
        """Labelled bracket scores in percent, with the F1 of the PCFG alone and of the best parse in each list."""
        pipeline, gold = self._require_fitted(), read_ptb_files(test, encoding, errors)
        judge = BracketScorer(pipeline.grammar.inventory.categories)

        def three_trees(index: int, ranking: Ranking) -> tuple[Tree, ...]:
            oracle = differences(judge.tallies(ranking.candidates, gold[index])).argmin() if ranking.candidates else 0
            parses = [pipeline.parse_of(ranking, int(candidate)) for candidate in (ranking.best, 0, oracle)]
            warn_if_flat(parses[0], f"{gold[index].origin}, line {gold[index].line}")
            return tuple(parse._tree for parse in parses)

        own, pcfg, oracle = zip(
            *pipeline.rank([tree.words for tree in gold], *self._effort(), three_trees), strict=True
        )
        rivals = {"pcfg_f1": bracket_scores(gold, pcfg)["f1"], "oracle_f1": bracket_scores(gold, oracle)["f1"]}
        return bracket_scores(gold, own) | rivals

    @staticmethod
    def compare(test: Files, parsed: Files, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float]:
        """The bracket scores of `evaluate` for any parser's trees."""
        return bracket_scores(read_ptb_files(test, encoding, errors), read_ptb_files(parsed, encoding, errors))

    def encode(self, phrases: Sentences) -> Matrix:
        """A row for each phrase or sentence, which is parsed by itself. A blank or flat one has zeros."""
        return np.concatenate([self._roots([]), *map(self._roots, self._parses(phrases))])

    def neighbours(
        self, sentence: str | Sequence[str], sentences: Sentences, topn: int = 10
    ) -> list[tuple[str, float]]:
        """The distinct sentences nearest to `sentence`, with the cosines between their mean phrase vectors."""
        return self._neighbours(sentence, self._parses(sentences), topn)

    def heads(self, topn: int | None = None) -> list[dict[str, Any]]:
        """For each pair of categories with a matrix of its own, the commonest first: its `left` and `right` category,
        its `count`, the `left_share` of its weights, and so its soft `head`: "left", "right", or "undecided" for
        a share that is too near one half. @NP is the start of an NP.
        """
        pipeline = self._require_fitted()
        reranker, names = pipeline.reranker, list(map(str, pipeline.grammar.inventory.categories))
        shares = reranker.left_shares()[reranker.blocks]
        pairs: list[dict[str, Any]] = []
        for left, right in np.argwhere(reranker.blocks[:, :-1] >= FALLBACKS).tolist():
            count, share = int(reranker.pair_counts[left, right]), float(shares[left, right])
            head = "undecided"
            if abs(share - 0.5) > reranker.share_margin:
                head = "left" if share > 0.5 else "right"
            pairs.append(
                {"left": names[left], "right": names[right], "count": count, "left_share": share, "head": head}
            )
        return sorted(pairs, key=lambda pair: -pair["count"])[: options.cap("topn", topn)]

    def _parses(self, sentences: Sentences) -> Iterator[list[Parse]]:
        """In batches. Sentences that `predict` has parsed already are taken as they are."""
        if isinstance(sentences, str | os.PathLike):
            yield from self._batches(sentences)
            return
        remaining: Iterator[Any] = iter(sentences)
        while batch := list(islice(remaining, BATCH_SENTENCES)):
            yield batch if all(isinstance(each, Parse) for each in batch) else self._predict_list(batch)

    def _predict_list(self, inputs: Iterable[Any]) -> list[Parse]:
        return next(self._parse("the input", [as_inputs(inputs, self._require_fitted().cutter)]))

    def _predict_text(self, name: str, texts: Iterator[str], format: str | None = None) -> Iterator[list[Parse]]:
        return self._parse(name, read_inputs(name, texts, format, self._require_fitted().cutter))

    def _parse(self, name: str, batches: Iterable[Sequence[Input]]) -> Iterator[list[Parse]]:
        pipeline, done = self._require_fitted(), 0
        for batch in batches:
            sentences = [plain_tree(given).words if isinstance(given, Tree) else given for given in batch]
            filled = list(filter(None, sentences))
            found = iter(pipeline.rank(filled, *self._effort(), lambda _, each: pipeline.parse_of(each, each.best)))
            parses = [next(found) if words else Parse(Tree(), None) for words in sentences]
            for number, parse in enumerate(parses, done + 1):
                warn_if_flat(parse, f"sentence {number:,} of {name}")
            done += len(parses)
            yield parses

    def _effort(self) -> tuple[int, int]:
        self._check_options()
        return self.candidates, self._threads

    def _roots(self, parses: Sequence[Parse]) -> Matrix:
        dim = self._require_fitted().reranker.dim
        return np.array([np.zeros(dim) if each.is_flat else each.vector() for each in parses], np.float32).reshape(
            -1, dim
        )

    def _profiles(self, parses: Sequence[Parse]) -> Matrix:
        """The direction of each one's mean phrase vector. The root's alone says too little of the depths of a tree."""
        rows = np.zeros((len(parses), self._require_fitted().reranker.dim), np.float32)
        for row, parse in zip(rows, parses, strict=True):
            row[:] = (
                0 if parse._vectors is None else parse._vectors[np.flatnonzero(parse._tree.child_counts)].sum(axis=0)
            )
        return unit_rows(rows)

    def _neighbours(
        self, query: str | Sequence[str], batches: Iterable[list[Parse]], topn: int
    ) -> list[tuple[str, float]]:
        count, (own,), nearest = options.integer("topn", topn, 1), self.predict([query]), dict[str, float]()
        if own.is_flat:
            raise InputError("the sentence has no parse, and so no vector to compare")
        direction = self._profiles([own])[0]
        for batch in batches:
            parses = [parse for parse in batch if parse.words]
            cosines = (self._profiles(parses) @ direction).clip(-1, 1).tolist()
            nearest.update(zip((" ".join(parse.words) for parse in parses), cosines, strict=True))
            nearest = dict(sorted(nearest.items(), key=lambda pair: -pair[1])[:count])
        if not nearest:
            raise InputError("there are no sentences to search")
        return list(nearest.items())
