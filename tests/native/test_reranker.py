import numpy as np
import pytest

from fastvec._native.adagrad import Scratch
from fastvec._native.reranker import LENGTH_ROWS, RerankerKernel
from fastvec.nn.parameters import Parameters
from tests.native.charts import random_candidates
from tests.native.conftest import assert_is_gradient, fixed_descent, random_rows
from tests.reference import reranker as reference

WORDS, CATEGORIES, BLOCKS, WORD_DIM, GAP = 5, 7, 6, 48, 16


def setting(isa, dim, hidden):
    random = np.random.default_rng(dim)
    shapes = {"embeddings": (9, WORD_DIM), "compose": (BLOCKS * (2 * dim + 2), dim), "category_v": (CATEGORIES, dim)}
    shapes["project"] = 5, WORD_DIM
    if hidden:
        shapes |= {"window": (4 * WORD_DIM, GAP), "window.bias": (1, GAP), "roles": (GAP, 3 * hidden)}
        shapes |= {"lengths": (LENGTH_ROWS, hidden), "pair_u": (BLOCKS, hidden), "category_u": (CATEGORIES, hidden)}
    parameters = Parameters({name: random.normal(0, 0.15, shape) for name, shape in shapes.items()})
    pairs = random.integers(BLOCKS, size=(CATEGORIES, CATEGORIES + 1), dtype=np.uint32)
    sentence = random_candidates(dim, WORDS, 30), random.integers(9, size=(WORDS + 4, 2), dtype=np.uint32)
    weights = {name: matrix.astype(float) for name, matrix in parameters.matrices().items()}
    return (
        RerankerKernel(isa, parameters, pairs, 2, 0.2),
        parameters,
        weights,
        pairs,
        sentence,
        random_rows(WORDS + 4, 5, 0),
    )


@pytest.mark.parametrize(("dim", "hidden"), [(1, 0), (7, 16), (25, 0), (33, 32)])
def test_scores_and_vectors_match_the_reference(isa, dim, hidden):
    network, _, weights, pairs, sentence, pretrained = setting(isa, dim, hidden)
    wanted = reference.scores(weights, pairs, 0.2, *sentence, pretrained[:, :5])
    for own, other in zip(network.score(*sentence, pretrained, Scratch()), wanted, strict=True):
        np.testing.assert_allclose(own, other, atol=3e-4)


@pytest.mark.parametrize(("dim", "hidden"), [(7, 16), (18, 0)])
def test_the_gradient_matches_finite_differences(isa, dim, hidden):
    network, parameters, weights, pairs, sentence, pretrained = setting(isa, dim, hidden)
    costs, masks = np.arange(30, dtype=np.float32) // 2, (np.resize([1.5, 0, 1.5], WORD_DIM), np.resize([0, 1, 2], GAP))
    descent = fixed_descent(isa, parameters, masks[1], masks[0])

    def loss():
        found = reference.scores(weights, pairs, 0.2, *sentence, pretrained[:, :5], masks)[0]
        return reference.margin_loss(found, costs)

    for _ in range(2):
        assert network.learn(*sentence, pretrained, costs, descent, 1) == pytest.approx(loss(), abs=1e-3)
    assert loss() > 1
    assert_is_gradient(descent.gradient / 2, parameters, weights, loss, 8)


def test_a_step_is_adagrad_on_the_touched_blocks_alone(isa):
    network, parameters, _, _, (candidates, ids), pretrained = setting(isa, 7, 16)
    descent, before = fixed_descent(isa, parameters, 1, 1, 0.1, 0.5), parameters.flat.copy()
    network.learn(candidates, ids % 8, pretrained, np.arange(30, dtype=np.float32), descent, 1)
    slopes = descent.gradient.clip(-0.5, 0.5)
    descent.step()
    np.testing.assert_allclose(parameters.flat, before - 0.1 * slopes / np.sqrt(1 + slopes**2), atol=1e-4)
    assert slopes.any() and not descent.gradient.any()


def test_what_does_not_fit_never_reaches_c():
    network, _, _, _, (candidates, ids), pretrained = setting("baseline", 7, 16)
    for wrong in ((ids + 9, pretrained), (ids[1:], pretrained), (ids, pretrained[1:])):
        with pytest.raises(ValueError, match=r"outside|size"):
            network.score(candidates, *wrong, Scratch())
