import gzip
import json
import pickle

import numpy as np
import pytest

import fastvec
from fastvec.formats.sentence_pairs import Pair, load_pairs
from tests.conftest import PARSER, run_process
from tests.data.pairs import scored_pairs
from tests.data.treebank import NOUNS, VERBS

CLEAN = '1\tA dog, "Rex", runs\tIt runs\t4.5\tNEUTRAL\n2\tA cat\t"No" is a word\t1\tNEUTRAL\n'
PAIRS = [Pair('A dog, "Rex", runs', "It runs", 4.5), Pair("A cat", '"No" is a word', 1)]
HEADER = "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"


@pytest.fixture(scope="module")
def vectors():
    keys = ["the", "old", *NOUNS[1:], *VERBS]
    return fastvec.Vectors(keys, np.random.default_rng(0).normal(size=(len(keys), 12)))


def fit(vectors, **options):
    model = fastvec.Relatedness(**{"threads": 1, **options})
    return model.fit(scored_pairs(1000, 0), scored_pairs(50, 1), vectors=vectors, parser=PARSER, progress=False)


@pytest.fixture(scope="module")
def model(vectors):
    return fit(vectors, dim=32)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("relatedness") / "model.safetensors"
    model.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + (HEADER + CLEAN).replace("\n", "\r\n\r\n"),
        HEADER + CLEAN.replace("\n2", "\n" + HEADER + "2"),
        HEADER.upper() + CLEAN.replace("4.5", "4,5").replace("\n", "\t\t\n\t\t\t\n"),
        'A dog, "Rex", runs\tIt runs\t4.5\nA cat\t"No" is a word\t1',
        'score\tsentence2\tsentence1\n4.5\tIt runs\t"A dog, ""Rex"", runs"\n1\t"No" is a word\tA cat\n',
        HEADER.replace("\t", ",") + '1,"A dog, ""Rex"", runs",It runs,4.5,X\n2,A cat,"""No"" is a word",1,X\n',
        '1;"A dog, ""Rex"", runs";It runs;4,5\n2;A cat;"""No"" is a word";1\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "pairs").write_bytes(gzip.compress(text.encode()))
    assert load_pairs(tmp_path / "pairs", scored=True) == PAIRS


@pytest.mark.parametrize("row", ["a b\tc d", "7\ta b\tc d", "a b\tc d\t9", "7\ta b\tc d\t_\tNEUTRAL"])
def test_prediction_needs_no_id_or_score(tmp_path, row):
    (tmp_path / "pairs").write_text(row)
    assert [pair[:2] for pair in load_pairs(tmp_path / "pairs", scored=False)] == [("a b", "c d")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3\ta\tb\t5.1\tX", "from 1 to 5, not '5.1'"),
        ("3\ta\tb\t0\tX", "from 1 to 5"),
        ("3\ta\tb\tnan\tX", "from 1 to 5"),
        ("3\ta\tb\thigh\tX", "not 'high'"),
        ("3\ta\tb", "score is missing"),
        ("3\t\tb\t3\tX", "sentence is missing"),
        ("3\ta\tb\tc\t3\tX", "expected 5 columns"),
    ],
)
def test_mistakes_name_their_line(tmp_path, row, message):
    (tmp_path / "pairs").write_text(CLEAN + row)
    with pytest.raises(fastvec.InputError, match=f"pairs, line 3: .*{message}"):
        load_pairs(tmp_path / "pairs", scored=True)


@pytest.mark.parametrize(
    "text",
    [
        "a b\tc d\tNA\tNEUTRAL",
        "Yes\tYes\tsame",
        "1\t2\ta b\tc d\t4",
        "1\tone sentence",
        "id\tleft\tright",
        "Details\t\t\tValues\n1\ta b\tc d\t4",
        "1,A man, tired, plays,A man plays,4",
        "sentence1,sentence2,score\nWell, a man plays,A man plays",
    ],
)
def test_columns_are_never_guessed(tmp_path, text):
    (tmp_path / "pairs").write_text(text)
    with pytest.raises(fastvec.InputError, match="pairs, line"):
        load_pairs(tmp_path / "pairs", scored=False)


def test_spelling_and_punctuation_without_a_vector_change_nothing(model):
    first, *others = model.encode(["caf\xe9 sees the dog.", "cafe\u0301 sees the dog.", "caf\xe9 sees the dog!"])
    assert all((first == other).all() for other in others)


