import numpy as np
import pytest
from scipy import sparse

import fastvec
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import ReadOptions
from fastvec.embeddings.count import svd
from fastvec.embeddings.count import term_document as documents
from fastvec.embeddings.count import weighting as count_weights
from fastvec.embeddings.count.model import PRESETS
from fastvec.training.progress import Progress
from tests.conftest import topic_purity
from tests.reference import counts as reference

DIM = 6


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(documents, "_BLOCK_IDS", 16)
    monkeypatch.setattr(count_weights, "_BLOCK_CELLS", 100)
    monkeypatch.setattr(svd, "_BLOCK_CELLS", 500)


@pytest.fixture(scope="module")
def lines():
    random, shares = np.random.default_rng(1), 1 / np.arange(2, 32)
    return [[f"w{word}" for word in random.choice(30, size, p=shares / shares.sum())] for size in range(1, 45)]


def fit(corpus, **options):
    return fastvec.CountModel(**{"dim": DIM, "min_count": 1, **options}).fit(corpus, progress=False).vectors


def assert_same_geometry(found, expected):
    """Up to the sign of each column, and one common scale."""
    products = [matrix @ matrix.T / (matrix**2).sum() for matrix in (found, expected)]
    np.testing.assert_allclose(*products, atol=2e-5)


@pytest.mark.parametrize(
    ("options", "counting", "reweight", "power"),
    [
        ({"model": "coals"}, (4, "ramp"), reference.coals, 0.5),
        ({"model": "hpca"}, (5, "flat"), reference.hpca, 0),
        ({"model": "ppmi"}, (2, "ramp"), reference.ppmi, 0.5),
        ({"model": "ppmi", "window": 3, "weighting": "flat", "power": 1}, (3, "flat"), reference.ppmi, 1),
        ({"model": "svd"}, (10, "harmonic"), np.log1p, 0.5),
        ({"model": "svd", "transform": "root"}, (10, "harmonic"), np.sqrt, 0.5),
        ({"model": "svd", "transform": "plain", "contexts": 9}, (10, "harmonic"), lambda counts: counts[:, :9], 0.5),
        ({"model": "svd", "transform": "plain", "contexts": 0}, (10, "harmonic"), lambda counts: counts, 0.5),
    ],
)
def test_window_models_match_a_dense_computation(lines, options, counting, reweight, power):
    vectors = fit(lines, **options)
    counts = reference.cooccurrences(lines, vectors.keys, *counting)
    assert_same_geometry(vectors.matrix, reference.factorised(reweight(counts), DIM, power))


def test_lsa_matches_a_dense_computation(lines):
    vectors = fit(lines, model="lsa")
    assert_same_geometry(vectors.matrix, reference.factorised(reference.lsa(lines, vectors.keys), DIM, 1))


def test_hal_matches_a_dense_computation(lines):
    vectors = fit(lines, model="hal", dim=20)
    counts = reference.cooccurrences(lines, vectors.keys, 10, "ramp", left_only=True)
    np.testing.assert_allclose(vectors.matrix, reference.hal(counts, 20), atol=1e-6)


def test_the_randomised_svd_finds_a_flat_spectrum():
    matrix = sparse.random_array((300, 200), density=0.1, format="csr", random_state=0)
    _, values = svd.truncated_svd(matrix, 10, 1, 2, Progress(False))
    np.testing.assert_allclose(values, np.linalg.svd(matrix.toarray(), compute_uv=False)[:10], 5e-3)


def test_subsampling_thins_frequent_words_and_keeps_lines():
    corpus = encode_corpus(ReadOptions().open([["the"] * 99 + ["rare"]] * 1000), 1, 1, Progress(False), 1 << 30)
    thinned = corpus.subsampled(0.01, 1)
    assert np.unique(thinned.ids, return_counts=True)[1].tolist() == [pytest.approx(10_950, 0.03), 1000, 1000]
    assert thinned.tokens == len(thinned.ids) - 1000


def test_a_matrix_gives_what_its_corpus_gives_and_is_not_changed(lines):
    counted = fastvec.Cooccurrences.count(lines, min_count=1, progress=False)
    before = counted.matrix.toarray()
    assert_same_geometry(*(fit(source, model="svd", contexts=12).matrix for source in (counted, lines)))
    assert np.array_equal(counted.matrix.toarray(), before)


@pytest.mark.parametrize("model", PRESETS)
def test_the_command_finds_topics_and_saves_a_model(cli, corpus, model):
    dim = 32 if model == "hal" else 8
    assert cli("train", corpus, "-o", "m.safetensors", "--model", model, "--dim", dim, "-q") == (0, "", "")
    loaded = fastvec.load("m.safetensors")
    assert loaded.model == model
    assert topic_purity(loaded.vectors) > 0.98


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([["a", "b", "c"]], {"model": "lsa"}, "one document"),
        ([["a", "b"], ["a", "b"]], {"model": "lsa", "dim": 1}, "nothing was trained"),
        ([["a", "b", "c"]], {}, "dim must be at most 3"),
        ([["a"], ["b"]], {}, "nothing to train on"),
        (sparse.eye_array(9), {"model": "lsa"}, "needs a corpus"),
        ([["a", "b"]], {"model": "lsa", "window": 2}, "window does not apply"),
        ([["a", "b"]], {"transform": "log"}, "transform does not apply"),
    ],
)
def test_what_cannot_be_factorised_is_refused(corpus, options, message):
    with pytest.raises(fastvec.FastvecError, match=message):
        fit(corpus, **options)
