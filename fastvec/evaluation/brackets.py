"""Labelled bracket scores, as from evalb with COLLINS.prm, but no outer bracket counts and no sentence is skipped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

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
    """In percent. `exact` is the share of sentences with all brackets right, and `tags` that of words."""
    tallies = list(map(_tally, gold, found))
    if len(gold) != len(found):
        raise InputError(f"there are {len(gold):,} gold trees, but {len(found):,} others")
    short = [tally for tally, tree in zip(tallies, gold, strict=True) if len(tree.words) <= SHORT_WORDS]
    matched, proposed, wanted, right_tags, words = _sums(tallies)
    return match_scores(matched, proposed, wanted) | {
        f"f1_up_to_{SHORT_WORDS}": match_scores(*_sums(short)[:3])["f1"],
        "exact": 100 * sum(tally[0] == tally[1] == tally[2] for tally in tallies) / len(gold),
        "tags": 100 * right_tags / max(words, 1),
    }


def _sums(tallies: Iterable[tuple[int, ...]]) -> list[int]:
    return list(map(sum, zip((0,) * 5, *tallies, strict=True)))


def _tally(gold: Tree, found: Tree) -> tuple[int, ...]:
    if list(map(escaped, gold.words)) != list(map(escaped, found.words)):
        where = f"{gold.origin}, line {gold.line}"
        raise found.error(f"the words {excerpt(' '.join(found.words))} differ from those in {where}")
    places = word_places(gold)
    wanted, proposed = (Counter(brackets_of(tree, places)) for tree in (gold, found))
    tags = zip(tags_of(gold), tags_of(found), strict=True)
    right_tags = sum(tag == own and tag not in PUNCTUATION for tag, own in tags)
    return (wanted & proposed).total(), proposed.total(), wanted.total(), right_tags, places[-1]
