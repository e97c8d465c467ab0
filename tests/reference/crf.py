"""The linear-chain CRF in float64 NumPy, by listing every labelling."""

from itertools import product

import numpy as np
from scipy.special import logsumexp


def token_scores(weights, features, vectors, masks=(1, 1)):
    """`vectors` has a padded row for each token. `masks` has the factors of the templates, and of a vector."""
    padded = np.pad(vectors * masks[1], ((2, 2), (0, 0)))
    windows = np.array([padded[token : token + 5].ravel() for token in range(len(features))])
    discrete = np.einsum("tfl,tf->tl", weights["features"][features], (features > 0) * masks[0])
    return discrete + (windows @ weights["window"] if vectors.size else 0)


def labellings(scores, transitions, allowed):
    """All of them, with their scores."""
    paths = np.array(list(product(range(len(allowed)), repeat=len(scores))))
    whole = np.pad(paths, ((0, 0), (1, 1)))
    steps = np.where(allowed, transitions, -np.inf)[whole[:, :-1], whole[:, 1:]]
    return paths, scores[np.arange(len(scores)), paths].sum(axis=1) + steps.sum(axis=1)


def loss(scores, transitions, allowed, labels, margin):
    paths, totals = labellings(scores, transitions, allowed)
    missed = ((paths == 0) & (labels > 0)).sum(axis=1)
    return logsumexp(totals + margin * missed) - totals[(paths == labels).all(axis=1)][0]
