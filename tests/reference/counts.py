"""Co-occurrences by brute force, and the count models on dense matrices."""

import numpy as np


def cooccurrences(sentences, keys, window, weighting="harmonic", left_only=False):
    ids = {key: number for number, key in enumerate(keys)}
    matrix = np.zeros((len(keys), len(keys)))
    for sentence in sentences:
        known = [ids[word] for word in sentence if word in ids]
        for pos, word in enumerate(known):
            for distance in range(1, min(window, pos) + 1):
                amount = {"harmonic": 1 / distance, "flat": 1, "ramp": window + 1 - distance}[weighting]
                matrix[word, known[pos - distance]] += amount
    return matrix if left_only else matrix + matrix.T


def lsa(sentences, keys):
    frequencies = np.array([[sentence.count(key) for sentence in sentences] for key in keys], float)
    shares = frequencies / frequencies.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1, keepdims=True)
    return np.log(1 + frequencies) * (1 - entropy / np.log(len(sentences)))


def hal(counts, dim):
    joined = np.hstack([counts, counts.T])
    kept = joined[:, np.sort(np.argsort(-joined.var(axis=0))[:dim])]
    return kept / np.linalg.norm(kept, axis=1, keepdims=True)


def coals(counts):
    total, rows, columns = counts.sum(), counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    correlation = (total * counts - rows * columns) / np.sqrt(rows * (total - rows) * columns * (total - columns))
    return np.sqrt(correlation.clip(0))


def hpca(counts):
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))


def ppmi(counts):
    smoothed = counts.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        return np.log(counts * smoothed.sum() / (counts.sum(axis=1, keepdims=True) * smoothed)).clip(0)


def factorised(matrix, dim, power):
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return left[:, :dim] * values[:dim] ** power
