"""Finding the binary tree over a sentence's words.

A binary tree is also a dependency tree, in which the first word of each phrase heads it. So the dependency parser
learns the bracketing, with one label and no tags.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastvec._runtime.arrays import piece_slices, starts_of
from fastvec._runtime.threads import on_threads
from fastvec.formats.sst import Constituents
from fastvec.formats.trees import Tree
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.stage import PIECE_ROWS, Stage, columns_of
from fastvec.tasks.parser.transition_parser import TransitionParser
from fastvec.tasks.sentiment.presets import BINARY_PARSER

_LABELS = ["root", "next"]


@dataclass
class BinaryParser:
    lexicon: Lexicon
    attacher: TransitionParser

    @classmethod
    def learn(cls, gold: Constituents, training: Training) -> Self:
        lexicon = Lexicon.learn(columns_of(BINARY_PARSER.features), gold.words)
        data = lexicon.encode([tree.words for tree in gold.trees])
        lengths = np.diff(data.starts)
        heads, labels = np.repeat(data.starts[1:], lengths), np.zeros(len(gold.words), int)
        heads[gold.firsts[gold.inner - 1]], labels[gold.firsts[gold.inner - 1]] = gold.firsts[gold.inner], 1
        data = data.with_columns(head=heads - np.repeat(data.starts[:-1], lengths), arc_label=labels)
        recipe = BINARY_PARSER.scaled(len(gold.words))
        attacher = TransitionParser.untrained(_LABELS, True, recipe, lexicon.table_rows(), None, training)
        attacher.learn("bracketer", data, None, recipe, training)
        return cls(lexicon, attacher)

    def bracket(self, sentences: Sequence[Sequence[str]], threads: int) -> list[Tree]:
        def bracket_some(part: slice) -> list[Tree]:
            parses = self.attacher.parse(self.lexicon.encode(sentences[part]), 1)
            return [
                Tree.binary(words, _closings(parse[0])) for words, parse in zip(sentences[part], parses, strict=True)
            ]

        _ = self.attacher.stage.scorer  # built once, before the threads ask
        parts = piece_slices(starts_of(list(map(len, sentences))), PIECE_ROWS)
        return [tree for trees in on_threads(bracket_some, parts, threads) for tree in trees]

    def to_state(self) -> State:
        stage = self.attacher.stage
        details = {"stages": {"attacher": stage.details()}, "lexicons": {"words": list(self.lexicon.values)}}
        return State(stage.network.to_state("attacher") | self.lexicon.to_state("words"), dict(details))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        return cls(
            Lexicon.from_state(file, "words"), TransitionParser(_LABELS, True, Stage.from_state(file, "attacher", None))
        )


def _closings(heads: list[int]) -> list[int]:
    """The inner nodes that end at each word. Each arc makes one, and a word takes those to its right first."""
    lasts, closings = list(range(len(heads))), [0] * len(heads)
    for word in reversed(range(len(heads))):
        if (head := heads[word] - 1) >= 0:
            lasts[head] = max(lasts[head], lasts[word])
            closings[lasts[word if head < word else head]] += 1
    return closings
