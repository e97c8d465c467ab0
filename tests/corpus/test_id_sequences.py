import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

import fastvec
from fastvec import InputError, Sequences, Vectors, Word2Vec
from fastvec.corpus import id_sequences as sequences
from tests.data.corpora import encode, lines_of
from tests.data.graphs import community_purity, planted_walks

IDS = st.integers(-3, 9) | st.sampled_from([-(2**63), 2**63 - 1, 2**32, 10 << 56, 0x20202020])


@given(st.lists(st.lists(IDS, max_size=9), max_size=9).filter(any), st.integers(1, 12))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_every_layout_gives_the_same_sequences(monkeypatch, lines, block):
    monkeypatch.setattr(sequences, "BLOCK_IDS", block)
    values, offsets = np.array([id for line in lines for id in line]), np.cumsum([0, *map(len, lines)])
    padded = np.ma.masked_all((len(lines), 9), np.int64)
    for row, line in zip(padded, lines, strict=True):
        row[: len(line)] = line
    layouts = [lines, map(iter, lines), np.split(values, offsets[1:-1]), padded, list(padded)]
    for corpus in (*layouts, Sequences(values, offsets), Sequences(values, offsets[:-1].astype(np.uint8))):
        assert lines_of(corpus) == [line for line in lines if line]


@pytest.mark.parametrize("dtype", ["u1", "i2", ">i4", "u8"])
def test_any_integer_array_is_rows_of_ids(dtype):
    rows = np.arange(24).astype(dtype).reshape(4, 6).T[::2]
    assert lines_of(rows) == rows.tolist()


def test_ties_go_by_id():
    assert encode([[10, 9, -2, 300, 9]]).vocabulary.words == [9, -2, 10, 300]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: np.ones((3, 3)), "must hold integers, not float64"),
        (lambda: np.arange(9), "a row for each sequence.*Sequences"),
        (lambda: np.ones((2, 2, 2), int), "a row for each sequence"),
        (lambda: np.full((2, 2), 2**63, np.uint64), "too large"),
        (lambda: np.empty((4, 0), int), "empty"),
        (lambda: [[1], [2**63]], "sequence 2 has an id that is too large"),
        (lambda: [[], [1], [2, "3"]], "sentence 3 has a token of type str"),
        (lambda: [[1, 2.5]], "type float"),
        (lambda: [1, 2, 3], "sentence 1 is a int"),
        (lambda: (np.arange(6), np.array([0, 2, 6])), "pair of arrays"),
        (lambda: Sequences([1, 2, 3], [1, 3]), "start at 0"),
        (lambda: Sequences([1, 2, 3], [0, 2, 1]), "never fall"),
        (lambda: Sequences([1, 2, 3], [0, 4]), "within the 3 values"),
        (lambda: Sequences(["a"], [0]), "values must hold integers"),
    ],
)
def test_bad_ids_are_explained(make, message):
    with pytest.raises(InputError, match=message):
        encode(make())


def test_what_looks_like_padding_is_not_trained_unasked():
    rows = np.tile([1, 2, 3, -1], (500, 1))
    with pytest.raises(InputError, match="masked_equal"):
        Word2Vec(sample=0).fit(rows, progress=False)
    model = Word2Vec(sample=0).fit(rows, vocab=np.unique(rows), progress=False)
    assert -1 in model.update(rows, progress=False).vectors


@pytest.fixture(scope="module")
def baskets(mixed_sentences):
    """The id 307 is word 7 of topic 3."""
    return np.array([[100 * int(word[1]) + int(word[3:]) for word in line] for line in mixed_sentences])


