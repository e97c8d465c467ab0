"""False triples, made from true ones by replacing the head or the tail."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint32]

HEAD, RELATION, TAIL = range(3)
DRAWS = 12  # for a corruption that is not a known fact


class Corrupter:
    """Draws corruptions. An entity is of the right type for a side of a relation if some fact has it there."""

    def __init__(self, facts: Ids, entities: int, relations: int) -> None:
        self._entities = entities
        self._relations = relations
        self._facts = np.unique(self._keys(facts))
        # Role 2r is the head of relation r, and role 2r + 1 its tail.
        roles = 2 * facts[:, RELATION, None].astype(np.int64) + [0, 1]
        roles, self._members = np.divmod(np.unique(roles * entities + facts[:, [HEAD, TAIL]]), entities)
        self._sizes = np.bincount(roles, minlength=2 * relations)
        self._starts = np.cumsum(self._sizes) - self._sizes
        heads, tails = self._sizes.reshape(-1, 2).T
        # The side with fewer entities is the one that a question asks for: a person's city, not a city's person.
        self._head_chances = tails / np.maximum(heads + tails, 1)

    def of_right_type(self, facts: Ids, random: np.random.Generator) -> Ids:
        return self._corrupt(facts, True, random)

    def of_any_type(self, facts: Ids, random: np.random.Generator) -> Ids:
        return self._corrupt(facts, False, random)

    def _corrupt(self, facts: Ids, typed: bool, random: np.random.Generator) -> Ids:
        """A corruption of each fact, which is itself a fact only if every draw was."""
        corruptions = facts.copy()
        pending = np.arange(len(facts))
        for _ in range(DRAWS):
            drawn = facts[pending]
            at_tail = random.random(len(drawn)) >= self._head_chances[drawn[:, RELATION]]
            roles = 2 * drawn[:, RELATION] + at_tail
            if typed:
                replacements = self._members[self._starts[roles] + random.integers(self._sizes[roles])]
            else:
                replacements = random.integers(self._entities, size=len(drawn))
            drawn[np.arange(len(drawn)), np.where(at_tail, TAIL, HEAD)] = replacements
            corruptions[pending] = drawn
            pending = pending[self.are_facts(drawn)]
            if not len(pending):
                break
        return corruptions

    def are_facts(self, triples: Ids) -> NDArray[np.bool_]:
        keys = self._keys(triples)
        return np.asarray(self._facts.take(np.searchsorted(self._facts, keys), mode="clip") == keys)

    def _keys(self, triples: Ids) -> NDArray[np.int64]:
        heads, relations, tails = triples.astype(np.int64).T
        return np.asarray((heads * self._relations + relations) * self._entities + tails)
