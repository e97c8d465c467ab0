import gzip
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import InputError, load_pairs
from fastvec.formats.pair_tables import Pair
from tests.conftest import PARSER, STORED
from tests.data.pairs import scored_pairs
from tests.data.treebank import NOUNS, VERBS

CLEAN = '1\tA dog, "Rex", runs\tIt runs\t4.5\tNEUTRAL\n2\tA cat\t"No" is a word\t1\tNEUTRAL\n'
PAIRS = [Pair('A dog, "Rex", runs', "It runs", 4.5), Pair("A cat", '"No" is a word', 1)]
STS = (
    'main-news\theadlines\t2013\t0001\t4.500\tA dog, "Rex", runs\tIt runs\n'
    'main-captions\tMSRvid\t2012test\t0002\t1\tA cat\t"No" is a word\tA source\tAnother source\n'
)
HEADER = "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"


def rescaled(pairs, low, high):
    return [(first, second, low + (score - 1) / 4 * (high - low)) for first, second, score in pairs]


def as_lines(pairs):
    return ["\t".join(map(str, pair)) + "\n" for pair in pairs]


def with_scores(scores):
    return [("a cat", "a dog", score) for score in scores]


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
        STS,
        STS.replace("\t0001", "").replace("\t0002", ""),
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
        ("3\ta\tb\tnan\tX", "must be a number, not 'nan'"),
        ("3\ta\tb\t-inf\tX", "must be a number"),
        ("3\ta\tb\t1e300\tX", "past the limit"),
        ("3\ta\tb\t999\tX", "999 lies far from the others, which run from 1 to 4.5"),
        ("3\ta\tb\thigh\tX", "not 'high'"),
        ("3\ta\tb", "score is missing"),
        ("3\t\tb\t3\tX", "sentence is missing"),
        ("3\ta\tb\tc\t3\tX", "expected 5 columns"),
    ],
)
def test_mistakes_name_their_line(tmp_path, row, message):
    (tmp_path / "pairs").write_text(CLEAN + row)
    with pytest.raises(InputError, match=f"pairs, line 3: .*{message}"):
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
    with pytest.raises(InputError, match="pairs, line"):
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


def test_the_commands(cli, piped, file, vectors, tmp_path):
    rows = as_lines(rescaled(scored_pairs(60, 0), 0, 100))
    (tmp_path / "pairs").write_text("".join(rows))
    vectors.save("v.bin")
    options = ["--vectors", "v.bin", "--parser", PARSER, "--epochs", 2, "--dim", 8]
    assert cli("relatedness", "train", "pairs", "--dev", "pairs", "-o", "m", *options).status == 0
    trained = fastvec.load("m")
    assert json.loads(cli("relatedness", "evaluate", "m", "pairs", "--json").out) == trained.evaluate("pairs")

    def output(command, *arguments, text=""):
        return piped("relatedness", command, "m", *arguments, *[file(text)] if text else []).out

    assert list(map(float, output("predict", text="".join(rows)).split())) == pytest.approx(
        trained.predict(Path("pairs")), 1e-4
    )
    found = np.loadtxt(output("encode", text="The cat.\n\nThe dog.\n").splitlines())
    np.testing.assert_allclose(found, trained.encode(["The cat.", "", "The dog."]), 1e-4)
    rankings = json.loads(output("rank", rows[0].split("\t")[0], "pairs", "-n", 3, "--json"))
    assert len(rankings["model"]) == 3 and rankings["mean"][0]["score"] == pytest.approx(1)
    listing = output("rank", "The cat.", text="The dog.\n")
    assert listing.count("\tThe dog.\n") == 2 and "(0 to 100)" in listing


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


@pytest.mark.parametrize(
    "given", [["a", "b"], [("a",)], [("a", 3)], [3], [["the", "old", "cat"]], ["a\tb\nc\td"], [{"a": "x", "b": "y"}]]
)
def test_bad_pairs_from_python(model, given):
    with pytest.raises(InputError, match="pair 1"):
        model.predict(given)


def fit_briefly(vectors, train, dev=None, **options):
    model = fastvec.Relatedness(dim=4, epochs=1, threads=1, **options)
    return model.fit(train, dev, vectors=vectors, parser=PARSER, progress=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 100), (-3, -1)])
def test_the_answers_are_on_the_scale_of_the_training_pairs(vectors, tmp_path, low, high):
    pairs = scored_pairs(30, 0)
    fit_briefly(vectors, rescaled(pairs, low, high)).save(tmp_path / "m")
    loaded, usual = fastvec.load(tmp_path / "m"), fit_briefly(vectors, pairs)
    wanted = low + (np.array(usual.predict(pairs)) - 1) / 4 * (high - low)
    assert loaded.scale == (low, high) and loaded.predict(pairs) == pytest.approx(wanted, abs=1e-4)
    error = usual.evaluate(pairs)["mse"] * ((high - low) / 4) ** 2
    assert loaded.evaluate(rescaled(pairs, low, high))["mse"] == pytest.approx(error, 1e-4)
    embedders = (
        fastvec.SentenceVectors(vectors, weighting="learned", pairs=each)
        for each in (pairs, rescaled(pairs, low, high))
    )
    np.testing.assert_allclose(*(each.fit_transform(["The old cat"]) for each in embedders), atol=1e-4)


