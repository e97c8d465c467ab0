import numpy as np
import pytest

from fastvec._native.adagrad import SparseAdaGrad
from fastvec._native.word2vec import AliasTable
from fastvec.embeddings.lm.hlbl_tree import split_tree
from fastvec.embeddings.lm.network import ContextNetwork, LMConfig, frequency_classes
from fastvec.embeddings.lm.text import score_lines
from tests.native.conftest import assert_is_gradient
from tests.reference import lm as reference

COUNTS = 5000 // np.arange(1, 201) ** 2 + 1
IDS = np.uint32([0, 5, 199, 1, 5, 0, 0, 60, 0, 2, 150, 7, 0])
PAIRS = [(encoder, output) for encoder in ("window", "diagonal", "recurrent") for output in ("classes", "tree")]
STEP = 0.02  # under sums so large that AdaGrad is plain descent


@pytest.fixture
def setting(isa, monkeypatch):
    monkeypatch.setenv("FASTVEC_ISA", isa)

    def make(encoder, output, dim, with_document=False):
        random = np.random.default_rng(dim)
        config = LMConfig(dim, 1, encoder, output, 3, dim + 2, with_document)
        idf = 0.5 + random.random(len(COUNTS), np.float32) if with_document else None
        noise = AliasTable(COUNTS * (np.arange(200) > 1) * 1.0)
        tables = {"noise": noise, "negative": 3, "idf": idf} if output == "ranking" else {}
        network = ContextNetwork.untrained(config, COUNTS, random, **tables)
        for matrix in network.parameters.matrices().values():
            matrix += random.normal(0, 0.7 / dim**0.5, matrix.shape)
        return network, {name: matrix.astype(float) for name, matrix in network.parameters.matrices().items()}

    return make


def loss_and_gradient(isa, network, ids, bounds, step=STEP):
    flat, ones = network.parameters.flat, np.ones(4096, np.float32)
    before, descent = (
        flat.copy(),
        SparseAdaGrad(isa, flat, np.full_like(flat, 2.0**20), np.zeros_like(flat), 1024, 100, 0, ones, ones),
    )
    return network.native.learn(ids, np.uint32(bounds), descent, step, 1, 7), (before - flat) / step


@pytest.mark.parametrize("dim", [1, 15, 16, 35])
@pytest.mark.parametrize(("encoder", "output"), PAIRS)
def test_log_probabilities_match_the_reference_and_sum_to_one(setting, encoder, output, dim):
    network, weights = setting(encoder, output, dim)
    ids = np.concatenate([IDS[:-1], np.arange(40, dtype=np.uint32), IDS])
    logs, codes = score_lines(network, ids, True)
    np.testing.assert_allclose(
        logs, reference.log_probabilities(network.config, weights, ids, **network.tables), atol=5e-4
    )
    every_word = np.uint32([id for word in range(len(COUNTS)) for id in (0, 5, 199, word)] + [0])
    own = score_lines(network, every_word)[0][2::4]
    np.testing.assert_allclose(own, network.log_distribution(codes[2]), atol=5e-4)
    assert np.exp(own).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("encoder", "output"), PAIRS)
def test_a_language_models_gradient_matches_finite_differences(isa, setting, encoder, output):
    """A class's words move at once, so the step is small for later positions to see nearly the same ones."""
    network, weights = setting(encoder, output, 5)

    def loss():
        return -reference.log_probabilities(network.config, weights, IDS, **network.tables).sum()

    found, gradient = loss_and_gradient(isa, network, IDS, [1, 6, 13], 0.002)
    assert found == pytest.approx(loss(), rel=1e-3)
    assert_is_gradient(gradient, network.parameters, weights, loss, 4, tolerance=0.01)


@pytest.mark.parametrize("with_document", [False, True])
def test_a_rankings_gradient_matches_finite_differences(isa, setting, with_document):
    network, weights = setting("window", "ranking", 5, with_document)

    def loss():
        return reference.ranking_loss(network.config, weights, IDS, 7, **network.tables)

    found, gradient = loss_and_gradient(isa, network, IDS, [1, 13])
    assert found == pytest.approx(loss(), rel=1e-4)
    assert_is_gradient(gradient, network.parameters, weights, loss, 5)


@pytest.mark.parametrize("words", [4, 5, 9, 300])
def test_every_class_has_a_word(words):
    for counts in (
        np.ones(words, int),
        np.int64([0, 0, 10**12, *[1] * (words - 3)]),
        np.int64([*[0] * (words - 1), 10**9]),
    ):
        starts = frequency_classes(counts).astype(int)
        assert (starts[0], starts[-1]) == (0, words) and np.diff(starts).min() > 0


def test_the_learnt_tree_first_parts_unlike_words():
    random = np.random.default_rng(0)
    features = np.float32(np.arange(300)[:, None] % 2 * 5 + random.normal(size=(300, 4)))
    tree = split_tree(features, np.ones(300), random)
    at_root = tree.codes >> np.diff(tree.starts) - np.uint64(1)
    assert {tuple(set(at_root[side::2])) for side in (0, 1)} == {(0,), (1,)}
    assert np.diff(split_tree(np.zeros((300, 2), np.float32), 1.5 ** np.arange(300) % 1e9, random).starts).max() < 30


def test_what_does_not_fit_never_reaches_c(setting):
    network, _ = setting("diagonal", "tree", 3)
    for ids, bounds in (IDS[1:], [1, 5]), (IDS * 2, [1, 5]), (IDS, [0, 5]), (IDS, [1, 14]), (IDS, [5, 1]):
        with pytest.raises(ValueError, match=r"boundaries|outside|streams"):
            network.native.score(ids, np.uint32(bounds))
