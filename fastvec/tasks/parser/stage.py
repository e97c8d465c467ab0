"""One network of the pipeline with its features, and how any of them is trained."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native import transitions as structure
from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID, Scorer
from fastvec._runtime.arrays import piece_slices, starts_of
from fastvec._runtime.threads import on_threads
from fastvec.io.modelfile import ModelFile
from fastvec.nn.feedforward import Architecture, FeedForward
from fastvec.nn.learning import Examples, one_right, train_network
from fastvec.nn.parameters import Parameters
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.lexicon import ATTRIBUTES, VECTOR
from fastvec.tasks.token_table import TokenIds

PIECE_ROWS = 2048  # for one thread at a time
SHARD_ROWS = 1 << 18  # whose examples are in memory together


@dataclass(frozen=True)
class StagePreset:
    features: list[str]  # each is PLACE:COLUMN, and a column's table has its name
    design: Architecture
    schedule: TrainConfig
    word_dropout: float  # a value seen n times is replaced by UNKNOWN with chance word_dropout / (word_dropout + n)

    def scaled(self, words: int) -> "StagePreset":
        return replace(self, schedule=self.schedule.scaled(words))


def features(places: str, columns: str) -> list[str]:
    return [f"{place}:{column}" for place in places.split() for column in columns.split()]


def columns_of(named: Iterable[str]) -> list[str]:
    return [feature.partition(":")[2] for feature in named]


@dataclass
class Stage:
    features: list[str]
    network: FeedForward
    history: list[float] = field(default_factory=list)
    _scorer: Scorer | None = None

    @classmethod
    def untrained(
        cls, recipe: StagePreset, rows: Mapping[str, int], classes: int, fixed: Parameters | None, training: Training
    ) -> Self:
        """Features of pretrained vectors are left out if there are none."""
        used = [feature for feature in recipe.features if fixed or not feature.endswith(f":{VECTOR}")]
        return cls(used, FeedForward.untrained(recipe.design, columns_of(used), rows, classes, training.random, fixed))

    @property
    def scorer(self) -> Scorer:
        self._scorer = self._scorer or self.network.scorer()
        return self._scorer

    def train(
        self,
        name: str,
        data: TokenIds,
        examples_of: Callable[[TokenIds, int], Examples],
        size: int,
        recipe: StagePreset,
        dev: DevScore | None,
        training: Training,
    ) -> None:
        """`examples_of(shard, epoch)` makes the examples of some of the data, `size` of them from all of it."""
        random, parameters = training.random, self.network.parameters
        counts = {
            column: np.bincount(data[column], minlength=len(parameters[f"table.{column}"]))
            for column in sorted(ATTRIBUTES.keys() & self.network.slots)
        }

        def shards_of(epoch: int) -> Iterator[Examples]:
            order = random.permutation(len(data))
            for part in piece_slices(starts_of(np.diff(data.starts)[order]), SHARD_ROWS):
                shard = data.take(order[part])
                # One draw for each row, so that a rare word loses its rare affixes too, as an unseen one would.
                forgotten_below = recipe.word_dropout * (1 / (1 - random.random(len(shard.ids))) - 1)
                for column, seen in counts.items():
                    shard[column][seen[shard[column]] < forgotten_below] = UNKNOWN_ID
                yield examples_of(shard, epoch)

        def settle() -> None:
            """Values that this stage's data lacks are as good as unknown."""
            for column, seen in counts.items():
                table = parameters[f"table.{column}"]
                table[FIRST_ID:][seen[FIRST_ID:] == 0] = table[UNKNOWN_ID]
            self._scorer = None

        def measure(score: DevScore) -> float:
            settle()
            _ = self.scorer  # built once, before the threads ask for it
            return score.measure()

        settled = dev and DevScore(dev.name, lambda: measure(dev))
        self.history = train_network(name, self.network, shards_of, size, recipe.schedule, settled, training)
        settle()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scorer": None}

    def details(self) -> dict[str, object]:
        return {"features": self.features, "activation": self.network.activation}

    @classmethod
    def from_state(cls, file: ModelFile, name: str, fixed: Parameters | None) -> Self:
        details = file.details["stages"][name]
        named: Sequence[str] = details["features"]
        return cls(list(named), FeedForward.from_state(file, name, columns_of(named), details["activation"], fixed))


# The column of classes, counted from FIRST_ID. In training, a 0 marks an item that is not an example.
ANSWER = "answer"


class WindowClassifier(Stage):
    def scores(self, items: TokenIds, threads: int = 1) -> NDArray[np.float32]:
        """A row of scores for each item. Features see the answers already given to its left."""
        items = items.with_columns(**{ANSWER: 0})
        scorer, slots, answer = self.scorer, self._slots(items), items.columns.index(ANSWER)

        def label(piece: TokenIds) -> NDArray[np.float32]:
            return structure.label(scorer, piece.ids, piece.starts, slots, answer)

        nothing = np.empty((0, scorer.network.classes), np.float32)
        return np.concatenate([nothing, *on_threads(label, items.pieces(4 * PIECE_ROWS), threads)])

    def learn(
        self,
        name: str,
        data: TokenIds,
        dev: TokenIds | None,
        recipe: StagePreset,
        training: Training,
        arrange: Callable[[TokenIds], TokenIds] = lambda sequences: sequences,
    ) -> None:
        """`arrange` may regroup each shard's sequences, and the dev set's."""
        slots, held_out = self._slots(data), dev and arrange(dev)

        def examples_of(shard: TokenIds, epoch: int) -> Examples:
            shard, asked = arrange(shard), np.flatnonzero(shard[ANSWER])
            ids = structure.window_features(shard.ids, shard.starts, slots)
            marks = one_right(shard[ANSWER][asked] - FIRST_ID, self.network.native.classes)
            return Examples(ids if len(asked) == len(ids) else ids.take(asked, 0), marks)

        def accuracy(gold: TokenIds) -> float:
            right = self.scores(gold, training.threads).argmax(axis=1) + FIRST_ID == gold[ANSWER]
            return float(100 * right.sum() / np.count_nonzero(gold[ANSWER]))

        score = DevScore("accuracy", lambda: accuracy(held_out)) if held_out else None
        self.train(name, data, examples_of, int(np.count_nonzero(data[ANSWER])), recipe, score, training)

    def _slots(self, items: TokenIds) -> NDArray[np.int32]:
        parts = (feature.split(":") for feature in self.features)
        return np.array([(int(offset), items.columns.index(column)) for offset, column in parts], np.int32)
