"""A stage that labels each item from a window around it. Its features are OFFSET:COLUMN."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastvec._native import structure
from fastvec._native.dense import FIRST_ID
from fastvec._runtime.threads import on_threads
from fastvec.nn.epochs import DevScore, Training
from fastvec.nn.learning import Examples, one_right
from fastvec.syntax.sequences import Sequences
from fastvec.syntax.stage import PIECE_ROWS, Recipe, Stage

# The column of classes, counted from FIRST_ID. In training, a 0 marks an item that is not an example.
ANSWER = "answer"


class Labeller(Stage):
    def scores(self, items: Sequences, threads: int = 1) -> NDArray[np.float32]:
        """A row of scores for each item. Features see the answers already given to its left."""
        items = items.with_columns(**{ANSWER: 0})
        scorer, slots, answer = self.scorer, self._slots(items), items.columns.index(ANSWER)

        def label(piece: Sequences) -> NDArray[np.float32]:
            return structure.label(scorer, piece.ids, piece.starts, slots, answer)

        nothing = np.empty((0, scorer.network.classes), np.float32)
        return np.concatenate([nothing, *on_threads(label, items.pieces(4 * PIECE_ROWS), threads)])

    def learn(
        self,
        name: str,
        data: Sequences,
        dev: Sequences | None,
        recipe: Recipe,
        training: Training,
        arrange: Callable[[Sequences], Sequences] = lambda sequences: sequences,
    ) -> None:
        """`arrange` may regroup each shard's sequences, and the dev set's."""
        slots, held_out = self._slots(data), dev and arrange(dev)

        def examples_of(shard: Sequences, epoch: int) -> Examples:
            shard, asked = arrange(shard), np.flatnonzero(shard[ANSWER])
            ids = structure.window_features(shard.ids, shard.starts, slots)
            marks = one_right(shard[ANSWER][asked] - FIRST_ID, self.network.native.classes)
            return Examples(ids if len(asked) == len(ids) else ids.take(asked, 0), marks)

        def accuracy(gold: Sequences) -> float:
            right = self.scores(gold, training.threads).argmax(axis=1) + FIRST_ID == gold[ANSWER]
            return float(100 * right.sum() / np.count_nonzero(gold[ANSWER]))

        score = DevScore("accuracy", lambda: accuracy(held_out)) if held_out else None
        self.train(name, data, examples_of, int(np.count_nonzero(data[ANSWER])), recipe, score, training)

    def _slots(self, items: Sequences) -> NDArray[np.int32]:
        parts = (feature.split(":") for feature in self.features)
        return np.array([(int(offset), items.columns.index(column)) for offset, column in parts], np.int32)
