from functools import partial

import numpy as np
import pytest

from fastvec._native import word2vec
from fastvec._runtime.arrays import padded_zeros
from tests.native.conftest import DIMS, random_rows
from tests.reference import word2vec as reference
from tests.reference.gradients import central_differences

SHAPES = [(1, 1), (2, 6), (3, 2), (4, 3), (5, 4), (9, 5), (10, 6), (13, 7), (24, 26)]


@pytest.mark.parametrize(
    ("loss", "gradients"),
    [(reference.logistic_loss, reference.logistic_gradients), (reference.cbow_loss, reference.cbow_gradients)],
)
def test_reference_gradients_match_finite_differences(loss, gradients):
    random = np.random.default_rng(0)
    inputs, outputs, labels = random.normal(size=(3, 5)), random.normal(size=(4, 5)), np.array([1, 0, 1, 0])
    for array, gradient in zip((inputs, outputs), gradients(inputs, outputs, labels), strict=True):
        np.testing.assert_allclose(gradient, central_differences(lambda: loss(inputs, outputs, labels), array), 1e-6)


def check_step(step, cbow, dim, contexts, targets, rate=0.3, scale=1, tolerance=3e-5):
    inputs, outputs = random_rows(30, dim, 1), random_rows(30, dim, 2)
    inputs *= scale
    labels = [int(k % 3 != 1) for k in range(len(targets))]
    expected = inputs.astype(float), outputs.astype(float)
    own = np.random.default_rng(3).uniform(0.2, 1, (2, 30)).astype(np.float32)
    expected_loss = reference.step(cbow, expected[0], contexts, [(expected[1], targets, labels, own[1])], rate, own[0])

    bits = sum(bit << k for k, bit in enumerate(labels))
    scales = {"context_scales": own[0, contexts], "target_scales": own[1, targets]}
    loss = step(cbow, inputs, outputs, dim, contexts, targets, bits, rate, **scales)

    assert loss == pytest.approx(expected_loss, rel=1e-4, abs=1e-4 * len(targets))
    for found, wanted in zip((inputs, outputs), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=tolerance * scale)
        assert not found[:, dim:].any()


def check_all_shapes(step, cbow, dim):
    for contexts, targets in SHAPES:
        check_step(step, cbow, dim, list(range(2, 2 + contexts)), list(range(targets))[::-1])


@pytest.fixture
def step(isa):
    return partial(word2vec.step, isa)


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("cbow", [False, True])
def test_step_matches_the_reference(step, cbow, dim):
    check_all_shapes(step, cbow, dim)


@pytest.mark.parametrize("dim", [1, 7, 8, 9, 100])
@pytest.mark.parametrize("cbow", [False, True])
def test_neon_step_matches_the_reference(emulated_neon, cbow, dim):
    def step(cbow, inputs, outputs, dim, contexts, targets, labels, rate, context_scales, target_scales):
        rows = np.uint32(contexts), np.uint32(targets)
        numbers = [cbow, dim, inputs.shape[1], labels, rate]
        return emulated_neon("word2vec_step", numbers, inputs, outputs, *rows, context_scales, target_scales)

    check_all_shapes(step, cbow, dim)


@pytest.mark.parametrize("cbow", [False, True])
def test_a_repeated_row_keeps_every_change(step, cbow):
    check_step(step, cbow, 17, [1, 2, 3], [4, 5, 4, 4])
    # A repeated input is read after its first change, which differs from the reference by the rate squared.
    check_step(step, cbow, 17, [1, 2, 1], [4, 5, 6], rate=0.003)


def test_huge_scores_saturate(step):
    check_step(step, False, 9, [0, 1, 2], [3, 4, 5], scale=60)


@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf])
def test_a_non_finite_weight_reaches_the_loss(step, poison):
    inputs, outputs = random_rows(2, 8, 1), random_rows(2, 8, 2)
    inputs[0, 0] = poison
    assert not np.isfinite(step(False, inputs, outputs, 8, [0], [1], 1, 0.1))


def test_rows_outside_the_matrix_never_reach_c():
    with pytest.raises(ValueError, match="outside"):
        word2vec.step("baseline", False, random_rows(2, 8, 1), random_rows(2, 8, 2), 8, [2], [0], 1, 0.1)


@pytest.mark.parametrize("dim", [1, 63, 64, 100])
def test_starting_rows_match_the_reference_however_they_are_cut(dim):
    matrix = padded_zeros(50, dim)
    for rows in (slice(7, 99), slice(0, 7)):
        word2vec.start_rows(matrix, dim, 0.25, 3, rows)
    np.testing.assert_array_equal(matrix[:, :dim], reference.starting_rows(50, dim, 0.25, 3))
    assert not matrix[:, dim:].any() and abs(matrix).max() < 0.25
    assert matrix[:, :dim].std() == pytest.approx(0.25 / 3**0.5, rel=0.2)
