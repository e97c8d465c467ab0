"""Ranking every entity as the head and as the tail of true triples, by matrix products."""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec._runtime.threads import on_threads
from fastvec.evaluation.ranking import filtered_ranks
from fastvec.formats.triples import Triple
from fastvec.nn.parameters import Matrix
from fastvec.tasks.kb.corruption import HEAD, RELATION, TAIL
from fastvec.tasks.kb.ntn import NeuralTensorNetwork, unpacked

_BLOCK_SCORES = 1 << 20  # for one thread at a time
_FEWEST_BLOCK_ROWS = 8


class Ranking:
    """The questions that some true triples ask of a network, whose weights may change between calls of `ranks`.

    The candidates are the entities of the network's facts and of these triples, and both of those are filtered out.
    """

    def __init__(self, network: NeuralTensorNetwork, triples: Sequence[Triple]) -> None:
        self._network = network
        named = chain.from_iterable((triple.head, triple.tail) for triple in triples)
        self.entities = list(dict.fromkeys(chain(network.entities, network.dev_entities, named)))
        self.triples = network.numbered(triples, dict(zip(self.entities, count())))
        self.known = np.unique(np.concatenate([network.facts, self.triples]), axis=0).astype(np.int64)
        rows = [tuple(sorted(network.word_rows(entity))) for entity in self.entities]
        self._starts = starts_of(list(map(len, rows)))
        self._words = np.fromiter(chain.from_iterable(rows), np.int64)
        # Entities of the same words must tie, whichever way a matrix product rounds their columns.
        firsts: dict[tuple[int, ...], int] = {}
        originals = np.array([firsts.setdefault(own, entity) for entity, own in enumerate(rows)])
        self._copies = np.flatnonzero(originals != np.arange(len(rows)))
        self._originals = originals[self._copies]

    def ranks(self, threads: int, chosen: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.float64]:
        """For each of the `chosen` triples, the filtered ranks of its head and of its tail."""
        from scipy.sparse import csr_array
        from threadpoolctl import threadpool_limits

        sizes = np.diff(self._starts)
        words = self._network.parameters["words"]
        shares = np.repeat(1 / sizes, sizes).astype(np.float32)
        vectors = csr_array((shares, self._words, self._starts), (len(sizes), len(words))) @ words
        triples = self.triples[chosen]
        ranks = np.empty((len(triples), 2))
        with threadpool_limits(1, "blas"):  # BLAS's own threads would compete with these.
            for relation in np.unique(triples[:, RELATION]).tolist():
                own = triples[:, RELATION] == relation
                scorer = _RelationScorer(self._network, relation, vectors)
                known = self.known[self.known[:, RELATION] == relation][:, [HEAD, TAIL]]
                for side in range(2):
                    ranks[own, side] = self._side_ranks(scorer, triples[own][:, [HEAD, TAIL]], known, side, threads)
        return ranks

    def _side_ranks(
        self, scorer: "_RelationScorer", pairs: NDArray[np.uint32], known: NDArray[np.int64], side: int, threads: int
    ) -> list[float]:
        """The ranks of the heads (side 0) or of the tails (1), among one relation's pairs of a head and a tail."""
        known = known[np.argsort(known[:, 1 - side])]
        keys = np.ascontiguousarray(known[:, 1 - side])

        def rank(block: NDArray[np.uint32]) -> list[float]:
            given = block[:, 1 - side].astype(np.int64)
            scores = scorer.scores(given, side)
            scores[:, self._copies] = scores[:, self._originals]
            scores[np.arange(len(given)), given] = -np.inf  # The model never answers with the question's own entity.
            spans = zip(np.searchsorted(keys, given), np.searchsorted(keys, given, "right"), strict=True)
            return filtered_ranks(scores, block[:, side], (known[start:stop, side] for start, stop in spans))

        rows = max(_BLOCK_SCORES // len(self.entities), _FEWEST_BLOCK_ROWS)
        return list(chain.from_iterable(on_threads(rank, np.split(pairs, range(rows, len(pairs), rows)), threads)))


class _RelationScorer:
    """One relation's scores, in the form that csrc/ntn/ntn_kernel.h explains."""

    def __init__(self, network: NeuralTensorNetwork, relation: int, vectors: Matrix) -> None:
        self._vectors = vectors
        self._mixers = network.parameters["mixers"][relation]
        weights = network.parameters["tensors"][relation * len(self._mixers) :][: len(self._mixers)]
        self._blocks, linear, self._biases = unpacked(weights, vectors.shape[1])
        self._own = [
            [np.einsum("ij,ij->i", vectors @ blocks[side, side], vectors) + vectors @ row[side] for side in range(2)]
            for blocks, row in zip(self._blocks, linear, strict=True)
        ]

    def scores(self, given: NDArray[np.int64], side: int) -> Matrix:
        """A row for each given entity, with a column for every entity on the other `side`."""
        scores = np.zeros((len(given), len(self._vectors)), np.float32)
        for blocks, own, bias, mixer in zip(self._blocks, self._own, self._biases, self._mixers, strict=True):
            hidden = 2 * self._vectors[given] @ blocks[1 - side, side] @ self._vectors.T
            hidden += own[side]
            hidden += own[1 - side][given, None] + bias
            np.tanh(hidden, out=hidden)
            hidden *= mixer
            scores += hidden
        return scores
