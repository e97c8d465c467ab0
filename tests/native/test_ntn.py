import numpy as np
import pytest

from fastvec._native.ntn import NTNKernel, tensor_features
from fastvec.nn.parameters import Parameters
from tests.native.conftest import assert_is_gradient, fixed_descent
from tests.reference import ntn as reference

ENTITIES = [[0], [1, 2], [2, 3, 3], [4]]
WORDS = np.int64([0, 1, 3, 6, 7]), np.uint32([0, 1, 2, 2, 3, 3, 4])


def setting(isa, dim, slices):
    random = np.random.default_rng(dim)
    shapes = {"tensors": (2 * slices, tensor_features(dim)), "mixers": (2, slices), "words": (5, dim)}
    parameters = Parameters(
        {name: random.normal(0, 1.5 if name == "mixers" else dim**-0.5, shape) for name, shape in shapes.items()}
    )
    return (
        NTNKernel(isa, parameters),
        parameters,
        {name: each.astype(float) for name, each in parameters.matrices().items()},
    )


@pytest.mark.parametrize(("dim", "slices"), [(1, 1), (8, 4), (13, 16), (32, 5)])
def test_scores_match_the_reference(isa, dim, slices):
    network, _, weights = setting(isa, dim, slices)
    triples = np.random.default_rng(0).integers([4, 2, 4], size=(50, 3)).astype(np.uint32)
    triples[:20, 1] = 1
    np.testing.assert_allclose(network.score(*WORDS, triples), reference.scores(weights, ENTITIES, triples), atol=3e-4)


@pytest.mark.parametrize(("dim", "slices"), [(3, 2), (9, 4)])
def test_the_gradient_matches_finite_differences(isa, dim, slices):
    network, parameters, weights = setting(isa, dim, slices)
    group, mask = np.uint32([[1, 1, 2], [1, 1, 0], [3, 1, 2], [1, 1, 1], [0, 1, 2]]), np.resize([1.5, 1, 0], dim)
    descent = fixed_descent(isa, parameters, mask, 1)

    def loss():
        return reference.loss(reference.scores(weights, ENTITIES, group, mask))

    assert 0 < network.learn(*WORDS, group[None], descent, 2, 1) == pytest.approx(loss(), abs=1e-3)
    assert_is_gradient(descent.gradient, parameters, weights, loss, 10)


@pytest.mark.parametrize("triple", [(4, 0, 0), (0, 2, 0), (0, 0, 4)])
def test_ids_outside_their_tables_never_reach_c(triple):
    with pytest.raises(ValueError, match="outside"):
        setting("baseline", 2, 2)[0].score(*WORDS, np.uint32([triple]))
