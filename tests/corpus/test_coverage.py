import json

import pytest

import fastvec

PROSE = "Rome, they said, was built slowly. We saw Rome and Paris, and then Rome again.\n" * 20
CHINESE = "".join(f"今天早上我们去了第{chr(0x4E00 + number)}个公园\uff0c然后回家吃饭。\n" for number in range(40))


def log(cli, path, *options):
    return cli("train", path, "-o", "m.safetensors", "--dim", 4, "--epochs", 1, "--sample", 0, *options)


@pytest.mark.parametrize("model", ["skipgram", "glove", "lsa", "nnlm"])
def test_the_log_gives_the_share_that_was_left_out(cli, file, model):
    path = file("aa bb\ncc dd aa\nee bb\n" * 5 + "aa cc\n" + "unusualness unusualness rare\n")
    outcome = cli("train", path, "-o", "v.bin", "--dim", 2, "--model", model)
    assert "left out 26.0% of the text, in 3 tokens such as 'unusualness', 'rare'\n" in outcome.err


def test_rows_without_text_are_counted(cli, file, text):
    rows = [json.dumps({"text": line}) for line in (None, text, "")]
    outcome = log(cli, file("\n".join(rows)), "--text-field", "text")
    assert "2 rows have no text" in outcome.err and "left out" not in outcome.err and "--tokenize" not in outcome.err


def test_raw_prose_is_told_what_to_do(cli, file):
    assert "'Rome,' and 'Rome' are different words here; for raw prose, pass --tokenize" in log(cli, file(PROSE)).err
    assert "--tokenize" not in log(cli, file(PROSE), "--tokenize").err
    assert "--tokenize" not in log(cli, file("mr. smith of the u.s. left , at 10. \n" * 20)).err


def test_a_script_without_spaces_is_told_what_to_do(cli, file):
    outcome = log(cli, file(CHINESE))
    assert outcome.failed_with("no spaces", "segmenter") and "lower min-count" not in outcome.err
    assert "segmenter" in log(cli, file(CHINESE), "--tokenize").err
    assert "segmenter" not in log(cli, file(" ".join(CHINESE))).err


def test_a_model_spells_queries_as_it_spelled_its_corpus(cli, file):
    path = file(PROSE.replace("Paris", "Cafe\u0301"))
    assert log(cli, path, "--lowercase", "--tokenize").status == 0
    assert cli("similar", "m.safetensors", "Rome") == cli("similar", "m.safetensors", "rome")
    assert cli("convert", "m.safetensors", "-o", "v.safetensors").status == 0
    trained = fastvec.Word2Vec(lowercase=True, epochs=1, sample=0).fit(path, progress=False)
    for vectors in (trained.vectors, fastvec.load("m.safetensors").vectors, fastvec.load("v.safetensors")):
        assert "ROME" in vectors and (vectors["Rome"] == vectors["rome"]).all() and "Rome ." not in vectors
        assert "rome" not in dict(vectors.most_similar("Rome")) and "rome" not in vectors.search(["Rome"])[0]
    assert "CAFE\u0301" in vectors
    assert fastvec.ratios(path, "Rome", "We", ["SAW"], lowercase=True, progress=False)[0]["word"] == "saw"
