"""Finding the binary tree over a sentence's words.

A binary tree is also a dependency tree, in which the first word of each phrase heads it. So the dependency parser
learns the bracketing, with one label and no tags.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastvec.formats.sst import Constituents
from fastvec.formats.trees import Tree
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.feedforward import Architecture
from fastvec.nn.trainer import TrainConfig, Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.stage import PIECE_ROWS, Stage, StagePreset, columns_of, features
from fastvec.tasks.parser.transition_parser import STORED_NAME, TransitionParser
from fastvec.tasks.token_table import map_pieces

_LABELS = ["root", "next"]
_PRESET = StagePreset(
    [
        *features("s0 s1 b0 b1 s0.last s1.last", "word suffix2 suffix3 shape"),
        *features("s2 b2 s0.right1 s1.right1", "word suffix2"),
        *features("s0 s1 s2", "distance"),
        *features("s0 s1", "rights"),
    ],
    Architecture({"word": 32} | dict.fromkeys(("suffix2", "suffix3", "shape", "distance", "rights"), 16), (128,)),
    TrainConfig(8, patience=8, batch=192, rate=0.05, dropout=0.2, input_dropout=0.2, epsilon=1e-4, word_dropout=1),
)


@dataclass
class BinaryParser:
    """Gives a plain sentence the kind of tree that the sentiment networks were trained on."""

    lexicon: Lexicon
    parser: TransitionParser

    @classmethod
    def learn(cls, gold: Constituents, training: Training) -> Self:
        lexicon = Lexicon.learn(columns_of(_PRESET.features), gold.words)
        data = lexicon.encode([tree.words for tree in gold.trees])
        lengths = np.diff(data.starts)
        dependents = gold.firsts[gold.inner - 1]  # the first word of each right child
        heads = np.repeat(data.starts[1:], lengths)
        heads[dependents] = gold.firsts[gold.inner]
        data = data.with_columns(head=heads - np.repeat(data.starts[:-1], lengths), arc_label=0)
        data["arc_label"][dependents] = 1
        parser = TransitionParser.untrained(_LABELS, _PRESET, lexicon.table_rows(), None, training.random)
        parser.learn("binary parser", data, _PRESET.config.scaled(len(gold.words)), None, training)
        return cls(lexicon, parser)

    def parse(self, sentences: Sequence[Sequence[str]], threads: int) -> list[Tree]:
        def parse_piece(part: slice) -> list[Tree]:
            parses = zip(sentences[part], self.parser.parse(self.lexicon.encode(sentences[part]), 1), strict=True)
            return [Tree.binary(words, _closings(heads)) for words, (heads, _) in parses]

        return map_pieces(parse_piece, sentences, PIECE_ROWS, threads)

    def to_state(self) -> State:
        return self.parser.stage.to_state(STORED_NAME) | self.lexicon.to_state()

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        lexicon = Lexicon.from_state(file)
        return cls(lexicon, TransitionParser(_LABELS, True, Stage.from_state(file, STORED_NAME, lexicon)))


def _closings(heads: list[int]) -> list[int]:
    """The inner nodes that end at each word. Each arc makes one, and a word takes those to its right first."""
    lasts = list(range(len(heads)))
    closings = [0] * len(heads)
    for word in reversed(range(len(heads))):
        if (head := heads[word] - 1) >= 0:
            lasts[head] = max(lasts[head], lasts[word])
            closings[lasts[word if head < word else head]] += 1
    return closings
