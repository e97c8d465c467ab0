"""A toy sentiment treebank in which "not" turns a phrase round, and what follows "but" decides."""

import numpy as np

ADJECTIVES = {"awful": 0, "dull": 1, "bad": 1, "long": 2, "good": 3, "funny": 3, "superb": 4}
_LETTERS = np.random.default_rng(0).choice(list("bcdfgklmpqrvwxz"), (2, 30, 6))
RARE_WORDS = {label: list(map("".join, words)) for label, words in zip((1, 3), _LETTERS, strict=True)}
NOUNS = ["film", "plot", "cast", "music"]


def clause(random):
    word = str(random.choice(list(ADJECTIVES)))
    label = ADJECTIVES[word]
    phrase = f"({label} {word})"
    if random.random() < 0.4:
        label = 2 - int(np.sign(label - 2))
        phrase = f"({label} (2 not) {phrase})"
    return label, f"({label} (2 (2 the) (2 {random.choice(NOUNS)})) ({label} (2 is) {phrase}))"


def tree(random):
    label, text = clause(random)
    if random.random() < 0.4:
        first = f"({label} ({label} {text} (2 ,)) (2 but))"
        label, second = clause(random)
        text = f"({label} {first} {second})"
    return f"({label} {text} (2 .))"


def trees(count, seed):
    random = np.random.default_rng(seed)
    return "".join(tree(random) + "\n" for _ in range(count))


def rarely_negated(count, seed):
    """As in real reviews, "not" is negative itself and so are most of its phrases. It reverses one negative word."""
    random = np.random.default_rng(seed)
    found = []
    for number in range(count):
        label = int(random.choice([1, 3]))
        phrase = f"({label} {random.choice(RARE_WORDS[label])})"
        if number % 100 == 0:
            label, phrase = 3, "(3 (1 not) (1 bad))"
        elif label == 3 and random.random() < 0.3:
            label, phrase = 1, f"(1 (1 not) {phrase})"
        found.append(f"({label} ({label} (2 (2 the) (2 film)) ({label} (2 is) {phrase})) (2 .))")
    return found
