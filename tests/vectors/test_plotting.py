import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

import fastvec
from fastvec.vectors.plotting import place_labels

pytest.importorskip("matplotlib")
pytest.importorskip("sklearn")

KEYS = ["$x^$", "<b>&", "a\x01", *(f"w{row}" for row in range(3, 60))]
GROUPS = np.arange(len(KEYS)) % 3
VECTORS = fastvec.Vectors(KEYS, np.eye(8)[GROUPS] + np.random.default_rng(0).normal(0, 0.1, (len(KEYS), 8)))


def texts_of(path):
    return {element.text: element.get("style") for element in ElementTree.parse(path).iterfind(".//{*}text")}


@pytest.mark.parametrize("method", ["tsne", "pca"])
def test_groups_stay_together_and_words_stay_text(tmp_path, method):
    points = np.array(list(fastvec.plot(VECTORS, tmp_path / "p.svg", method=method, clusters=3).values()))
    distances = np.linalg.norm(points - points[:, None], axis=2)
    assert (GROUPS[distances.argsort()[:, 1]] == GROUPS).all()
    texts = texts_of(tmp_path / "p.svg")
    assert list(texts) == ["$x^$", "<b>&", "a\\x01", *KEYS[3:]]
    assert len(set(texts.values())) == len(set(zip(texts.values(), GROUPS, strict=True))) == 3


def test_labels_hide_nothing_even_where_points_coincide():
    points = np.vstack([np.full((10, 2), 300), np.random.default_rng(0).uniform(50, 550, (60, 2))])
    centres, far = place_labels(points, np.tile([40.0, 12], (70, 1)), np.array([600, 600]))
    assert all((abs(a - b) >= [40, 12]).any() for a, b in combinations(centres, 2))
    assert (abs(centres - points[:, None]) >= [20, 6]).any(axis=2).all() and 0 < far.sum() < 20


def test_the_command(cli, tmp_path, monkeypatch):
    VECTORS.save("v.bin")
    assert cli("plot", "v.bin", "w3", "w4", "--neighbours", 2, "-o", "p.svg").status == 0
    assert len(texts_of("p.svg")) == 6
    assert cli("plot", "v.bin", "--arrows", "w3", "w4", "-o", "p.PNG").status == 0
    assert (tmp_path / "p.PNG").read_bytes()[1:4] == b"PNG"
    for options, message in [
        (["w3"], "from 2 to 1,000 words"),
        (["w3", "w400"], "did you mean 'w40'"),
        (["--arrows", "w3"], "pairs of words"),
        (["--neighbours", 3], "needs words"),
    ]:
        assert cli("plot", "v.bin", *options, "-o", "bad.png").failed_with(message)
    assert cli("plot", "v.bin", "-o", "bad.jpg").failed_with(".png or .svg")
    monkeypatch.setitem(sys.modules, "sklearn.manifold", None)
    assert cli("plot", "v.bin", "-o", "bad.png").failed_with("pip install matplotlib scikit-learn")
    assert not list(tmp_path.glob("*bad*"))
