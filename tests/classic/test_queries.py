import subprocess
import sys
from pathlib import Path

import pytest

from fastvec import Vectors
from tests.conftest import run_process

RULE = "-" * 72


@pytest.fixture
def path(tmp_path):
    keys = ["</s>", "man", "woman", "King", "queen", "KING", "café"]
    rows = [[0, -1, 0], [1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1], [1, 0.5, 2], [-3, 0, 0]]
    Vectors(keys, rows).save(tmp_path / "v.bin")
    return tmp_path / "v.bin"


def output(*arguments, text):
    return run_process(*arguments, input=text.encode(), check=True).stdout.decode()


def test_distance(path):
    ask = "Enter word or sentence (EXIT to break): "
    lines = output("distance", path, text="man woman\r\nnone\nEXIT\nman\n").split("\n")
    assert lines[:3] == [ask, "Word: man  Position in vocabulary: 1", ""]
    assert lines[5:8] == [" " * 46 + "Word       Cosine distance", RULE, " " * 45 + "queen\t\t0.754344"]
    assert lines[11].startswith(" " * 45 + "café\t\t-0.9238")
    assert lines[12:] == [ask, "Word: none  Position in vocabulary: -1", "Out of dictionary word!", ask]


def test_word_analogy_through_a_symlink_ends_with_its_input(path):
    (link := path.parent / "word-analogy").symlink_to(Path(sys.executable).with_name("fastvec"))
    lines = subprocess.check_output([link, path], input="man King\nman woman King\n", text=True).split("\n")
    assert lines[0].startswith("Enter three words (EXIT to break): Only 2 words were entered")
    assert lines[8:10] == [" " * 46 + "Word              Distance", RULE]
    assert [line.split()[0] for line in lines[10:]] == ["queen", "KING", "Enter"]


def test_compute_accuracy(path):
    questions = ": one\nman woman king queen\nMAN woman king café\nman woman king none\n: two\nman woman none none\n"
    assert output("compute-accuracy", path, text=questions).splitlines() == [
        "one:",
        "ACCURACY TOP1: 50.00 %  (1 / 2)",
        "Total accuracy: 50.00 %   Semantic accuracy: 50.00 %   Syntactic accuracy: -nan % ",
        "two:",
        "ACCURACY TOP1: 0.00 %  (0 / 1)",
        "Total accuracy: 50.00 %   Semantic accuracy: 50.00 %   Syntactic accuracy: -nan % ",
        "Questions seen / total: 2 4   50.00 % ",
    ]
    assert "total: 1 4" in output("compute-accuracy", path, 5, text=questions)
    assert b"line 2: expected four words" in run_process("compute-accuracy", path, input=b": a\nb c\n").stderr


def test_keys_stay_text(tmp_path):
    Vectors(["a", "b\x1b[2J", "c\nd\t1"], [[1, 0], [1, 1], [1, 2]]).save(path := tmp_path / "v.safetensors")
    shown = output("distance", path, text="a\nb\x1b[2J\n") + output("compute-accuracy", path, text=": \x1b\na a a a\n")
    assert "\x1b" not in shown
    assert " c\\nd\\t1\t\t" in shown


def test_word2phrase(cli, tmp_path):
    (tmp_path / "in").write_bytes(b"new york \xff\r\n\nin new\nyork  new york\n")
    assert cli("word2phrase", "-train", "in", "-output", "out", "-min-count", 2, "-threshold", 0.5).status == 0
    assert (tmp_path / "out").read_bytes() == b" new_york \xff\n\n in new\n york new_york\n"
    assert cli("word2phrase", "-train", "in").failed_with("-output must name a file")
    assert cli("distance", "missing").failed_with("missing")
