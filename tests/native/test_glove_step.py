import numpy as np
import pytest

from fastvec._native import glove
from fastvec._native.cooccurrence import CELL
from fastvec._runtime.arrays import padded_width, padded_zeros
from tests.native.conftest import DIMS
from tests.reference import glove as reference
from tests.reference.gradients import central_differences

WORDS, X_MAX, ALPHA, RATE = 6, 10, 0.75, 0.2


@pytest.mark.parametrize("count", [0.3, 40])
def test_reference_gradients_match_finite_differences(count):
    word, context = np.random.default_rng(0).normal(size=(2, 6))
    arguments = word, context, count, X_MAX, ALPHA
    for array, gradient in zip((word, context), reference.gradients(*arguments), strict=True):
        np.testing.assert_allclose(gradient, central_differences(lambda: reference.cost(*arguments), array), 1e-6)


def prepared(cells):
    ready = np.array(cells, CELL)
    glove.prepare(ready, np.arange(WORDS, dtype=np.uint32), WORDS, X_MAX, ALPHA)
    return ready


def check_training(train, dim, clip):
    random, stride = np.random.default_rng(dim), padded_width(dim)
    cells = [(*random.integers(WORDS, size=2), count) for count in random.lognormal(1, 1.5, 20)]
    parameters = random.normal(0, dim**-0.5, (2 * WORDS, dim + 1))
    sums = random.uniform(1, 4, parameters.shape)
    rows = padded_zeros(2 * WORDS, 2 * stride)
    rows[:, stride:] = 1
    rows[:, :dim], rows[:, stride : stride + dim] = parameters[:, :-1], sums[:, :-1]
    biases = np.float32(np.column_stack([parameters[:, -1], sums[:, -1]]))

    cost = train(rows, biases, dim, clip, prepared(cells))

    assert cost == pytest.approx(reference.train(parameters, sums, cells, X_MAX, ALPHA, RATE, clip), rel=1e-3)
    np.testing.assert_allclose(np.column_stack([rows[:, :dim], biases[:, 0]]), parameters, atol=2e-3)
    np.testing.assert_allclose(np.column_stack([rows[:, stride : stride + dim], biases[:, 1]]), sums, rtol=2e-3)
    assert not rows[:, dim:stride].any()


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("clip", [100, 0.05])
def test_training_matches_the_reference(isa, dim, clip):
    def train(rows, biases, dim, clip, cells):
        return glove.GloVeKernel(isa, rows, biases, dim, RATE, clip).train(cells)

    check_training(train, dim, clip)


@pytest.mark.parametrize(("dim", "clip"), [(1, 100), (7, 0.05), (8, 100), (100, 0.05)])
def test_neon_training_matches_the_reference(emulated_neon, dim, clip):
    def train(rows, biases, dim, clip, cells):
        return emulated_neon("glove_train", [dim, rows.shape[1] // 2, RATE, clip], rows, biases, cells)

    check_training(train, dim, clip)


def test_a_zero_count_changes_nothing(isa):
    rows, biases = padded_zeros(2 * WORDS, 32), np.ones((2 * WORDS, 2), np.float32)
    rows += 1
    assert glove.GloVeKernel(isa, rows, biases, 16, RATE, 100).train(prepared([(0, 1, 0.0)])) == 0
    assert (rows == 1).all()
    assert (biases == 1).all()


def test_ids_outside_the_parameters_never_reach_c():
    with pytest.raises(ValueError, match="outside"):
        prepared([(0, WORDS, 1.0)])
    trainer = glove.GloVeKernel("baseline", padded_zeros(WORDS, 32), np.ones((WORDS, 2), np.float32), 8, RATE, 100)
    with pytest.raises(ValueError, match="outside"):
        trainer.train(prepared([(0, 1, 1.0)]))