def test_a_narrow_scale_is_printed_with_more_decimals(cli, piped, vectors, file):
    pairs = rescaled(scored_pairs(30, 0), 0.001, 0.01)
    model, given = fit_briefly(vectors, pairs), file("".join(as_lines(pairs)))
    model.save("m")
    assert piped("relatedness", "predict", "m", given).out.split() == [f"{each:.6f}" for each in model.predict(pairs)]
    assert cli("relatedness", "evaluate", "m", given).out.split()[-1] == f"{model.evaluate(pairs)['mse']:.8f}"


def test_stored_models_keep_their_scales():
    old, new = (fastvec.load(STORED / f"relatedness-{version}.safetensors") for version in ("v1", "v3"))
    pairs = scored_pairs(2, 2)
    assert old.scale == (1, 5) and old.predict(pairs) == pytest.approx([4.993, 4.9911], abs=1e-3)
    assert new.scale == (-50, 50) and new.predict(pairs) == pytest.approx([49.516, 49.429], abs=1e-2)


EVEN = np.linspace(0, 5, 200).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "scores",
    [[3], [0, 4.5, 5], [0] * 99 + [1], [1] + [2, 3, 4] * 99 + [5], [0, 0.3] + [0.1, 0.2] * 99, np.square(EVEN)],
    ids=range(6),
)
def test_few_or_uneven_scores_are_no_outliers(scores):
    assert [pair.score for pair in load_pairs(with_scores(scores))] == list(scores)


@pytest.mark.parametrize("stray", [[45], [-99] * 8, [7], [-1] * 8])
def test_an_outlier_is_reported_with_its_line(file, stray):
    path = file("".join(as_lines(with_scores([*EVEN[:9], *stray, *EVEN[9:]]))))
    report = pytest.raises if abs(stray[0]) > 10 else pytest.warns
    with report(InputError if abs(stray[0]) > 10 else UserWarning, match="line 10: .* run from 0 to 5; .*--min-score"):
        load_pairs(path)
    with pytest.raises(InputError, match=r"line 10: .* --m..-score [05];"):
        load_pairs(path, min_score=0, max_score=5)
    with warnings.catch_warnings(action="error"):
        assert len(load_pairs(path, min_score=-100, max_score=100)) == len(EVEN) + len(stray)


def test_the_scale_can_be_given(vectors):
    pairs = scored_pairs(9, 0)
    assert fit_briefly(vectors, pairs, min_score=0).scale == (0, 5)
    with pytest.raises(fastvec.OptionError, match="must be below"):
        fit_briefly(vectors, pairs, min_score=5, max_score=1)
    with pytest.raises(InputError, match="every score is 3"):
        fit_briefly(vectors, with_scores([3, 3]))


@pytest.mark.parametrize(("low", "high"), [(0, 5), (0, 1), (0, 100), (1, 2)])
def test_a_file_on_another_scale_is_reported(model, vectors, file, low, high):
    pairs = scored_pairs(30, 0)
    other = file("".join(as_lines(rescaled(pairs, low, high))), "other")
    with pytest.warns(UserWarning, match="other.* 1 to 5"):
        assert model.evaluate(other)["pearson"] > 0.9
    with pytest.warns(UserWarning, match="other.* 1 to 5"):
        fit_briefly(vectors, pairs, other)
    with pytest.warns(UserWarning, match="check that they are on one scale"):
        load_pairs([other, *pairs * 4])


def test_an_outlier_is_reported_in_a_test_set_and_by_embed(model, vectors, piped, file):
    path = file("".join(as_lines([*scored_pairs(60, 0), *with_scores([45])])))
    with pytest.raises(InputError, match="line 61: the score 45"):
        model.evaluate(path)
    vectors.save("v.bin")
    command = ["embed", "v.bin", file("The cat\n", "text"), "--weighting", "learned", "--pairs", path]
    assert piped(*command).failed_with("line 61: the score 45")
    assert len(piped(*command, "--min-score", -1, "--max-score", 50).out.split()) == vectors.dim


def test_every_form_of_input_gives_the_same_scores(model, file):
    pairs = [("The cat sees the dog", "The old cat"), ("", ""), ("The bird", "The dog sees the tree")]
    wanted = pytest.approx(model.predict(pairs), nan_ok=True)
    lines = as_lines(pairs)
    words = [(first.split(), second.split()) for first, second in pairs]
    records = "".join(json.dumps({"s1": first, "s2": second}) + "\n" for first, second in pairs)
    mixed = [(words[0][0], pairs[0][1]), [], lines[2].strip()]
    for given in (
        lines,
        iter(words),
        mixed,
        "\ufeff" + "\r\n".join(map(str.strip, lines)),
        file("".join(lines)),
        records,
    ):
        assert model.predict(given) == wanted
    assert np.isnan(model.predict(["s1,s2", "a cat,a dog", "", None])).tolist() == [True, False, True, True]
    with pytest.raises(InputError, match="pass a Path"):
        model.predict(str(file("".join(lines))))


def test_lists_of_words_are_not_split_again(model):
    raw, same, other = model.encode(["The cat.", ["The", "cat", "."], ["The cat."]])
    assert (raw == same).all() and (raw != other).any()
    pairs = scored_pairs(9, 0)
    words = [(first[:-1].split(), second[:-1].split(), score) for first, second, score in pairs]
    assert model.evaluate(words)["pearson"] > 0.9
