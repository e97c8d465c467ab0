"""Made-up sentence pairs with scores."""

import numpy as np

from tests.data.treebank import NOUNS, VERBS


def scored_pairs(count, seed):
    """Moving the adjective keeps the words, and so the mean vector, but lowers the score."""
    random, pairs = np.random.default_rng(seed), []
    for _ in range(count):
        (one, two, three, four), verb = random.permutation(NOUNS)[:4], random.choice(VERBS)
        others = [(f"old {one}", two, 5), (one, f"old {two}", 2.5), (f"old {three}", four, 1)]
        subject, thing, score = others[random.integers(3)]
        pairs.append((f"The old {one} {verb} the {two}.", f"The {subject} {verb} the {thing}.", score))
    return pairs


SENTENCES = ["The cat sees the dog.", "the old cat", "A bird (unseen)"]
