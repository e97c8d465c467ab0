import gzip
import json
import math
from itertools import count, islice
from pathlib import Path

import pytest

import fastvec
from fastvec import InputError, OptionError
from fastvec.formats import nbest
from tests.conftest import STORED

LM = STORED / "lm-v2.safetensors"
GROUPS = [[("c3 b0 a3", -1.0), ("a3 b0 c3", -1.5)], [("a1 b2 c1", -2.0), ("", -3.0)]]
MOSES = (
    "0 ||| c3 b0 a3  ||| LM0= -12.1 TM0= -3.2 1e-05 ||| -1 ||| 0-1=0-1 2=2 ||| 0-0 1-1\n"
    "0 ||| a3 b0 c3  ||| LM0= -15.3 TM0= -2.9 0 ||| -1.5 ||| 0-2=0-2 ||| \n"
    "1 ||| a1 b2 c1 ||| d: 0 lm: -4 ||| -2\n"
    "1 |||  ||| Glue=1 Fastvec0= -3 ||| -3\n"
)
PLAIN = "c3 b0 a3\t-1\na3 b0 c3\t-1.5\n\na1 b2 c1\t-2\n\t-3\n"


@pytest.fixture(scope="module")
def model():
    return fastvec.load(LM)


def totals(groups):
    return [[(each.text, round(each.score, 3)) for each in group] for group in groups]


@pytest.mark.parametrize("weight", [0, 0.5, -1])
def test_the_new_score_adds_the_weighted_log_probability(model, weight):
    added = [[(text, round(score + weight * model.predict([text])[0], 3)) for text, score in each] for each in GROUPS]
    assert totals(model.rescore(GROUPS, weight)) == [sorted(each, key=lambda pair: -pair[1]) for each in added]


@pytest.mark.parametrize("text", [MOSES, PLAIN], ids=["moses", "plain"])
def test_every_form_of_a_list_gives_the_same(model, file, text):
    saved = "\ufeff\r\n" + text.replace("\n\n", "\n \n\n").replace("\n", "\r\n").rstrip()
    for given in (text, text.splitlines(), iter(text.splitlines(True)), saved, file(gzip.compress(saved.encode()))):
        assert totals(model.rescore(given)) == totals(model.rescore(GROUPS))


def test_candidates_need_no_score_and_may_be_words(model):
    wanted = pytest.approx(model.predict(["a3 b0 c3", "c3 b0"]))
    for given in ("c3 b0\na3 b0 c3", [[["c3", "b0"], "a3 b0 c3"]], [[(["c3", "b0"], 0), ("a3 b0 c3", 0)]]):
        (group,) = model.rescore(given)
        assert sorted(each.score for each in group)[::-1] == wanted
    assert list(model.rescore([[], []])) == [[], []] and list(model.rescore("")) == list(model.rescore([])) == []


def test_moses_lines_keep_their_fields_and_gain_a_feature(model, piped, file):
    (log,) = model.predict(["a3 b0 c3"])
    lines = piped("lm", "rescore", LM, file(MOSES), "--weight", 0.5).out.splitlines()
    features = f"LM0= -15.3 TM0= -2.9 0 Fastvec0= {log:.4f}"
    assert lines[0] == f"0 ||| a3 b0 c3 ||| {features} ||| {log / 2 - 1.5:.4f} ||| 0-2=0-2 ||| "
    assert lines[1].endswith("||| 0-1=0-1 2=2 ||| 0-0 1-1") and "Fastvec0= -3 Fastvec1= " in lines[3]
    assert piped("lm", "predict", LM, "corpus").out == piped("lm", "rescore", LM, "corpus").out
    ((marked,),) = model.rescore("7 ||| a3 b0 |0-1| c3 |2-2,wa=0-0 ,total=-1, LM0= -2| ||| 1 -2 ||| 0")
    assert (marked.id, marked.score, marked.features) == (7, pytest.approx(log), f"1 -2 {log:.4f}")


@pytest.mark.parametrize("text", [MOSES, PLAIN], ids=["moses", "plain"])
def test_the_command_writes_what_it_reads(model, piped, file, text):
    command = "lm", "rescore", LM, file(text)
    assert totals(model.rescore(piped(*command).out, 0)) == totals(model.rescore(text))
    assert piped(*command, "--best").out == "a3 b0 c3\na1 b2 c1\n"
    assert piped(*command, "--words").out.count("</s>") == 4
    best, _ = json.loads(piped(*command, "--json", "--words").out.splitlines()[0])["candidates"]
    assert sum(word["log_probability"] for word in best["words"]) == pytest.approx(best["score"] + 1.5)


