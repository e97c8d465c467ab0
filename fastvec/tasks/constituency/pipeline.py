"""A trained grammar and reranker, working together."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import Scratch
from fastvec._native.chart import MAX_CHART_WORDS, NO_CHILD, Candidates
from fastvec.errors import excerpt
from fastvec.formats.ptb import TOP
from fastvec.formats.trees import Tree, escaped
from fastvec.io.modelfile import ModelFile, State, nest
from fastvec.nn.parameters import Matrix
from fastvec.tasks.constituency.annotation import PART, PHRASE, TAG, Category
from fastvec.tasks.constituency.grammar import Grammar
from fastvec.tasks.constituency.reranker import Reranker
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.token_table import TokenIds, map_pieces
from fastvec.text.ptb_tokenizer import PTBTokenizer

Result = TypeVar("Result")

PIECE_WORDS = 1 << 10  # for one thread at a time


class Ranking(NamedTuple):
    """A sentence with its candidates, or with none and only a guess at its tags."""

    words: Sequence[str]
    tags: NDArray[np.uint32]
    candidates: Candidates | None = None
    best: int = 0
    vectors: Matrix | None = None


def encode_words(lexicon: Lexicon, sentences: Sequence[Sequence[str]]) -> TokenIds:
    return lexicon.encode([list(map(escaped, words)) for words in sentences])


@dataclass
class ConstituencyPipeline:
    """What `Constituency.fit` learns, with the conventions of its treebank."""

    grammar: Grammar
    reranker: Reranker
    wrapper: str | None  # the label of the outer bracket
    split_chars: str

    @property
    def categories(self) -> list[Category]:
        return self.grammar.inventory.categories

    @cached_property
    def tokenizer(self) -> PTBTokenizer:
        return PTBTokenizer(self.grammar.lexicon.values["form"], self.split_chars)

    def rank(
        self, sentences: Sequence[Sequence[str]], wanted: int, threads: int, use: Callable[[int, Ranking], Result]
    ) -> list[Result]:
        """`use` gets each sentence's index and ranking, which is too large to keep."""

        def work(part: slice) -> list[Result]:
            words = encode_words(self.grammar.lexicon, sentences[part])
            scratch = Scratch()
            results = []
            for index, (start, candidates, tags) in enumerate(self.grammar.parse(words, wanted), part.start):
                ranking = Ranking(sentences[index], tags)
                if candidates is not None:
                    scores, vectors = self.reranker.score(self.reranker.encode(candidates, words, start), scratch)
                    ranking = Ranking(sentences[index], tags, candidates, int(scores.argmax()), vectors)
                results.append(use(index, ranking))
            return results

        return map_pieces(work, sentences, PIECE_WORDS, threads)

    def tree_of(self, ranking: Ranking, candidate: int) -> tuple[Tree, Matrix | None]:
        """The candidate's tree with the vector of each node, or a flat tree if there are no candidates."""
        tree = Tree(list(ranking.words), wrapper=self.wrapper)
        categories = self.categories
        if ranking.candidates is None or ranking.vectors is None:
            for position, tag in enumerate(ranking.tags.tolist()):
                tree.add(categories[tag].label, position, position + 1, 0)
            root = categories[self.grammar.usual_root]
            tree.add(root.label.split()[0] if root.kind == PHRASE else TOP, 0, len(tree.words), len(tree.words))
            return tree, None
        order = []
        waiting = [int(ranking.candidates.roots[candidate])]
        while waiting:
            row = waiting.pop()
            phrase = ranking.candidates.phrases.item(row)
            order.append((row, phrase))
            waiting += (child for child in phrase[:2] if child != NO_CHILD)
        rows = []
        counts: list[int] = []  # of the nodes that each waiting phrase stands for
        for row, (_, right, category, first, stop) in reversed(order):
            kind, chained = categories[category]
            children = 0 if kind == TAG else counts.pop() + (0 if right == NO_CHILD else counts.pop())
            counts.append(children if kind == PART else 1)
            for label in [] if kind == PART else reversed(chained.split(" ")):
                tree.add(label, first, stop, children)
                rows.append(row)
                children = 1
        return tree, ranking.vectors[rows]

    def to_state(self) -> State:
        parts = nest(grammar=self.grammar.to_state(), network=self.reranker.to_state())
        details = {"wrapper": self.wrapper, "partings": self.split_chars}
        return parts | self.grammar.lexicon.to_state() | State(details=details)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        lexicon = Lexicon.from_state(file)
        wrapper = file.details["wrapper"]
        grammar = Grammar.from_state(file.part("grammar"), lexicon)
        reranker = Reranker.from_state(file.part("network"), lexicon, len(grammar.inventory.categories))
        return cls(grammar, reranker, None if wrapper is None else str(wrapper), str(file.details["partings"]))


def warn_of_flat_tree(words: Sequence[str], name: str) -> None:
    too_long = f"its {len(words):,} words are past the limit of {MAX_CHART_WORDS}"
    reason = too_long if len(words) > MAX_CHART_WORDS else "the grammar has no parse for it"
    warnings.warn(f"{name}, {excerpt(' '.join(words[:20]))}, gets a flat tree: {reason}", stacklevel=1)
