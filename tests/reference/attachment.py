"""The CoNLL 2018 scores, from Universal Dependencies' own tool."""

import io

import pytest


def official_scores(gold, system):
    scorer = pytest.importorskip("udtools.udeval")
    scores = scorer.evaluate(*(scorer.load_conllu(io.StringIO(text), "file", {}) for text in (gold, system)))
    return {ours: pytest.approx(100 * scores[theirs].f1) for ours, theirs in OFFICIAL_NAMES.items()}


OFFICIAL_NAMES = {
    "upos": "UPOS",
    "xpos": "XPOS",
    "ufeats": "UFeats",
    "lemmas": "Lemmas",
    "uas": "UAS",
    "las": "LAS",
    "words": "Words",
    "tokens": "Tokens",
    "sentences": "Sentences",
}