@pytest.mark.parametrize(
    ("start", "line", "message"),
    [
        (MOSES, "1 ||| a ||| -2", "expected the fields"),
        (MOSES, "a b", "expected the fields"),
        (MOSES, "one ||| a ||| F= 1 ||| -2", "whole number"),
        (MOSES, "1 ||| a ||| b ||| 1 ||| -2", "expected features"),
        (MOSES, "1 ||| a ||| F= 1 ||| high", "not 'high'"),
        (MOSES, "1 ||| a ||| F= 1 ||| nan", "not 'nan'"),
        (MOSES, "0 ||| a ||| F= 1 ||| -2", "the id 0 has come before"),
        (PLAIN, "1 ||| a ||| F= 1 ||| -2", "first has not"),
        (PLAIN, "-2\ta b", "not 'a b'"),
        (PLAIN, "a b", "only some candidates"),
    ],
    ids=range(10),
)
def test_a_malformed_line_is_an_error_with_its_file_and_line(piped, file, start, line, message):
    outcome = piped("lm", "rescore", LM, file(start + line))
    assert outcome.failed_with(f"corpus, line {len(start.splitlines()) + 1}:", message) and not Path("piped").exists()


def test_an_endless_list_streams_but_an_endless_group_is_refused(model, monkeypatch):
    lines = (f"{number // 2} ||| a1 ||| ||| 0" for number in count())
    assert [(len(group), group[0].id) for group in islice(model.rescore(lines), 2)] == [(2, 0), (2, 1)]
    monkeypatch.setattr(nbest, "MAX_GROUP_CANDIDATES", 9)
    with pytest.raises(InputError, match="line 10: a group is past the limit"):
        next(model.rescore("a1" for _ in count()))


def test_scores_that_are_given_as_words_are_reported_once(model):
    for given in ("a1 -1.5\nb2 2.5\n\na1 -1\n", [[("a1 b2", "-1"), ("a1", "-2e-05")]]):
        with pytest.warns(UserWarning, match="group 1 ends in a number.*tab") as caught:
            list(model.rescore(given))
        assert len(caught) == 1


@pytest.mark.parametrize("missing", [None, math.nan])
def test_a_missing_sentence_is_an_error(model, missing):
    with pytest.raises(InputError, match="sentence 2"):
        model.predict(["a1", missing])


def test_mistakes_in_python_are_explained(model, file):
    for given in (3, [3], [[3]], ["a", ["b"]], [["a", ("b", 1)]], [[("a", math.nan)]], {"a": 1}):
        with pytest.raises(InputError):
            list(model.rescore(given))
    with pytest.raises(InputError, match="pass a Path"):
        model.rescore(str(file(MOSES)))
    with pytest.raises(OptionError, match="weight"):
        model.rescore(MOSES, math.nan)
    for given in (MOSES, MOSES.splitlines(), file(MOSES)):
        with pytest.raises(InputError, match="pass it to rescore"):
            model.predict(given)


def test_the_words_scores_sum_to_the_lines(model, piped, file):
    lines = ["a3 b0 c3", "", "<s> a1 novel </s> b2", "0 ||| a1"]
    scores = model.score(lines, words=True)
    assert [word for word, _ in scores[2]["words"]] == ["a1", "novel", "</s>", "b2", "</s>"]
    assert scores[0]["words"][2][1] == pytest.approx(math.log(dict(model.next_words("a3 b0"))["c3"]), abs=1e-4)
    assert [sum(log for _, log in each["words"]) for each in scores] == pytest.approx(model.predict(lines))
    for row in piped("lm", "predict", LM, file("\n".join(lines)), "--words").out.splitlines():
        total, *logs = map(float, row.split("\t")[::2])
        assert sum(logs) == pytest.approx(total, abs=1e-3)


def test_every_form_of_sentences_gives_the_same(model, file):
    text = "\ufeffa3 b0\r\n\r\nc3\r\n"
    for given in (text, file(text), [["a3", "b0"], [], ["c3"]], iter(["a3 b0", "", "c3"])):
        assert model.predict(given) == model.predict(["a3 b0", "", "c3"])
    with pytest.warns(UserWarning, match="pass a Path"):
        assert len(model.predict(str(file(text)))) == 1
    for given in ([file("a3 b0\n"), file("c3\n", "other")], ["a3 b0", "c3"], iter([["a3", "b0"], ["c3"]])):
        assert model.evaluate(given) == model.evaluate(str(file(text, "whole")))
