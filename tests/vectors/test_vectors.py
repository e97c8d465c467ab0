import numpy as np
import pytest

from fastvec import InputError, OptionError, UnknownWordError, Vectors

ROYALS = Vectors(
    ["man", "woman", "king", "queen", "apple", "nothing"],
    [[1, 0, 0], [2, 2, 0], [1, 0, 1], [1, 1, 1], [-1, 0, 0], [0, 0, 0]],
)


def test_lookup():
    assert (len(ROYALS), ROYALS.dim, ROYALS.matrix.dtype) == (6, 3, np.float32)
    assert "king" in ROYALS
    assert 2 not in ROYALS
    assert ROYALS[["king", "man"]].tolist() == [[1, 0, 1], [1, 0, 0]]
    ROYALS["king"][0] = 9
    assert ROYALS["king"].tolist() == [1, 0, 1]
    with pytest.raises(KeyError, match="'duke' is not in the vocabulary"):
        ROYALS["duke"]


def test_neighbours_are_cosines_without_the_query():
    found = dict(ROYALS.most_similar("man", topn=99))
    assert list(found) == ["woman", "king", "queen", "nothing", "apple"]
    assert list(found.values()) == pytest.approx([0.5**0.5, 0.5**0.5, 3**-0.5, 0, -1])
    assert ROYALS.similarity("man", "queen") == pytest.approx(3**-0.5)
    assert ROYALS.most_similar(np.array([3.0, 0, 0]), topn=1) == [("man", 1)]
    assert [word for word, _ in ROYALS.most_similar("queen", limit=2)] == ["woman", "man"]


def test_analogy():
    assert ROYALS.analogy("man", "king", "woman", topn=1)[0][0] == "queen"
    assert ROYALS.analogy("man", "king", "woman") == ROYALS.most_similar(["king", "woman"], ["man"])


def test_neighbours_equal_gensim():
    models = pytest.importorskip("gensim.models")
    vectors = Vectors([f"w{k}" for k in range(200)], np.random.default_rng(0).normal(size=(200, 10)))
    peer = models.KeyedVectors(10)
    peer.add_vectors(vectors.keys, vectors.matrix)
    found, wanted = (dict(each.most_similar(["w1", "w2"], ["w3"])) for each in (vectors, peer))
    assert list(found) == list(wanted)
    assert found == pytest.approx(wanted, abs=1e-6)


def test_bad_queries():
    with pytest.raises(UnknownWordError):
        ROYALS.most_similar(["king", "duke"])
    with pytest.raises(InputError, match="at least one"):
        ROYALS.most_similar([])
    with pytest.raises(InputError, match="3 finite numbers"):
        ROYALS.most_similar(np.zeros(4))
    with pytest.raises(OptionError, match="topn"):
        ROYALS.most_similar("king", topn=0)


@pytest.mark.parametrize(
    ("keys", "matrix", "message"),
    [("ab", [[1]], "a row each"), ("aa", [[1], [2]], "more than once"), ("ab", [[1], [np.inf]], "'b'.*not finite")],
)
def test_bad_construction(keys, matrix, message):
    with pytest.raises(InputError, match=message):
        Vectors(keys, matrix)
