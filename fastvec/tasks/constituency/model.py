"""The Constituency model: its options, and the ways in and out of its pipeline."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.errors import InputError, OptionError
from fastvec.evaluation.brackets import bracket_scores
from fastvec.formats.examples import Files
from fastvec.formats.ptb import plain_tree, read_ptb_files
from fastvec.formats.tree_inputs import Input, as_inputs, read_inputs
from fastvec.formats.trees import Tree
from fastvec.io.modelfile import ModelFile, Stored
from fastvec.io.read import FilePath, display_name, plain_text, stream_text
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import TaskModel
from fastvec.tasks.constituency.parse import Parse
from fastvec.tasks.constituency.pipeline import ConstituencyPipeline, Ranking, warn_if_flat
from fastvec.tasks.constituency.reranker import FALLBACKS, RerankerArchitecture
from fastvec.tasks.constituency.scoring import BracketScorer, differences
from fastvec.tasks.constituency.training import RerankerPreset, learn_pipeline
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.search import unit_rows
from fastvec.vectors.vectors import Vectors

Sentences = str | os.PathLike[str] | Iterable[str | Sequence[str]]

MAX_CANDIDATES, MAX_DIM, MAX_FOLDS = 1000, 256, 100
WORD_DIM, GAP_UNITS, GRAMMAR_WEIGHT = 64, 192, 0.2
MARGIN, WORD_DROPOUT = 0.3, 1.0
SCHEDULE = TrainConfig(epochs=7, patience=3, batch=8, rate=0.05, dropout=0.2, input_dropout=0.2, epsilon=10, clip=5)


@dataclass(kw_only=True, eq=False)
class Constituency(TaskModel[ConstituencyPipeline]):
    """Parses sentences into phrases, each with a vector: a PCFG lists parses, and a recursive network picks one.

    Options:
        dim: the numbers in a phrase's vector.
        hidden: the units that see the words around a phrase. 0 leaves the published network.
        candidates: the parses in a sentence's list. It can also be changed after training.
        folds: for jackknifing the training lists. With 0 they come from the grammar that saw their trees.
        epochs, dropout, rate, batch: None takes the model's own setting.
        threads, seed: as for `Word2Vec`.
        encoding, errors: how the training files are decoded, as in `open`.
    """

    dim: int = 32
    hidden: int = 128
    candidates: int = 200
    folds: int = 10

    _kind: ClassVar[str] = "constituency"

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

    def predict(self, sentences: Sentences) -> list[Parse]:
        """Takes a list of raw sentences, bracketed trees or lists of words; or the lines of a string or a `Path`.

        A blank sentence keeps its place, with a parse that has no words.
        """
        return list(chain.from_iterable(self._batches(sentences)))

    def predict_file(
        self, path: FilePath, *, format: str | None = None, encoding: str = "utf-8", errors: str = "strict"
    ) -> Iterator[Parse]:
        """Reads a file, or "-" for standard input, in constant memory. `format` is as for `Sentiment`."""
        return chain.from_iterable(self._stream(display_name(path), stream_text(path, encoding, errors), format))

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

    def encode(self, phrases: Sentences) -> Matrix:
        """A row for each phrase or sentence, which is parsed by itself. A blank or flat one has zeros."""
        return np.concatenate([self._roots([]), *map(self._roots, self._batches(phrases))])

    def neighbours(
        self, sentence: str | Sequence[str], sentences: Sentences, topn: int = 10
    ) -> list[tuple[str, float]]:
        """The distinct sentences nearest to `sentence`, with the cosines between their mean phrase vectors."""
        return self._neighbours(sentence, self._batches(sentences), topn)

    def heads(self) -> list[dict[str, Any]]:
        """For each pair of categories with a matrix of its own, the commonest first: its `left` and `right` category,
        its `count`, the `left_share` of its weights, and so its soft `head`: "left", "right", or "undecided" for
        a share that is too near one half. @NP is the start of an NP.
        """
        pipeline = self._require_fitted()
        reranker, names = pipeline.reranker, list(map(str, pipeline.grammar.inventory.categories))
        shares, pairs = reranker.left_shares()[reranker.blocks], []
        for left, right in np.argwhere(reranker.blocks[:, :-1] >= FALLBACKS).tolist():
            count, share = int(reranker.pair_counts[left, right]), float(shares[left, right])
            head = "undecided"
            if abs(share - 0.5) > reranker.share_margin:
                head = "left" if share > 0.5 else "right"
            pairs.append(
                {"left": names[left], "right": names[right], "count": count, "left_share": share, "head": head}
            )
        return sorted(pairs, key=lambda pair: -pair["count"])

    def _batches(self, sentences: Sentences) -> Iterator[list[Parse]]:
        if isinstance(sentences, os.PathLike):
            return self._stream(display_name(sentences), stream_text(sentences), None)
        if isinstance(sentences, str):
            return self._stream("the text", iter([plain_text(sentences)]), None)
        return self._parse("the input", [as_inputs(sentences, self._require_fitted().cutter)])

    def _stream(self, name: str, texts: Iterator[str], format: str | None) -> Iterator[list[Parse]]:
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
        return options.integer("candidates", self.candidates, 1, MAX_CANDIDATES), thread_count(self.threads)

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

    def _store(self, fitted: ConstituencyPipeline) -> tuple[list[str], Stored]:
        return fitted.grammar.lexicon.values["word"], fitted.stored()

    def _unstore(self, file: ModelFile) -> ConstituencyPipeline:
        return ConstituencyPipeline.restore(file)

    def _check_options(self) -> None:
        super()._check_options()
        self.dim = options.integer("dim", self.dim, 1, MAX_DIM)
        self.hidden = options.integer("hidden", self.hidden, 0, MAX_WIDTH)
        self.candidates = options.integer("candidates", self.candidates, 1, MAX_CANDIDATES)
        self.folds = options.integer("folds", self.folds, 0, MAX_FOLDS)
        if self.folds == 1:
            raise OptionError("folds", "must be at least 2, or 0 for no jackknifing, not 1")
