import json
import pickle
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

import fastvec
from fastvec.evaluation.sentiment import bracket_f1, sentiment_scores
from fastvec.formats.sst import Constituents, read_sentiment_trees
from fastvec.tasks.sentiment.binary_parser import BinaryParser
from fastvec.tasks.sentiment.classifier import PRESETS, encode, targets_of, vocabulary_of
from fastvec.tasks.sentiment.negation import with_negations
from tests.conftest import STORED
from tests.data import reviews
from tests.data.phrases import read

TEXT = "The film is superb.\nThe plot is good, but the cast is not funny.\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("reviews")
    for seed, (name, size) in enumerate({"train": 400, "dev": 50, "test": 100}.items()):
        (path / f"{name}.txt").write_text(reviews.trees(size, seed))
    return path


def fit(folder, vectors=None, **options):
    model = fastvec.Sentiment(**{"threads": 1, **options})
    return model.fit(folder / "train.txt", folder / "dev.txt", vectors=vectors, progress=False)


@pytest.fixture(scope="module")
def model(folder):
    return fit(folder)


@pytest.fixture(scope="module")
def saved(model, folder):
    model.save(folder / "model.safetensors")
    return folder / "model.safetensors"


def test_the_rntn_learns_negation_contrast_and_bracketing(model, folder):
    scores = model.evaluate(folder / "test.txt")
    exact = [name for name in scores if not name.endswith(("_cases", "_change"))]
    assert {name: scores[name] for name in exact} == dict.fromkeys(exact, 100)
    assert scores["negated_positive_words_change"] < -90 and scores["negated_negative_words_change"] > 90


@pytest.fixture
def shared_parser(monkeypatch, model):
    monkeypatch.setattr(BinaryParser, "learn", lambda *_: model._fitted.parser)


@pytest.mark.parametrize("seed", [1, 2])
def test_negation_reverses_negative_words_that_training_never_negated(monkeypatch, shared_parser, seed):
    def positive_share():
        trained = fastvec.Sentiment(dim=16, epochs=20, seed=seed, threads=1).fit(trees, progress=False)
        results = trained.predict(
            [f"The film is not {word}." for word in reviews.RARE_WORDS[1] + reviews.RARE_WORDS[3]]
        )
        return np.mean(np.reshape([result.label > 2 for result in results], (2, -1)), axis=1)

    trees = reviews.rarely_negated(300, seed)
    of_negative, of_positive = positive_share()
    assert of_negative > 0.9 and of_positive < 0.1
    monkeypatch.setitem(PRESETS, "rntn", replace(PRESETS["rntn"], negations=False))
    assert positive_share()[0] < 0.5


def test_the_added_negations_are_whole_trees_with_the_treebanks_labels():
    def added(trees):
        gold = read_sentiment_trees(trees)
        vocabulary = vocabulary_of(gold)
        data, targets = with_negations(gold, encode(vocabulary, gold), targets_of(gold), np.random.default_rng(0))
        names, stack = ["", *vocabulary], []
        for word, label, weight in list(zip(data.words, *targets, strict=True))[len(gold.sizes) :]:
            inside = names[word] or " ".join([stack.pop(-2), stack.pop()])
            stack.append(f"({label:.0f}{'*' if weight else ''} {inside})")
        assert len(stack) == len(data.forest) - len(gold.trees)
        return set(stack)

    plain = ["(1 fade)", "(1 (2 est) (1 nul))", "(3 (3 (2 si) (3 bon)) (2 .))"] * 40
    assert added(plain) == set()
    substitutes = "(1* fade)", "(1* nul)", "(1* (2 est) (1 nul))"
    found = added(plain + ["(3 (2 pas) (1 nul))"] * 20)
    assert found == {f"(3* (3* (2 pas) {each}) (2 .))" for each in substitutes}


