"""A toy treebank. Whether a "with" phrase belongs to the verb depends on its noun, which a PCFG cannot see."""

import random
from itertools import chain

from fastvec.formats.trees import read_trees

THINGS, TOOLS = [f"{stem}on" for stem in "bcdfghjklmnpqrstvwxz"], [f"{stem}er" for stem in "bcdfghjklmnpqrstvwxz"]
VERBS = [f"{stem}ed" for stem in "bcdfghjklmnpqrstvwxz"]
NAMES = [f"{stem}ia" for stem in "BCDFGHJKLMNPQRSTVWXZ"]


def _noun_phrase(draw, nouns, function=""):
    return f"(NP{function} (DT the){' (JJ big)' * draw.randrange(3)} (NN {draw.choice(nouns)}))"


def tree(draw):
    subject = _noun_phrase(draw, THINGS, "-SBJ") if draw.random() < 0.6 else f"(NP-SBJ-1 (NNP {draw.choice(NAMES)}))"
    things, kind = _noun_phrase(draw, THINGS), draw.random()
    if kind < 0.35:
        things = f"(NP {things} (PP (IN with) {_noun_phrase(draw, THINGS)}))"
    elif kind < 0.7:
        things += f" (PP-MNR (IN with) {_noun_phrase(draw, TOOLS)})"
    elif kind < 0.8:
        things = f"(SBAR (-NONE- 0) (S (NP-SBJ (-NONE- *-1)) (VP (TO to) (VP (VB see) {things}))))"
    elif kind < 0.9:
        things = f"(NP {things} (PRN (-LRB- -LRB-) (NP (NN x) (HYPH -) (NN ray)) (-RRB- -RRB-)))"
    return f"( (S {subject} (VP (VBD {draw.choice(VERBS)}) {things}) (. .)) )"


def trees(count, seed):
    draw = random.Random(seed)
    return "".join(tree(draw) + "\n" for _ in range(count))


def read(text):
    return list(chain.from_iterable(read_trees("trees", [text])))