def test_the_tree_tells_what_the_mean_cannot(model, vectors):
    tree, mean = (each.evaluate(scored_pairs(200, 2)) for each in (model, fit(vectors, model="mean")))
    assert tree["pearson"] > 0.95 > 0.85 > mean["pearson"] > 0.6
    assert tree["mse"] < mean["mse"] / 3


def test_the_saved_model_needs_no_other_file(model, saved):
    pairs = scored_pairs(20, 3)
    for copy in (fastvec.load(saved), pickle.loads(pickle.dumps(model))):
        assert copy.predict(pairs) == model.predict(pairs)


def test_unknown_words_single_words_and_long_sentences(model):
    scores = model.predict([("zzz", "☃"), ("cat", "the dog sees " * 4000)])
    assert all(1 <= score <= 5 for score in scores)
    first, again, other = model.encode(["zzz", "ZZZ", "qqq"])
    assert first.shape == (32,) and (first == again).all() and (first != other).any()
    assert model.predict([]) == [] and model.encode([]).shape == (0, 32)


def test_ranking(model):
    same, swapped, other = "The old cat sees the dog.", "The cat sees the old dog.", "The old bird sees the tree."
    sentences = [other, swapped, same, swapped]
    ranked = model.rank(same, sentences)
    assert [sentence for sentence, _ in ranked] == [same, swapped, other]
    assert [score for _, score in ranked] == pytest.approx(model.predict([(same, each) for each, _ in ranked]))
    assert dict(model.rank(same, sentences, 2, mean=True)) == pytest.approx({same: 1, swapped: 1})


def test_the_commands(cli, vectors, tmp_path):
    rows = ["\t".join(map(str, pair)) + "\n" for pair in scored_pairs(60, 0)]
    (tmp_path / "pairs").write_text("".join(rows))
    vectors.save("v.bin")
    options = ["--vectors", "v.bin", "--parser", PARSER, "--epochs", 2, "--dim", 8]
    assert cli("relatedness", "train", "pairs", "--dev", "pairs", "-o", "m", *options).status == 0
    trained = fastvec.load("m")
    assert json.loads(cli("relatedness", "evaluate", "m", "pairs", "--json").out) == trained.evaluate("pairs")

    def output(command, *arguments, text=""):
        return run_process("relatedness", command, "m", *arguments, input=text, text=True, check=True).stdout

    assert list(map(float, output("predict", text="".join(rows)).split())) == pytest.approx(
        trained.predict("pairs"), 1e-4
    )
    found = np.loadtxt(output("encode", text="The cat.\n\nThe dog.\n").splitlines())
    np.testing.assert_allclose(found, trained.encode(["The cat.", "", "The dog."]), 1e-4)
    rankings = json.loads(output("rank", rows[0].split("\t")[0], "pairs", "-n", 3, "--json"))
    assert len(rankings["model"]) == 3 and rankings["mean"][0]["score"] == pytest.approx(1)
    assert output("rank", "The cat.", text="The dog.\n").count("\tThe dog.\n") == 2


def test_mistakes_give_one_error(cli, saved, tmp_path):
    (tmp_path / "pairs").write_text(CLEAN)
    (tmp_path / "empty").write_text(HEADER)
    (tmp_path / "prose").write_text("One sentence, with a comma, on each line\n")
    fastvec.Vectors(["absent"], [[1]]).save("v.bin")
    train = ["relatedness", "train", "-o", "out", "--vectors", "v.bin"]
    assert cli(*train, "pairs", "--parser", saved).failed_with("holds relatedness, not a parser")
    assert cli(*train, "empty", "--parser", PARSER).failed_with("empty is empty")
    assert cli(*train, "pairs", "--parser", PARSER).failed_with("no word of the training pairs")
    assert cli("relatedness", "predict", saved, "prose", "-o", "out").failed_with("line 1: expected two sentences")
    assert cli("relatedness", "rank", saved, " ", "prose", "-o", "out").failed_with("a sentence must have")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("given", [["a", "b"], [("a",)], [("a", 3)], [3], [{"a": "x", "b": "y"}]])
def test_bad_pairs_from_python(model, given):
    with pytest.raises(fastvec.InputError, match="pair 1"):
        model.predict(given)
