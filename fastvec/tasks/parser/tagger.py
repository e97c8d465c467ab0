"""The UPOS tagger."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Parameters
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.stage import WindowClassifier
from fastvec.tasks.token_table import Ids, TokenIds

# The parser is also told the second-best tag, if its score is within this of the best.
SECOND_TAG_MARGIN = 3.0
SECOND_TAG = "rival"  # its column, as model files name it


@dataclass
class Tagger:
    """A greedy tagger, which also gives the parser its second choice."""

    tags: list[str]
    stage: WindowClassifier

    def tag(self, words: TokenIds, threads: int = 1) -> TokenIds:
        return with_tags(words, self.stage.scores(words, threads))

    def names(self, tagged: TokenIds) -> list[str]:
        return list(np.array(self.tags, object)[tagged["tag"] - FIRST_ID].tolist())

    def to_state(self) -> State:
        return self.stage.to_state("tagger") | State(details={"tags": self.tags})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon, fixed: Parameters | None) -> Self:
        stage = WindowClassifier.from_state(file, "tagger", lexicon, fixed)
        if len(file.labels("tags")) != stage.network.classes:
            raise ValueError("the tags do not fit the tagger")
        return cls(file.labels("tags"), stage)


def tag_ids(known: Sequence[str], tags: Sequence[str]) -> Ids:
    ids = dict(zip(known, count(FIRST_ID)))
    return np.array([ids.get(tag, UNKNOWN_ID) for tag in tags], np.uint32)


def with_tags(words: TokenIds, scores: NDArray[np.float32]) -> TokenIds:
    """Adds the columns of the best tag and the second best."""
    rows = np.arange(len(scores))
    best = scores.argmax(axis=1)
    top = scores[rows, best]
    scores[rows, best] = -np.inf
    second = scores.argmax(axis=1)
    second_ids = np.where(top - scores[rows, second] < SECOND_TAG_MARGIN, second + FIRST_ID, 0)
    return words.with_columns(tag=best + FIRST_ID, **{SECOND_TAG: second_ids})
