import numpy as np
import pytest

from fastvec._native.ntn import NTNKernel, tensor_features
from fastvec.nn.parameters import Parameters
from fastvec.tasks.kb.batches import Batches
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


def one_batch(pairs, candidates, relation=1):
    corrections = np.linspace(0, 2, len(candidates), dtype=np.float32)
    facts = np.int64([0, len(pairs)]), np.uint32(pairs)
    return Batches(np.uint32([relation]), *facts, np.int64([0, len(candidates)]), np.uint32(candidates), corrections)


def learned(isa, dim, slices, batches):
    """The kernel's loss and gradient, and the reference's loss as a function of the float64 weights."""
    network, parameters, weights = setting(isa, dim, slices)
    mask = np.resize([1.5, 1, 0], dim)
    words, relations = (fixed_descent(isa, parameters, mask, 1) for _ in range(2))
    found = network.learn(*WORDS, batches, words, relations, len(batches.pairs) + 1, 1)

    def loss():
        return reference.loss(weights, ENTITIES, 1, batches.pairs, batches.candidates, batches.corrections, mask)

    return found, words.gradient + relations.gradient, parameters, weights, loss


@pytest.mark.parametrize(("dim", "slices", "candidates"), [(1, 1, 2), (8, 16, 16), (17, 3, 17), (32, 4, 70)])
def test_the_loss_matches_the_reference(isa, dim, slices, candidates):
    random = np.random.default_rng(0)
    batches = one_batch(random.integers(candidates, size=(7, 2)), random.integers(4, size=candidates))
    found, *_, loss = learned(isa, dim, slices, batches)
    assert found == pytest.approx(loss(), rel=1e-4)


@pytest.mark.parametrize(("dim", "slices"), [(3, 2), (17, 3)])
def test_the_gradient_matches_finite_differences(isa, dim, slices):
    _, *rest = learned(isa, dim, slices, one_batch([[0, 2], [3, 2], [1, 1]], [1, 3, 2, 0]))
    assert_is_gradient(*rest, 10)


@pytest.mark.parametrize("batch", [([[0, 2]], [0, 1]), ([[0, 1]], [0, 4]), ([[0, 1]], [0, 1], 2)])
def test_a_batch_with_ids_outside_their_tables_never_reaches_c(batch):
    with pytest.raises(ValueError, match="outside"):
        learned("baseline", 2, 2, one_batch(*batch))


@pytest.mark.parametrize("triple", [(4, 0, 0), (0, 2, 0), (0, 0, 4)])
def test_ids_outside_their_tables_never_reach_c(triple):
    with pytest.raises(ValueError, match="outside"):
        setting("baseline", 2, 2)[0].score(*WORDS, np.uint32([triple]))
