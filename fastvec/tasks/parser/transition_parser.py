"""The stage that finds heads and labels, by transitions.

A feature is POSITION:COLUMN. A position is a word of the stack (s0) or buffer (b0), followed by steps to its outermost
or next child (.left1, .right2) or to an end of its subtree (.first, .last).
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from typing import Self

import numpy as np
from numpy.random import Generator

from fastvec._native.feedforward import FIRST_ID, MAX_WIDTH
from fastvec._native.transitions import BUCKETS, STATE_COLUMNS, STEPS, Transitions
from fastvec._runtime.threads import on_threads
from fastvec.errors import InputError
from fastvec.formats.conllu import Sentence
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.feedforward import Examples
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser import projective
from fastvec.tasks.parser.stage import ANSWER, PIECE_ROWS, Stage, StagePreset
from fastvec.tasks.parser.subjects import Exclusions, exclusion_masks, is_subject
from fastvec.tasks.parser.tagger import impose_tags
from fastvec.tasks.token_table import TokenIds

MAX_LABELS = MAX_WIDTH // 2 - 1
# A rarer marked label would slow every parse and never be learned, so its word is lifted without a mark.
FEWEST_MARKED = 5
MOST_MARKED_LABELS = 100
GOLD_PATH_EPOCHS = 1
TEMPERATURE = 1.0
GOLD_TAG_SHARE = 0.15  # of the sentences in each epoch, so that the parser can trust tags that have no second choice
STORED_NAME = "attacher"  # of the stage, in model files

Arcs = tuple[list[int], list[str]]  # heads from 1, with 0 for the root, and labels


@dataclass
class TransitionParser:
    """A shift-reduce parser: arc-hybrid with a dynamic oracle, or else arc-standard with a static one."""

    labels: list[str]  # the first is the root's
    hybrid: bool
    stage: Stage
    exclusions: Exclusions = field(default_factory=dict)

    @classmethod
    def untrained(
        cls,
        labels: list[str],
        preset: StagePreset,
        rows: Mapping[str, int],
        fixed: Parameters | None,
        random: Generator,
    ) -> Self:
        own = dict.fromkeys(STATE_COLUMNS, FIRST_ID + BUCKETS) | {"label": FIRST_ID + len(labels)}
        return cls(labels, preset.hybrid, Stage.untrained(preset, {**rows, **own}, 2 * len(labels) + 1, fixed, random))

    def parse(self, words: TokenIds, beam: int) -> list[Arcs]:
        return self.trees(self.with_arcs(words, beam))

    def with_arcs(self, words: TokenIds, beam: int = 1) -> TokenIds:
        """Adds the columns of the lifted trees. In `head` words count from 0, and the root is the sentence's length."""
        heads, labels = self._transitions(words).parse(self.stage.scorer, words.ids, words.starts, beam)
        subjects = np.array(list(map(is_subject, self.labels)))
        return words.with_columns(head=heads, label=labels + FIRST_ID, is_subject=subjects[labels])

    def trees(self, words: TokenIds) -> list[Arcs]:
        heads, labels = words["head"], words["label"] - FIRST_ID
        lengths = np.diff(words.starts)
        numbers = ((heads + 1) % np.repeat(lengths + 1, lengths)).tolist()
        names = np.array(self.labels, object)[labels].tolist()
        parts = map(slice, words.starts[:-1].tolist(), words.starts[1:].tolist())
        trees = [(numbers[part], names[part]) for part in parts]
        marked = np.array([projective.MARK in label for label in self.labels])[labels]
        for sentence in np.unique(np.searchsorted(words.starts, np.flatnonzero(marked), "right") - 1):
            tree: Arcs = trees[sentence]
            projective.lower(*tree, self.exclusions)
        return trees

    def learn(
        self, name: str, data: TokenIds, config: TrainConfig, dev: DevScore | None, training: Training
    ) -> list[float]:
        """The data has the columns of `gold_arcs`, and the gold tags in ANSWER beside any tags to train on."""
        transitions = self._transitions(data)
        random = training.random

        def examples_of(shard: TokenIds, epoch: int) -> Examples:
            if ANSWER in shard.columns:
                golden = np.repeat(random.random(len(shard)) < GOLD_TAG_SHARE, np.diff(shard.starts))
                impose_tags(shard, shard[ANSWER], golden)
            explorer = self.stage.network.scorer() if self.hybrid and epoch >= GOLD_PATH_EPOCHS else None

            def walk(task: tuple[TokenIds, int]) -> Examples:
                piece, seed = task
                arcs = np.array([piece["head"], piece["arc_label"]])
                return Examples(*transitions.examples(piece.ids, piece.starts, arcs, explorer, TEMPERATURE, seed))

            tasks = zip(shard.pieces(PIECE_ROWS), count(int(random.integers(2**62))))
            return Examples(*map(np.concatenate, zip(*on_threads(walk, tasks, training.threads), strict=True)))

        return self.stage.train(name, data, examples_of, 2 * len(data.ids), config, dev, training)

    def dev_score(self, words: TokenIds, sentences: Sequence[Sentence], threads: int) -> DevScore:
        """The labelled attachment score on these sentences, whose tagged `words` are given."""

        def arcs(trees: Sequence[Arcs]) -> list[tuple[int, str]]:
            return [(head, label.partition(":")[0]) for tree in trees for head, label in zip(*tree, strict=True)]

        gold = arcs([(sentence.heads, sentence.labels) for sentence in sentences])

        def measure() -> float:
            pieces = on_threads(lambda piece: arcs(self.parse(piece, 1)), words.pieces(PIECE_ROWS), threads)
            return 100 * sum(found == wanted for found, wanted in zip(chain(*pieces), gold, strict=True)) / len(gold)

        return DevScore("LAS", measure)

    def to_state(self) -> State:
        details = {"labels": self.labels, "hybrid": self.hybrid, "exclusions": self.exclusions}
        return self.stage.to_state(STORED_NAME) | State(details=details)

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon, fixed: Parameters | None) -> Self:
        stage = Stage.from_state(file, STORED_NAME, lexicon, fixed)
        return cls(file.labels("labels"), file.details["hybrid"], stage, file.details.get("exclusions", {}))

    def _transitions(self, words: TokenIds) -> Transitions:
        positions: list[tuple[int, int]] = []

        @cache
        def number_of(position: str) -> int:
            origin, _, step = position.rpartition(".")
            positions.append((STEPS[step], number_of(origin)) if origin else (STEPS[step[0]], int(step[1:])))
            return len(positions) - 1

        columns = dict(zip(words.columns, count())) | STATE_COLUMNS
        parts = (feature.split(":") for feature in self.stage.features)
        slots = [(number_of(position), columns[column]) for position, column in parts]
        return Transitions(self.hybrid, exclusion_masks(self.labels, self.exclusions), positions, slots)


