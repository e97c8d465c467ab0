import gzip
import json
import pickle
import xml.etree.ElementTree as ET
from itertools import chain

import numpy as np
import pytest

import fastvec
from fastvec._native.chart import MAX_CHART_WORDS
from fastvec.evaluation.brackets import bracket_scores
from fastvec.formats.ptb import plain_tree, read_ptb_trees
from fastvec.formats.trees import read_trees
from tests.conftest import STORED, saved_bytes
from tests.data import phrases

SENTENCE, TREE = "Bia bed the con.", "( (S (NP (NNP Bia)) (VP (VBD bed) (NP (DT the) (NN con))) (. .)))"


def plain(text):
    return [plain_tree(tree) for tree in chain.from_iterable(read_trees("trees", [text]))]


def fit(path, **options):
    return fastvec.Constituency(**{"threads": 1, "dim": 8, "hidden": 16, "folds": 3} | options).fit(
        path, progress=False
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phrases")
    (folder / "train").write_text(phrases.trees(400, 0))
    (folder / "test").write_text(phrases.trees(60, 1))
    fit(folder / "train").save(folder / "model")
    return folder


@pytest.fixture
def model(data):
    return fastvec.load(data / "model")


def test_function_tags_and_empty_elements_are_stripped():
    (tree,) = plain(
        "(ROOT\n  (S-TPC=2 (NP-SBJ (-NONE- *))\n    (VP (-LRB- -LRB-) (SBAR (-NONE- 0) (S (-NONE- *T*))))))"
    )
    assert (str(tree), tree.wrapper) == ("(S (VP (-LRB- -LRB-)))", "ROOT")
    assert [str(each) for each in plain("( (NP (X a)) (VP (Y b)))\n( (NP (X a)) (-NONE- *))")] == [
        "(TOP (NP (X a)) (VP (Y b)))",
        "(NP (X a))",
    ]


def test_a_leaf_may_be_wrapped_over_lines():
    assert plain("(S (NP (WDT\n    whatever)) (V goes\n  ))") == plain("(S (NP (WDT whatever)) (V goes))")


def test_the_real_treebanks_are_read_whole(shared_data):
    for name, size in {"gum": (1575, 28_119), "craft": (2780, 67_652)}.items():
        trees = read_ptb_trees(shared_data / name / "dev.ptb.gz")
        assert (len(trees), sum(len(tree.words) for tree in trees)) == size


def test_scores_follow_evalb():
    gold = plain("(TOP (S (NP (NP (N a))) (VP (V b) (PRT (P c)) (, ,)) (X (. .))))")
    found = plain("( (S (NP (N a)) (VP (V b) (ADVP (Q c))) (Y (N ,) (. .))))")
    scores = bracket_scores(gold, found)
    assert (scores["precision"], scores["recall"], scores["exact"]) == (100, 80, 0)
    assert scores["tags"] == pytest.approx(200 / 3)


@pytest.mark.parametrize("hidden", [0, 16])
def test_the_reranker_learns_what_the_pcfg_cannot(data, hidden):
    scores = fit(data / "train", hidden=hidden, threads=2, rate=0.1).evaluate(data / "test")
    assert scores["oracle_f1"] == 100 and scores["f1"] > 99.5 and 90 < scores["pcfg_f1"] < 98.5


def test_pretrained_vectors_reach_words_that_the_treebank_lacks(data, file):
    nouns = [*phrases.THINGS, "qaq", *phrases.TOOLS, "qeq"]
    vectors = fastvec.Vectors(nouns, np.repeat(np.eye(2, 3), 21, axis=0))
    model = fastvec.Constituency(threads=1, dim=8, hidden=16, folds=3).fit(
        data / "train", vectors=vectors, progress=False
    )
    thing, tool = model.predict([f"Bia bed the con with the {noun} ." for noun in ("qaq", "qeq")])
    assert len(thing.phrases) == len(tool.phrases) + 1


def test_every_kind_of_input_gives_the_same_tree(model, file):
    forms = (
        [SENTENCE],
        [["Bia", "bed", "the", "con", "."]],
        SENTENCE,
        file(SENTENCE),
        ["(X (Y Bia) (Z (A bed) (-NONE- *) (A the) (A con) (A .)))"],
    )
    assert [str(parse) for given in forms for parse in model.predict(given)] == [TREE] * 5
    (parse,) = model.predict("Bia bed the con (x-ray).")
    assert parse.words[4:] == ["-LRB-", "x", "-", "ray", "-RRB-", "."] and parse.tags[6] == "HYPH"
    assert "(SBAR (S (VP (TO to)" in str(model.predict("Bia bed to see the con.")[0])


def test_trees_in_memory_train_and_score_as_their_file_does(model, file, brief):
    text = phrases.trees(20, 0)
    trees = text.splitlines()
    assert fit(iter(trees)).history == fit(file(text)).history
    assert model.evaluate(trees) == model.evaluate(file(text))
    parses = model.predict([*trees, ""])
    assert model.evaluate(parses)["f1"] == 100
    assert fastvec.Constituency.compare(trees, parses)["f1"] == model.evaluate(trees)["f1"]
    assert str(fit(parses).predict(parses[:1])[0]).startswith("( (S")
    np.testing.assert_allclose(model.encode([parses[0], SENTENCE]), model.encode([trees[0], SENTENCE]))


def test_nltk_reads_the_trees_and_its_own_are_read(model):
    nltk = pytest.importorskip("nltk")
    (parse,) = model.predict([["Bia", "bed", "the", "c(o)n", "."]])
    assert nltk.Tree.fromstring(str(parse)).leaves() == ["Bia", "bed", "the", "c-LRB-o-RRB-n", "."]
    tree = nltk.Tree.fromstring(TREE)
    assert str(model.predict([tree])[0]) == TREE and model.evaluate([tree])["exact"] == 100


def test_phrases_have_vectors(model):
    (parse,) = model.predict(SENTENCE)
    assert {"label": "NP", "first": 2, "stop": 4} in parse.phrases
    np.testing.assert_allclose(model.encode(["the con", SENTENCE]), [parse.vector(2, 4), parse.vector()], atol=1e-6)
    with pytest.raises(fastvec.InputError, match="not a phrase"):
        parse.vector(1, 3)


def test_neighbours_and_heads(cli, piped, data, model, file):
    sentences = file("Bia bed the con with the ber.\nCia ced to see the con.\nthe con\nBia bed to see the con.\n" * 2)
    found = json.loads(
        piped("constituency", "neighbours", data / "model", "Bia bed to see the con.", sentences, "-n", 3, "--json").out
    )
    assert found[0] == {"sentence": "Bia bed to see the con .", "cosine": pytest.approx(1)}
    assert {each["sentence"][:7] for each in found[1:]} == {"Cia ced", "Bia bed"}
    pairs = json.loads(cli("constituency", "heads", data / "model", "--json").out)
    assert pairs == model.heads() and ("VBD", "NP") in [(pair["left"], pair["right"]) for pair in pairs]
    model._fitted.reranker.parameters["compose"].reshape(-1, 18, 8)[:, :8] *= 0.01
    assert {pair["head"] for pair in model.heads()} == {"right"}


def test_equal_weights_name_no_head(cli, model):
    weights = model._fitted.reranker.parameters["compose"].reshape(-1, 18, 8)
    weights[:, :8] = 1.008 * weights[:, 8:16]
    model.save("m")
    assert {line.split("\t")[-1] for line in cli("constituency", "heads", "m").out.splitlines()[1:]} == {"undecided"}
    weights[:, :8] *= 1.2
    assert {pair["head"] for pair in model.heads()} == {"left"}


def test_the_commands_agree_with_each_other(cli, piped, data):
    assert cli("constituency", "train", data / "train", "--dev", data / "test", "-o", "m", "--epochs", 1).status == 0
    assert cli("constituency", "predict", "m", data / "test", "-o", "out").status == 0
    own, theirs = (
        json.loads(cli("constituency", "evaluate", each, data / "test", "--json").out) for each in ("m", "out")
    )
    assert theirs.items() < own.items() and own["f1"] > 90
    alone = json.loads(cli("constituency", "evaluate", "m", data / "test", "--json", "--candidates", 1).out)
    assert alone["f1"] == alone["oracle_f1"] == own["pcfg_f1"]
    assert len(piped("constituency", "encode", "m", "out").out.split()) == 60 * 32


def test_drawings_keep_text_as_text(piped, data, file):
    given = file("Bia bed the <b>&\x1b .\n")
    arguments = "constituency", "predict", data / "model", given, "--format", "tokens"
    assert "<b>&\\x1b" in [text.text for text in ET.fromstring(piped(*arguments, "--draw", "svg").out)]
    assert piped(*arguments, "--draw", "text").out.startswith("S\n├─ NP\n│  └─ NNP Bia\n")
    assert len(json.loads(piped(*arguments, "--json").out)["phrases"][0]["vector"]) == 8


def test_a_long_sentence_gets_a_flat_tree_that_counts(cli, piped, data, file):
    long = f"( (S (NP {'(NN con) ' * (MAX_CHART_WORDS + 1)})))\n"
    given = file(f"{TREE}\n{long}")
    outcome = piped("constituency", "predict", data / "model", given)
    assert [len(tree.labels) - len(tree.words) for tree in plain(outcome.out)] == [4, 1]
    assert "sentence 2" in outcome.err and "past the limit" in outcome.err
    outcome = cli("constituency", "evaluate", data / "model", given, "--json")
    assert json.loads(outcome.out)["recall"] == pytest.approx(500 / 6) and "line 2" in outcome.err


def test_files_as_people_save_them_give_the_same_model(data, file, tmp_path):
    text = phrases.trees(40, 0)
    indented = "\ufeff" + text.replace(" (VP", "\n\t(VP").replace("\n(", "\n\n(").replace("\n", "\r\n")
    models = [fit(file(each), epochs=2) for each in (text, gzip.compress(indented.encode()))]
    assert saved_bytes(models[0], tmp_path) == saved_bytes(pickle.loads(pickle.dumps(models[1])), tmp_path)


@pytest.mark.parametrize(
    ("tree", "phrase"),
    [
        ("(S (NP a b))", "'a'"),
        ("(S (NP (N a))", "unbalanced"),
        ("(S ((N a)))", "no label"),
        ("( (-NONE- *))", "no word"),
    ],
)
def test_malformed_trees_are_errors_with_their_line(cli, file, tree, phrase):
    assert cli("constituency", "train", file(f"{TREE}\n{tree}\n{TREE}\n"), "-o", "m").failed_with(
        "corpus, line 2", phrase
    )


def test_tiny_treebanks_train_or_say_why_not(file):
    assert str(fit(file(TREE)).predict(SENTENCE)[0]) == TREE
    with pytest.warns(UserWarning, match="no parse"):
        assert fit(file(TREE)).predict(SENTENCE + " Bia bed")[0].is_flat
    with pytest.raises(fastvec.InputError, match="no phrase"):
        fit(file("(NN a)"))


def test_a_stored_model_keeps_opening():
    assert str(fastvec.load(STORED / "constituency-v2.safetensors").predict(SENTENCE)[0]) == TREE
