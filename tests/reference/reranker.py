"""The syntactically untied network in float64 NumPy. `masks` has the factors of the words and of the gaps."""

import numpy as np

from fastvec._native.chart import NO_CHILD


def scores(weights, pairs, grammar_weight, candidates, ids, pretrained, masks=(1, 1)):
    """Each candidate's, and each phrase's vector."""
    dim, phrases = weights["compose"].shape[1], candidates.phrases.tolist()
    words = (weights["embeddings"][ids].sum(axis=1) + pretrained @ weights["project"]) * masks[0]
    if has_hidden := "window" in weights:
        windows = np.array([words[gap : gap + 4].ravel() for gap in range(len(words) - 3)])
        gaps = np.maximum(windows @ weights["window"] + weights["window.bias"], 0) * masks[1]
        starts, ends, splits = np.split(gaps @ weights["roles"], 3, axis=1)
    vectors, totals = [], []
    for left, right, category, first, stop in phrases:
        if left == NO_CHILD:
            vectors.append(np.tanh(words[first + 2, :dim]))
            totals.append(0)
            continue
        unary = right == NO_CHILD
        pair = pairs[phrases[left][2], -1 if unary else phrases[right][2]]
        *matrix, v = weights["compose"].reshape(-1, 2 * dim + 2, dim)[pair]
        vectors.append(
            np.tanh(np.concatenate([vectors[left], np.zeros(dim) if unary else vectors[right], [1]]) @ matrix)
        )
        total = (v + weights["category_v"][category]) @ vectors[-1] + totals[left] + (0 if unary else totals[right])
        if has_hidden:
            hidden = (
                starts[first]
                + ends[stop]
                + weights["lengths"][stop - first - 1]
                + (0 if unary else splits[phrases[left][4]])
            )
            total += (weights["pair_u"][pair] + weights["category_u"][category]) @ np.maximum(hidden, 0)
        totals.append(total)
    return np.array(totals)[candidates.roots] + grammar_weight * candidates.scores, np.array(vectors)


def margin_loss(found, costs):
    return (found + costs).max() - (found + costs)[costs == costs.min()].max()
