"""Scores of sentiment over trees: accuracy, contrast with "but", and negation. docs/sentiment.md states the rules."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from fastvec.formats.sst import NEUTRAL, Constituents
from fastvec.formats.trees import Tree

Probabilities = NDArray[np.float32]  # a row for each node
Scores = dict[str, float | None]

_NEGATORS = frozenset(("not", "n't", "never", "no"))


def percent(right: NDArray[np.bool_]) -> float | None:
    return 100 * float(right.mean()) if len(right) else None


def accuracies(labels: NDArray[np.int64], probabilities: Probabilities) -> tuple[float | None, float | None]:
    """The accuracy over the five classes, and over the two polarities of the nodes that are not neutral."""
    polar = labels != NEUTRAL
    same_polarity = _leans_positive(probabilities) == (labels > NEUTRAL)
    return percent(probabilities.argmax(axis=1) == labels), percent(same_polarity[polar])


def sentiment_scores(gold: Constituents, predict: Callable[[Constituents], Probabilities]) -> Scores:
    scores: Scores = {}
    probabilities = predict(gold)
    scores["root_fine"], scores["root_binary"] = accuracies(gold.labels[gold.roots], probabilities[gold.roots])
    scores["all_fine"], scores["all_binary"] = accuracies(gold.labels, probabilities)
    scores |= _contrast_scores(gold, probabilities)
    return scores | _negated_words(gold, predict) | _negated_phrases(gold, probabilities)


def bracket_f1(gold: Constituents, found: Constituents) -> float | None:
    """The F1 of the phrases that are neither one word nor a whole sentence. Binary trees have equally many of them."""
    wanted, given = (
        (trees.firsts * (len(trees.words) + 1) + trees.stops)[np.setdiff1d(trees.inner, trees.roots)]
        for trees in (gold, found)
    )
    return percent(np.isin(wanted, given))


def _leans_positive(probabilities: Probabilities) -> NDArray[np.bool_]:
    return np.asarray(_positive(probabilities) > probabilities[:, :NEUTRAL].sum(axis=1))


def _positive(probabilities: Probabilities) -> NDArray[np.float32]:
    return np.asarray(probabilities[:, NEUTRAL + 1 :].sum(axis=1))


def _contrast_scores(gold: Constituents, probabilities: Probabilities) -> Scores:
    signs = np.sign(gold.labels - NEUTRAL)
    found = np.sign(probabilities.argmax(axis=1) - NEUTRAL)
    cases = np.array(list(_contrasts(gold)), int).reshape(-1, 4)
    root, x, y, clause = cases[(signs[cases[:, 1]] != signs[cases[:, 2]]) & (signs[cases[:, 0]] != 0)].T
    return {
        "but_cases": len(root),
        "but_root": percent(_leans_positive(probabilities[root]) == (signs[root] > 0)),
        "but_strict": percent((found[x] == signs[x]) & (found[y] == signs[y]) & (found[clause] == signs[y])),
    }


def _contrasts(gold: Constituents) -> Iterator[tuple[int, int, int, int]]:
    """For each sentence "X but Y": its root, X, Y, and the lowest node over both "but" and Y."""
    for tree, start, root in zip(gold.trees, gold.starts.tolist(), gold.roots.tolist(), strict=False):
        words = [word.lower() for word in tree.words]
        if "but" not in words[1:-1]:
            continue
        but = words.index("but", 1)
        x_stop = next((stop for stop in range(but, 0, -1) if any(map(str.isalnum, words[stop - 1]))), but)
        firsts, stops = np.array(tree.firsts), np.array(tree.stops)
        # Of nested nodes, the larger comes later.
        x = np.flatnonzero((x_stop <= stops) & (stops <= but) & (firsts < x_stop))[-1]
        y = np.flatnonzero(firsts == but + 1)[-1]
        yield root, start + x, start + y, start + np.flatnonzero((firsts <= but) & (stops >= stops[y]))[0]


def _negated_words(gold: Constituents, predict: Callable[[Constituents], Probabilities]) -> Scores:
    labels = dict(zip(map(str.lower, gold.words), gold.labels[gold.sizes == 1].tolist(), strict=True))
    polar = {word: label for word, label in labels.items() if label != NEUTRAL}
    made = Constituents([Tree.binary(["not", word], [0, 1]) for word in polar])
    return _negation_scores("words", predict(made), made.roots, np.array(list(polar.values()), int))


def _negated_phrases(gold: Constituents, probabilities: Probabilities) -> Scores:
    negators = np.array([word.lower() in _NEGATORS for word in gold.words])
    negated = gold.inner[negators[gold.stops[gold.lefts] - 1] & (gold.sizes[gold.lefts] <= 2)]
    return _negation_scores("phrases", probabilities, negated, gold.labels[negated - 1])


def _negation_scores(
    kind: str, probabilities: Probabilities, nodes: NDArray[np.int64], labels: NDArray[np.int64]
) -> Scores:
    """Each of the nodes negates its right child, which has that label."""
    changes = _positive(probabilities[nodes]) - _positive(probabilities[nodes - 1])
    scores: Scores = {}
    for polarity, sign in (("positive", 1), ("negative", -1)):
        chosen = changes[np.sign(labels - NEUTRAL) == sign]
        name = f"negated_{polarity}_{kind}"
        scores[f"{name}_cases"] = len(chosen)
        scores[name] = percent(sign * chosen < 0)
        scores[f"{name}_change"] = 100 * float(chosen.mean()) if len(chosen) else None
    return scores
