"""The UPOS tagger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.stage import ANSWER, StagePreset, WindowClassifier
from fastvec.tasks.token_table import Ids, TokenIds
from fastvec.training.progress import Progress

# The parser is also told the second-best tag, if its score is within this of the best.
SECOND_TAG_MARGIN = 3.0
SECOND_TAG = "rival"  # its column, as model files name it


@dataclass
class Tagger:
    """A greedy tagger, which also gives the parser its second choice."""

    tags: list[str]
    stage: WindowClassifier

    @classmethod
    def learn(
        cls,
        tags: list[str],
        data: TokenIds,
        dev: TokenIds | None,
        preset: StagePreset,
        rows: Mapping[str, int],
        fixed: Parameters | None,
        training: Training,
    ) -> Self:
        """The data's column `tag` has the gold tags."""
        table_rows = {**rows, ANSWER: FIRST_ID + len(tags)}
        stage = WindowClassifier.untrained(preset, table_rows, len(tags), fixed, training)
        held_out = dev and dev.with_columns(answer=dev["tag"])
        stage.learn("tagger", data.with_columns(answer=data["tag"]), held_out, preset.config, training)
        return cls(tags, stage)

    def tag(self, words: TokenIds, threads: int = 1) -> TokenIds:
        """Adds the columns of the best tag and the second best."""
        return _with_tags(words, self.stage.scores(words, threads))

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


def jackknife(
    learn: Callable[[TokenIds, Training], Tagger], data: TokenIds, folds: int, training: Training
) -> TokenIds:
    """Tags each part of the training set with a tagger that has not seen it, so that the parser meets real mistakes.

    The parts are contiguous, since neighbouring sentences share names that new text would not.
    """
    everything = np.arange(len(data))
    scores = []
    quiet = replace(training, progress=Progress(False))
    with training.progress.bar("jackknifing", "folds", folds) as advance:
        for part in np.array_split(everything, folds):
            other = learn(data.take(np.setdiff1d(everything, part)), quiet)
            scores.append(other.stage.scores(data.take(part), training.threads))
            advance(1)
    tagged = _with_tags(data, np.concatenate(scores))
    training.progress.note(f"jackknifed tags: accuracy {100 * np.mean(tagged['tag'] == data['tag']):.2f}")
    return tagged


def _with_tags(words: TokenIds, scores: NDArray[np.float32]) -> TokenIds:
    rows = np.arange(len(scores))
    best = scores.argmax(axis=1)
    top = scores[rows, best]
    scores[rows, best] = -np.inf
    second = scores.argmax(axis=1)
    second_ids = np.where(top - scores[rows, second] < SECOND_TAG_MARGIN, second + FIRST_ID, 0)
    return words.with_columns(tag=best + FIRST_ID, **{SECOND_TAG: second_ids})
