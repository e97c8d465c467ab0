"""The Constituency model: its options, and the ways in and out of its pipeline."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._runtime.options import cap, integer, integers, option
from fastvec.errors import InputError
from fastvec.evaluation.brackets import bracket_scores
from fastvec.formats.examples import BATCH_SENTENCES
from fastvec.formats.ptb import plain_tree, read_ptb_trees
from fastvec.formats.treebanks import Treebank
from fastvec.formats.trees import Input, Tree, as_inputs, read_inputs
from fastvec.io.read import FilePath
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import FOLDS, TaskModel
from fastvec.tasks.constituency.parse import Parse, phrase_vectors
from fastvec.tasks.constituency.pipeline import ConstituencyPipeline, Ranking, warn_of_flat_tree
from fastvec.tasks.constituency.scoring import BracketScorer, differences
from fastvec.tasks.constituency.training import RerankerPreset, train_pipeline
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.search import unit_rows
from fastvec.vectors.vectors import Vectors

Sentences = str | os.PathLike[str] | Iterable[str | Sequence[str] | Parse]

CONFIG = TrainConfig(
    epochs=7, patience=3, batch=8, rate=0.05, dropout=0.2, input_dropout=0.2, epsilon=10, clip=5, word_dropout=1
)


class Constituency(TaskModel[ConstituencyPipeline, Parse]):
    """Parses sentences into phrases, each with a vector: a PCFG lists parses, and a recursive network picks one.

    `predict` takes raw sentences, trees or lists of words, and gives a `Parse` for each. A file's
    `format` is "trees", "lines" (a raw sentence on each line) or "tokens" (the same, with spaces between its words).
    By default the content says which of the first two it is.

    Example:
        >>> (parse,) = fastvec.load("cvg.safetensors").predict(["Bia bed the con."])
        >>> [phrase["label"] for phrase in parse.phrases]
        ['NP', 'NP', 'VP', 'S']
    """

    dim: int = option(32, integers(1, 256), "dimension of the phrase vectors")
    hidden: int = option(128, integers(0, MAX_WIDTH), "units that see around a phrase; 0 leaves the published network")
    candidates: int = option(200, integers(1, 1000), "length of the PCFG's k-best list, which the network reranks")
    folds: int = option(10, FOLDS, "folds for jackknifing the training lists")

    kind: ClassVar[str] = "constituency"
    _predictor: ClassVar = ConstituencyPipeline
    _model_defaults: ClassVar = {"constituency": vars(CONFIG)}

    def fit(
        self,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Counts the grammar, and trains the network to rerank its parses.

        Args:
            train: Penn-style trees, or their files. A tree in memory is a bracketed string, nested tuples such as
                `("NP", ("DT", "the"), ("NN", "cat"))`, an NLTK tree or a `Parse`.
            dev: more of the same. The model then keeps its best epoch, and can stop early.
            vectors: pretrained word vectors, or their file.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> model = fastvec.Constituency(dim=8, epochs=1, folds=2).fit("train.ptb", progress=False)
        """
        training = self._training(progress)
        trees = read_ptb_trees(train, self.encoding, self.errors, "train")
        held_out = [] if dev is None else read_ptb_trees(dev, self.encoding, self.errors, "dev")
        config = self._train_config(CONFIG.scaled(sum(len(tree.words) for tree in trees)))
        preset = RerankerPreset(self.dim, self.hidden, self.candidates, self.folds or 1, config)
        pretrained = None if vectors is None else as_vectors(vectors)
        self._fitted, self.history = train_pipeline(trees, held_out, pretrained, preset, training)
        return self

    def evaluate(self, test: Treebank, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float]:
        """Scores the model's labelled brackets.

        Args:
            test: gold trees or their files, as for `fit`.
            encoding, errors: how they are decoded, as in `open`.

        Returns:
            Scores in percent, such as `f1`. `pcfg_f1` is that of the PCFG alone, and `oracle_f1` that of the best
            parse in each of its lists.

        Example:
            >>> scores = fastvec.load("cvg.safetensors").evaluate("test.ptb")
            >>> scores["oracle_f1"] >= scores["f1"] > 80
            True
        """
        pipeline = self._require_fitted()
        gold = read_ptb_trees(test, encoding, errors, "test")
        scorer = BracketScorer(pipeline.categories)

        def three_trees(index: int, ranking: Ranking) -> list[Tree]:
            candidates = ranking.candidates
            oracle = differences(scorer.bracket_counts(candidates, gold[index])).argmin() if candidates else 0
            if candidates is None:
                warn_of_flat_tree(ranking.words, f"{gold[index].origin}, line {gold[index].line}")
            return [pipeline.tree_of(ranking, int(candidate))[0] for candidate in (ranking.best, 0, oracle)]

        trees = pipeline.rank([tree.words for tree in gold], *self._effort(), three_trees)
        own, pcfg, oracle = zip(*trees, strict=True)
        bounds = {"pcfg_f1": bracket_scores(gold, pcfg)["f1"], "oracle_f1": bracket_scores(gold, oracle)["f1"]}
        return bracket_scores(gold, own) | bounds

    @staticmethod
    def compare(
        test: Treebank, parsed: Treebank, *, encoding: str = "utf-8", errors: str = "strict"
    ) -> dict[str, float]:
        """Scores any parser's trees.

        Args:
            test: gold trees or their files, as for `fit`.
            parsed: the parser's trees for the same sentences, or their files.
            encoding, errors: how they are decoded, as in `open`.

        Returns:
            The bracket scores of `evaluate`.

        Example:
            >>> fastvec.Constituency.compare("test.ptb", "test.ptb")["f1"]
            100.0
        """
        gold = read_ptb_trees(test, encoding, errors, "test")
        return bracket_scores(gold, read_ptb_trees(parsed, encoding, errors, "parsed"))

    def encode(self, phrases: Sentences) -> Matrix:
        """Finds the vectors of phrases or sentences, each of which is parsed by itself.

        Args:
            phrases: what `predict` takes, or its results.

        Returns:
            A row for each. A blank one, or one with a flat tree, has zeros.

        Example:
            >>> len(fastvec.load("cvg.safetensors").encode(["the con", "Bia bed the con."]))
            2
        """
        return self._rows(chain.from_iterable(self._parses(phrases)), Parse.vector)

    def neighbours(
        self, sentence: str | Sequence[str], sentences: Sentences, topn: int = 10
    ) -> list[tuple[str, float]]:
        """Finds the sentences nearest to one, by the cosine between their mean phrase vectors.

        Args:
            sentence: a raw sentence, or a list of words.
            sentences: those to search, as `predict` takes them, or its results.
            topn: how many to give.

        Returns:
            Distinct sentences with their cosines, the nearest first.

        Example:
            >>> fastvec.load("cvg.safetensors").neighbours("the con", ["Bia bed the con.", "the con"], topn=1)
            [('the con', ...)]
        """
        count = integer("topn", topn, 1)
        (query,) = self.predict([sentence])
        if query.is_flat:
            raise InputError("the sentence has no parse, and so no vector to compare")
        (direction,) = unit_rows(self._rows([query], _phrase_sum))
        nearest: dict[str, float] = {}
        for batch in self._parses(sentences):
            parses = [parse for parse in batch if parse.words]
            cosines = (unit_rows(self._rows(parses, _phrase_sum)) @ direction).clip(-1, 1).tolist()
            nearest.update(zip((" ".join(parse.words) for parse in parses), cosines, strict=True))
            nearest = dict(sorted(nearest.items(), key=lambda pair: -pair[1])[:count])
        if not nearest:
            raise InputError("there are no sentences to search")
        return list(nearest.items())

    def heads(self, topn: int | None = None) -> list[dict[str, Any]]:
        """Finds which child the network weighs more, for each pair of categories that has a matrix of its own.

        Args:
            topn: how many pairs to give; by default all.

        Returns:
            For each pair, the commonest first: its `left` and `right` category, its `count`, the `left_share` of its
            weights, and so its soft `head`: "left", "right", or "undecided" for a share that is too near one half.
            @NP is the start of an NP.

        Example:
            >>> list(fastvec.load("cvg.safetensors").heads(1)[0])
            ['left', 'right', 'count', 'left_share', 'head']
        """
        pipeline = self._require_fitted()
        pairs = pipeline.reranker.heads(list(map(str, pipeline.categories)))
        return sorted(pairs, key=lambda pair: -pair["count"])[: cap("topn", topn)]

    def _parses(self, sentences: Sentences) -> Iterator[list[Parse]]:
        """The parses, in batches. Sentences that `predict` has parsed already are taken as they are."""
        if isinstance(sentences, str | os.PathLike):
            yield from self._batches(sentences)
            return
        remaining: Iterator[Any] = iter(sentences)
        while batch := list(islice(remaining, BATCH_SENTENCES)):
            yield batch if all(isinstance(each, Parse) for each in batch) else self._predict_list(batch)

    def _predict_list(self, inputs: Iterable[Any], format: str | None = None) -> list[Parse]:
        return next(self._parse("the input", [as_inputs(inputs, format, self._require_fitted().tokenizer)]))

    def _predict_text(self, name: str, texts: Iterator[str], format: str | None = None) -> Iterator[list[Parse]]:
        return self._parse(name, read_inputs(name, texts, format, self._require_fitted().tokenizer))

    def _parse(self, name: str, batches: Iterable[Sequence[Input]]) -> Iterator[list[Parse]]:
        pipeline = self._require_fitted()
        done = 0
        for batch in batches:
            sentences = [plain_tree(given).words if isinstance(given, Tree) else given for given in batch]
            filled = list(filter(None, sentences))
            found = iter(pipeline.rank(filled, *self._effort(), lambda _, each: pipeline.tree_of(each, each.best)))
            parses = [Parse(*next(found)) if words else Parse(Tree(), None) for words in sentences]
            for number, parse in enumerate(parses, done + 1):
                if parse.is_flat and parse.words:
                    warn_of_flat_tree(parse.words, f"sentence {number:,} of {name}")
            done += len(parses)
            yield parses

    def _effort(self) -> tuple[int, int]:
        self._check_options()
        return self.candidates, self._threads

    def _rows(self, parses: Iterable[Parse], vector_of: Callable[[Parse], Matrix]) -> Matrix:
        """A vector for each parse, or zeros for a flat one."""
        dim = self._require_fitted().reranker.dim
        rows = (np.zeros(dim) if parse.is_flat else vector_of(parse) for parse in parses)
        return np.fromiter(rows, np.dtype((np.float32, (dim,))))


def _phrase_sum(parse: Parse) -> Matrix:
    """The sum of all the phrases' vectors. The root's alone says too little of the depths of a tree."""
    return np.asarray(phrase_vectors(parse).sum(axis=0))
