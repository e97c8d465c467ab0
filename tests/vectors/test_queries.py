import json
import pickle
import tracemalloc

import numpy as np
import pytest

import fastvec
from fastvec import InputError, UnknownWordError, Vectors
from fastvec.vectors.search import nearest, solve_analogies, unit_rows

KEYS = [f"w{row}" for row in range(700)]
VECTORS = Vectors(KEYS, np.random.default_rng(0).normal(size=(len(KEYS), 12)))


@pytest.fixture(scope="module")
def peer():
    pytest.importorskip("gensim")
    return VECTORS.to_gensim()


def assert_same_answers(found, wanted):
    assert [key for key, _ in found] == [key for key, _ in wanted]
    assert [score for _, score in found] == pytest.approx([score for _, score in wanted], 1e-4)


def test_queries_equal_gensims(peer):
    assert_same_answers(VECTORS.most_similar([("w1", 2), "w2"], ["w3"]), peer.most_similar([("w1", 2), "w2"], ["w3"]))
    assert_same_answers(VECTORS.most_similar("w1", limit=50), peer.most_similar("w1", restrict_vocab=50))
    found = VECTORS.analogy("w1", "w2", "w3", multiplicative=True)
    assert_same_answers(found, peer.most_similar_cosmul(["w2", "w3"], ["w1"]))
    np.testing.assert_allclose(VECTORS.cosines("w1"), peer.most_similar("w1", topn=None), atol=1e-6)
    assert all(VECTORS.odd_one_out(KEYS[k : k + 4]) == peer.doesnt_match(KEYS[k : k + 4]) for k in range(20))
    means = (peer.get_mean_vector(keys) for keys in (KEYS[:3], KEYS[3:5]))
    assert VECTORS.similarity(KEYS[:3], KEYS[3:5]) == pytest.approx(VECTORS.similarity(*means), abs=1e-6)


def test_the_manuals_calls_for_weights_and_vectors_equal_gensims(peer):
    v, vector = VECTORS, VECTORS["w2"]
    weighted = (vector, np.linalg.norm(vector))
    assert_same_answers(v.most_similar(["w1", weighted]), peer.most_similar(["w1", vector]))
    assert_same_answers(v.most_similar("w1", [weighted]), peer.most_similar("w1", [vector]))
    assert_same_answers(
        v.most_similar([(vector, 2 * np.linalg.norm(vector)), "w1"]), peer.most_similar([(vector, 2), "w1"])
    )
    assert_same_answers(v.most_similar(["w3", ("w1", 1.0)]), peer.most_similar(["w3"], [("w1", 1.0)]))
    assert_same_answers(v.most_similar(["w3"], [("w1", 0.5)]), peer.most_similar(["w3"], [("w1", -0.5)]))
    unit = vector / np.linalg.norm(vector)
    found = v.most_similar(["w1", vector], ["w3"], multiplicative=True)
    assert_same_answers(found, peer.most_similar_cosmul(["w1", unit], ["w3"]))


def test_case_sensitive_scores_equal_gensims(tmp_path):
    pytest.importorskip("gensim")
    vectors, random = Vectors("aAbBcCdD", VECTORS.matrix[:8]), np.random.default_rng(0)
    lines = [" ".join(random.permutation(vectors.keys)[:4]) for _ in range(200)]
    (path := tmp_path / "questions").write_text("\n".join([": all", *lines]))
    wanted = vectors.to_gensim().evaluate_word_analogies(str(path), case_insensitive=False)[0]
    assert fastvec.evaluate(vectors, path, case_sensitive=True)["accuracy"] / 100 == pytest.approx(wanted)


def test_the_manuals_other_equations_hold(peer, tmp_path):
    v, keys, others = VECTORS, KEYS[:3], KEYS[3:5]
    assert_same_answers(v.most_similar("w1"), peer.similar_by_word("w1"))
    assert_same_answers(v.most_similar(v["w1"]), peer.similar_by_vector(v["w1"]))
    assert 1 - v.similarity("w1", "w2") == pytest.approx(peer.distance("w1", "w2"), abs=1e-6)
    assert v.similarity(v[keys].mean(0), v[others].mean(0)) == pytest.approx(peer.n_similarity(keys, others), abs=1e-6)
    np.testing.assert_allclose(v.matrix / np.linalg.norm(v.matrix, axis=1, keepdims=True), peer.get_normed_vectors())
    mean = fastvec.SentenceVectors(v).fit_transform([keys])[0]
    np.testing.assert_allclose(mean, peer.get_mean_vector(keys, pre_normalize=False), atol=1e-6)
    (path := tmp_path / "pairs").write_text("".join(f"W{k}\tw{k * k}\t{k % 7}\n" for k in range(2, 40)))
    pearson, spearman, unknown = peer.evaluate_word_pairs(str(path))
    found = fastvec.evaluate(v, path, limit=300_000)
    wanted = [pearson[0], spearman[0], 100 - unknown]
    assert [found[name] for name in ("pearson", "spearman", "coverage")] == pytest.approx(wanted, abs=1e-5)


