import json

import numpy as np
import pytest

import fastvec
from fastvec import Alignment, InputError, Vectors
from fastvec.formats.dictionaries import read_dictionary
from fastvec.vectors.search import unit_rows

RANDOM = np.random.default_rng(0)
SOURCE = Vectors([f"s{row}" for row in range(300)], RANDOM.normal(0.3, 1, (300, 10)))
TARGET = Vectors([f"t{row}" for row in range(300)], SOURCE.matrix @ np.linalg.qr(RANDOM.normal(size=(10, 10)))[0])
PAIRS = list(zip(SOURCE.keys, TARGET.keys, strict=True))


@pytest.mark.parametrize("method", ["orthogonal", "least-squares"])
def test_a_rotation_is_recovered_exactly(method, tmp_path):
    Alignment(method=method).fit(SOURCE, TARGET, PAIRS[:50]).save(tmp_path / "map")
    alignment = fastvec.load(tmp_path / "map")
    np.testing.assert_allclose(alignment.transform().matrix, unit_rows(TARGET.matrix), atol=1e-5)
    assert alignment.evaluate(PAIRS[50:]) == {"p1": 100, "p5": 100, "coverage": 100, "covered": 250, "total": 250}


def test_csls_equals_its_definition():
    noisy = Vectors(TARGET.keys, TARGET.matrix + RANDOM.normal(0, 0.7, TARGET.matrix.shape))
    alignment = Alignment().fit(SOURCE, noisy, PAIRS[:100])
    mean = unit_rows(noisy.matrix).mean(axis=0)
    cosines = unit_rows(alignment.transform().matrix - mean) @ unit_rows(unit_rows(noisy.matrix) - mean).T
    scores = 2 * cosines - np.sort(cosines, axis=0)[-10:].mean(axis=0)
    for csls, wanted in ((False, cosines), (True, scores)):
        found = [best[0] for best in alignment.translate(SOURCE.keys, csls=csls)]
        assert [key for key, _ in found] == [noisy.keys[row] for row in wanted.argmax(axis=1)]
        np.testing.assert_allclose([score for _, score in found], wanted.max(axis=1), atol=1e-5)


def test_each_source_word_is_one_trial():
    alignment = Alignment().fit(SOURCE, TARGET, PAIRS[:50])
    test = [("S60", "T0"), ("s60", "T60"), ("s61", "t0"), ("s62", "none"), ("none", "t1")]
    assert {"p1": 50, "covered": 2, "total": 4}.items() <= alignment.evaluate(test).items()
    with pytest.warns(UserWarning, match="1 of the 2 test words were also learned from"):
        alignment.evaluate(PAIRS[49:51])


def test_dimensions_and_small_dictionaries():
    narrow = Vectors(TARGET.keys, TARGET.matrix[:, :8])
    assert Alignment(method="least-squares").fit(SOURCE, narrow, PAIRS[:200]).evaluate(PAIRS[200:])["p1"] > 95
    with pytest.raises(InputError, match="equal dimensions"):
        Alignment().fit(SOURCE, narrow, PAIRS)
    with pytest.raises(InputError, match="source, then target"):
        Alignment().fit(TARGET, SOURCE, PAIRS)
    with pytest.warns(UserWarning, match="only 3 pairs"):
        Alignment().fit(SOURCE, TARGET, PAIRS[:3])


@pytest.mark.parametrize(
    "text",
    [
        "dog\tHund\nstreet\tStraße",
        "\ufeffSource,Target\r\n\r\ndog, Hund\r\n,\r\nstreet,Straße\r\n",
        '# a note\n"dog";Hund\n"street";"Straße"\n',
        "English\tGerman\ndog\tHund\nstreet\tStraße\n",
        "dog Hund 0.9\nstreet Straße 0.8\n",
        "My words\n,target,source\n0,Hund,dog\n1,Straße,street\n",
        "id,en,de\n1,dog,Hund\n2,street,Straße\n",
        "dog ||| Hund\nstreet ||| Straße\n",
        "1;dog;Hund\n2;street;Straße\n",
        "dog   Hund\nstreet Straße\n",
    ],
)
def test_dictionaries_as_people_save_them(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    assert read_dictionary(tmp_path / "pairs") == [("dog", "Hund"), ("street", "Straße")]


def test_a_title_without_a_header_is_reported(file):
    with pytest.warns(UserWarning, match="line 1: passed over as a title"):
        assert read_dictionary(file("Basic words\ndog\tHund\nice cream\tEis\n")) == [
            ("dog", "Hund"),
            ("ice cream", "Eis"),
        ]
    with pytest.raises(InputError, match="line 3"):
        read_dictionary(file("dog\tHund\ncat\tKatze\nice cream\n"))


def test_one_delimiter_serves_the_whole_file(tmp_path):
    (tmp_path / "pairs").write_text("a b\n1,000 1.000\n&amp; und\n# #\n")
    assert read_dictionary(tmp_path / "pairs")[1:] == [("1,000", "1.000"), ("&amp;", "und"), ("#", "#")]


def test_the_command(cli, tmp_path):
    SOURCE.save("s.bin")
    TARGET.save("t.vec")
    for name, pairs in (("train", PAIRS[:50]), ("test", PAIRS[50:]), ("bad", [("a", "b"), ("c",)])):
        (tmp_path / name).write_text("".join(" ".join(pair) + "\n" for pair in pairs))
    command = "align", "s.bin", "t.vec"
    found = json.loads(cli(*command, "train", "--test", "test", "--translate", "s70", "-o", "m.bin", "--json").out)
    assert (found["p1"], found["translations"]["s70"][0]["word"]) == (100, "t70")
    assert TARGET.most_similar(Vectors.load("m.bin")["s80"])[0][0] == "t80"
    assert "P@1 100.00%" in cli(*command, "train", "--test", "test", "--csls").out
    assert cli(*command, "bad", "--test", "test").failed_with("bad, line 2")
    assert cli(*command, "train").failed_with("nothing to do")
