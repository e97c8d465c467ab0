import pickle

import numpy as np
import pytest

import fastvec
from fastvec import InputError, OptionError, SentenceVectors, Vectors
from fastvec.vectors.search import unit_rows
from fastvec.vectors.sentence_weights import PairLoss, Tokens
from tests.conftest import PARSER, run_process
from tests.data.pairs import SENTENCES
from tests.data.treebank import NOUNS, VERBS
from tests.reference.gradients import central_differences

KEYS = ["the", "old", *NOUNS, *VERBS]
VECTORS = Vectors(KEYS, np.random.default_rng(0).normal(size=(len(KEYS), 20)))
WORDS = [["the", "cat", "sees", "the", "dog"], ["the", "old", "cat"], ["bird"]]


def composed(weight_of):
    return np.array([np.mean([weight_of(word) * VECTORS[word] for word in words], axis=0) for words in WORDS])


def test_each_weighting_equals_its_formula():
    tagger = fastvec.load(PARSER)
    sif = composed(lambda word: 1e-3 / (1e-3 + sum(words.count(word) for words in WORDS) / 9))
    common = np.linalg.svd(sif)[2][0]
    wanted = {
        "sum": composed(lambda word: 1) * [[5], [3], [1]],
        "mean": composed(lambda word: 1),
        "idf": composed(lambda word: np.log(3 / sum(word in words for words in WORDS))),
        "sif": sif - np.outer(sif @ common, common),
    }
    for weighting, matrix in wanted.items():
        model = SentenceVectors(VECTORS, weighting=weighting)
        for given in (SENTENCES, WORDS):
            np.testing.assert_allclose(model.fit_transform(iter(given)), matrix, atol=1e-5 * abs(matrix).max())
        np.testing.assert_allclose(model.transform(SENTENCES[:1]), matrix[:1], atol=1e-5 * abs(matrix).max())
    found = SentenceVectors(VECTORS, weighting="pos", tagger=tagger).fit().transform(SENTENCES[:1])
    np.testing.assert_allclose(found, composed(lambda word: {"the": 0.1, "sees": 0.8}.get(word, 1))[:1], atol=1e-6)


def test_the_gradient_of_the_learned_weights():
    random = np.random.default_rng(0)
    tokens = Tokens(random.integers(6, size=14), random.choice(["A", "B"], 14), np.array([0, 3, 5, 5, 9, 12, 14]))
    loss = PairLoss(tokens, VECTORS.matrix, random.uniform(1, 2, len(KEYS)), np.array([1, 4, 2.5]))
    parameters = random.normal(size=len(loss.words) + 4)
    np.testing.assert_allclose(loss(parameters)[1], central_differences(lambda: loss(parameters)[0], parameters), 1e-5)


def verb_pairs(count, seed):
    """Only the verb matters."""
    random = np.random.default_rng(seed)
    chosen = [random.choice(VERBS, 2) for _ in range(count)]
    texts = [[f"The {random.choice(NOUNS)} {verb} the {random.choice(NOUNS)}." for verb in verbs] for verbs in chosen]
    return [(*pair, 5 if verbs[0] == verbs[1] else 1) for pair, verbs in zip(texts, chosen, strict=True)]


@pytest.mark.parametrize("tagged", [False, True])
def test_learned_weights_find_what_matters_and_are_stored(tmp_path, tagged):
    def pearson(model):
        first, second, scores = zip(*verb_pairs(100, 1), strict=True)
        return np.corrcoef((unit_rows(model.transform(first)) * unit_rows(model.transform(second))).sum(1), scores)[
            0, 1
        ]

    tagger = fastvec.load(PARSER) if tagged else None
    model = SentenceVectors(VECTORS, weighting="learned", tagger=tagger, pairs=verb_pairs(200, 0)).fit()
    assert pearson(model) > 0.9 > 0.6 > pearson(SentenceVectors(VECTORS).fit())
    model.save(tmp_path / "model")
    for copy in (fastvec.load(tmp_path / "model").set_params(tagger=tagger), pickle.loads(pickle.dumps(model))):
        assert pearson(copy) == pearson(model)


@pytest.mark.parametrize("weighting", ["sum", "mean", "idf", "sif", "pos", "learned"])
def test_a_sentence_with_no_known_word_is_zeros_and_is_counted(weighting):
    model = SentenceVectors(VECTORS, weighting=weighting, tagger=fastvec.load(PARSER), pairs=verb_pairs(9, 0))
    found = model.fit([*SENTENCES, ""]).transform(["zzz ?", "", [], "old dog"])
    assert found.dtype == np.float32 and not found[:3].any() and found[3].any() and model.empty_count == 3
    assert model.transform([]).shape == (0, 20)


def test_it_works_in_a_scikit_learn_pipeline():
    pytest.importorskip("sklearn")
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    texts = np.array([pair[0] for pair in verb_pairs(120, 0)])
    pipeline = make_pipeline(SentenceVectors(VECTORS), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"sentencevectors__weighting": ["sum", "idf"]}, cv=2, error_score="raise")
    assert search.fit(texts, ["sees" in text for text in texts]).best_score_ > 0.95
    assert make_pipeline(SentenceVectors(VECTORS)).fit(texts).transform(texts).shape == (120, 20)


def test_known_words_are_found_inside_punctuation_and_columns():
    model = SentenceVectors(Vectors(["don't", "u.s.", "किताब", "a", "b"], np.eye(5)), weighting="sum")
    assert model.fit_transform(np.array([["Don\u2019t, (u.s.) किताब। a/b"]], object)).tolist() == [[1] * 5]


def test_mistakes():
    with pytest.raises(InputError, match="list or column"):
        SentenceVectors(VECTORS).fit_transform("one sentence")
    with pytest.raises(InputError, match="two or more sentences"):
        SentenceVectors(VECTORS, weighting="sif").fit(["the cat"])
    for weighting in ("pos", "learned", "max"):
        with pytest.raises(OptionError):
            SentenceVectors(VECTORS, weighting=weighting).fit(SENTENCES)


def test_the_command(cli, tmp_path):
    VECTORS.save("v.bin")
    (tmp_path / "in").write_text("\r\n".join([*SENTENCES, "", "zzz"]))
    done = run_process("embed", "v.bin", "--weighting", "sif", "in", text=True)
    wanted = SentenceVectors(VECTORS, weighting="sif").fit_transform([*SENTENCES, "", "zzz"])
    assert (np.loadtxt(done.stdout.splitlines(), np.float32) == wanted).all() and "1 of 4 sentences" in done.stderr
    one = run_process("embed", "v.bin", "--weighting", "sif", "--fit", "in", input=SENTENCES[0], text=True)
    np.testing.assert_allclose(np.loadtxt([one.stdout]), wanted[0], atol=1e-7)
    assert cli("embed", "v.bin", "in", "-o", "out", "--weighting", "pos", "--parser", PARSER).status == 0
    assert cli("embed", "v.bin", "in", "-o", "out", "--parser", PARSER).failed_with("--parser does not apply")
