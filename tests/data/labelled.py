"""Texts whose words mostly give their label away."""

import numpy as np

WORDS = {"fruit": "apple pear plum", "tool": "hammer saw drill", "bird": "crow heron finch"}
FILLERS = "the of one very some that".split()  # noqa: SIM905


def examples(count, seed=0):
    """They are sorted by label."""
    random = np.random.default_rng(seed)
    labels = sorted(list(WORDS)[number % 3] for number in range(count))
    texts = [
        " ".join(random.permutation([random.choice(WORDS[label].split()), *random.choice(FILLERS, 4)]))
        for label in labels
    ]
    return texts, labels


def label_lines(count, seed=0, prefix="__label__"):
    return "".join(f"{prefix}{label} {text}\n" for text, label in zip(*examples(count, seed), strict=True))
