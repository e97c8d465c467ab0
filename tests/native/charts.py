"""Random grammars and their lists of parses."""

from itertools import product

import numpy as np

from fastvec._native.chart import ChartParser


def random_candidates(seed, words, wanted):
    *parts, random = random_grammar(seed, 0.5)
    return native(*parts).parse(
        -random.random((words, 3), np.float32), np.zeros(words + 2, np.uint32), wanted, *EVERYTHING
    )


EVERYTHING = 1000, 1e6


def random_grammar(seed, share=0.2):
    random = np.random.default_rng(seed)
    possible = [*product([1, 3, 5, 7], range(8), range(WHOLES)), *product([6], range(6), [-1])]
    rules = np.array(possible)[random.random(len(possible)) < share]
    roots = np.float32([-np.inf, -1, -np.inf, -2, -np.inf, -1.5, -3, -np.inf])
    return rules, -3 * random.random(len(rules)), roots, random


def native(rules, scores, roots):
    flat = np.zeros((1, 8), np.float32)
    return ChartParser(np.uint32(TAGS), WHOLES, rules, scores, np.uint32(CATEGORIES), roots, flat, flat)


# Three tags, three binary phrases, a unary one and a part. Two of the phrases differ only in their annotation.
TAGS, WHOLES, CATEGORIES = [0, 2, 4], 7, [0, 3, 1, 3, 2, 4, 5, 6]
