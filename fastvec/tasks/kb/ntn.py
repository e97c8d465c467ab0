"""A trained Neural Tensor Network with its names and thresholds. The arithmetic is described in csrc."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.ntn import NTNKernel, tensor_features
from fastvec._runtime.arrays import starts_of
from fastvec._runtime.hardware import instruction_set
from fastvec._runtime.threads import on_threads
from fastvec.errors import excerpt
from fastvec.formats.triples import QUESTION, Triple, words_of
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.nn.parameters import Matrix, Network, Parameters
from fastvec.tasks.kb.corruption import HEAD, RELATION, TAIL, Ids

UNKNOWN_WORD = 0
_PIECE_TRIPLES = 1 << 12  # for one thread at a time


class Encoded(NamedTuple):
    """Triples of ids, and the words of their entities."""

    starts: NDArray[np.int64]
    words: NDArray[np.uint32]
    triples: NDArray[np.uint32]


def unpacked(slices: Matrix, dim: int) -> tuple[Matrix, Matrix, Matrix]:
    """For each slice, its symmetric matrix as two by two blocks, its linear weights by side, and its bias."""
    size = 2 * dim
    shifts, firsts = np.indices((dim + 1, size))
    matrices = np.zeros((len(slices), size, size), np.float32)
    matrices[:, firsts, (firsts + shifts) % size] = slices[:, : shifts.size].reshape(-1, *shifts.shape) / 2
    blocks = (matrices + matrices.swapaxes(1, 2)).reshape(-1, 2, dim, 2, dim).swapaxes(2, 3)
    return blocks, slices[:, shifts.size : -1].reshape(-1, 2, dim), slices[:, -1]


def distance_slice(dim: int) -> Matrix:
    """The weights that give the squared distance between the head and the tail."""
    weights = np.zeros(tensor_features(dim), np.float32)
    weights[: 2 * dim] = 1
    weights[2 * dim * dim :][: 2 * dim] = -1  # Each product of the head's and the tail's element occurs twice.
    return weights


@dataclass(eq=False, repr=False)
class NeuralTensorNetwork(Network):
    """What `KnowledgeBase.fit` learns.

    Word k has row k + 1, after the unknown word's. Then each entity has a row, unless the model's file had none.
    """

    words: list[str]
    entities: list[str]
    relations: list[str]
    thresholds: Matrix  # above which each relation's triples are true
    # The true triples of training and dev, which rankings leave out. The dev entities are numbered after the others.
    facts: Ids = field(default_factory=lambda: np.empty((0, 3), np.uint32))
    dev_entities: list[str] = field(default_factory=list)  # those that training never saw

    def __post_init__(self) -> None:
        entity_rows = len(self.parameters["words"]) - len(self.words) - 1
        if entity_rows not in (0, len(self.entities)) or len(self.parameters["mixers"]) != len(self.relations):
            raise ValueError("the matrices do not fit the names")
        named = len(self.entities) + len(self.dev_entities)
        if (self.facts >= [named, len(self.relations), named]).any():
            raise ValueError("the triples do not fit the names")
        self.native = NTNKernel(instruction_set(), self.parameters)
        self._word_rows = dict(zip(self.words, count(1)))
        self._entity_rows = dict(zip(self.entities[:entity_rows], count(len(self.words) + 1)))
        self._relation_ids = dict(zip(self.relations, count()))

    def relation_of(self, triple: Triple) -> int:
        if triple.relation not in self._relation_ids:
            if misplaced := [name for name in (triple.tail, triple.head) if name in self._relation_ids]:
                order = "put the columns in the order head, relation, tail, or name them in a header line"
                raise triple.error(
                    f"unknown relation {excerpt(triple.relation)}, but {excerpt(misplaced[0])} is one; {order}"
                )
            known = ", ".join(map(excerpt, self.relations[:12])) + (" and more" if self.relations[12:] else "")
            raise triple.error(f"unknown relation {excerpt(triple.relation)}; the model has {known}")
        return self._relation_ids[triple.relation]

    def word_rows(self, entity: str) -> list[int]:
        """The rows of the entity's known words and then its own, or else the unknown word's."""
        rows = [*map(self._word_rows.get, words_of(entity)), self._entity_rows.get(entity)]
        return list(filter(None, rows)) or [UNKNOWN_WORD]

    def encode(self, triples: Sequence[Triple]) -> Encoded:
        """The entities are numbered as they come."""
        entity_ids: dict[str, int] = defaultdict(count().__next__)
        ids = self.numbered(triples, entity_ids)
        return Encoded(*self._entity_words(list(entity_ids)), ids)

    def numbered(self, triples: Sequence[Triple], entity_ids: Mapping[str, int]) -> Ids:
        ids = [(entity_ids[each.head], self.relation_of(each), entity_ids[each.tail]) for each in triples]
        return np.array(ids, np.uint32).reshape(-1, 3)

    def remember(self, triples: Sequence[Triple]) -> None:
        """Sets the `facts`."""
        entity_ids = defaultdict(count(len(self.entities)).__next__, zip(self.entities, count()))
        self.facts = np.unique(self.numbered(triples, entity_ids), axis=0)
        self.dev_entities = list(entity_ids)[len(self.entities) :]

    def scores(self, data: Encoded, threads: int) -> Matrix:
        order = np.argsort(data.triples[:, RELATION], kind="stable")  # A relation's triples are scored together.
        parts = np.split(data.triples[order], range(_PIECE_TRIPLES, len(order), _PIECE_TRIPLES))
        scores = np.empty(len(order), np.float32)
        if len(order):
            scores[order] = np.concatenate(on_threads(lambda part: self.native.score(*data[:2], part), parts, threads))
        return scores

    def margins(self, data: Encoded, threads: int) -> Matrix:
        """How far each score lies above its relation's threshold."""
        return self.scores(data, threads) - self.thresholds[data.triples[:, RELATION]]

    def answers(self, question: Triple, threads: int) -> Matrix:
        """The margin of each known entity in the place of the question mark."""
        side, entity = (HEAD, question.tail) if question.head == QUESTION else (TAIL, question.head)
        starts, words = self._own_words
        words = np.append(words, np.array(self.word_rows(entity), np.uint32))
        known = len(self.entities)  # The given entity is numbered after these.
        triples = np.full((known, 3), (known, self.relation_of(question), known), np.uint32)
        triples[:, side] = np.arange(known)
        return self.margins(Encoded(np.append(starts, len(words)), words, triples), threads)

    def to_state(self) -> State:
        names = pack_strings("entity", self.entities) | pack_strings("relation", self.relations)
        matrices = self.parameters.matrices()
        if self._entity_rows:
            matrices["words"], matrices["entities"] = np.split(matrices["words"], [len(self.words) + 1])
        facts = {"facts": self.facts} | pack_strings("dev_entity", self.dev_entities) if len(self.facts) else {}
        return State(matrices | names | facts | {"thresholds": self.thresholds}, {}, self.words)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        matrices = {name: file.array(name, np.float32, None, None) for name in ("tensors", "mixers", "words")}
        if file.has("entities"):
            matrices["words"] = np.concatenate([matrices["words"], file.array("entities", np.float32, None, None)])
        relations = file.strings("relation")
        thresholds = file.array("thresholds", np.float32, len(relations))
        learned = Parameters(matrices), file.strings("key"), file.strings("entity"), relations, thresholds
        if not file.has("facts"):
            return cls(*learned)
        return cls(*learned, file.array("facts", np.uint32, None, 3), file.strings("dev_entity"))

    @cached_property
    def _own_words(self) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
        return self._entity_words(self.entities)

    def _entity_words(self, entities: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
        rows = list(map(self.word_rows, entities))
        return starts_of(list(map(len, rows))), np.fromiter(chain.from_iterable(rows), np.uint32)