def test_the_converters_copy(peer):
    copy = Vectors.from_gensim(peer)
    assert copy.keys == KEYS and (copy.matrix == VECTORS.matrix).all()
    assert not np.shares_memory(copy.matrix, peer.vectors) and not np.shares_memory(VECTORS.matrix, peer.vectors)
    with pytest.raises(InputError, match="KeyedVectors"):
        Vectors.from_gensim({})


def test_analogy_scores_equal_gensims(peer, tmp_path):
    questions = np.random.default_rng(1).choice(KEYS, (200, 3))
    lines = [" ".join([*words, VECTORS.analogy(*words)[k % 2][0]]) for k, words in enumerate(questions.tolist())]
    (path := tmp_path / "questions").write_text("\n".join([": all", *lines]))
    assert fastvec.evaluate(VECTORS, path)["accuracy"] == 100 * peer.evaluate_word_analogies(str(path))[0] == 50


@pytest.mark.parametrize("multiplicative", [False, True])
def test_the_analogy_kernel_equals_single_queries(multiplicative):
    questions = np.random.default_rng(2).permuted(np.tile(np.arange(len(KEYS)), (50, 1)), axis=1)[:, :3]
    found = solve_analogies(VECTORS.matrix, questions, np.arange(len(KEYS)), multiplicative=multiplicative)
    wanted = [VECTORS.analogy(*(KEYS[row] for row in rows), multiplicative=multiplicative)[0][0] for rows in questions]
    assert [KEYS[row] for row in found["row"]] == wanted


@pytest.mark.parametrize("count", [1, 7, 65, 9000])
def test_the_nearest_rows_equal_a_stable_sort(count):
    random = np.random.default_rng(count)
    matrix = np.eye(300, dtype=np.float32)[random.integers(300, size=8000)]  # several blocks, and many ties
    queries = random.integers(-9, 9, (5, 300)).astype(np.float32)
    assert (nearest(queries, matrix, count)["row"] == np.argsort(-queries @ matrix.T, kind="stable")[:, :count]).all()


def test_batched_neighbours_equal_single_queries():
    terms = [*KEYS[:40], VECTORS["w5"]]
    for found, term in zip(VECTORS.neighbours(terms, 3, limit=600), terms, strict=True):
        assert_same_answers(found, VECTORS.most_similar(term, topn=3, limit=600))
    assert len(VECTORS.neighbours(VECTORS.matrix[:2])) == 2 and VECTORS.neighbours([]) == []


@pytest.mark.parametrize("scale", [1e20, 1e-25])
def test_the_size_of_the_numbers_changes_no_cosine(scale):
    assert_same_answers(Vectors(KEYS, VECTORS.matrix * scale).most_similar("w1"), VECTORS.most_similar("w1"))


def test_an_integer_is_an_unknown_word_and_never_a_vector():
    with pytest.raises(UnknownWordError):
        Vectors("ab", np.eye(2)).most_similar(5)


def test_queries_with_no_answer_are_errors():
    for query in (lambda: VECTORS.most_similar("w1", "w1"), lambda: VECTORS.odd_one_out(["w1", "w2", "w2"])):
        with pytest.raises(InputError):
            query()


@pytest.mark.parametrize(
    ("word", "close"),
    [
        ("King", ["king", "kong"]),
        ("kign", ["king"]),
        ("new york", ["new_york"]),
        ("parlyamant", ["parliament"]),
        ("x", []),
    ],
)
def test_an_unknown_word_suggests_close_spellings(word, close):
    vectors = Vectors(["king", "kong", "new_york", "parliament"], np.eye(4))
    with pytest.raises(UnknownWordError) as caught:
        vectors[word]
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.args, error.suggestions, "did you mean" in str(error)) == ((word,), close, bool(close))


