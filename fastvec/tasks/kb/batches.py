"""Minibatches for a sampled softmax: facts of one relation, with the candidates that they share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.ntn import MAX_CANDIDATES
from fastvec._runtime.arrays import starts_of
from fastvec.nn.parameters import Matrix
from fastvec.tasks.kb.corruption import HEAD, RELATION, TAIL, Ids

MAX_NEGATIVES = MAX_CANDIDATES // 2
MAX_FACTS = MAX_CANDIDATES // 4  # Each brings two candidates.


class Batches(NamedTuple):
    """Batches laid end to end, each as in fv_ntn_batch."""

    relations: Ids
    fact_starts: NDArray[np.int64]
    pairs: Ids
    candidate_starts: NDArray[np.int64]
    candidates: Ids
    corrections: Matrix


class BatchSampler:
    """A batch's candidates are the entities of its facts, which are of the right type, and `negatives` random ones."""

    def __init__(self, facts: Ids, entities: int, size: int, negatives: int) -> None:
        self._entities = entities
        self.size = min(size, MAX_FACTS)
        self._negatives = negatives
        keys = facts[:, RELATION, None].astype(np.int64) * entities + facts[:, [HEAD, TAIL]]
        self._keys, counts = np.unique(keys, return_counts=True)
        self._shares = counts / (2 * np.bincount(facts[:, RELATION])[self._keys // entities])

    def __call__(self, facts: Ids, random: np.random.Generator) -> Batches:
        facts, batch_of = self._grouped(facts, random)
        sizes = np.bincount(batch_of)
        fact_starts = starts_of(sizes)
        relations = facts[fact_starts[:-1], RELATION]
        bases = np.arange(len(sizes))[:, None] * self._entities
        own = bases[batch_of] + facts[:, [HEAD, TAIL]]
        drawn = bases + random.integers(self._entities, size=(len(sizes), self._negatives))
        keys, places = np.unique(np.append(own, drawn), return_inverse=True)
        batches, candidates = np.divmod(keys, self._entities)
        candidate_starts = starts_of(np.bincount(batches))
        pairs = places[: own.size].reshape(-1, 2) - candidate_starts[batch_of, None]
        # Less the log of its chance of being there, a candidate's score estimates a softmax over all entities.
        corrections = -np.log(self._chances(candidates, relations[batches], sizes[batches]), dtype=np.float32)
        return Batches(
            relations, fact_starts, pairs.astype(np.uint32), candidate_starts, candidates.astype(np.uint32), corrections
        )

    def _grouped(self, facts: Ids, random: np.random.Generator) -> tuple[Ids, NDArray[np.intp]]:
        """The facts in the order of their batches, which is a random one, and the batch of each."""
        facts = facts[np.argsort(facts[:, RELATION], kind="stable")]
        places = np.arange(len(facts)) - np.searchsorted(facts[:, RELATION], facts[:, RELATION])
        batch_of = np.cumsum(places % self.size == 0) - 1
        batch_of = random.permutation(batch_of[-1] + 1)[batch_of]
        order = np.argsort(batch_of, kind="stable")
        return facts[order], batch_of[order]

    def _chances(self, entities: NDArray[np.int64], relations: Ids, sizes: NDArray[np.intp]) -> NDArray[np.float64]:
        """That each entity is a candidate in a batch of this relation and size."""
        keys = relations.astype(np.int64) * self._entities + entities
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        shares = np.where(self._keys[places] == keys, self._shares[places], 0)
        return np.asarray(1 - (1 - shares) ** (2 * sizes) * (1 - 1 / self._entities) ** self._negatives)