@pytest.mark.parametrize("stored", [False, True])
def test_an_unknown_word_goes_by_its_spelling(model, stored):
    model = fastvec.load(STORED / "sentiment-v3.safetensors") if stored else model
    words = ["superbly", "awfully", "zzz", "\udcff"]
    superbly, awfully, *unrelated = (
        np.dot(each.probabilities, range(5)) for each in model.predict([[w] for w in words])
    )
    assert superbly > unrelated[0] + 0.3 and awfully < unrelated[0] - 0.3 and unrelated[0] == unrelated[1]
    assert model.predict(["awfully"])[0].probabilities == model.predict([*words[:2], "bad"])[1].probabilities


def test_trees_in_memory_train_and_score_as_their_file_does(folder, model, brief, shared_parser):
    train, dev, test = ((folder / f"{name}.txt").read_text().splitlines() for name in ("train", "dev", "test"))
    assert fastvec.Sentiment(threads=1).fit(iter(train), dev, progress=False).history == fit(folder).history
    assert model.evaluate(test) == model.evaluate([str(folder / "test.txt")])
    results = model.predict([TEXT.splitlines()[1], "", "not\nbad"])
    assert model.evaluate(results)["all_fine"] == 100
    assert list(map(str, model.predict(results))) == list(map(str, results))
    assert fastvec.Sentiment(model="bayes").fit(results, progress=False).predict([["bad"]])[0].words == ["bad"]
    assert [each.words for each in model.predict(["bad.", " "], format="tokens")] == [["bad."], []]


@pytest.mark.parametrize(("name", "floor"), [("rnn", 85), ("mvrnn", 98), ("lstm", 98), ("conv", 70), ("bayes", 35)])
def test_each_model_learns_and_is_stored(folder, tmp_path, shared_parser, name, floor):
    trained = fit(folder, model=name, threads=2)
    trained.save(tmp_path / "model.safetensors")
    scores = trained.evaluate(folder / "test.txt")
    assert scores["all_fine"] > floor
    for copy in (fastvec.load(tmp_path / "model.safetensors"), pickle.loads(pickle.dumps(trained))):
        assert (copy.evaluate(folder / "test.txt"), copy.history) == (scores, trained.history)


def test_one_thread_and_one_seed_repeat(folder, brief):
    assert fit(folder, epochs=3).history == fit(folder, epochs=3).history != fit(folder, epochs=3, seed=2).history


@pytest.mark.parametrize(("name", "dim"), [("rntn", 3), ("rntn", 50), ("lstm", 50)])
def test_pretrained_vectors_start_the_words(folder, brief, shared_parser, name, dim):
    matrix = np.random.default_rng(0).normal(size=(4, dim))
    matrix[1] = matrix[0]
    vectors = fastvec.Vectors(["good", "funny", "bad", "absent"], matrix)
    classifier = fit(folder, vectors, model=name, epochs=1, rate=1e-7)._fitted
    good, funny, bad = classifier.scorer.word_vectors[[classifier.vocabulary[key] for key in vectors.keys[:3]], :3]
    assert np.allclose(good, funny, atol=1e-3) and not np.allclose(good, bad, atol=1e-3)
    with pytest.raises(fastvec.InputError, match="no word of the training trees"):
        fit(folder, fastvec.Vectors(["absent"], matrix[:1]))


def test_naive_bayes_equals_a_plain_count(folder, brief):
    def grams(words):
        return [*words, *pairwise(words)]

    phrases = {
        (tuple(tree.words[first:stop]), int(label))
        for tree in read_sentiment_trees(folder / "train.txt").trees
        for first, stop, label in zip(tree.firsts, tree.stops, tree.labels, strict=True)
    }
    counts = [Counter(gram for words, label in phrases if label == own for gram in grams(words)) for own in range(5)]
    known, words = set().union(*counts), ["the", "film", "good", "unseen", "is", "not", "bad"]
    odds = [
        (1 + sum(label == own for _, label in phrases))
        * np.prod([(seen[gram] + 1) / (seen.total() + len(known)) for gram in grams(words) if gram in known])
        for own, seen in enumerate(counts)
    ]
    found = fit(folder, model="bayes").predict([["bad"], words])[1]
    assert found.probabilities == pytest.approx(odds / np.sum(odds), 1e-4)