@pytest.mark.parametrize(
    "model",
    [
        Word2Vec(dim=16, sample=0, epochs=3, fixed_window=True, negative_power=-0.5),
        fastvec.GloVe(dim=16, epochs=30),
        fastvec.CountModel(dim=8),
    ],
    ids=["word2vec", "glove", "counts"],
)
def test_ids_train_and_survive_saving(model, baskets, tmp_path):
    model.fit(baskets, progress=False).save(tmp_path / "m.safetensors")
    model.vectors.save(tmp_path / "v.safetensors")
    for vectors in (fastvec.load(tmp_path / "m.safetensors").vectors, Vectors.load(tmp_path / "v.safetensors")):
        assert vectors.keys == model.vectors.keys
        assert {type(key) for key in vectors} == {int}
        assert np.mean([vectors.most_similar(id)[0][0] // 100 == id // 100 for id in vectors]) > 0.9


def test_ids_go_on_from_files_that_spell_them(baskets, cli, tmp_path):
    first = Word2Vec(dim=8, epochs=1, sample=0).fit(baskets[:2000] % 400, progress=False)
    first.vectors.save("v.vec")
    first.save("m.safetensors")
    (tmp_path / "ids.txt").write_text("0\n1\n700\n")
    model = Word2Vec(dim=8).fit(baskets, vocab="ids.txt", vectors="v.vec", freeze=[0], progress=False)
    assert (sorted(model.vectors), model.vectors[0].tolist()) == ([0, 1, 700], first.vectors[0].tolist())
    assert min(first.update(baskets, progress=False).new_words) == 400
    assert cli("similar", "m.safetensors", 301).out == cli("similar", "v.vec", 301).out != ""
    assert cli("plot", "m.safetensors", 301, 302, 1, "-o", "p.svg").status == 0


def test_ids_are_never_row_numbers():
    vectors = Vectors(np.array([10, 20, 30, 1]), [[1, 0], [1, 1], [0, 1], [-1, 0]])
    assert (2 in vectors, "10" in vectors, vectors[1].tolist()) == (False, False, [-1, 0])
    for key in (0, 2, "10"):
        with pytest.raises(KeyError, match="not in the vocabulary"):
            vectors[key]
    assert vectors[np.array([30, 10])].tolist() == [[0, 1], [1, 0]]
    assert [id for id, _ in vectors.most_similar(10)] == [id for id, _ in vectors.neighbours(10)[0]] == [20, 30, 1]
    for terms in ([10, 30], np.array([10, 30]), (10, 30), [(10, 2.0), (30, 2)]):
        assert vectors.most_similar(terms, topn=1) == [(20, pytest.approx(1))]
    assert vectors.most_similar(np.array([0.0, 30.0]))[0][0] == 30
    assert (vectors.odd_one_out([10, 20, 1]), vectors.analogy(10, 20, 30)[0][0]) == (1, 1)
    with pytest.raises(InputError, match="all strings or all integers"):
        Vectors([1, "2"], np.eye(2))


def test_a_matrix_in_id_order():
    vectors = Vectors([3, 0], [[1, 2], [3, 4]])
    assert vectors.by_id().tolist() == [[3, 4], [0, 0], [0, 0], [1, 2]]
    assert np.isnan(vectors.by_id(6, fill=np.nan)).any(axis=1).tolist() == [False, True, True, False, True, True]
    for keys, rows, message in [([3, 0], 3, "at least 4"), ([-1, 0], None, "from 0"), ([2**60, 0], None, "memory")]:
        with pytest.raises(fastvec.FastvecError, match=message):
            Vectors(keys, np.eye(2)).by_id(rows)


@pytest.mark.parametrize("power", [1, 0, -0.5])
def test_the_negative_power_sets_the_noise(power, tmp_path):
    """Among independent words, a score settles at the log of a word's share over that of its negatives."""
    shares = np.array([0.4, 0.3, 0.2, 0.1])
    lines = np.random.default_rng(0).choice(4, (1, 100_000), p=shares)
    model = Word2Vec(dim=4, sample=0, epochs=2, rate=0.003, negative_power=power).fit(lines, progress=False)
    model.save(tmp_path / "m.safetensors")
    stored, noise = load_file(tmp_path / "m.safetensors"), shares**power / (shares**power).sum()
    expected = np.log(shares / (5 * noise * (1 - shares)))  # a word is no negative for itself
    np.testing.assert_allclose((stored["vectors"] @ stored["outputs"].T).mean(axis=0), expected, atol=0.15)


@pytest.mark.parametrize("threads", [1, 16])
@pytest.mark.parametrize(("nodes", "communities"), [(34, 2), (1000, 20)])
def test_walks_on_a_small_graph_find_its_communities(nodes, communities, threads):
    walks = planted_walks(nodes, communities, mixing=0.1 if nodes < 100 else 0.25, seed=1)
    vectors = Word2Vec(dim=32, threads=threads).fit(walks, progress=False).vectors
    assert community_purity(vectors, communities) > 90
