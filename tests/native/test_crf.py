import numpy as np
import pytest

from fastvec._native.crf import CRFTokens
from fastvec.nn.crf import CRF, VECTORS
from fastvec.nn.parameters import Parameters
from fastvec.tasks.ner.labels import allowed_transitions
from tests.native.conftest import assert_is_gradient, fixed_descent
from tests.reference import crf as reference

CASES = [(1, 0, [1]), (1, 3, [0, 2, 3, 4, 1]), (2, 17, [6, 8, 0, 1]), (5, 0, [17, 18, 20])]  # types, dim and labels


@pytest.fixture
def setting(isa, monkeypatch):
    monkeypatch.setenv("FASTVEC_ISA", isa)

    def make(types, dim, tokens, spread=0.5):
        random = np.random.default_rng(tokens)
        network = CRF.untrained(12, 4, allowed_transitions(types), random.normal(0, 0.3, (6, dim)))
        for matrix in network.parameters.matrices().values():
            matrix[:] = random.normal(0, spread, matrix.shape)
        network.parameters["features"][0] = 0
        weights = {name: matrix.astype(float) for name, matrix in network.parameters.matrices().items()}
        return (
            network,
            weights,
            random.integers(12, size=(tokens, 4), dtype="u4"),
            random.integers(6, size=tokens, dtype="u4"),
        )

    return make


@pytest.mark.parametrize(("types", "dim", "labels"), CASES)
def test_viterbi_finds_the_best_labelling(setting, types, dim, labels):
    network, weights, features, words = setting(types, dim, len(labels))
    scores = reference.token_scores(weights, features, network.fixed.padded(VECTORS)[words])
    paths, totals = reference.labellings(scores, weights["transitions"], network.allowed)
    twice = CRFTokens(
        network.native, [0, len(words), len(words), 2 * len(words)], np.tile(features, (2, 1)), np.tile(words, 2)
    )
    assert network.native.decode(twice).tolist() == paths[totals.argmax()].tolist() * 2


@pytest.mark.parametrize(("types", "dim", "labels"), CASES)
def test_the_gradient_matches_finite_differences(isa, setting, types, dim, labels):
    network, weights, features, words = setting(types, dim, len(labels))
    labels, vectors = np.uint32(labels), network.fixed.padded(VECTORS)[words]
    masks = np.array([2, 0, 1, 1]), np.resize([0, 1.5, 1], vectors.shape[1])
    descent = fixed_descent(isa, network.parameters, masks[0], [0, 1.5, 1])

    def loss():
        scores = reference.token_scores(weights, features, vectors, masks)
        return reference.loss(scores, weights["transitions"], network.allowed, labels, 0.7)

    tokens = CRFTokens(network.native, [0, len(labels)], features, words, labels)
    assert network.native.learn(tokens, np.uint32([0, 0]), descent, 3, 0.7, 0, 1) == pytest.approx(2 * loss(), abs=1e-3)
    assert_is_gradient(descent.gradient / 2, network.parameters, weights, loss, 8)


def test_a_long_sentence_with_extreme_scores_has_a_sound_gradient(isa, setting):
    network, _, features, words = setting(2, 0, 5000, 30)
    tokens = CRFTokens(network.native, [0, 5000], features, words, np.zeros(5000, np.uint32))
    descent = fixed_descent(isa, network.parameters, 1, 1)
    assert 0 < network.native.learn(tokens, np.uint32([0]), descent, 2, 0, 0, 1) < np.inf
    gradient = Parameters(network.parameters.matrices())
    gradient.flat[:] = descent.gradient
    assert abs(gradient["transitions"].sum()) < 1 and np.abs(gradient["features"].sum(axis=1)).max() < 1


def test_what_does_not_fit_never_reaches_c(setting):
    network, _, features, words = setting(1, 3, 2)
    for wrong in (
        ([0, 3], features, words),
        ([0, 2], features + 12, words),
        ([0, 2], features, words + 6),
        ([0, 2], features, words, words + 5),
    ):
        with pytest.raises(ValueError, match=r"outside|starts"):
            CRFTokens(network.native, *wrong)