def gold_arcs(sentences: Sequence[Sentence]) -> tuple[list[str], dict[str, list[int]]]:
    """The labels, and the columns `head` and `arc_label` of the lifted trees, as the transitions number them."""
    heads: list[int] = []
    names: list[tuple[bool, str]] = []  # whether the word has a head, and its label
    for sentence in sentences:
        given = sentence.heads
        lifted = projective.lift(given)
        heads += [(head - 1) % (len(given) + 1) for head in lifted]
        names += zip(map(bool, given), projective.marked_labels(given, lifted, sentence.labels), strict=True)
    ranked = Counter(names).most_common()
    plain = list(dict.fromkeys(name.partition(projective.MARK)[0] for (inner, name), _ in ranked if inner))
    if not plain:
        raise InputError("every sentence of the treebank has one word, so there is no arc to learn from")
    marked = [name for (_, name), times in ranked if projective.MARK in name and times >= FEWEST_MARKED]
    labels = [next(name for (inner, name), _ in ranked if not inner), *plain, *marked[:MOST_MARKED_LABELS]]
    if len(labels) > MAX_LABELS:
        raise InputError(f"the treebank has {len(labels):,} labels, past the limit of {MAX_LABELS:,}")
    ids = dict(zip(labels[1:], count(1)))
    numbered = [ids.get(name) or ids[name.partition(projective.MARK)[0]] if inner else 0 for inner, name in names]
    return labels, {"head": heads, "arc_label": numbered}
