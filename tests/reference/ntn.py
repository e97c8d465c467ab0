"""The Neural Tensor Network in float64 NumPy."""

import numpy as np


def scores(weights, entities, triples, mask=1):
    """`entities` lists each one's words."""
    found, slices = [], weights["mixers"].shape[1]
    for head, relation, tail in triples:
        z = np.concatenate([mask * weights["words"][entities[entity]].mean(axis=0) for entity in (head, tail)])
        rows, (i, j) = weights["tensors"][relation * slices :][:slices], np.indices((len(z), len(z)))
        offset = (j - i) % len(z)  # laid out as for the RNTN
        tensor = rows[:, np.where(2 * offset <= len(z), offset * len(z) + i, 0)] * (2 * offset <= len(z))
        found.append(
            weights["mixers"][relation] @ np.tanh(z @ tensor @ z + rows[:, -len(z) - 1 : -1] @ z + rows[:, -1])
        )
    return np.array(found)


def loss(weights, entities, relation, pairs, candidates, corrections, mask=1):
    """The sum of the cross-entropies of each fact's head and tail. `pairs` are places among the `candidates`."""
    total = 0
    for head, tail in pairs:
        heads = [(each, relation, candidates[tail]) for each in candidates]
        tails = [(candidates[head], relation, each) for each in candidates]
        for triples, given, answer in [(heads, tail, head), (tails, head, tail)]:
            logits = scores(weights, entities, triples, mask) + corrections
            if given != answer:
                logits[given] = -np.inf
            total += np.logaddexp.reduce(logits) - logits[answer]
    return total
