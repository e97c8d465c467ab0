"""The UPOS tagger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import Training
from fastvec.tasks.parser.stage import ANSWER, StagePreset, WindowClassifier
from fastvec.tasks.token_table import Ids, TokenIds
from fastvec.training.progress import Progress

# The parser is also told the second-best tag, if its score is within this of the best.
RIVAL_MARGIN = 3.0


@dataclass
class Tagger:
    tags: list[str]
    labeller: WindowClassifier

    @classmethod
    def learn(
        cls,
        tags: list[str],
        data: TokenIds,
        dev: TokenIds | None,
        recipe: StagePreset,
        rows: Mapping[str, int],
        fixed: Parameters | None,
        training: Training,
    ) -> Self:
        """The data's column `tag` has the gold tags."""
        labeller = WindowClassifier.untrained(
            recipe, {**rows, ANSWER: FIRST_ID + len(tags)}, len(tags), fixed, training
        )
        data, dev = data.with_columns(answer=data["tag"]), dev and dev.with_columns(answer=dev["tag"])
        labeller.learn("tagger", data, dev, recipe, training)
        return cls(tags, labeller)

    def tag(self, words: TokenIds, threads: int = 1) -> TokenIds:
        """Adds the columns `tag` and `rival`."""
        return _with_tags(words, self.labeller.scores(words, threads))

    def names(self, tagged: TokenIds) -> list[str]:
        return list(np.array(self.tags, object)[tagged["tag"] - FIRST_ID].tolist())


def tag_ids(known: Sequence[str], tags: Sequence[str]) -> Ids:
    ids = dict(zip(known, count(FIRST_ID)))
    return np.array([ids.get(tag, UNKNOWN_ID) for tag in tags], np.uint32)


def jackknife(
    tagger: Tagger, data: TokenIds, folds: int, recipe: StagePreset, rows: Mapping[str, int], training: Training
) -> TokenIds:
    """Tags each part of the training set with a tagger that has not seen it, so that the parser meets real mistakes.

    The parts are contiguous, since neighbouring sentences share names that new text would not.
    """
    everything, scores = np.arange(len(data)), []
    quiet = replace(training, progress=Progress(False))
    with training.progress.bar("jackknifing", "folds", folds) as advance:
        for part in np.array_split(everything, folds):
            rest = data.take(np.setdiff1d(everything, part))
            other = Tagger.learn(tagger.tags, rest, None, recipe, rows, tagger.labeller.network.fixed, quiet)
            scores.append(other.labeller.scores(data.take(part), training.threads))
            advance(1)
    tagged = _with_tags(data, np.concatenate(scores))
    training.progress.note(f"jackknifed tags: accuracy {100 * np.mean(tagged['tag'] == data['tag']):.2f}")
    return tagged


def _with_tags(words: TokenIds, scores: NDArray[np.float32]) -> TokenIds:
    everyone, best = np.arange(len(scores)), scores.argmax(axis=1)
    top, scores[everyone, best] = scores[everyone, best], -np.inf
    second = scores.argmax(axis=1)
    rival = np.where(top - scores[everyone, second] < RIVAL_MARGIN, second + FIRST_ID, 0)
    return words.with_columns(tag=best + FIRST_ID, rival=rival)
