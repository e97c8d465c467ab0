"""The stage that finds XPOS and FEATS, after the parse, since agreement and case show in the tree.

A feature is PLACE:COLUMN. A place is an offset from the word, or one of its relatives in the tree.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, MAX_WIDTH, RIGHT
from fastvec._runtime.threads import on_threads
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.feedforward import Examples
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.presets import MORPHOLOGY
from fastvec.tasks.parser.stage import ANSWER, PIECE_ROWS, Stage
from fastvec.tasks.parser.tagger import FullTag, Tagger, full_tag
from fastvec.tasks.token_table import Ids, TokenIds

Rows = Sequence[list[str]]  # of CoNLL-U


@dataclass
class MorphologicalTagger:
    """Chooses among the full tags that the treebank has with a word's UPOS, so that the three columns always agree.

    The words have the columns of `TransitionParser.with_arcs`.
    """

    tags: list[str]
    full_tags: list[FullTag]
    stage: Stage

    @classmethod
    def untrained(
        cls, tags: list[str], gold: Rows, rows: Mapping[str, int], fixed: Parameters | None, training: Training
    ) -> Self:
        """Past MAX_WIDTH the rarest full tags are left out, but each UPOS keeps its commonest."""
        ranked = [each for each, _ in Counter(map(full_tag, gold)).most_common()]
        commonest = {each[0]: each for each in reversed(ranked)}
        kept = list(dict.fromkeys([*commonest.values(), *ranked]))[:MAX_WIDTH]
        if len(kept) < len(ranked):
            training.progress.note(f"the {len(ranked) - len(kept):,} rarest of {len(ranked):,} full tags are left out")
        return cls(tags, kept, Stage.untrained(MORPHOLOGY, rows, len(kept), fixed, training.random))

    def tag(self, words: TokenIds) -> NDArray[np.intp]:
        """Each word's place among the `full_tags`. The network is not asked about a UPOS that has only one."""
        tags, features = words["tag"] - FIRST_ID, self._features(words)
        found = np.zeros(len(tags), np.intp)
        for tag in np.unique(tags).tolist():
            rows, choices = np.flatnonzero(tags == tag), self._choices[tag]
            best = self.stage.scorer.score(features[rows])[:, choices].argmax(axis=1) if len(choices) > 1 else 0
            found[rows] = choices[best]
        return found

    def learn(self, data: TokenIds, gold: Rows, dev: TokenIds, dev_gold: Rows, training: Training) -> None:
        data, wanted = data.with_columns(answer=self._ids(gold)), self._ids(dev_gold)

        def examples_of(shard: TokenIds, epoch: int) -> Examples:
            asked = np.flatnonzero(shard[ANSWER])
            marks = np.ones((len(asked), len(self.full_tags)), np.uint8)
            marks[np.arange(len(asked)), shard[ANSWER][asked] - FIRST_ID] = RIGHT
            return Examples(self._features(shard).take(asked, 0), marks)

        def accuracy() -> float:
            found = np.concatenate(on_threads(self.tag, dev.pieces(PIECE_ROWS), training.threads))
            return float(100 * np.mean(found + FIRST_ID == wanted))

        size, score = int(np.count_nonzero(data[ANSWER])), DevScore("accuracy", accuracy) if dev else None
        self.stage.train("morphology", data, examples_of, size, MORPHOLOGY.config.scaled(size), score, training)

    def to_state(self) -> State:
        return self.stage.to_state("morphology") | State(details={"full_tags": list(map("\t".join, self.full_tags))})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon, tagger: Tagger, fixed: Parameters | None) -> Self:
        full_tags = [
            (upos, xpos, feats) for upos, xpos, feats in (each.split("\t") for each in file.labels("full_tags"))
        ]
        stage = Stage.from_state(file, "morphology", lexicon, fixed)
        if len(full_tags) != stage.network.classes or {each[0] for each in full_tags} != set(tagger.tags):
            raise ValueError("the full tags do not fit the tagger")
        stage.require_rows(tagger.table_rows() | {"label": FIRST_ID + len(file.labels("labels"))}, "morphology")
        return cls(tagger.tags, full_tags, stage)

    @cached_property
    def _choices(self) -> list[NDArray[np.intp]]:
        """The places of the full tags of each UPOS."""
        upos = np.array([each[0] for each in self.full_tags], object)
        return [np.flatnonzero(upos == tag) for tag in self.tags]

    def _ids(self, gold: Rows) -> Ids:
        ids = dict(zip(self.full_tags, count(FIRST_ID)))
        return np.array([ids.get(full_tag(row), 0) for row in gold], np.uint32)

    def _features(self, words: TokenIds) -> Ids:
        slots = [feature.split(":") for feature in self.stage.features]
        places = _places(words, {place for place, _ in slots})
        columns = np.zeros((len(words.columns), len(words.ids) + 1), np.uint32)  # The last word stands for none.
        columns[:, :-1] = words.ids.T
        return np.stack([columns[words.columns.index(name)].take(places[place]) for place, name in slots], axis=1)


def _places(words: TokenIds, names: set[str]) -> dict[str, NDArray[np.int64]]:
    """For each word, the row of the word at each place, or -1."""
    lengths, own = np.diff(words.starts), np.arange(len(words.ids))
    starts, stops = words.starts[:-1].repeat(lengths), words.starts[1:].repeat(lengths)

    def within(rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.where((starts <= rows) & (rows < stops), rows, -1)

    heads = within(starts + words["head"])

    def last_child(children: NDArray[np.int64]) -> NDArray[np.int64]:
        found = np.full(len(own) + 1, -1)
        np.maximum.at(found, heads[children], children)
        return np.append(found[:-1], -1)

    def first_child(children: NDArray[np.int64]) -> NDArray[np.int64]:
        found = np.full(len(own) + 1, len(own))
        np.minimum.at(found, heads[children], children)
        return np.where(found[:-1] < own, found[:-1], -1)

    lefts, subjects = own[own < heads], last_child(own[words["is_subject"] > 0])
    first = first_child(lefts)
    relatives = {
        "head": heads,
        "grandparent": np.append(heads, -1)[heads],
        "subject": np.where(subjects[:-1] >= 0, subjects[:-1], subjects[heads]),  # An auxiliary agrees with its head's.
        "left1": first,
        "left2": first_child(lefts[first[heads[lefts]] != lefts]),
        "nearest": last_child(lefts)[:-1],
        "right1": last_child(own[own > heads])[:-1],
    }
    return {name: relatives[name] if name in relatives else within(own + int(name)) for name in names}