@pytest.mark.parametrize("seed", range(5))
def test_k_means_finds_planted_classes(seed):
    random = np.random.default_rng(seed)
    planted = np.arange(len(KEYS)) % 7
    matrix = (np.eye(12)[planted] + random.normal(0, 0.05, (len(KEYS), 12))) * random.uniform(0.1, 9, (len(KEYS), 1))
    assert list(Vectors(KEYS, matrix).clusters(7, seed=seed).values()) == planted.tolist()
    assert set(Vectors("abc", unit_rows(np.ones((3, 2), "f"))).clusters(3).values()) == {0}


def test_the_commands(cli, tmp_path):
    VECTORS.save("v.bin")
    (tmp_path / "words").write_text("\ufeffw1 w2\r\n\r\nw3\n")
    found = json.loads(cli("neighbours", "v.bin", "words", "-n", 1, "--json").out)
    assert {word: best[0]["word"] for word, best in found.items()} == {
        k: VECTORS.most_similar(k)[0][0] for k in KEYS[1:4]
    }
    assert cli("similarity", "v.bin", "w1", "w2").out == f"{VECTORS.similarity('w1', 'w2'):.4f}\n"
    assert cli("odd-one-out", "v.bin", *KEYS[:4]).out.strip() == VECTORS.odd_one_out(KEYS[:4])
    best = VECTORS.analogy(*KEYS[:3], multiplicative=True)[0]
    assert cli("analogy", "v.bin", *KEYS[:3], "--multiplicative", "-n", 1).out == f"{best[0]}\t{best[1]:.4f}\n"
    assert json.loads(cli("cluster", "v.bin", "-k", 3, "--limit", 9, "--json").out) == VECTORS.clusters(3, limit=9)
    assert cli("cluster", "v.bin", "-k", 701).failed_with("-k must be at most 700")
    assert cli("similar", "v.bin", "W1").failed_with("did you mean 'w1'")


@pytest.mark.parametrize("keys", [list(range(300, 0, -1)), [f"w{row}" for row in range(300)]], ids=["ids", "words"])
def test_search_gives_the_neighbours_as_arrays(keys):
    vectors = Vectors(keys, np.random.default_rng(0).normal(size=(300, 5)))
    for queries, settings in ((np.array(keys), {}), (keys, {"limit": 20}), (vectors.matrix[:9], {"topn": 400})):
        found, cosines = vectors.search(queries, **settings)
        wanted = vectors.neighbours(queries, **settings)
        assert [list(zip(*row, strict=True)) for row in zip(found.tolist(), cosines.tolist(), strict=True)] == wanted
    assert vectors.search(keys, 400)[0].shape == (300, 299) and vectors.search([])[1].shape == (0, 10)
    with pytest.raises(KeyError):
        vectors.search([keys[0], "absent"])
    found, cosines = vectors.search(["absent", keys[0], None], 1, skip_unknown=True)
    assert np.isnan(cosines[::2]).all() and found[1, 0] == vectors.most_similar(keys[0])[0][0]


def test_search_needs_little_memory_beside_its_result():
    vectors = Vectors(range(3000), np.random.default_rng(0).normal(size=(3000, 20)))
    tracemalloc.start()
    try:
        size = sum(each.nbytes for each in vectors.search(vectors.keys, 100))
        assert tracemalloc.get_traced_memory()[1] < size + 15e6
    finally:
        tracemalloc.stop()


def test_get_and_ids(cli, tmp_path):
    Vectors(["</s>", "7", "-3"], [[0, 0], [1, 2], [3, 4]]).save("v.bin")
    vectors = Vectors.load("v.bin", ids=True)
    assert vectors.keys == [7, -3] and vectors.get(7).tolist() == [1, 2] and vectors.get(0, "none") == "none"
    assert vectors.get(np.array([-3, 0]), 9).tolist() == [[3, 4], [9, 9]]
    assert vectors.search([7.0, np.nan], 1, skip_unknown=True)[0].tolist() == [[-3], [-1]]
    with pytest.raises(ValueError, match="ids=True"):
        Vectors.load("v.bin").get([7, -3])
    (tmp_path / "words").write_text("absent 7")
    outcome = cli("neighbours", "v.bin", "words", "-n", 1, "--skip-unknown")
    assert outcome.out.startswith("7\t-3\t") and "1 of 2 words have no vector" in outcome.err
    Vectors(["a"], [[1]]).save("v.bin")
    with pytest.raises(ValueError, match=r"v.bin.*integers, not 'a'"):
        Vectors.load("v.bin", ids=True)
