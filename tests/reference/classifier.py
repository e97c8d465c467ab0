"""The classifier's features, probabilities and losses, written out plainly."""

from collections import Counter

import numpy as np

from tests.reference.subwords import fnv, ngram_buckets


def word_ngram_buckets(words, longest, buckets):
    hashes = [int(np.uint32(fnv(word.encode())).astype(np.int32)) for word in words]
    found = []
    for first, value in enumerate(hashes):
        for other in hashes[first + 1 : first + longest]:
            value = (value * 116049371 + other) % 2**64
            found.append(value % buckets)
    return found


def mean_features(words, dictionary, rule, longest):
    """The weight of each row, as in fastText."""
    buckets = [bucket for word in words for bucket in ngram_buckets(word, *rule)]
    words = [*words, "</s>"]
    buckets += word_ngram_buckets(words, longest, rule[2])
    rows = [dictionary.index(word) for word in words if word in dictionary] + [len(dictionary) + b for b in buckets]
    return np.bincount(rows, minlength=len(dictionary) + rule[2]) / len(rows)


def tfidf_features(words, idf, rule, longest):
    of_characters = [bucket for word in words for bucket in ngram_buckets(word, *rule)]
    of_words = [(fnv(word.encode()) ^ 0x9E3779B9) % rule[2] for word in words]
    weights = np.zeros(rule[2])
    for part in map(Counter, (of_characters, of_words + word_ngram_buckets(words, longest, rule[2]))):
        own = np.sqrt(list(part.values())) * idf[list(part)]
        weights[list(part)] += own / np.linalg.norm(own)
    return weights


def sigmoid(scores):
    return 1 / (1 + np.exp(-scores))


def probabilities(loss, weights, inputs, outputs, bias, children):
    scores = weights @ inputs if outputs is None else outputs @ (weights @ inputs)
    if loss == "hs":
        reached = np.ones(2 * len(bias) - 1)
        for node in reversed(range(len(bias) - 1)):
            reached[children[2 * node : 2 * node + 2]] = reached[len(bias) + node] * sigmoid(
                scores[node] * np.array([-1, 1])
            )
        return reached[: len(bias)]
    return np.exp(scores + bias) / np.exp(scores + bias).sum() if loss == "softmax" else sigmoid(scores + bias)


def loss_of(loss, right, negatives, found):
    if loss in ("softmax", "hs"):
        return -np.log(found[right]).mean()
    return (
        -np.log(found[right]).sum() - np.log(1 - (found[negatives] if loss == "ns" else np.delete(found, right))).sum()
    )
