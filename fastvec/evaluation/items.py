"""Scores of item vectors on held-out next items, and of node vectors on labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.options import between, integer
from fastvec.corpus.id_sequences import Sequences
from fastvec.errors import InputError
from fastvec.formats.node_labels import read_node_labels
from fastvec.vectors.vectors import Vectors

SPLITS = 5
_QUERIES_TOGETHER = 4096


def evaluate_next(vectors: Vectors, sequences: Sequences, topn: int = 20) -> dict[str, Any]:
    """Scores how often an item's nearest neighbours hold the item that came next.

    Only steps between two different items that both have a vector count. The baseline offers the first rows, which
    in trained vectors are the most popular.

    Args:
        vectors: the items' vectors.
        sequences: held-out ones, such as the second part of `Sequences.split`.
        topn: the number of neighbours.

    Returns:
        In percent the `recall` and the mean reciprocal rank `mrr`, and both for `popularity`. `covered` of the `total`
        steps were scored, which is `coverage` percent.

    Example:
        >>> vectors = fastvec.Vectors([1, 2, 3], [[1, 0], [0, 1], [1, 0.1]])
        >>> fastvec.evaluate_next(vectors, fastvec.Sequences([1, 3], [0]), topn=1)["recall"]
        100.0
    """
    if not isinstance(sequences, Sequences):
        raise InputError(f"expected Sequences, not a {type(sequences).__name__}")
    named, topn = vectors.with_string_keys(), integer("topn", topn, 1)
    keys, firsts, seconds = sequences._steps()
    rows = np.array([-1 if (row := named.find(str(key))) is None else row for key in keys], np.int64)
    total = int((firsts != seconds).sum())
    firsts, seconds = rows[firsts], rows[seconds]
    is_covered = (firsts >= 0) & (seconds >= 0) & (firsts != seconds)
    steps, counts = np.unique(firsts[is_covered] << 32 | seconds[is_covered], return_counts=True)
    if not len(steps):
        raise InputError(f"nothing was scored: none of the {total:,} steps is between two items that have vectors")
    firsts, seconds = np.divmod(steps, 2**32)
    by_row, asked = Vectors._unchecked(list(range(len(vectors))), vectors._store), np.unique(firsts)
    ranks = np.full(len(steps), np.inf)
    for queries in np.array_split(asked, 1 + len(asked) // _QUERIES_TOGETHER):
        nearest = by_row.search(queries, topn)[0]
        answers = queries[:, None] << 32 | nearest
        places = np.searchsorted(steps, answers).clip(max=len(steps) - 1)
        is_step = steps[places] == answers
        ranks[places[is_step]] = 1 + np.nonzero(is_step)[1]

    def scores(found: NDArray[Any]) -> dict[str, float]:
        hits = found <= topn
        return {
            "recall": 100 * float(np.average(hits, weights=counts)),
            "mrr": 100 * float(np.average(hits / found, weights=counts)),
        }

    covered = int(counts.sum())
    coverage = {"topn": topn, "covered": covered, "total": total, "coverage": 100 * covered / total}
    return {"task": "next item", **scores(ranks), "popularity": scores(seconds + (seconds < firsts)), **coverage}


def evaluate_nodes(vectors: Vectors, labels: Any, *, labelled: float = 0.5, seed: int = 1) -> dict[str, Any]:
    """Scores how well a logistic regression on some nodes' vectors predicts the labels of the others.

    As in DeepWalk's paper, a node with k labels is given the k most likely. The scores are means over five splits.

    Args:
        vectors: the nodes' vectors.
        labels: a file or DataFrame with a node and its labels on each row, or a mapping.
        labelled: the share of the nodes that the regression learns from.
        seed: the random seed of the splits.

    Returns:
        `micro_f1` and `macro_f1` in percent. `covered` of the `total` nodes have a vector, which is `coverage` percent.

    Example:
        >>> vectors = fastvec.Vectors(range(40), np.eye(2).repeat(20, axis=0))
        >>> fastvec.evaluate_nodes(vectors, {node: node // 20 for node in range(40)})["micro_f1"]
        100.0
    """
    named, given = vectors.with_string_keys(), read_node_labels(labels)
    nodes = [node for node in given if node in named]
    if not nodes:
        raise InputError(
            f"no labelled node, such as {next(iter(given))!r:.60}, has a vector, as {named.keys[0]!r:.60} has"
        )
    names = {label: place for place, label in enumerate(sorted({label for node in nodes for label in given[node]}))}
    count = round(between("labelled", labelled, 0, 1) * len(nodes))
    if len(names) < 2 or not 0 < count < len(nodes):
        raise InputError(
            f"{len(nodes):,} labelled nodes have a vector, with {len(names)} labels; that is too few to split"
        )
    if len(names) > 1000 and 2 * len(names) > len(nodes):
        raise InputError(
            f"{len(nodes):,} nodes have {len(names):,} labels; check that the file holds labels, not edges"
        )
    truth = np.zeros((len(nodes), len(names)), bool)
    for row, node in enumerate(nodes):
        truth[row, [names[label] for label in given[node]]] = True
    inputs = np.column_stack([named[nodes], np.ones(len(nodes), np.float32)])
    random, scores = np.random.default_rng(integer("seed", seed, 0)), []
    for _ in range(SPLITS):
        train, test = np.split(random.permutation(len(nodes)), [count])
        ranks = np.argsort(np.argsort(-inputs[test] @ _regression(inputs[train], truth[train])))
        predicted = ranks < truth[test].sum(axis=1, keepdims=True)
        matched, sizes = (predicted & truth[test]).sum(axis=0), predicted.sum(axis=0) + truth[test].sum(axis=0)
        scores.append([matched.sum() / sizes.sum(), (matched[sizes > 0] / sizes[sizes > 0]).mean()])
    micro, macro = (200 * np.mean(scores, axis=0)).tolist()
    coverage = {"covered": len(nodes), "total": len(given), "coverage": 100 * len(nodes) / len(given)}
    return {"task": "node labels", "micro_f1": micro, "macro_f1": macro, "labelled": labelled, **coverage}


def _regression(inputs: NDArray[np.float32], truth: NDArray[np.bool_]) -> NDArray[np.float64]:
    """One against the rest, with liblinear's default penalty, by Newton's method."""
    from scipy.special import expit

    weights = np.zeros((truth.shape[1], inputs.shape[1]))
    for own, answers in zip(weights, truth.T, strict=True):
        for _ in range(30):
            shares = expit(inputs @ own.astype(np.float32))
            scaled = inputs * np.sqrt(shares * (1 - shares))[:, None]
            step = np.linalg.solve(scaled.T @ scaled + np.eye(len(own)), inputs.T @ (shares - answers) + own)
            own -= step
            if np.abs(step).max() < 1e-2:
                break
    return weights.T
