"""Labelled bracket scores, as from evalb with COLLINS.prm, but no outer bracket counts and no sentence is skipped."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from fastvec.errors import InputError, excerpt
from fastvec.evaluation.metrics import match_scores
from fastvec.formats.ptb import tags_of
from fastvec.formats.trees import WRAPPERS, Tree, escaped

PUNCTUATION = frozenset([",", ":", ".", "``", "''"])
SHORT_WORDS = 40

Bracket = tuple[int, int, str]


def scored_label(label: str) -> str | None:
    return None if label in WRAPPERS else "ADVP" if label == "PRT" else label


def word_places(gold: Tree) -> list[int]:
    """For each gap between words, how many before it are not punctuation."""
    return list(accumulate((tag not in PUNCTUATION for tag in tags_of(gold)), initial=0))


def brackets_of(tree: Tree, places: Sequence[int]) -> list[Bracket]:
    return [
        (places[first], places[stop], scored)
        for label, first, stop, children in tree.nodes()
        if children and places[first] < places[stop] and (scored := scored_label(label))
    ]


def bracket_scores(gold: Sequence[Tree], found: Sequence[Tree]) -> dict[str, float]:
    """The scores in percent. `exact` is the share of sentences with all brackets right, and `tags` that of words."""
    # A missing tree is best explained by the place where the words first differ.
    counts = np.array(list(map(_counts, gold, found)))
    if len(gold) != len(found):
        raise InputError(f"there are {len(gold):,} gold trees, but {len(found):,} others")
    matched, proposed, wanted, exact, right_tags, words = counts.sum(axis=0).tolist()
    short = counts[[len(tree.words) <= SHORT_WORDS for tree in gold], :3].sum(axis=0).tolist()
    return match_scores(matched, proposed, wanted) | {
        f"f1_up_to_{SHORT_WORDS}": match_scores(*short)["f1"],
        "exact": 100 * exact / len(gold),
        "tags": 100 * right_tags / max(words, 1),
    }


def _counts(gold: Tree, found: Tree) -> tuple[int, ...]:
    """The matched, proposed and gold brackets, whether all match, and the right tags and all that are scored."""
    if list(map(escaped, gold.words)) != list(map(escaped, found.words)):
        where = f"{gold.origin}, line {gold.line}"
        raise found.error(f"the words {excerpt(' '.join(found.words))} differ from those in {where}")
    places = word_places(gold)
    wanted, proposed = (Counter(brackets_of(tree, places)) for tree in (gold, found))
    tags = zip(tags_of(gold), tags_of(found), strict=True)
    right_tags = sum(tag == own and tag not in PUNCTUATION for tag, own in tags)
    return (wanted & proposed).total(), proposed.total(), wanted.total(), wanted == proposed, right_tags, places[-1]