def test_the_analyses_follow_their_rules():
    gold = Constituents(
        read(
            "(1 (3 (3 (3 good) (2 ,)) (2 but)) (1 (2 not) (3 funny)))\n"
            "(3 (1 bad) (3 (2 ,) (3 (2 but) (4 superb))))\n"
            "(3 (3 (3 good) (2 but)) (3 funny))\n"
            "(2 (2 But) (2 so))"
        )
    )

    def predict(trees):
        """Each phrase gets the label of its last word."""
        labels = np.array([reviews.ADJECTIVES.get(word, 2) for word in trees.words])[trees.stops - 1]
        return np.eye(5, dtype=np.float32)[labels]

    scores = sentiment_scores(gold, predict)
    assert [scores[name] for name in ("root_fine", "root_binary")] == pytest.approx([50, 200 / 3])
    assert [scores[f"but_{name}"] for name in ("cases", "root", "strict")] == [2, 50, 50]
    assert [scores[f"negated_positive_{name}"] for name in ("words_cases", "phrases_cases", "phrases")] == [3, 1, 0]
    assert scores["negated_negative_phrases"] is None
    left, right = ("(2 (2 (2 (2 a) (2 b)) (2 c)) (2 d))", "(2 (2 (2 a) (2 b)) (2 (2 c) (2 d)))")
    assert bracket_f1(Constituents(read(left)), Constituents(read(right))) == 50


def test_every_kind_of_input_gives_the_same_result(model, tmp_path):
    [result] = model.predict(["The film is not dull."])
    assert (result.label, result.words) == (3, ["The", "film", "is", "not", "dull", "."])
    assert str(result) == "(3 (3 (2 (2 The) (2 film)) (3 (2 is) (3 (2 not) (1 dull)))) (2 .))"
    assert result.phrases[-1] == {"first": 0, "stop": 6, "label": 3, "probabilities": result.probabilities}
    (tmp_path / "in").write_text("\ufeffThe film is not dull.\r\n")
    penn = "(ROOT (S (S (NP (DT The) (NN film)) (VP (V is) (RB not) (ADJP (JJ dull)))) (. .)))"
    for given in ([result.words], [str(result).replace("3", "0")], penn, "The film is not dull .", tmp_path / "in"):
        assert [each.probabilities for each in model.predict(given)] == [result.probabilities]
    assert model.predict([]) == model.predict("") == []


@pytest.mark.parametrize("name", ["rntn", "mvrnn", "lstm", "conv", "bayes"])
def test_unknown_words_single_words_and_deep_trees(tmp_path, brief, name):
    deep = "(3 (2 the) " * 3000 + "(3 good)" + ")" * 3000
    (tmp_path / "train").write_text(f"{deep}\n(1 bad)\n")
    options = {} if name == "bayes" else {"epochs": 1, "dim": 4}
    trained = fastvec.Sentiment(model=name, **options).fit(tmp_path / "train", progress=False)
    results = trained.predict([deep, "zzz", "日本語 ☃", "bad " * 3000])
    assert [len(result.phrases) for result in results] == [6001, 1, 3, 5999]
    assert all(sum(result.probabilities) == pytest.approx(1) for result in results)
    assert read(str(results[0]))[0].stops == read(deep)[0].stops
    assert results[0].to_svg().count("<circle") == 6001
    assert trained.evaluate(tmp_path / "train")["but_cases"] == 0


