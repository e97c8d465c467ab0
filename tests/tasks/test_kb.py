import gzip
import json
import math
import pickle
import random

import numpy as np
import pytest

import fastvec
from fastvec.formats.triples import words_of
from fastvec.tasks.kb.thresholds import Scored, fit_thresholds
from tests.conftest import STORED, saved_bytes
from tests.data.facts import KINDS, facts


def fit(*files, **options):
    return fastvec.KnowledgeBase(**{"dim": 8, "threads": 1, "epochs": 8} | options).fit(*files, progress=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("facts")
    for seed, name in enumerate(["train", "dev", "test"]):
        (folder / name).write_text(facts(100 if seed else 4000, seed, seed > 0))
    fit(folder / "train", folder / "dev").save(folder / "model")
    return folder


def test_names_are_cut_into_words():
    assert list(map(words_of, ["__a__Testudo_12", "Apollo_11", "New York", "__1_1", "__"])) == [
        ["a", "testudo"],
        ["apollo", "11"],
        ["new", "york"],
        ["1"],
        ["__"],
    ]


def test_each_relation_gets_its_best_threshold():
    scores, kinds = np.float32([*range(10), *range(100, 110)]), np.uint32([0] * 10 + [1] * 10)
    trained = Scored(scores, np.isin(scores, [7, 8, 9, *range(101, 110)]), kinds)
    assert fit_thresholds(None, trained).tolist() == [6.5, 100.5]
    # A few held-out triples do not outweigh the training ones, but many do.
    for copies, threshold in [(1, 6.5), (100, 3.5)]:
        held_out = Scored(np.float32([4, 3] * copies), np.array([True, False] * copies), np.uint32([0, 0] * copies))
        assert fit_thresholds(held_out, trained).tolist() == [threshold, 100.5]


def test_unseen_entities_are_built_from_their_words(cli, data):
    scores = json.loads(cli("kb", "evaluate", data / "model", data / "test", "--json").out)
    assert scores["accuracy"] > 97 and (scores["unseen_entities"], scores["unknown_entities"]) == (48, 0)
    scores = fastvec.load(data / "model").evaluate([("novel", "_like", "red_oak", 1), ("oak", "_like", "novel", -1)])
    assert [scores[name] for name in ("unseen_entities", "unknown_entities", "unknown_triples")] == [3, 1, 2]


def test_thresholds_come_from_held_out_triples_if_there_is_no_dev_set(cli, data):
    fastvec.Vectors(KINDS, np.eye(4, 20)).save("v.bin")
    assert (
        "held out"
        in cli(
            "kb", "train", data / "train", "-o", "m", "--dim", 8, "--epochs", 5, "--threads", 1, "--vectors", "v.bin"
        ).err
    )
    assert fastvec.load("m").evaluate(data / "test")["accuracy"] > 90


def test_predict_labels_triples_and_answers_questions(piped, data, file):
    given = file("oak _like oak -1\noak\t_after\t?\n\n? _after oak\nred oak\t_like\tlute\n")
    true, tails, blank, heads, false = (
        line.split("\t") for line in piped("kb", "predict", data / "model", given, "-n", 3).out.splitlines()
    )
    assert (true[0], false[0], len(tails), blank) == ("1", "-1", 6, [""])
    assert all("trout" in name for name in tails[::2]) and all("lute" in name for name in heads[::2])
    model = pickle.loads(pickle.dumps(fastvec.load(data / "model")))
    ((answer, score),) = model.rank("oak", "_after", topn=1)
    assert answer == tails[0] and model.score([("oak", "_after", answer)]) == [pytest.approx(score, abs=1e-5)]


def test_entities_with_no_known_word_are_counted_once(data, file):
    model = fastvec.load(data / "model")
    text = "oak _like oak\noak _like zzz\nqqq _like zzz\n"
    for given in (text, text.splitlines(), file(text)):
        with pytest.warns(UserWarning, match="no known word: 2, the first 'zzz'") as caught:
            model.predict(given)
        assert len(caught) == 1
    with pytest.warns(UserWarning, match="no known word: 1"):
        model.rank("zzz", "_like")


def test_every_line_gets_a_row(piped, data, file):
    given = file("head relation tail\n\noak _like oak\n# a comment\n \t\noak _like lute\n\n")
    rows = piped("kb", "predict", data / "model", given).out.splitlines()
    assert [row.split("\t")[0] for row in rows] == ["", "", "1", "", "", "-1", ""]
    objects = list(map(json.loads, piped("kb", "predict", data / "model", given, "--json").out.splitlines()))
    assert [each["label"] for each in objects] == [None, None, 1, None, None, -1, None]
    model = fastvec.load(data / "model")
    assert model.predict(given) == [None, None, True, None, None, False, None]
    assert model.predict(["", (), [""], ("oak", "_like", "oak")]) == [None, None, None, True]
    assert math.isnan(model.score([()])[0])


def residents(people, cities, staying, name):
    """Birthplaces are random, and the share `staying` still live there. Also a further tenth of the homes."""
    draw = random.Random(0)
    births = [(name.format(number), "born_in", f"city{draw.randrange(cities)}") for number in range(people)]
    homes = [
        (person, "lives_in", city if draw.random() < staying else f"city{draw.randrange(cities)}")
        for person, _, city in births
    ]
    return births + homes[people // 10 :], homes[: people // 10]


def elsewhere(triples, cities):
    draw = random.Random(1)
    return [
        (person, relation, f"city{(int(city[4:]) + draw.randrange(1, cities)) % cities}")
        for person, relation, city in triples
    ]


@pytest.mark.parametrize(("staying", "name", "best", "epochs"), [(1, "person{}", 100, 30), (0, "person_{}", 50, None)])
def test_facts_are_learnt_and_the_reported_score_is_honest(capsys, staying, name, best, epochs):
    known, unseen = residents(300, 10, staying, name)
    model = fastvec.KnowledgeBase(threads=1, epochs=epochs).fit(known)
    reported = float(capsys.readouterr().err.split("dev accuracy")[-1])
    assert np.mean(model.predict(known)) > 0.97 and np.mean(model.predict(elsewhere(known, 10))) < 0.1
    assert np.mean([model.rank(person, relation, topn=1)[0][0] == city for person, relation, city in known]) > 0.97
    assert np.mean(model.predict([(person, relation, known[0][0]) for person, relation, _ in known])) < 0.05
    actual = 50 * (np.mean(model.predict(unseen)) + 1 - np.mean(model.predict(elsewhere(unseen, 10))))
    assert actual == pytest.approx(best, abs=10) and best - 20 < reported < best + 10


def test_a_dev_set_at_chance_does_not_stop_the_facts_being_learnt():
    known, unseen = residents(200, 10, 0, "person{}")
    dev = [(*triple, 1) for triple in unseen] + [(*triple, -1) for triple in elsewhere(unseen, 10)]
    model = fastvec.KnowledgeBase(threads=1).fit(known, dev, progress=False)
    assert np.mean(model.predict(known)) > 0.95 and np.mean(model.predict(elsewhere(known, 10))) < 0.15


def test_the_reverse_of_a_held_out_triple_does_not_give_it_away(capsys):
    couples = np.random.default_rng(0).integers(100, size=(400, 2)).tolist()
    known = [(f"p{one}", "knows", f"p{other}") for couple in couples for one, other in (couple, couple[::-1])]
    fastvec.KnowledgeBase(threads=1, epochs=15).fit(known)
    assert float(capsys.readouterr().err.split("dev accuracy")[-1]) < 62


def test_names_with_the_same_words_are_different_entities(capsys, tmp_path):
    names = ["__bank_1", "__bank_2", "Apple", "apple", "dog bites man", "man_bites_dog"]
    fastvec.KnowledgeBase(threads=1).fit([(name, "is", f"kind{k}") for k, name in enumerate(names)]).save(
        tmp_path / "m"
    )
    assert "accuracy" not in capsys.readouterr().err  # so few triples give no honest score
    model = fastvec.load(tmp_path / "m")
    assert [model.rank(name, "is", topn=1)[0][0] for name in names] == [f"kind{k}" for k in range(6)]


def test_a_relation_with_one_tail_gets_a_threshold():
    known = residents(60, 5, 1, "person{}")[0] + [(f"person{number}", "is_a", "human") for number in range(60)]
    model = fastvec.KnowledgeBase(threads=1, epochs=20).fit(known, progress=False)
    assert model.predict([("person7", "is_a", "human"), ("person7", "is_a", "city1")]) == [True, False]


def test_files_as_people_save_them_give_the_same_model(file, tmp_path):
    text = facts(50, 0)
    odd = "\ufeffHead Relation Tail\r\n" + text.replace("\t", "  ").replace("\n", " 1\r\n\r\n")
    corpora = file(text, "a"), file(gzip.compress(odd.encode()), "b"), [line.split() for line in text.splitlines()]
    rows = (f'"{tail}";{head};{relation}\n' for head, relation, tail in corpora[2])
    corpora += file(text.replace("\t", ","), "c"), file("Our facts\ntail;head;relation\n" + "".join(rows), "d")
    assert len({saved_bytes(fit(each, epochs=1), tmp_path) for each in corpora}) == 1


@pytest.mark.parametrize(
    ("command", "line", "phrase"),
    [
        ("predict", "oak _near oak", "unknown relation '_near'"),
        ("predict", "oak _like", "expected a head"),
        ("predict", "oak\t\toak", "expected a head"),
        ("predict", "\t_like\toak\t1", "expected a head"),
        ("predict", "red oak,_like,white oak", "unknown relation"),
        ("predict", "head tail relation", "order"),
        ("predict", "? _like ?", "either"),
        ("evaluate", "oak _like oak maybe", "'maybe'"),
        ("evaluate", "oak _like ? 1", "question"),
    ],
)
def test_bad_triples_are_errors_with_their_line(cli, piped, data, file, command, line, phrase):
    run = piped if command == "predict" else cli
    assert run("kb", command, data / "model", file(f"oak _like oak 1\n{line}\n")).failed_with("corpus, line 2", phrase)


def test_bad_training_is_explained(cli, data, file):
    assert cli("kb", "train", data / "dev", "-o", "m").failed_with("line 2", "false triple")
    assert cli("kb", "train", data / "train", "--dev", file("oak _like oak -1\n"), "-o", "m").failed_with("only false")
    for wrong in ([{"head": "a", "relation": "r", "tail": "b"}], [("a", "r", None)], ("a", "r", "b"), None):
        with pytest.raises(fastvec.InputError, match="triple"):
            fit(wrong)
    assert cli("kb", "train", file("a r a\n"), "-o", "m").failed_with("two entities")
    assert cli("kb", "train", data / "train", "-o", "m", "--rate", 1e6, "--epochs", 2).failed_with("diverged")


def test_a_stored_model_without_entity_vectors_is_saved_whole(tmp_path):
    model = fastvec.load(STORED / "kb-v2.safetensors")
    model.save(tmp_path / "m")
    assert fastvec.load(tmp_path / "m").rank("oak", "_like") == model.rank("oak", "_like")


def test_a_stored_model_keeps_opening():
    assert fastvec.load(STORED / "kb-v2.safetensors").predict([("oak", "_like", "oak"), ("oak", "_like", "lute")]) == [
        True,
        False,
    ]
