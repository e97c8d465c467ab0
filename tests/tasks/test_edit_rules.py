import numpy as np

from fastvec.tasks.parser.edit_rules import LONGEST_EDITED, EditRule, RuleIndex


def test_the_index_finds_the_rules_whose_affixes_leave_a_stem():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abAß"), random.integers(1, 6))) for _ in range(400)]
    rules = [EditRule(), *map(EditRule.between, words[:200], words[200:])]

    def applies(rule, form):
        word = EditRule(rule.casing).applied_to(form)
        has_stem = len(word) > len(rule.old_prefix + rule.old_suffix)
        return has_stem and word.startswith(rule.old_prefix) and word.endswith(rule.old_suffix)

    assert RuleIndex(rules).applying(words).tolist() == [[applies(rule, word) for rule in rules] for word in words]
    assert [rule.applied_to(word) for rule, word in zip(rules[1:], words, strict=False)] == words[200:]
    assert RuleIndex(rules).applying(["a" * (LONGEST_EDITED + 1)]).nonzero()[1].tolist() == [0]
