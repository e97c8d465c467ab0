"""A graph as a corpus of random walks."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.walks import Walker
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import between, boolean, choice, integer
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.edges import FORMATS, Edges, edges_of
from fastvec.corpus.id_sequences import BLOCK_IDS, IdBlock, IdCorpus
from fastvec.errors import InputError
from fastvec.io.read import chosen_decoding
from fastvec.tables.reader import check_delimiter

MAX_WALK_LENGTH = 100_000
BIAS_RANGE = 0.001, 1000


class Walks(IdCorpus):
    """A corpus of random walks over a graph, as in DeepWalk and node2vec. Iterating gives each walk's nodes.

    Every node that has an edge gets a vector. Repeated edges count once, or with weights as their sum.

    Args:
        graph: files or a DataFrame of edges or adjacency lists; an array or list of pairs, each with any weight; a
            SciPy sparse matrix; or a NetworkX graph. Nodes are integers or strings.
        walks: how many start from each node.
        walk_length: the nodes of a walk, unless it meets a dead end. By default 10, or up to 30 in a dense graph.
        p: node2vec's return parameter. Below 1, a walk tends to step back.
        q: its in-out parameter. Below 1 a walk tends to move away, and above 1 to stay near.
        directed: follow an edge only from its first node. By default that holds for a matrix and a NetworkX `DiGraph`.
        format: "edges" or "adjacency", for rows that leave it open. Rows in a list are edges by default.
        seed: the random seed. The walks do not depend on the threads.
        delimiter, encoding, errors: how a file is read.

    Raises:
        InputError: if there is no edge, or a weight is negative or not finite.

    Example:
        >>> walks = fastvec.Walks([("a", "b"), ("b", "c")], p=0.5, q=2)
        >>> sorted(fastvec.Word2Vec(dim=4).fit(walks, progress=False).vectors)
        ['a', 'b', 'c']
    """

    def __init__(
        self,
        graph: Any,
        *,
        walks: int = 80,
        walk_length: int | None = None,
        p: float = 1.0,
        q: float = 1.0,
        directed: bool | None = None,
        format: str | None = None,
        seed: int = 1,
        delimiter: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> None:
        self._walks = integer("walks", walks, 1, 1_000_000)
        length = None if walk_length is None else integer("walk_length", walk_length, 2, MAX_WALK_LENGTH)
        self._seed = integer("seed", seed, 0)
        biases = between("p", p, *BIAS_RANGE), between("q", q, *BIAS_RANGE)
        format = format and choice("graph_format", format, FORMATS)
        separator = delimiter and check_delimiter("delimiter", delimiter)
        edges = edges_of(graph, format, chosen_decoding(encoding, errors), separator)
        self._keys = edges.keys
        self._is_directed = edges.is_directed if directed is None else boolean("directed", directed)
        matrix = _adjacency(edges, self._is_directed)
        del edges
        if not matrix.nnz:
            raise InputError("the graph has no edge with a weight above 0")
        self._is_weighted = bool(matrix.data.min() < matrix.data.max())
        starts, neighbours = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        self._walker = Walker(starts, neighbours, matrix.data if self._is_weighted else None, *biases)
        self._edges = matrix.nnz if self._is_directed else (matrix.nnz + np.count_nonzero(matrix.diagonal())) // 2
        # A walk from a dead end would have no pair, so it starts one step before.
        self._before = np.full(len(starts) - 1, -1, np.int32)
        if not np.diff(starts).all():
            self._before[neighbours] = np.arange(len(starts) - 1, dtype=np.int32).repeat(np.diff(starts))
            self._before[np.diff(starts) > 0] = -1
        self._firsts = np.flatnonzero((np.diff(starts) > 0) | (self._before >= 0))
        self._length = length or _usual_length(matrix.nnz / len(self._firsts))

    def __len__(self) -> int:
        return self._walks * len(self._firsts)

    def __str__(self) -> str:
        kind = ("directed" if self._is_directed else "undirected") + ", weighted" * self._is_weighted
        return f"{len(self._firsts):,} nodes, {self._edges:,} edges ({kind}), {len(self):,} walks"

    def _least_ids(self) -> int:
        return len(self) * (2 if self._is_directed else self._length)

    def _blocks(self) -> Iterator[IdBlock]:
        def parts() -> Iterator[tuple[NDArray[np.int64], int]]:
            random, size = np.random.default_rng(self._seed), max(BLOCK_IDS // self._length, 1)
            for _ in range(self._walks):
                order = random.permutation(self._firsts)
                yield from ((order[at : at + size], int(random.integers(2**63))) for at in range(0, len(order), size))

        def walked(part: tuple[NDArray[np.int64], int]) -> IdBlock:
            firsts, seed = part
            nodes, ends = self._walker.walk(firsts, self._length, seed)
            if (is_dead := self._before[firsts] >= 0).any():
                nodes, ends = (
                    np.insert(nodes, ends[is_dead] - 1, self._before[firsts[is_dead]]),
                    ends + is_dead.cumsum(),
                )
            return IdBlock(nodes, ends)

        with closing(map_in_order(walked, parts(), usable_cores())) as blocks:
            yield from blocks


def _usual_length(mean_degree: float) -> int:
    """A node with more edges needs more steps to show them. In a sparse graph, long walks blur the neighbourhoods."""
    return int(np.clip(4 * mean_degree**0.5, 10, 30))


def _adjacency(edges: Edges, is_directed: bool) -> Any:
    """An edge of an undirected graph may be given one way or both."""
    from scipy import sparse

    weights = np.ones(len(edges.sources), bool) if edges.weights is None else edges.weights
    matrix = sparse.csr_array((weights, (edges.sources, edges.targets)), (len(edges.keys), len(edges.keys)))
    matrix = matrix if is_directed else matrix.maximum(matrix.T)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix
