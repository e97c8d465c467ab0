"""The UPOS tagger. It chooses among finer tags, since tense, case and the like help the parser."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, MAX_WIDTH, UNKNOWN_ID
from fastvec.formats.conllu import FEATS, UPOS, XPOS
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Parameters
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.stage import WindowClassifier
from fastvec.tasks.token_table import Ids, TokenIds

# The parser is also told the second-best tag, if its score is within this of the best.
SECOND_TAG_MARGIN = 3.0
SECOND_TAG = "rival"  # its column, as model files name it
FINE_TAG = "fine"
# The commonest full tags are fine tags of their own. The others of each UPOS share one.
MOST_FINE_TAGS = 96

FullTag = tuple[str, str, str]  # UPOS, XPOS and FEATS


def full_tag(row: list[str]) -> FullTag:
    return row[UPOS], row[XPOS] or "_", row[FEATS] or "_"


class FineTags:
    """The tagger's classes, in the order of their UPOS."""

    def __init__(self, tags: list[str], gold: Sequence[FullTag]) -> None:
        common = [each for each, _ in Counter(gold).most_common(min(MOST_FINE_TAGS, MAX_WIDTH - len(tags)))]
        others = {each[:1] for each in set(gold).difference(common)}
        places = dict(zip(tags, count()))
        classes: list[tuple[str, ...]] = sorted([*common, *others], key=lambda each: places[each[0]])
        self._ids = dict(zip(classes, count(FIRST_ID)))
        self.upos = [places[each[0]] for each in classes]

    def ids(self, gold: Sequence[FullTag]) -> Ids:
        return np.array([self._ids.get(each) or self._ids.get(each[:1], UNKNOWN_ID) for each in gold], np.uint32)


@dataclass
class Tagger:
    """A greedy tagger, which also gives the parser its second choice and its fine tag."""

    tags: list[str]
    upos: list[int]  # of each fine tag, as a place among the `tags`
    stage: WindowClassifier

    def tag(self, words: TokenIds, threads: int = 1) -> TokenIds:
        return words.with_columns(**self.columns(words, threads))

    def columns(self, words: TokenIds, threads: int) -> dict[str, NDArray[np.intp]]:
        """A UPOS has the summed probability of its fine tags."""
        scores = fine = self.stage.scores(words, threads)
        if len(self.upos) > len(self.tags):
            shares = np.exp(np.maximum(fine - fine.max(axis=1, keepdims=True), -60))
            scores = np.log(np.add.reduceat(shares, np.searchsorted(self.upos, range(len(self.tags))), axis=1))
        rows = np.arange(len(scores))
        best = scores.argmax(axis=1)
        best_fine = np.where(best[:, None] == self.upos, fine, -np.inf).argmax(axis=1)
        top = scores[rows, best]
        scores[rows, best] = -np.inf
        second = scores.argmax(axis=1)
        second_ids = np.where(top - scores[rows, second] < SECOND_TAG_MARGIN, second + FIRST_ID, 0)
        return {"tag": best + FIRST_ID, SECOND_TAG: second_ids, FINE_TAG: best_fine + FIRST_ID}

    def names(self, tagged: TokenIds) -> list[str]:
        return list(np.array(self.tags, object)[tagged["tag"] - FIRST_ID].tolist())

    def table_rows(self) -> dict[str, int]:
        """How many ids each of its columns has."""
        return tag_rows(self.tags, self.upos)

    def to_state(self) -> State:
        return self.stage.to_state("tagger") | State(details={"tags": self.tags, "fine_tags": self.upos})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon, fixed: Parameters | None) -> Self:
        stage = WindowClassifier.from_state(file, "tagger", lexicon, fixed)
        tags = file.labels("tags")
        upos = list(map(int, file.details.get("fine_tags", range(len(tags)))))
        if len(upos) != stage.network.classes or upos != sorted(upos) or set(upos) != set(range(len(tags))):
            raise ValueError("the tags do not fit the tagger")
        return cls(tags, upos, stage)


def tag_rows(tags: Sequence[str], upos: Sequence[int]) -> dict[str, int]:
    return dict.fromkeys(("tag", SECOND_TAG), FIRST_ID + len(tags)) | {FINE_TAG: FIRST_ID + len(upos)}


def tag_ids(known: Sequence[str], tags: Sequence[str]) -> Ids:
    ids = dict(zip(known, count(FIRST_ID)))
    return np.array([ids.get(tag, UNKNOWN_ID) for tag in tags], np.uint32)


def impose_tags(words: TokenIds, tags: Ids, where: NDArray[np.bool_]) -> None:
    """A given tag has no second choice, and keeps the tagger's fine tag only if that agrees."""
    words[FINE_TAG][where & (words["tag"] != tags)] = 0
    words[SECOND_TAG][where] = 0
    words["tag"][where] = tags[where]
