"""fastText's n-grams and hash, and the loss that subword rows minimize, written out plainly."""

import re

import numpy as np


def ngram_buckets(word, min_n, max_n, buckets):
    characters = re.findall(rb".[\x80-\xbf]*", b"<%b>" % word.encode("utf-8", "surrogateescape"), re.DOTALL)
    found = []
    for start in range(len(characters)):
        for stop in range(start + min_n, min(start + max_n, len(characters)) + 1):
            if stop - start > 1 or 0 < start < len(characters) - 1:
                found.append(fnv(b"".join(characters[start:stop])) % buckets)
    return found


def fnv(ngram):
    value = 2166136261
    for byte in np.frombuffer(ngram, np.int8).tolist():
        value = ((value ^ byte) * 16777619) % 2**32
    return value


def ridge_loss(ngrams, vectors, weights, variances):
    """`weights` is a dense matrix of words by n-grams."""
    return ((vectors - weights @ ngrams) ** 2).sum(axis=1) @ (1 / variances) + (ngrams**2).sum()
