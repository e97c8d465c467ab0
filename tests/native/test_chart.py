from itertools import product

import numpy as np
import pytest

from fastvec._native.chart import NO_CHILD, Candidates
from tests.native.charts import CATEGORIES, EVERYTHING, TAGS, native, random_grammar
from tests.reference.chart import all_parses


def nested(phrases, index):
    if index == NO_CHILD:
        return None
    left, right, category, first, _ = phrases[index]
    return first if left == NO_CHILD else (category, nested(phrases, left), nested(phrases, right))


@pytest.mark.parametrize(("seed", "words"), list(product(range(8), [1, 2, 3, 4])))
def test_the_list_has_the_best_distinct_trees_in_order(seed, words):
    rules, scores, roots, random = random_grammar(seed)
    tag_scores = np.where(random.random((words, 3)) < 0.2, -np.inf, -random.random((words, 3))).astype(np.float32)
    wanted = all_parses(TAGS, rules.tolist(), scores, CATEGORIES, roots, tag_scores)
    found = native(rules, scores, roots).parse(tag_scores, np.zeros(words + 2, np.uint32), 150, *EVERYTHING)
    if not wanted:
        assert found is None
        return
    trees = [nested(found.phrases.tolist(), root) for root in found.roots]
    assert len(set(trees)) == len(trees)
    np.testing.assert_allclose(found.scores, sorted(wanted.values(), reverse=True)[:150], atol=1e-4)
    np.testing.assert_allclose(found.scores, [wanted[tree] for tree in trees], atol=1e-4)


@pytest.mark.parametrize("beam", [1, 2, 4])
def test_a_narrow_beam_still_lists_only_true_parses(beam):
    rules, scores, roots, random = random_grammar(1, 0.6)
    tag_scores = -random.random((3, 3), np.float32)
    wanted = all_parses(TAGS, rules.tolist(), scores, CATEGORIES, roots, tag_scores)
    found = native(rules, scores, roots).parse(tag_scores, np.zeros(5, np.uint32), 1000, beam, 5)
    assert 0 < len(found.roots) < len(wanted)
    for root, score in zip(found.roots, found.scores, strict=True):
        assert score <= wanted[nested(found.phrases.tolist(), root)] + 1e-4


def test_a_gold_bracket_is_matched_only_once_and_punctuation_has_none():
    tags = [(NO_CHILD, NO_CHILD, 0, word, word + 1) for word in range(2)]
    phrases = [*tags, (1, NO_CHILD, 1, 1, 2), (0, 2, 1, 0, 2), (3, NO_CHILD, 2, 0, 2)]
    candidates, labels = Candidates(phrases, [3, 4], [0, 0]), (np.int64([0, 0, 1, 3]), np.uint32([7, 8, 7]))
    assert candidates.match(*labels, np.uint32([0, 1, 1]), np.uint32([[0, 1, 7]])).tolist() == [[1, 1], [3, 1]]


@pytest.mark.parametrize("rule", [(8, 0, 0), (1, 8, 0), (1, 0, 7), (1, -1, 0), (6, 6, -1), (0, 1, -1), (6, 7, -1)])
def test_impossible_rules_never_reach_c(rule):
    with pytest.raises(ValueError, match=r"rules|part"):
        native(np.array([rule]), np.zeros(1), np.zeros(8, np.float32))
