import numpy as np
import pytest

from fastvec import InputError
from fastvec.evaluation.attachment import attachment_scores
from fastvec.formats.conllu import read_conllu
from tests.reference.attachment import official_scores


def scores(*texts):
    return attachment_scores(*([each for batch in read_conllu("file", [text]) for each in batch] for text in texts))


def random_analysis(text, random):
    """Random sentences, tokens, multiword tokens, tags and trees over the text."""
    lines = []
    for sentence in np.split(list(text), np.flatnonzero(random.random(len(text) - 1) < 0.1) + 1):
        words = 0
        for token in map("".join, np.split(sentence, np.flatnonzero(random.random(len(sentence) - 1) < 0.7) + 1)):
            forms = [token.replace("ab", "a\u00a0b")]
            if random.random() < 0.3:
                forms = random.choice(["a", "A", "b", "ab"], random.integers(2, 4))
                lines.append(f"{words + 1}-{words + len(forms)}\t{token}" + "\t_" * 8)
            for form in forms:
                head = words and max(words - random.integers(2), 1)
                tag, label = random.choice(["X", "NOUN"]), random.choice(["obl", "obl:tmod", "obj"])
                words += 1
                lines.append(f"{words}\t{form}\t_\t{tag}\t_\t_\t{head}\t{label}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(20))
def test_scores_equal_the_official_scorer(seed):
    random = np.random.default_rng(seed)
    text = "".join(random.choice(["a", "b"], 300))
    gold, system = random_analysis(text, random), random_analysis(text, random)
    assert scores(gold, system) == official_scores(gold, system)
    assert set(scores(gold, gold).values()) == {100}


def test_parses_of_another_text_are_refused():
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match="at character 2 they have 'b', not 'a'"):
        scores(random_analysis("aba", random), random_analysis("abb", random))