def test_the_command_writes_text_json_and_svg(piped, file, saved, model):
    def predicted(text, *options):
        done = piped("sentiment", "predict", saved, file(text), *options)
        assert (done.status, done.err) == (0, "")
        return done.out

    results = model.predict(TEXT)
    rows = [line.split("\t") for line in predicted(TEXT, "--tree").splitlines()]
    assert [(row[0], row[6]) for row in rows] == [("4", str(results[0])), ("1", str(results[1]))]
    assert list(map(float, rows[0][1:6])) == pytest.approx(results[0].probabilities, abs=1e-4)
    objects = list(map(json.loads, predicted(TEXT, "--json", "--tree").splitlines()))
    assert [each["phrases"] for each in objects] == [result.phrases for result in results]
    picture = ElementTree.fromstring(predicted("<b>&amp; \x01 bad", "--draw", "svg", "--format", "tokens"))
    assert [element.text for element in picture][-3:] == ["<b>&amp;", "\\x01", "bad"]
    assert predicted("") == ""
    assert len(predicted("(Really (mild)) good\n(1) bad\n").splitlines()) == 2
    assert predicted("(1 superb)\n(1 awful)\n") == predicted("superb\nawful\n")


def test_the_commands_train_and_evaluate(cli, folder, brief):
    assert cli("sentiment", "train", folder / "train.txt", "-o", "m", "--model", "rnn", "--epochs", 2).status == 0
    scores = json.loads(cli("sentiment", "evaluate", "m", folder / "test.txt", "--json").out)
    assert scores == fastvec.load("m").evaluate(folder / "test.txt")
    report = cli("sentiment", "evaluate", "m", folder / "test.txt").out
    assert f"{scores['root_fine']:.1f}" in report and f"{scores['but_cases']} sentences" in report
    assert "kind: sentiment" in cli("info", "m").out


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("(3 (2 a) (2 b)\n", [], "in, line 1: unbalanced"),
        ("(3 a))\n", [], "in, line 1: unbalanced"),
        ("trees\n(3 (2 a) (2 b))\n", [], "line 2: this looks like a tree"),
        ("good\n", ["--format", "xml"], "--format must be one of"),
        ("good\n", ["--json", "--draw", "svg"], "--draw cannot go with"),
        ("the " * 100_001, [], "past the limit of 100,000 words"),
    ],
    ids=range(6),
)
def test_bad_input_to_predict(cli, saved, tmp_path, text, options, message):
    (tmp_path / "in").write_text(text)
    assert cli("sentiment", "predict", saved, "in", "-o", "out", *options).failed_with(message)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "tree"], "--model must be one of"),
        (["--dim", 129], "--dim must be at most 128"),
        (["--model", "bayes", "--epochs", 3], "--epochs does not apply"),
        (["--rate", 1e30], "diverged"),
        (["--dev", "missing"], "missing"),
    ],
)
def test_bad_options_to_train(cli, folder, tmp_path, options, message):
    assert cli("sentiment", "train", folder / "train.txt", "-o", "m", *options).failed_with(message)
    assert not (tmp_path / "m").exists()


def test_a_sentence_in_brackets_keeps_its_words(model):
    for text in ("(good (not great))", "(Good (not great) fun)", "(10 stars)"):
        wanted = model.predict([text], format="lines")[0].words
        assert model.predict([text])[0].words == model.predict(text)[0].words == wanted
    trees = ["(2 stars)", "(NP (NNS stars))", "(s (np (n stars)))", "(pos (neg no) (pos stars))"]
    assert [each.words for each in model.predict(trees)] == [["stars"]] * 3 + [["no", "stars"]]
    with pytest.warns(UserWarning, match="tree of one word: 1"):
        model.predict(["Fine.", "(2 stars)"])
    with pytest.raises(fastvec.InputError, match=r"line 2.*name the format"):
        model.predict("(np (n stars))\n(pos (neg no) (pos stars))")


@pytest.mark.parametrize("given", [[3], [["a", 3]], ["(1 a)\n(1 c)"]])
def test_bad_sentences_from_python(model, given):
    with pytest.raises(fastvec.InputError, match="sentence 1"):
        model.predict(given)
