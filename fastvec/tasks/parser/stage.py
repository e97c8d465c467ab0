"""One network of the pipeline with its features, and how any of them is trained."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fastvec._native import transitions
from fastvec._native.feedforward import FIRST_ID, RIGHT, UNKNOWN_ID, Scorer
from fastvec._runtime.arrays import piece_slices, starts_of
from fastvec._runtime.threads import on_threads
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.dropout import WordDropout
from fastvec.nn.feedforward import Architecture, Examples, FeedForward
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.lexicon import ATTRIBUTES, VECTOR, Lexicon
from fastvec.tasks.token_table import TokenIds

PIECE_ROWS = 2048  # for one thread at a time
SHARD_ROWS = 1 << 18  # whose examples are in memory together
# The column of classes, counted from FIRST_ID. In training, a 0 marks an item that is not an example.
ANSWER = "answer"

_SCORER_LOCK = threading.Lock()


@dataclass(frozen=True)
class StagePreset:
    """The defaults of one stage."""

    features: list[str]  # each is PLACE:COLUMN, and a column's table has its name
    architecture: Architecture
    config: TrainConfig
    hybrid: bool = True  # whether a parser is arc-hybrid, or else arc-standard


def features(places: str, columns: str) -> list[str]:
    return [f"{place}:{column}" for place in places.split() for column in columns.split()]


def columns_of(named: Iterable[str]) -> list[str]:
    return [feature.partition(":")[2] for feature in named]


def merge_states(*states: State) -> State:
    """Joins the states of stages and lexicons, whose details share the headings "stages" and "lexicons"."""
    merged = State()
    for state in states:
        shared = merged.details.keys() & state.details.keys()
        headings = {name: merged.details[name] | state.details[name] for name in shared}
        merged = merged | state | State(details=headings)
    return merged


@dataclass
class Stage:
    """A feed-forward network, with the features that fill its slots."""

    features: list[str]
    network: FeedForward
    _scorer: Scorer | None = None

    @classmethod
    def untrained(
        cls, preset: StagePreset, rows: Mapping[str, int], classes: int, fixed: Parameters | None, random: Generator
    ) -> Self:
        """Features of pretrained vectors are left out if there are none."""
        used = [feature for feature in preset.features if fixed or not feature.endswith(f":{VECTOR}")]
        network = FeedForward.untrained(preset.architecture, columns_of(used), rows, classes, random, fixed)
        return cls(used, network)

    @property
    def scorer(self) -> Scorer:
        with _SCORER_LOCK:  # It is costly, so only the first thread that asks builds it.
            self._scorer = self._scorer or self.network.scorer()
            return self._scorer

    def train(
        self,
        name: str,
        data: TokenIds,
        examples_of: Callable[[TokenIds, int], Examples],
        size: int,
        config: TrainConfig,
        dev: DevScore | None,
        training: Training,
    ) -> list[float]:
        """`examples_of(shard, epoch)` makes the examples of some of the data, `size` of them from all of it."""
        columns = ATTRIBUTES.keys() & self.network.slots
        tables = {column: self.network.parameters[f"table.{column}"] for column in columns}
        counts = {column: np.bincount(data[column], minlength=len(table)) for column, table in tables.items()}
        dropouts = {column: WordDropout(seen, config.word_dropout, UNKNOWN_ID) for column, seen in counts.items()}

        def shards(epoch: int) -> Iterator[tuple[Examples, int]]:
            order = training.random.permutation(len(data))
            for part in piece_slices(starts_of(np.diff(data.starts)[order]), SHARD_ROWS):
                shard = data.take(order[part])
                draws = 1 - training.random.random(len(shard.ids))
                for column, dropout in dropouts.items():
                    shard[column][:] = dropout(shard[column], draws)
                examples = examples_of(shard, epoch)
                yield examples, len(examples.ids)

        def prepare_to_predict() -> None:
            """Values that this stage's data lacks are as good as unknown."""
            for column, table in tables.items():
                table[FIRST_ID:][counts[column][FIRST_ID:] == 0] = table[UNKNOWN_ID]
            self._scorer = None

        def measure(score: DevScore) -> float:
            prepare_to_predict()
            return score.measure()

        prepared = dev and DevScore(dev.name, lambda: measure(dev))
        history = self.network.train(name, shards, size, config, prepared, training)
        prepare_to_predict()
        return history

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scorer": None}

    def to_state(self, name: str) -> State:
        details = {"features": self.features, "activation": self.network.activation}
        return self.network.to_state(name) | State(details={"stages": {name: details}})

    @classmethod
    def from_state(cls, file: ModelFile, name: str, lexicon: Lexicon, fixed: Parameters | None = None) -> Self:
        details = file.details["stages"][name]
        network = FeedForward.from_state(file, name, columns_of(details["features"]), details["activation"], fixed)
        stage = cls(list(details["features"]), network)
        stage.require_rows(lexicon.table_rows(), name)
        return stage

    def require_rows(self, rows: Mapping[str, int], name: str) -> None:
        """Each of these tables that a stored stage has must have a row for every id."""
        for table, found in zip(self.network.slots, self.network.native.table_rows, strict=True):
            if rows.get(table, found) != found:
                raise ValueError(f"the table {table} does not fit the {name}")


class WindowClassifier(Stage):
    """Classifies each word or character of a sequence, from left to right, by the features of a window around it."""

    def scores(self, items: TokenIds, threads: int = 1) -> NDArray[np.float32]:
        """A row of scores for each item. Features see the answers already given to its left."""
        items = items.with_columns(**{ANSWER: 0})
        slots = self._slots(items)

        def label(piece: TokenIds) -> NDArray[np.float32]:
            return transitions.label(self.scorer, piece.ids, piece.starts, slots, items.columns.index(ANSWER))

        nothing = np.empty((0, self.network.classes), np.float32)
        return np.concatenate([nothing, *on_threads(label, items.pieces(4 * PIECE_ROWS), threads)])

    def learn(self, name: str, data: TokenIds, dev: TokenIds | None, config: TrainConfig, training: Training) -> None:
        """The column ANSWER has the gold classes."""
        slots = self._slots(data)
        held_out = dev and self._regrouped(dev, training.random)

        def examples_of(shard: TokenIds, epoch: int) -> Examples:
            shard = self._regrouped(shard, training.random)
            asked = np.flatnonzero(shard[ANSWER])
            ids = transitions.window_features(shard.ids, shard.starts, slots)
            marks = np.ones((len(asked), self.network.classes), np.uint8)
            marks[np.arange(len(asked)), shard[ANSWER][asked] - FIRST_ID] = RIGHT
            return Examples(ids if len(asked) == len(ids) else ids.take(asked, 0), marks)

        def accuracy(gold: TokenIds) -> float:
            right = self.scores(gold, training.threads).argmax(axis=1) + FIRST_ID == gold[ANSWER]
            return float(100 * right.sum() / np.count_nonzero(gold[ANSWER]))

        score = DevScore("accuracy", lambda: accuracy(held_out)) if held_out else None
        self.train(name, data, examples_of, int(np.count_nonzero(data[ANSWER])), config, score, training)

    def _regrouped(self, sequences: TokenIds, random: Generator) -> TokenIds:
        """The sequences of a shard or of the dev set, as this classifier should meet them."""
        return sequences

    def _slots(self, items: TokenIds) -> NDArray[np.int32]:
        parts = (feature.split(":") for feature in self.features)
        return np.array([(int(offset), items.columns.index(column)) for offset, column in parts], np.int32)
