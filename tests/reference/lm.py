"""The context networks in float64 NumPy, a position at a time."""

import numpy as np
from scipy.special import log_softmax


def line_around(ids, at):
    first = max(place for place in range(at) if ids[place] == 0) + 1
    return first, next(place for place in range(at, len(ids)) if ids[place] == 0)


def codes(config, weights, ids, at, idf=None):
    first, stop = line_around(ids, at)
    table, (before, after) = weights["embeddings"], config.reach
    places = [*range(at - 1, at - 1 - before, -1), *range(at + 1, at + 1 + after)]
    words = table[[ids[place] if first <= place < stop else 0 for place in places]]
    if config.encoder == "diagonal":
        return [np.append((weights["distances"] * words).sum(axis=0), 1)]
    if config.encoder == "recurrent":
        state = np.append(np.zeros(config.dim), 1)
        for word in ids[first - 1 : at]:
            state = np.append(np.tanh(table[word] + (state @ weights["encode"])[:-1]), 1)
        return [state]
    code = words.ravel() @ weights["encode"] + weights["encode.bias"][0]
    if config.output != "ranking":
        return [np.append(np.tanh(code[:-1]), 1)]
    if not config.with_document:
        return [code]
    others = np.delete(ids[first:stop], at - first)
    mean = idf[others] @ table[others] / (idf[others].sum() or 1)
    return [code, mean @ weights["document.encode"] + weights["document.encode.bias"][0]]


def log_probability(weights, code, word, class_starts=None, tree=None):
    if tree is not None:
        nodes = tree.nodes[tree.starts[word] : tree.starts[word + 1]]
        signs = np.array([1 if int(tree.codes[word]) >> k & 1 else -1 for k in range(len(nodes))])
        return -np.logaddexp(0, -signs * (weights["outputs"][nodes] @ code)).sum()
    own = np.searchsorted(class_starts, word, "right") - 1
    first, stop = class_starts[own : own + 2]
    return (
        log_softmax(code @ weights["classify"])[own] + log_softmax(weights["outputs"][first:stop] @ code)[word - first]
    )


def log_probabilities(config, weights, ids, **tables):
    return np.array(
        [log_probability(weights, *codes(config, weights, ids, at), ids[at], **tables) for at in range(1, len(ids))]
    )


def ranking_loss(config, weights, ids, seed, noise, negative, idf):
    """Of one batch over all the ids after the first."""
    rows, loss = len(ids) - 1, 0
    bits = [random_at(random_at(seed, 0), rows + k) for k in range(rows)]
    buckets = [(each >> 32) * len(noise.entries) >> 32 for each in bits]
    drawn = [
        own if each % 2**32 < noise.entries[own, 0] else noise.entries[own, 1]
        for each, own in zip(bits, buckets, strict=True)
    ]
    for at in np.flatnonzero(ids):
        parts = list(zip(["", "document."], codes(config, weights, ids, at, idf), strict=False))
        true, *others = (
            sum(
                weights[f"{part}u"][0] @ np.clip(code + weights["embeddings"][word] @ weights[f"{part}centre"], -1, 1)
                for part, code in parts
            )
            for word in [ids[at], *(word for word in np.roll(drawn, 1 - at)[:negative] if word != ids[at])]
        )
        loss += np.maximum(1 - true + np.array(others), 0).sum() / negative
    return loss


def random_at(seed, index):
    """SplitMix64."""
    bits = (seed + index * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> shift) * factor % 2**64
    return bits ^ bits >> 31
